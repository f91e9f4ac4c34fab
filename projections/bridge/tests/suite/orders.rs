//! Requests that are refused, lost, answered late or filled in part.

use rickbrain_events::*;

use crate::rig::{COIN, Fate, Rig, TOKEN, v};

/// The broker executes, but all that comes back is a timeout.
pub(crate) fn only_timeouts(reply: Event) -> Option<Event> {
    let Event::OrderResult(result) = reply else { return None };
    let timeout = OrderResult { retcode: Retcode::TIMEOUT, order: None, ..result };
    (result.retcode != Retcode::PLACED).then_some(Event::OrderResult(timeout))
}

#[test]
fn an_entry_in_doubt_is_never_resent_keeps_its_risk_and_is_adopted_late() {
    let mut rig = Rig::with("max_total_open_risk_pct: 0.015");
    rig.warm(TOKEN, "10000", "250", "300");
    rig.tamper(only_timeouts);
    rig.buy();
    rig.wait(Span::minutes(30));
    rig.buy();
    assert_eq!((rig.requests(), rig.held().len()), (vec!["buy"], 1));
    assert_eq!(rig.alerts(), ["outcome_unknown"]);
    assert_eq!(rig.bridge().checkpoint().intents, recorded!(rig, OrderRequested));

    rig.fates.push_back(Fate::Answered(Retcode::NO_MONEY));
    rig.try_buy(TOKEN);
    assert_eq!((rig.approval().volume, rig.approval().limited_by), (v("1"), SizeLimit::OpenRisk));

    rig.mend();
    rig.wait(Span::minutes(5));
    rig.price("10500");
    rig.assert_holds("1", "10000");
    assert!(!rig.trade().opened.adopted, "it is the entry's own position, not a stray");
}

#[test]
fn an_entry_that_never_arrived_is_voided_and_frees_the_symbol() {
    let mut rig = Rig::with("");
    rig.fates.push_back(Fate::Lost);
    rig.buy();
    rig.wait(Span::seconds(11));
    assert_eq!(recorded!(rig, SignalRefused)[0].reason, Refusal::NeverExecuted);
    rig.broker.request(rig.now, &recorded!(rig, OrderRequested)[0]);
    rig.buy();
    rig.assert_holds("2", "9500");
}

#[test]
fn restarts_repeat_no_order_and_no_fill() {
    let mut rig = Rig::with("");
    rig.tamper(|_| None);
    rig.buy();
    rig.mend();
    (0..3).for_each(|_| rig.start());
    rig.buy();
    assert_eq!(rig.requests(), ["buy"]);
    assert_eq!((recorded!(rig, Deal).len(), recorded!(rig, PositionOpened).len()), (1, 1));
}

#[test]
fn no_return_code_makes_a_position_and_only_a_new_price_earns_another_try() {
    for code in (10_004..=10_047).chain([0]) {
        let mut rig = Rig::with("");
        rig.fates.extend([Fate::Answered(Retcode(code)); 9]);
        rig.try_buy(COIN);
        rig.wait(Span::minutes(4));
        let tries = if [10_004, 10_020, 10_021].contains(&code) { 3 } else { 1 };
        assert_eq!(rig.requests().len(), tries, "{code}");
        assert_eq!(recorded!(rig, PositionOpened), [], "{code}");
        assert_eq!(recorded!(rig, SignalRefused).len(), 1, "{code}");
    }
}

#[test]
fn a_requote_is_sized_and_checked_again() {
    let mut rig = Rig::with("");
    rig.fates.push_back(Fate::Answered(Retcode::REQUOTE));
    rig.buy();
    rig.price("10100");
    rig.wait(Span::seconds(1));
    rig.assert_holds("2", "9600");

    let halt = |rig: &mut Rig| rig.command(Command::Halt);
    let release = |rig: &mut Rig| rig.tell(Event::Signal(rig.signal(COIN, State::Flat)));
    for change_of_mind in [halt, release] as [fn(&mut Rig); 2] {
        let mut rig = Rig::with("");
        rig.fates.push_back(Fate::Answered(Retcode::REQUOTE));
        rig.buy();
        change_of_mind(&mut rig);
        rig.wait(Span::minutes(1));
        assert_eq!(rig.requests(), ["buy"]);
    }
}

/// The broker fills only `volume` of the last request, which `Fate::Lost` kept from it.
fn fill_in_part(rig: &mut Rig, volume: &str) {
    let mut order = recorded!(rig, OrderRequested).pop().unwrap();
    if let Action::Buy(Opening { volume: asked, .. }) | Action::Close { volume: asked, .. } =
        &mut order.action
    {
        *asked = v(volume);
    }
    rig.broker.request(rig.now, &order);
    rig.settle();
}

