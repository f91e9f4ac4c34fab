//! A learned allocator can only lower a size, whatever its weights.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_config::{Config, Model, Parameters, Training};
use rickbrain_events::*;
use rickbrain_indicators::networks::{Dense, Policy, Scale};

use crate::rig::{COIN, Rig, START, TOKEN, config, v};

pub(crate) fn with_policy(config: &Config, policy: Policy) -> Config {
    let training = Training { symbols: vec![COIN], from: v("2024-01-01"), to: v("2025-01-01") };
    let model = Model { parameters: Parameters::Allocator(Box::new(policy)), training };
    config.with_model(&model.text(), "the policy").unwrap()
}

fn rig(changes: &str, policy: Policy) -> Rig {
    let mut rig = Rig::new(with_policy(&config("ftmo-swing", changes), policy), START);
    rig.start();
    rig.warm(COIN, "10000", "250", "300");
    rig
}

fn always(size: f32) -> Policy {
    let biases = Policy::SIZES.map(|one| if one == size { 100.0 } else { 0.0 });
    Policy { sizes: Dense::new(vec![0.0; 80], biases.to_vec()).unwrap(), ..Policy::default() }
}

pub(crate) fn random_policy(draws: &mut ChaCha8Rng) -> Policy {
    let reach = [0.5, 5.0, 1_000.0][draws.random_range(0..3)];
    let mut weights = |count| (0..count).map(|_| draws.random_range(-reach..reach)).collect();
    Policy {
        scales: [Scale { mean: 0.05, deviation: 0.1 }; Policy::INPUTS],
        hidden: Dense::new(weights(128), weights(16)).unwrap(),
        sizes: Dense::new(weights(80), weights(5)).unwrap(),
    }
}

#[test]
fn it_takes_its_share_of_the_plain_size_and_a_tighter_limit_still_binds() {
    for (changes, size, lots, limit) in [
        ("", 1.0, "2", SizeLimit::RiskPerTrade),
        ("", 0.25, "0.5", SizeLimit::Allocator),
        ("max_lots_per_day: 1.2", 0.75, "1.2", SizeLimit::LotsPerDay),
        ("max_lots_per_day: 1.2", 0.5, "1", SizeLimit::Allocator),
    ] {
        let mut rig = rig(changes, always(size));
        rig.buy();
        rig.assert_holds(lots, "9500");
        assert_eq!(rig.approval().limited_by, limit);
    }
}

#[test]
fn a_share_of_nothing_is_a_refusal_that_names_the_allocator() {
    let mut rig = rig("", always(0.0));
    let (limited_by, volume, minimum) = (SizeLimit::Allocator, Lots::ZERO, v("0.01"));
    assert_eq!(rig.try_buy(COIN), Some(Refusal::BelowMinimumLot { limited_by, volume, minimum }));
    assert!(rig.requests().is_empty());
}

#[test]
fn no_weights_raise_a_size_or_move_a_stop() {
    let mut draws = ChaCha8Rng::seed_from_u64(1);
    let mut sizes = Vec::new();
    for changes in ["", "risk_per_trade_pct: 0.04", "max_margin_use_pct: 0.001"].repeat(12) {
        let confidence = [0.85, 1.0, f64::NAN, f64::INFINITY][draws.random_range(0..4)];
        let mut desks = [Rig::with(changes), rig(changes, random_policy(&mut draws))];
        for rig in &mut desks {
            rig.offer(Signal { confidence, ..rig.signal(COIN, State::Long) });
        }
        let [plain, learned] = desks.map(|rig| rig.held());
        assert!(learned.iter().all(|&(lots, stop)| lots <= plain[0].0 && stop == plain[0].1));
        sizes.extend(learned.iter().map(|&(lots, _)| lots));
    }
    sizes.sort();
    sizes.dedup();
    assert!(sizes.len() > 5, "the policies differed: {sizes:?}");
}

#[test]
fn what_it_saw_is_recorded_between_the_signal_and_its_answer() {
    let mut rig = rig("", always(0.5));
    rig.warm(TOKEN, "10000", "250", "300");
    rig.buy_by_hand(TOKEN, "1", "9000");
    let (entropy, regime) = (Some(0.7), Some(Regime::Neutral));
    rig.offer(Signal { confidence: 0.9, entropy, regime, ..rig.signal(COIN, State::Long) });
    let situation = Situation {
        confidence: 0.9,
        regime,
        entropy,
        volatility: 0.025,
        open_risk: 0.01,
        correlation: None,
        to_daily_floor: 0.05,
        to_overall_floor: 0.1,
    };
    let [allocated] = &recorded!(rig, Allocated)[..] else { panic!("one for each entry") };
    assert_eq!(**allocated, Allocated { symbol: COIN, situation, multiplier: v("0.5") });
    let names = rig.log.iter().map(|record| record.event.name());
    let chain: Vec<_> = names.skip_while(|&name| name != "signal").take(4).collect();
    assert_eq!(chain, ["signal", "allocated", "risk_approved", "order_requested"]);
}

#[test]
fn it_is_not_asked_about_an_exit_or_an_entry_that_a_rule_has_refused() {
    let mut rig = rig("", always(0.5));
    rig.buy();
    rig.release();
    rig.command(Command::Flatten);
    assert_eq!(rig.held(), []);
    assert!(rig.try_buy(COIN).is_some());
    assert_eq!(recorded!(rig, Allocated).len(), 1);
}

#[test]
fn the_smallest_lot_that_keeps_kelly_or_the_trading_days_going_is_left_alone() {
    let mut losing = rig("sizing: kelly\nkelly_min_trades: 2", always(0.5));
    for _ in 0..2 {
        losing.buy();
        losing.price("9500");
        losing.wait(Span::hours(4));
        losing.bar("10000");
    }
    let mut passing = rig("", always(0.0));
    passing.earn("10500");
    for (mut rig, limit, asked) in
        [(losing, SizeLimit::NoEdge, 2), (passing, SizeLimit::TargetMet, 0)]
    {
        rig.buy();
        rig.assert_holds("0.01", "9500");
        assert_eq!((rig.approval().limited_by, recorded!(rig, Allocated).len()), (limit, asked));
    }
}

#[test]
fn it_cannot_hide_that_no_headroom_is_left() {
    let mut rig = rig("max_daily_loss_pct: 0.1\ndaily_loss_base: initial", always(0.0));
    rig.earn("-8998");
    assert_eq!(rig.halts(), []);
    assert!(rig.try_buy(COIN).is_some());
    assert_eq!(rig.halts(), [HaltKind::Overall]);
}
