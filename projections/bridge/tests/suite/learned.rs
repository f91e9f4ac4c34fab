//! A learned allocator can only lower a size, whatever its weights.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_config::{Config, Model, Parameters, Training};
use rickbrain_events::*;
use rickbrain_indicators::networks::{Dense, Policy, Scale};

use crate::desk::{COIN, Desk, START, TOKEN, config, v};

pub(crate) fn with_policy(config: &Config, policy: Policy) -> Config {
    let training = Training { symbols: vec![COIN], from: v("2024-01-01"), to: v("2025-01-01") };
    let model = Model { parameters: Parameters::Allocator(Box::new(policy)), training };
    config.with_model(&model.text(), "the policy").unwrap()
}

fn desk(changes: &str, policy: Policy) -> Desk {
    let mut desk = Desk::new(with_policy(&config("ftmo-swing", changes), policy), START);
    desk.start();
    desk.warm(COIN, "10000", "250", "300");
    desk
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
        let mut desk = desk(changes, always(size));
        desk.buy();
        desk.assert_holds(lots, "9500");
        assert_eq!(desk.approval().limited_by, limit);
    }
}

#[test]
fn a_share_of_nothing_is_a_refusal_that_names_the_allocator() {
    let mut desk = desk("", always(0.0));
    let (limited_by, volume, minimum) = (SizeLimit::Allocator, Lots::ZERO, v("0.01"));
    assert_eq!(desk.try_buy(COIN), Some(Refusal::BelowMinimumLot { limited_by, volume, minimum }));
    assert!(desk.requests().is_empty());
}

#[test]
fn no_weights_raise_a_size_or_move_a_stop() {
    let mut draws = ChaCha8Rng::seed_from_u64(1);
    let mut sizes = Vec::new();
    for changes in ["", "risk_per_trade_pct: 0.04", "max_margin_use_pct: 0.001"].repeat(12) {
        let confidence = [0.85, 1.0, f64::NAN, f64::INFINITY][draws.random_range(0..4)];
        let mut desks = [Desk::with(changes), desk(changes, random_policy(&mut draws))];
        for desk in &mut desks {
            desk.offer(Signal { confidence, ..desk.signal(COIN, State::Long) });
        }
        let [plain, learned] = desks.map(|desk| desk.held());
        assert!(learned.iter().all(|&(lots, stop)| lots <= plain[0].0 && stop == plain[0].1));
        sizes.extend(learned.iter().map(|&(lots, _)| lots));
    }
    sizes.sort();
    sizes.dedup();
    assert!(sizes.len() > 5, "the policies differed: {sizes:?}");
}

#[test]
fn what_it_saw_is_recorded_between_the_signal_and_its_answer() {
    let mut desk = desk("", always(0.5));
    desk.warm(TOKEN, "10000", "250", "300");
    desk.buy_by_hand(TOKEN, "1", "9000");
    let (entropy, regime) = (Some(0.7), Some(Regime::Neutral));
    desk.offer(Signal { confidence: 0.9, entropy, regime, ..desk.signal(COIN, State::Long) });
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
    let [allocated] = &recorded!(desk, Allocated)[..] else { panic!("one for each entry") };
    assert_eq!(**allocated, Allocated { symbol: COIN, situation, multiplier: v("0.5") });
    let names = desk.log.iter().map(|record| record.event.name());
    let chain: Vec<_> = names.skip_while(|&name| name != "signal").take(4).collect();
    assert_eq!(chain, ["signal", "allocated", "risk_approved", "order_requested"]);
}

#[test]
fn it_is_not_asked_about_an_exit_or_an_entry_that_a_rule_has_refused() {
    let mut desk = desk("", always(0.5));
    desk.buy();
    desk.release();
    desk.command(Command::Flatten);
    assert_eq!(desk.held(), []);
    assert!(desk.try_buy(COIN).is_some());
    assert_eq!(recorded!(desk, Allocated).len(), 1);
}

#[test]
fn the_smallest_lot_that_keeps_kelly_or_the_trading_days_going_is_left_alone() {
    let mut losing = desk("sizing: kelly\nkelly_min_trades: 2", always(0.5));
    for _ in 0..2 {
        losing.buy();
        losing.price("9500");
        losing.wait(Span::hours(4));
        losing.bar("10000");
    }
    let mut passing = desk("", always(0.0));
    passing.earn("10500");
    for (mut desk, limit, asked) in
        [(losing, SizeLimit::NoEdge, 2), (passing, SizeLimit::TargetMet, 0)]
    {
        desk.buy();
        desk.assert_holds("0.01", "9500");
        assert_eq!((desk.approval().limited_by, recorded!(desk, Allocated).len()), (limit, asked));
    }
}

#[test]
fn it_cannot_hide_that_no_headroom_is_left() {
    let mut desk = desk("max_daily_loss_pct: 0.1\ndaily_loss_base: initial", always(0.0));
    desk.earn("-8998");
    assert_eq!(desk.halts(), []);
    assert!(desk.try_buy(COIN).is_some());
    assert_eq!(desk.halts(), [HaltKind::Overall]);
}
