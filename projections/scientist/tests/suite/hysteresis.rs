//! When a wish becomes a signal.

use rickbrain_events::*;

use crate::support::*;

const NO_COOLDOWN: &str = r#"{"hysteresis":
    {"state_change_cooldown_bars": 0, "confirmation_bars_required": 1}}"#;

#[test]
fn a_change_needs_two_bars_in_a_row_and_is_signalled_once() {
    let mut bench = Bench::new("{}");
    assert_eq!(bench.signals(&[GOOD, BAD, GOOD, GOOD, GOOD, GOOD]), "...1..");
    bench.report(&[(BTC, State::Long)]);
    assert_eq!(bench.signals(&[BAD, GOOD, BAD, BAD, BAD, BAD]), "...0..");
}

#[test]
fn a_signal_carries_its_bar_score_entropy_and_config() {
    let mut bench = Bench::new("{}");
    bench.round(GOOD);
    let signals = all!(Signal in bench.round(Dictated { entropy: 0.7, ..scoring(0.85) }));
    let expected = Signal {
        symbol: BTC,
        state: State::Long,
        confidence: 0.85,
        time: bench.now,
        strategy: Strategy::BRAIN,
        config_hash: bench.config.hash(),
        entropy: Some(0.7),
        regime: Some(rickbrain_events::Regime::Bull),
        alias: None,
    };
    assert_eq!(signals, [expected]);
}

#[test]
fn a_bar_that_was_not_decided_on_breaks_the_row() {
    let mut bench = Bench::new("{}");
    bench.round(GOOD);
    bench.now = bench.now + M5;
    let skipped = BarClosed { backfill: true, ..bench.bar(Timeframe::M5, 99.0, 101.0) };
    bench.input(Event::BarClosed(skipped));
    assert_eq!(bench.signals(&[GOOD, GOOD]), ".1");
}

#[test]
fn an_entry_waits_out_the_cooldown_and_an_exit_does_not() {
    let mut bench = Bench::long("{}");
    assert_eq!(bench.signals(&[BAD, BAD]), ".0");
    bench.report(&[]);
    let changes = [GOOD; 4].map(|bar| bench.fuse(bar).change);
    let expected = [
        Change::Confirming { bars: 1, required: 2 },
        Change::CoolingDown { bars_left: 2 },
        Change::CoolingDown { bars_left: 1 },
        Change::Confirmed,
    ];
    assert_eq!(changes, expected);
}

#[test]
fn phases_follow_a_trade_round() {
    let mut bench = Bench::new("{}");
    let mut phases = [BAD, GOOD, GOOD].map(|bar| bench.fuse(bar).phase).to_vec();
    bench.report(&[(BTC, State::Long)]);
    phases.push(bench.fuse(GOOD).phase);
    bench.report(&[]);
    phases.extend([BAD; 4].map(|bar| bench.fuse(bar).phase));
    use Phase::{Cooldown, Discovery, Monitoring, Validation};
    let expected =
        [Discovery, Discovery, Validation, Monitoring, Cooldown, Cooldown, Cooldown, Discovery];
    assert_eq!(phases, expected);
}

#[test]
fn a_refused_entry_or_a_closed_position_returns_the_state_to_zero() {
    let mut bench = Bench::new("{}");
    assert_eq!(bench.signals(&[GOOD; 2]), ".1");
    bench.refuse(Refusal::OutsideHours);
    assert_eq!(bench.signals(&[GOOD; 4]), "...1");
    bench.report(&[(BTC, State::Long)]);
    bench.report(&[]);
    assert_eq!(bench.signals(&[GOOD; 4]), "...1");
}

#[test]
fn a_rate_limit_refusal_freezes_entries_for_five_minutes() {
    for (reason, signals) in
        [(Refusal::RateLimit { per_minute: 12 }, ".1"), (Refusal::OutsideHours, "1.")]
    {
        let mut bench = Bench::new(NO_COOLDOWN);
        assert_eq!(bench.signals(&[GOOD]), "1");
        bench.refuse(reason);
        assert_eq!(bench.signals(&[GOOD; 2]), signals);
    }
}

#[test]
fn a_halt_freezes_entries_until_it_lifts_and_never_an_exit() {
    let halt = |positions| {
        Event::PositionsReported(PositionsReported { connected: true, halted: true, positions })
    };
    let mut bench = Bench::long(r#"{"hysteresis": {"state_change_cooldown_bars": 0}}"#);
    bench.input(halt(vec![(BTC, State::Long)]));
    assert_eq!(bench.signals(&[BAD; 2]), ".0");
    bench.input(halt(Vec::new()));
    assert_eq!(bench.signals(&[GOOD; 5]), ".....");
    assert_eq!(bench.fuse(GOOD).change, Change::Frozen);
    bench.report(&[]);
    assert_eq!(bench.signals(&[GOOD]), "1");
}
