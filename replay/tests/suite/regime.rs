//! The built-in `regime`, on a synthetic market.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rickbrain_audit::{Index, WarningCode};
use rickbrain_config::Config;
use rickbrain_events::*;
use rickbrain_market_data::{Source, Synthetic};
use rickbrain_replay::{Backtest, Rerun, replay};
use serde_json::{Value, json};

use crate::support::*;

static BARS: LazyLock<Vec<Bar>> =
    LazyLock::new(|| Synthetic::new(BTC, 1, START, Price::new(60_000, 0)).take(70 * 288).collect());
static HOURLY: LazyLock<Vec<Record>> =
    LazyLock::new(|| run(on(Timeframe::H1, listing(&[regime("H1")]))));

fn regime(timeframe: &str) -> Value {
    let params = json!({ "timeframe": timeframe });
    json!({ "name": timeframe, "builtin": "regime", "symbols": [BTC], "params": params })
}

/// The server keeps UTC, so that a chart's bars are the scientist's.
fn listing(entries: &[Value]) -> Config {
    let config = Config::parse(&round_costs()).unwrap();
    let config = config.with(&[("server_zone".to_owned(), json!("UTC"))]).unwrap();
    config.with_strategies(entries.to_vec(), Vec::new()).unwrap()
}

fn on(timeframe: Timeframe, config: Config) -> Backtest {
    Backtest::new(config, vec![Source::of_bars(joined(&BARS, timeframe)).unwrap()])
}

fn said(records: &[Record], name: &str) -> Vec<(Timestamp, Directive)> {
    let decided = records.iter().filter(|record| record.origin == Origin::Decided);
    let own = decided.filter_map(|record| match &record.event {
        Event::Instruction(told) if told.strategy.as_str() == name => {
            Some((told.time, told.directive))
        }
        _ => None,
    });
    own.collect()
}

#[test]
fn beside_the_scientist_it_is_long_exactly_while_that_sees_a_bull() {
    let scientist = json!({ "name": "scientist", "builtin": "scientist" });
    let records = run(on(Timeframe::M5, listing(&[scientist, regime("H1"), regime("H4")])));
    let (mut held, mut refused_at, mut hours) = (None, Timestamp::EPOCH, BTreeMap::new());
    for record in records.iter().filter(|record| record.origin == Origin::Decided) {
        match &record.event {
            Event::PositionOpened(opened) if opened.strategy.as_str() == "H1" => {
                held = Some(opened.position);
            }
            Event::PositionClosed(closed) => _ = held.take_if(|open| *open == closed.position),
            Event::InstructionRefused(no) if no.strategy.as_str() == "H1" => refused_at = record.at,
            // One bar after the hour, its order has filled.
            Event::GateEvaluated(gate) if gate.bar_end.millis() % 3_600_000 == 300_000 => {
                let is_in = held.is_some() || record.at - refused_at < Span::hours(1);
                *hours.entry((gate.regime == Regime::Bull, is_in)).or_insert(0) += 1;
            }
            _ => {}
        }
    }
    assert_eq!(hours.keys().collect::<Vec<_>>(), [&(false, false), &(true, true)], "{hours:?}");
    assert!(of_type(&records, "signal").count() > 0);
    assert!(!said(&records, "H4").is_empty());
}

#[test]
fn it_says_the_same_from_any_bars_that_make_its_own() {
    for (name, timeframe) in [("H1", Timeframe::H1), ("H4", Timeframe::H4)] {
        let [fine, own] = [Timeframe::M5, timeframe]
            .map(|bars| said(&run(on(bars, listing(&[regime(name)]))), name));
        assert!(!own.is_empty());
        assert_eq!(fine, own);
    }
}

#[test]
fn its_stop_is_three_h4_atrs_away_and_never_moves() {
    let (hours, four_hours) = (joined(&BARS, Timeframe::H1), joined(&BARS, Timeframe::H4));
    let entries = said(&HOURLY, "H1").into_iter();
    let entries: Vec<_> = entries.filter_map(|(time, told)| Some((time, told.entry()?))).collect();
    assert!(entries.len() > 3);
    for (time, (side, plan)) in entries {
        let closed = four_hours.windows(2).filter(|pair| pair[1].end() <= time);
        let ranges: Vec<f64> = closed
            .map(|pair| pair[1].high.max(pair[0].close) - pair[1].low.min(pair[0].close))
            .map(Price::to_f64)
            .collect();
        let seed = ranges[..14].iter().sum::<f64>() / 14.0;
        let atr = ranges[14..].iter().fold(seed, |atr, range| atr + (range - atr) / 14.0);
        let close = hours.iter().find(|bar| bar.end() == time).unwrap().close;
        assert!(((close - plan.stop).to_f64() - 3.0 * atr).abs() < 0.01, "{time}");
        assert_eq!((side, plan.target), (Side::Long, None));
    }
    for record in of_type(&HOURLY, "exit_planned") {
        let Event::ExitPlanned(plan) = &record.event else { continue };
        assert_eq!(plan.keep, Some(Lots::ZERO));
    }
}

#[test]
fn no_threshold_of_the_scientists_reaches_it() {
    let edit = [("regime.jump_penalty".to_owned(), json!(0))];
    let edited = run(on(Timeframe::H1, listing(&[regime("H1")]).with(&edit).unwrap()));
    assert_eq!(said(&edited, "H1"), said(&HOURLY, "H1"));
}

#[test]
fn it_replays_and_a_trace_gives_its_reasons() {
    let log = store(&HOURLY);
    assert!(replay(&log).unwrap().is_identical());
    let trade = of_type(&HOURLY, "position_opened").next().unwrap().trace.to_string();
    let story = Index::open(&log, None).unwrap().explain(&log, &trade, None).unwrap().to_string();
    for part in ["Bar BTCUSD H1 closed", r#""regime":"bull""#, "atr_h4", "Risk check passed"] {
        assert!(story.contains(part), "{story}");
    }
}

#[test]
fn a_what_if_decides_afresh_and_only_once() {
    let log = store(&HOURLY);
    for from in [Timestamp::EPOCH, START + Span::days(20)] {
        let rerun = Rerun::survey(&log, from..Timestamp::NEVER).unwrap();
        let again = rerun.simulate(None).unwrap().history.summary();
        let recorded = rerun.recorded.history.summary();
        assert_eq!(again.decisions_hash, recorded.decisions_hash);
        assert_eq!(again.funnel.entry_instructions, recorded.funnel.entry_instructions);
    }
}

#[test]
fn its_results_say_that_it_was_chosen_in_hindsight() {
    let is_warned = |backtest: Backtest| {
        let (_, summary) = backtest.examine(None, &mut |_| {}).unwrap();
        summary.warnings.iter().any(|warning| warning.code == WarningCode::Experimental)
    };
    assert!(is_warned(on(Timeframe::H4, listing(&[regime("H4")]))));
    assert!(!is_warned(on_btc_bars()));
}
