//! Deals near a snapshot that is taken as true. Each must count once.

use rickbrain_events::*;

use crate::accounts::used_account;
use crate::rig::{COIN, Rig, START, v};

/// What the owner does within a second of the snapshot that opens the account.
#[derive(Debug, Clone, Copy)]
enum Act {
    CloseAll,
    CloseHalf,
    Buy,
    TakePayout,
}

/// Holds 2 lots at a loss of 400, meets the account, and is shown the act's deal only afterwards.
fn meet_during(act: Act, is_in_snapshot: bool, history_from: Timestamp, skew: Span) -> Rig {
    let mut rig = used_account("ftmo-swing", "");
    rig.price("10000");
    rig.buy_by_hand(COIN, "2", "1");
    rig.wait(Span::hours(1));
    rig.price("9800");
    let (met_at, position) = (rig.now, rig.account().positions[0].ticket);
    rig.tamper(move |reply| match reply {
        Event::Deal(deal) if deal.time < history_from || deal.time >= met_at => None,
        other => Some(other),
    });
    if !is_in_snapshot {
        rig.start();
    }
    let was_running = std::mem::replace(&mut rig.running, false);
    match act {
        Act::CloseAll => rig.by_hand(COIN, Action::Close { position, volume: v("2") }),
        Act::CloseHalf => rig.by_hand(COIN, Action::Close { position, volume: v("1") }),
        Act::Buy => rig.buy_by_hand(COIN, "1", "1"),
        Act::TakePayout => rig.post(DealKind::Transfer, "-1500"),
    }
    let late = rig.wire.iter().rev().find_map(|(_, said)| match said {
        Event::Deal(deal) if deal.time >= met_at => Some(*deal),
        _ => None,
    });
    match was_running {
        true => rig.running = true,
        false => rig.start(),
    }
    rig.tell(Event::Deal(Deal { time: met_at + skew, ..late.unwrap() }));
    rig.price("9800");
    rig
}

#[test]
fn a_deal_made_as_the_account_is_met_counts_once_whatever_the_servers_clock_says() {
    let whole = v::<Timestamp>(START) + Span::seconds(1);
    let cut_short = whole + Span::days(2);
    for (act, history_from) in [
        (Act::CloseAll, whole),
        (Act::CloseHalf, whole),
        (Act::Buy, whole),
        (Act::TakePayout, whole),
        (Act::CloseAll, cut_short),
        (Act::CloseHalf, cut_short),
    ] {
        for (is_in_snapshot, skew) in [-90_000, -1, 0, 1, 90_000]
            .into_iter()
            .flat_map(|millis| [true, false].map(|is_in| (is_in, Span::from_millis(millis))))
        {
            let case = format!("{act:?} {is_in_snapshot} {history_from} {skew:?}");
            let mut rig = meet_during(act, is_in_snapshot, history_from, skew);
            let (ours, theirs) = (rig.standing(), rig.account());
            assert_eq!((ours.balance, ours.equity), (theirs.balance, theirs.equity), "{case}");
            rig.wait(Span::minutes(20));
            let payout = if matches!(act, Act::TakePayout) { v("1500") } else { Money::ZERO };
            assert_eq!(rig.standing().profit, theirs.balance + payout - v("100000"), "{case}");
            assert!(recorded!(rig, BookCorrected).is_empty(), "{case}");
        }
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
