//! Deals near a snapshot that is taken as true. Each must count once.

use rickbrain_events::*;

use crate::accounts::used_account;
use crate::rig::{COIN, Rig, START, v};

/// The coin has none, and an entry that is free could count twice unseen.
const COMMISSION: &str = "-7";

/// What the owner does within a second of the snapshot that opens the account.
#[derive(Debug, Clone, Copy)]
enum Act {
    CloseAll,
    CloseHalf,
    Buy,
    TakePayout,
}

#[derive(Debug, Clone, Copy)]
struct Meeting {
    act: Act,
    is_in_snapshot: bool,
    is_history_whole: bool,
    is_history_first: bool,
    /// Of the server's clock.
    skew: Span,
}

impl Meeting {
    fn all() -> impl Iterator<Item = Self> {
        let acts = [Act::CloseAll, Act::CloseHalf, Act::Buy, Act::TakePayout].into_iter();
        let skews = [-90_000, -1, 0, 1, 90_000].map(Span::from_millis);
        acts.flat_map(move |act| skews.map(|skew| (act, skew))).flat_map(|(act, skew)| {
            (0..8).map(move |bits| {
                let [is_in_snapshot, is_history_whole, is_history_first] =
                    [1, 2, 4].map(|bit| bits & bit != 0);
                Self { act, is_in_snapshot, is_history_whole, is_history_first, skew }
            })
        })
    }

    /// Without a whole history, nothing else places a payout, or tells a new entry from a trade that
    /// had ended before the snapshot.
    fn is_left_to_a_wrong_clock(self) -> bool {
        let is_clock_wrong = self.is_in_snapshot != (self.skew < Span::ZERO);
        let has_no_position_to_go_by = match self.act {
            Act::CloseAll | Act::CloseHalf => false,
            Act::Buy => !self.is_in_snapshot,
            Act::TakePayout => true,
        };
        !self.is_history_whole && has_no_position_to_go_by && is_clock_wrong
    }

    /// Holds 2 lots of 3 at a loss, meets the account, and is shown the act's deal only afterwards.
    fn play(self) -> Rig {
        let mut rig = used_account("ftmo-swing", "");
        rig.price("10000");
        rig.buy_by_hand(COIN, "3", "1");
        let position = rig.account().positions[0].ticket;
        rig.by_hand(COIN, Action::Close { position, volume: v("1") });
        rig.wait(Span::hours(1));
        rig.price("9800");
        let met_at = rig.now;
        if !self.is_in_snapshot {
            self.meet(&mut rig, met_at);
        }
        rig.running = false;
        match self.act {
            Act::CloseAll => rig.by_hand(COIN, Action::Close { position, volume: v("2") }),
            Act::CloseHalf => rig.by_hand(COIN, Action::Close { position, volume: v("1") }),
            Act::Buy => {
                rig.buy_by_hand(COIN, "1", "1");
                rig.earn(COMMISSION);
            }
            Act::TakePayout => rig.post(DealKind::Transfer, "-1500"),
        }
        rig.running = true;
        if self.is_in_snapshot {
            self.meet(&mut rig, met_at);
        }
        let late = rig.wire.iter().find_map(|(_, said)| match said {
            Event::Deal(deal) if deal.time >= met_at => Some(*deal),
            _ => None,
        });
        let commission = if matches!(self.act, Act::Buy) { v(COMMISSION) } else { Money::ZERO };
        let opened = rig.log.iter().find(|record| matches!(record.event, Event::AccountOpened(_)));
        let time = opened.unwrap().at + self.skew;
        rig.tell(Event::Deal(Deal { time, commission, ..late.unwrap() }));
        rig.price("9800");
        rig
    }

    fn meet(self, rig: &mut Rig, deals_until: Timestamp) {
        let cut = if self.is_history_whole { Span::seconds(1) } else { Span::days(2) };
        let shown = v::<Timestamp>(START) + cut..deals_until;
        if !self.is_history_first {
            rig.tamper(|_| None);
            rig.start();
        }
        rig.tamper(move |reply| match reply {
            Event::Deal(deal) if !shown.contains(&deal.time) => None,
            other => Some(other),
        });
        match self.is_history_first {
            true => rig.start(),
            false => rig.tell(Event::BrokerSnapshot(rig.account())),
        }
    }
}

