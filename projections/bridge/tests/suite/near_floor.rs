//! Alerts as equity nears a kill level. The owner holds one lot of COIN, bought by hand at 10,000.

use rickbrain_events::HaltKind::{Daily, Overall};
use rickbrain_events::*;

use crate::rig::{COIN, Rig, START, config};

fn holding(mut rig: Rig) -> Rig {
    rig.price("10000");
    rig.buy_by_hand(COIN, "1", "1");
    rig
}

fn told(rig: &Rig) -> Vec<(HaltKind, u8)> {
    let step = |alert| match alert {
        Alert::FloorNear { kind, percent, .. } => Some((kind, percent)),
        _ => None,
    };
    recorded!(rig, Alert).into_iter().filter_map(step).collect()
}

#[test]
fn each_step_is_told_once_however_equity_hovers_or_the_host_restarts() {
    for preset in ["ftmo-swing", "the5ers"] {
        let mut rig = holding(Rig::of(preset, "", START));
        let mut expected = Vec::new();
        for (percent, above, at) in
            [(50, "7751", "7750"), (75, "6626", "6625"), (90, "5951", "5950")]
        {
            rig.price(above);
            assert_eq!(told(&rig), expected);
            expected.push((Daily, percent));
            for price in [at, "10000", at] {
                rig.price(price);
                assert_eq!(told(&rig), expected);
                rig.wait(Span::minutes(61));
                rig.start();
            }
        }
        assert_eq!(rig.held().len(), 1);
    }
}

#[test]
fn a_fall_through_several_tells_the_last_and_one_to_the_kill_level_only_the_halt() {
    let mut rig = holding(Rig::with(""));
    rig.price("6000");
    rig.price("7700");
    assert_eq!(told(&rig), [(Daily, 75)]);
    rig.price("5400");
    assert_eq!(rig.alerts(), ["floor_near", "halted"]);
}

#[test]
fn a_new_day_tells_again_but_not_of_an_idle_account() {
    let mut rig = Rig::with("");
    for _ in 0..2 {
        rig.earn("-2400");
        rig.wait(Span::days(1));
    }
    assert_eq!(told(&rig), [(Daily, 50), (Overall, 50), (Daily, 50)]);
    rig.wait(Span::days(3));
    assert_eq!(told(&rig).len(), 3);
    assert_eq!(told(&holding(rig))[3..], [(Overall, 50)]);
}

#[test]
fn the_steps_rise_with_a_kill_level_that_todays_profit_has_raised() {
    let mut rig = holding(Rig::with(""));
    rig.earn("4000");
    rig.price("7750");
    assert_eq!(
        recorded!(rig, Alert).pop().unwrap().to_string(),
        "50% of the way to the daily loss guard: equity is 101750.00, and everything closes 2250.00 \
         lower, at 99500.00; the firm's floor is 95000.00"
    );
}

#[test]
fn a_backtest_has_nobody_to_tell() {
    let mut rig = Rig::new(config("ftmo-swing", ""), START);
    rig.mode = Mode::Backtest;
    rig.start();
    let mut rig = holding(rig);
    rig.price("6000");
    assert_eq!((told(&rig), rig.held().len()), (Vec::new(), 1));
}
