//! Nothing that is recorded depends on a later price.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rickbrain_events::{DealReason, Event, Record, Span, Timestamp};
use rickbrain_market_data::Source;
use rickbrain_replay::Backtest;

use crate::support::*;

fn bars_until(symbol: rickbrain_events::Symbol, cut: Timestamp) -> Option<Source> {
    Source::of_bars(bars(symbol).into_iter().filter(|bar| bar.end() <= cut).collect())
}

/// Under the same stream names, so that whole records can be compared.
fn run_on(sources: Vec<Option<Source>>) -> Vec<Record> {
    let mut sources: Vec<_> = sources.into_iter().flatten().collect();
    sources.iter_mut().for_each(|source| source.digest = 0);
    run(Backtest::new(config(), sources))
}

fn is_closing_out(record: &Record) -> bool {
    let Event::Deal(deal) = &record.event else { return false };
    deal.fill().is_some_and(|fill| fill.reason == DealReason::EndOfData)
}

/// A run on the rows known at a time is, record for record, the start of the run on all of them.
/// Half of the cuts fall at a signal or an order, where a peek would pay.
fn assert_no_look_ahead(known_at: fn(Timestamp) -> Vec<Option<Source>>) {
    let whole = run_on(known_at(Timestamp::NEVER));
    assert!(of_type(&whole, "position_closed").count() >= 3, "the market makes trades");
    let decisions = of_type(&whole, "signal").chain(of_type(&whole, "order_requested"));
    let decisive: Vec<Timestamp> = decisions.map(|record| record.at).collect();
    let length = whole.last().unwrap().at - START;
    let anywhere = (300_000..length.millis()).prop_map(|millis| START + Span::from_millis(millis));

    let (rng_seed, failure_persistence) = (RngSeed::Fixed(1), None);
    let config =
        Config { rng_seed, failure_persistence, max_shrink_iters: 8, ..Config::with_cases(16) };
    let outcome = TestRunner::new(config).run(
        &prop_oneof![anywhere, prop::sample::select(decisive)],
        |cut| {
            let short = run_on(known_at(cut));
            prop_assert!(short.last().unwrap().at > cut - Span::minutes(5));
            for (early, late) in short.iter().take_while(|one| !is_closing_out(one)).zip(&whole) {
                prop_assert_eq!(early, late);
            }
            Ok(())
        },
    );
    outcome.unwrap();
}

#[test]
fn on_bars() {
    assert_no_look_ahead(|cut| vec![bars_until(BTC, cut)]);
}

#[test]
fn on_ticks() {
    assert_no_look_ahead(|cut| {
        vec![Source::of_ticks(ticks(BTC).into_iter().filter(|tick| tick.time <= cut).collect())]
    });
}

#[test]
fn on_two_symbols() {
    assert_no_look_ahead(|cut| vec![bars_until(BTC, cut), bars_until(ETH, cut)]);
}