#[test]
fn a_deal_made_as_the_account_is_met_counts_once_whatever_the_servers_clock_says() {
    for meeting in Meeting::all().filter(|meeting| !meeting.is_left_to_a_wrong_clock()) {
        let mut rig = meeting.play();
        let (ours, theirs) = (rig.standing(), rig.account());
        assert_eq!((ours.balance, ours.equity), (theirs.balance, theirs.equity), "{meeting:?}");
        rig.wait(Span::minutes(20));
        let payout = if matches!(meeting.act, Act::TakePayout) { v("1500") } else { Money::ZERO };
        assert_eq!(rig.standing().profit, theirs.balance + payout - v("100000"), "{meeting:?}");
        assert!(recorded!(rig, BookCorrected).is_empty(), "{meeting:?}");
    }
}

/// Closes what is left half a minute after the book was corrected.
fn assert_a_later_exit_counts(mut rig: Rig, profit: &str) {
    rig.wait(Span::seconds(30));
    rig.price("9500");
    let open = rig.account().positions[0];
    rig.by_hand(COIN, Action::Close { position: open.ticket, volume: open.volume });
    assert_eq!(rig.standing().balance, rig.account().balance);
    rig.wait(Span::minutes(20));
    assert_eq!((rig.standing().profit, recorded!(rig, BookCorrected).len()), (v(profit), 1));
}

fn wait_for_a_correction(rig: &mut Rig) {
    let has_come = (0..600).any(|_| {
        rig.wait(Span::seconds(1));
        !recorded!(rig, BookCorrected).is_empty()
    });
    assert!(has_come);
}

#[test]
fn a_partial_close_whose_deal_is_lost_does_not_swallow_the_next() {
    let mut rig = Rig::with("");
    rig.buy_by_hand(COIN, "2", "1");
    rig.price("9700");
    let lost_at = rig.now;
    rig.tamper(move |reply| {
        (!matches!(&reply, Event::Deal(deal) if deal.time == lost_at)).then_some(reply)
    });
    rig.by_hand(
        COIN,
        Action::Close { position: rig.account().positions[0].ticket, volume: v("1") },
    );
    wait_for_a_correction(&mut rig);
    assert_a_later_exit_counts(rig, "-800");
}

#[test]
fn an_entry_that_shows_after_a_correction_does_not_swallow_its_exit() {
    let mut rig = Rig::with("");
    rig.tamper(|reply| (!matches!(reply, Event::Deal(_))).then_some(reply));
    rig.buy_by_hand(COIN, "1", "1");
    rig.running = false;
    rig.earn("-100");
    rig.start();
    wait_for_a_correction(&mut rig);
    rig.mend();
    let said: Vec<_> = rig.wire.iter().map(|(_, said)| said.clone()).collect();
    said.into_iter().filter(|said| matches!(said, Event::Deal(_))).for_each(|deal| rig.tell(deal));
    assert_a_later_exit_counts(rig, "-600");
}

#[test]
fn a_position_that_the_first_snapshot_lacked_is_closed_after_it_whatever_its_stamps_say() {
    let mut rig = used_account("ftmo-swing", "");
    rig.price("10000");
    let met_at = rig.now;
    rig.tamper(move |reply| match reply {
        Event::Deal(deal) if deal.time < met_at => None,
        Event::Deal(deal) => {
            Some(Event::Deal(Deal { time: deal.time - Span::seconds(30), ..deal }))
        }
        other => Some(other),
    });
    rig.start();
    rig.buy_by_hand(COIN, "1", "1");
    rig.wait(Span::seconds(10));
    rig.price("9500");
    rig.by_hand(
        COIN,
        Action::Close { position: rig.account().positions[0].ticket, volume: v("1") },
    );
    assert_eq!(rig.standing().balance, v("102500"));
}
