//! Instructed entries and targets, while the host loses time or records.

use rickbrain_events::*;

use crate::desk::{Desk, SIDES, two_sided};
use crate::rig::{COIN, Fate, Rig, START, v};
use crate::trader::OUTSIDER;

const LIMIT: &str = "enter stop=9300 target=10800 limit=9800";

/// Its order is out, and the broker has yet to answer.
fn send_limit(desk: &mut Desk) {
    desk.say(LIMIT);
    desk.fates.push_back(Fate::Lost);
    desk.go("9800");
}

fn requote(desk: &mut Desk) {
    let intent = recorded!(desk, OrderRequested)[0].intent;
    desk.tell(Event::OrderResult(OrderResult { intent, retcode: Retcode::REQUOTE, order: None }));
}

/// How many orders there are in the end, with the price back at the limit.
fn orders_after_a_requote(desk: &mut Desk) -> usize {
    requote(desk);
    desk.wait(Span::seconds(2));
    desk.go("9800");
    recorded!(desk, OrderRequested).len()
}

#[test]
fn after_a_start_nothing_that_waits_is_sent_until_the_brain_has_vouched_for_the_log() {
    for is_requoted in [false, true] {
        for mut desk in Desk::both("") {
            desk.heartbeat(Strategy::BRAIN);
            desk.say(LIMIT);
            if is_requoted {
                desk.fates.push_back(Fate::Answered(Retcode::REQUOTE));
                desk.go("9800");
            }
            desk.start();
            desk.go("9800");
            desk.wait(Span::seconds(2));
            assert_eq!((desk.held(), desk.bridge().waiting_entries().count()), (vec![], 1));
            desk.heartbeat(Strategy::BRAIN);
            desk.assert_position("2", "9300", Some("10800"));
        }
    }
}

#[test]
fn a_host_that_has_parted_from_its_brain_still_takes_a_callers_entry() {
    for mut desk in Desk::both("") {
        desk.heartbeat(Strategy::BRAIN);
        desk.start();
        desk.go("10000");
        desk.enter();
        desk.assert_position("2", "9500", Some("11000"));
    }
}

#[test]
fn what_waits_is_given_up_once_records_have_been_lost_or_set_aside() {
    for mut desk in Desk::both("") {
        desk.say(LIMIT);
        let checkpoint = desk.bridge().checkpoint();
        desk.tell(Event::Inherited(Inherited { checkpoint }));
        desk.go("9800");
        assert_eq!(desk.refusals(), [Refusal::NotReconciled]);
        desk.assert_idle();
        assert_eq!(desk.say(LIMIT), "approved");
    }
}

#[test]
fn what_would_drop_a_waiting_entry_also_ends_the_tries_of_one_whose_order_is_out() {
    type Happening = fn(&mut Desk);
    let meanwhile: [(Happening, usize); 6] = [
        (|desk| desk.go("9300.01"), 2),
        (|desk| desk.go("9300"), 1),
        (|desk| [Command::Halt, Command::Resume].into_iter().for_each(|it| desk.command(it)), 1),
        (|desk| desk.command(Command::ResumeStrategy(OUTSIDER)), 2),
        (
            |desk| {
                desk.command(Command::HaltStrategy(OUTSIDER));
                desk.command(Command::ResumeStrategy(OUTSIDER));
            },
            1,
        ),
        (
            |desk| {
                let checkpoint = Checkpoint { intents: Vec::new(), ..desk.bridge().checkpoint() };
                desk.tell(Event::Inherited(Inherited { checkpoint }));
            },
            1,
        ),
    ];
    for (index, (happen, orders)) in meanwhile.into_iter().enumerate() {
        for mut desk in Desk::both("") {
            send_limit(&mut desk);
            happen(&mut desk);
            desk.go("9900");
            assert_eq!(orders_after_a_requote(&mut desk), orders, "case {index}");
        }
    }
}

#[test]
fn an_entry_at_market_whose_requote_is_heard_late_is_too_old_to_try_again() {
    for (back_at, codes) in [("10:04:58", vec![]), ("10:05:00", vec!["stale_signal"])] {
        for mut desk in Desk::both("") {
            let is_ruling =
                |it: &Event| matches!(it, Event::IntentVoided(_) | Event::OrderResult(_));
            desk.tamper(move |reply| (!is_ruling(&reply)).then_some(reply));
            desk.fates.push_back(Fate::Lost);
            desk.enter();
            desk.wait_until(v(&format!("2025-01-14T{back_at}Z")));
            desk.go("10000");
            requote(&mut desk);
            desk.mend();
            desk.wait(Span::seconds(2));
            assert_eq!((desk.held().len(), desk.codes()), (1 - codes.len(), codes.clone()));
        }
    }
}

#[test]
fn a_gap_through_a_target_raises_a_trailing_peak_though_the_target_fills_at_its_level() {
    for mut desk in Desk::both("drawdown_type: trailing") {
        desk.enter();
        desk.wait(Span::minutes(6));
        desk.running = false;
        desk.wait(Span::minutes(1));
        let (symbol, time, gapped) = (desk.symbol, desk.now, desk.at("11400"));
        desk.go("11000");
        desk.wait(Span::minutes(1));
        desk.start();
        desk.tell(Event::Tick(Tick { symbol, time, bid: gapped, ask: gapped }));
        desk.wait(Span::seconds(30));
        desk.assert_ended(ExitReason::Target, "102000");
        assert_eq!(desk.bridge().checkpoint().peak, v("102800"));
    }
}

#[test]
fn a_deal_counts_though_the_account_was_met_on_a_clock_that_ran_ahead() {
    for side in SIDES {
        let mut desk = Desk::around(Rig::new(two_sided("ftmo-swing", ""), START), side, COIN);
        // The simulated broker opens with money that no deal explains, so a deposit replaces it.
        desk.earn("-100000");
        desk.wait(Span::hours(1));
        desk.post(DealKind::Transfer, "100000");
        desk.tamper(|reply| match reply {
            Event::Deal(deal) if deal.time == v(START) => None,
            Event::Deal(deal) => {
                Some(Event::Deal(Deal { time: deal.time - Span::minutes(1), ..deal }))
            }
            other => Some(other),
        });
        desk.start();
        desk.go("10000");
        desk.enter();
        desk.go("9500");
        desk.assert_ended(ExitReason::InitialStop, "99000");
        assert_eq!(desk.standing().balance, v("99000"));
    }
}
