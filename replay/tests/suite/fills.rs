//! Which price an order gets, and when trading starts and stops.

use rickbrain_events::*;
use rickbrain_market_data::Source;
use rickbrain_replay::{Backtest, Error, ScriptedSignal};

use crate::support::*;

const SLIPPAGE: Price = Price::new(5, 0);
const BAR_SPREAD: Price = Price::new(15, 0);

fn entries(records: &[Record]) -> Vec<(Timestamp, Price)> {
    let entry = |record: &Record| match record.event {
        // The brain's stream holds a copy.
        Event::PositionOpened(opened) if record.origin == Origin::Decided => {
            Some((opened.time, opened.entry_price))
        }
        _ => None,
    };
    records.iter().filter_map(entry).collect()
}

fn buy_at(time: Timestamp, mut backtest: Backtest) -> Vec<(Timestamp, Price)> {
    backtest.signals = Some(vec![ScriptedSignal::new(time, BTC, State::Long, 0.9)]);
    entries(&run(backtest))
}

/// Each bar opens a dollar below the last close, so that the two cannot be confused.
fn gapped_bars() -> Vec<Bar> {
    let gapped = |bar: Bar| {
        let open = bar.open - Price::new(1, 0);
        Bar { open, low: bar.low.min(open), ..bar }
    };
    bars(BTC).into_iter().map(gapped).collect()
}

fn on_gapped_bars() -> Backtest {
    Backtest::new(config(), vec![Source::of_bars(gapped_bars()).unwrap()])
}

#[test]
fn a_decision_at_a_bars_close_fills_at_the_next_bars_open() {
    let (bars, entries) = (gapped_bars(), entries(&run(on_gapped_bars())));
    assert!(entries.len() >= 3);
    for (time, price) in entries {
        let bar = bars.iter().find(|bar| bar.time == time).unwrap();
        assert_eq!(price, bar.open + BAR_SPREAD + SLIPPAGE);
    }
}

#[test]
fn a_files_signal_inside_a_bar_waits_for_the_next_open_and_never_gets_the_low() {
    let bar = gapped_bars()[1_000];
    let expected = [(bar.time, bar.open + BAR_SPREAD + SLIPPAGE)];
    assert_eq!(buy_at(bar.time, on_gapped_bars()), expected);
    assert_eq!(buy_at(bar.time - Span::seconds(299), on_gapped_bars()), expected);
}

fn on_ticks() -> Backtest {
    Backtest::new(config(), vec![Source::of_ticks(ticks(BTC)).unwrap()])
}

#[test]
fn a_decision_on_ticks_fills_at_the_tick_after_the_one_that_closed_its_bar() {
    let (records, ticks) = (run(on_ticks()), ticks(BTC));
    let next = |approval: &Record| *ticks.iter().find(|tick| tick.time > approval.at).unwrap();
    let expected = of_type(&records, "risk_approved").map(next);
    let expected: Vec<_> = expected.map(|tick| (tick.time, tick.ask + SLIPPAGE)).collect();
    assert!(expected.len() >= 3);
    assert_eq!(entries(&records), expected);
}

#[test]
fn a_files_signal_fills_at_the_first_tick_from_its_time_on() {
    let [before, first] = [4_001, 4_002].map(|index| ticks(BTC)[index]);
    let filled = buy_at(before.time + Span::from_millis(1), on_ticks());
    assert_eq!(filled, [(first.time, first.ask + SLIPPAGE)]);
}

#[test]
fn nothing_is_signalled_before_from_or_played_after_to() {
    let (from, to) = (START + Span::days(4), START + Span::days(7));
    let mut backtest = on_btc_bars();
    (backtest.from, backtest.to) = (Some(from), Some(to));
    let records = run(backtest);
    let first_gate = of_type(&records, "gate_evaluated").next().unwrap();
    assert_eq!((first_gate.at, records.last().unwrap().at), (from + Span::minutes(5), to));
    assert!(of_type(&records, "bar_closed").next().unwrap().at < from);
}

#[test]
fn a_period_without_prices_is_refused_before_anything_is_recorded() {
    let mut backtest = on_btc_bars();
    backtest.from = Some(START + Span::days(100));
    assert!(matches!(backtest.run(|_| panic!("recorded")), Err(Error::NoPrices)));
}