#[test]
fn a_partly_filled_entry_stays_small_and_a_partly_filled_close_is_finished() {
    let mut rig = Rig::with("");
    rig.fates.extend([Fate::Lost; 2]);
    rig.buy();
    fill_in_part(&mut rig, "1.2");
    rig.wait(Span::minutes(5));
    rig.assert_holds("1.2", "9500");
    rig.price("10500");
    fill_in_part(&mut rig, "0.25");
    rig.wait(Span::minutes(5));
    rig.assert_holds("0.6", "10000");
    assert_eq!(rig.requests(), ["buy", "close", "stop", "close"]);
}

#[test]
fn half_is_never_closed_twice() {
    let late_deals = |reply| (!matches!(reply, Event::Deal(_))).then_some(reply);
    for tampering in [only_timeouts, late_deals, |_| None] as [fn(Event) -> Option<Event>; 3] {
        let mut rig = Rig::with("");
        rig.buy();
        rig.tamper(tampering);
        rig.price("10500");
        rig.wait(Span::minutes(20));
        rig.price("10501");
        rig.mend();
        rig.wait(Span::minutes(20));
        rig.assert_holds("1", "10000");
        assert_eq!(rig.standing().balance, v("100500"));
    }
}

#[test]
fn a_close_by_hand_does_not_settle_our_own_close() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.fates.push_back(Fate::Lost);
    rig.price("10500");
    let position = rig.trade().opened.position;
    rig.by_hand(COIN, Action::Close { position, volume: v("0.1") });
    rig.wait(Span::seconds(5));
    assert_eq!(rig.requests(), ["buy", "close", "stop"], "the first may still execute");
}

#[test]
fn a_failing_exit_backs_off_to_a_small_share_of_the_day_s_requests() {
    for (retcode, requests) in [(Retcode(10_006), 280..300), (Retcode::REQUOTE, 310..330)] {
        let mut rig = Rig::with("");
        rig.buy();
        rig.fates.extend([Fate::Answered(retcode); 2_000]);
        rig.command(Command::Flatten);
        rig.wait(Span::days(1));
        assert!(requests.contains(&rig.requests().len()), "{}", rig.requests().len());
        assert!(rig.alerts().contains(&"order_failed"));
    }
}

#[test]
fn an_entry_whose_second_deal_is_late_is_valued_and_closed_whole() {
    let mut rig = Rig::with("");
    rig.tamper(|mut reply| {
        if let Event::Deal(Deal { kind: DealKind::Entry(fill), .. }) = &mut reply {
            fill.volume = v("0.5");
        }
        Some(reply)
    });
    rig.buy();
    rig.price("9900");
    assert_eq!(rig.standing().equity, v("99800"));
    rig.command(Command::Flatten);
    rig.assert_closed_by(ExitReason::Flatten);
}

#[test]
fn an_exit_does_not_wait_for_the_next_round_after_a_partial_answer() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.tell(Event::BrokerLost(BrokerLost { reason: v("cut off") }));
    rig.command(Command::Flatten);
    rig.wait(Span::seconds(1));
    rig.assert_closed_by(ExitReason::Flatten);
}

#[test]
fn terms_of_all_zeros_do_not_block_an_exit() {
    let mut rig = Rig::with("");
    rig.buy();
    let (tick_size, stops_level, tick_value, tick_profit) = Default::default();
    let (symbol, [volume_min, volume_step, volume_max]) = (COIN, [Lots::ZERO; 3]);
    rig.tell(Event::SymbolSpecified(SymbolSpecified {
        symbol,
        tick_size,
        volume_min,
        volume_step,
        volume_max,
        stops_level,
        tick_value,
        tick_profit,
    }));
    rig.command(Command::Flatten);
    rig.assert_closed_by(ExitReason::Flatten);
}

#[test]
fn a_stop_that_fires_unseen_is_one_exit() {
    for running in [true, false] {
        let mut rig = Rig::with("");
        rig.buy();
        rig.running = running;
        rig.tamper(|_| None);
        rig.price("9490");
        rig.mend();
        if !running {
            rig.start();
        }
        rig.wait(Span::minutes(5));
        rig.assert_closed_by(ExitReason::InitialStop);
        let results = recorded!(rig, PositionClosed).into_iter().map(|closed| closed.net_profit);
        assert_eq!(results.collect::<Vec<_>>(), [v("-1020")]);
    }
}

#[test]
fn a_position_that_loses_its_magic_number_is_still_ours() {
    let mut rig = Rig::with("");
    rig.tamper(|mut reply| {
        let blank = IntentId::from_magic(0);
        match &mut reply {
            Event::Deal(Deal { kind: DealKind::Entry(fill), .. }) => fill.magic = blank,
            Event::BrokerSnapshot(shown) => {
                shown.positions.iter_mut().for_each(|one| one.magic = blank)
            }
            _ => {}
        }
        Some(reply)
    });
    rig.buy();
    rig.price("10500");
    rig.assert_holds("1", "10000");
}
