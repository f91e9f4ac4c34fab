//! A strategy that falls silent, or has yet to be heard.

use rickbrain_bridge::StrategyStatus;
use rickbrain_events::*;

use crate::rig::{COIN, Rig, TOKEN};
use crate::trader::OUTSIDER;

fn from_brain(rig: &mut Rig, symbol: Symbol) -> Option<Refusal> {
    rig.offer(Signal { strategy: Strategy::BRAIN, ..rig.signal(symbol, State::Long) })
}

#[test]
fn suspend_refuses_then_alerts_then_closes_only_that_strategy_s_trades() {
    let mut rig = Rig::with("");
    rig.warm(TOKEN, "10000", "250", "300");
    rig.buy();
    rig.suspend(OUTSIDER);
    assert_eq!(rig.try_buy(TOKEN), Some(Refusal::Suspended));
    rig.heartbeat(Strategy::BRAIN);
    assert_eq!(from_brain(&mut rig, TOKEN), None);
    rig.price("10500");
    assert_eq!(rig.trade().volume, Lots::ONE, "management goes on");

    rig.wait(Span::seconds(299));
    assert!(rig.alerts().is_empty());
    rig.wait(Span::seconds(1));
    assert_eq!(rig.alerts(), ["long_suspend"]);
    rig.start();
    rig.wait(Span::minutes(115));
    assert_eq!(rig.alerts(), ["long_suspend", "panic_close"]);
    rig.assert_holds("2", "9500");
    assert_eq!(recorded!(rig, PositionClosed)[0].reason, ExitReason::PanicClose);
}

#[test]
fn the_panic_clock_resets_only_after_five_healthy_minutes() {
    for (healthy_minutes, closes_at_minute) in [(4, 120), (5, 225)] {
        let mut rig = Rig::with("");
        let began = rig.now;
        rig.buy();
        rig.suspend(OUTSIDER);
        rig.wait(Span::minutes(100));
        rig.heartbeat(OUTSIDER);
        rig.wait(Span::minutes(healthy_minutes));
        rig.suspend(OUTSIDER);
        rig.wait(Span::hours(3));
        assert_eq!(recorded!(rig, PositionClosed)[0].time, began + Span::minutes(closes_at_minute));
    }
}

#[test]
fn a_config_mismatch_refuses_and_alerts_but_starts_no_panic_clock() {
    let mut rig = Rig::with("");
    rig.warm(TOKEN, "10000", "250", "300");
    rig.buy();
    let (strategy, (config_hash, states)) = (OUTSIDER, Default::default());
    rig.tell(Event::Heartbeat(Heartbeat { strategy, config_hash, states }));
    assert_eq!(rig.try_buy(TOKEN).unwrap().code(), "config_mismatch");
    let status = StrategyStatus {
        strategy,
        suspended: false,
        halted: false,
        heard: true,
        config_matches: false,
    };
    assert_eq!(rig.bridge().strategies().collect::<Vec<_>>(), [status]);
    rig.wait(Span::hours(3));
    assert_eq!((rig.alerts(), rig.held().len()), (vec!["config_mismatch"], 1));
    rig.heartbeat(OUTSIDER);
    assert_eq!(rig.try_buy(TOKEN), None);
}

#[test]
fn after_every_start_the_brain_opens_nothing_until_it_is_heard() {
    let mut rig = Rig::with("");
    rig.warm(TOKEN, "10000", "250", "300");
    assert_eq!(from_brain(&mut rig, COIN), Some(Refusal::Suspended));
    rig.heartbeat(Strategy::BRAIN);
    assert_eq!(from_brain(&mut rig, COIN), None);

    rig.start();
    assert_eq!(from_brain(&mut rig, TOKEN), Some(Refusal::Suspended));
    rig.price("10500");
    rig.assert_holds("1", "10000");
    rig.heartbeat(Strategy::BRAIN);
    assert_eq!(from_brain(&mut rig, TOKEN), None);
}
