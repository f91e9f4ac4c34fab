//! A trial is the backtest of its config, whatever it shares and skips.

use rickbrain_audit::History;
use rickbrain_events::*;
use rickbrain_market_data::Source;
use rickbrain_replay::{Backtest, ScriptedSignal};
use rickbrain_research::*;
use serde_json::{from_value, json};

use crate::support::*;

fn assert_identical(
    sources: impl Fn() -> Vec<Source>,
    signals: Option<Vec<ScriptedSignal>>,
    axes: &[&str],
) {
    let prices = Prices::new(sources(), Vec::new(), signals.clone()).unwrap();
    let mut study = study(&prices, sweep(axes, 0.0));
    study.period.from = START + Span::days(3) + Span::minutes(7);
    let found = report(&study, &prices);
    let trials = found["trials"].as_array().unwrap();
    for trial in trials {
        let changes: Vec<rickbrain_research::Change> =
            from_value(trial["changes"].clone()).unwrap();
        let (mut backtest, mut history) =
            (Backtest::new(config().with(&changes).unwrap(), sources()), History::default());
        (backtest.from, backtest.signals) = (Some(study.period.from), signals.clone());
        let observe = |step: &[Record]| {
            step.iter().try_for_each(|record| history.observe(record))?;
            Ok(())
        };
        backtest.run(observe).unwrap();
        let summary = history.summary();
        assert!(summary.trades > 0);
        assert_eq!(
            [&trial["decisions_hash"], &trial["final_balance"], &trial["score"]["max_drawdown"]],
            [
                &json!(summary.decisions_hash),
                &json!(summary.final_balance),
                &json!(summary.max_drawdown_intraday)
            ],
            "{changes:?}"
        );
        assert!(
            (trial["score"]["sharpe"].as_f64().unwrap() - summary.metrics.sharpe.unwrap()).abs()
                < 1e-9
        );
    }
    assert_ne!(trials[0]["decisions_hash"], trials[trials.len() - 1]["decisions_hash"]);
}

#[test]
fn on_two_symbols_with_holes_whether_or_not_indicators_are_shared() {
    let with_holes = |symbol, every: usize| {
        let kept = bars(symbol, 8).into_iter().enumerate().filter(|(index, _)| index % every > 2);
        Source::of_bars(kept.map(|(_, bar)| bar).collect()).unwrap()
    };
    let axes = ["entropy.window_bars=30,50", "hysteresis.confirmation_bars_required=1,3"];
    assert_identical(|| vec![with_holes(BTC, 401), with_holes(ETH, 299)], None, &axes);
}

#[test]
fn with_the_scientist_listed_in_strategies_yaml() {
    let (prices, axis) = (prices(bars(BTC, 8)), ["hysteresis.confirmation_bars_required=1,3"]);
    let plain = study(&prices, sweep(&axis, 0.0));
    let entry = json!({ "name": "brain", "builtin": "scientist" });
    let listed = config().with_strategies(vec![entry], Vec::new()).unwrap().record();
    let [listed, plain] = [Study { config: listed, ..plain.clone() }, plain]
        .map(|study| report(&study, &prices)["trials"][0].take());
    assert!(plain["score"]["trades"].as_u64() > Some(0));
    assert_eq!(listed["decisions_hash"], plain["decisions_hash"]);
}

#[test]
fn on_ticks() {
    let quotes = |bar: Bar| {
        [(1, bar.open), (90, bar.high), (180, bar.low), (290, bar.close)].map(|(second, bid)| {
            Tick {
                symbol: BTC,
                time: bar.time + Span::seconds(second),
                bid,
                ask: bid + Price::new(1, 0),
            }
        })
    };
    let ticks =
        || vec![Source::of_ticks(bars(BTC, 8).into_iter().flat_map(quotes).collect()).unwrap()];
    assert_identical(ticks, None, &["risk_per_trade_pct=0.005,0.01"]);
}

#[test]
fn on_signals_from_a_file() {
    let scripted =
        |hour: u32| ScriptedSignal::new(START + Span::minutes(61 * hour), BTC, State::Long, 0.9);
    let signals = (80..180).step_by(9).map(scripted).collect();
    let sources = || vec![Source::of_bars(bars(BTC, 8)).unwrap()];
    assert_identical(sources, Some(signals), &["risk_per_trade_pct=0.005,0.01"]);
}

#[test]
fn held_out_days_have_no_say_in_the_choice_and_every_control_changes_something() {
    let (mut bars, plan) =
        (bars(BTC, 20), sweep(&["hysteresis.confirmation_bars_required=1,3"], 0.4));
    let plain = report(&study(&prices(bars.clone()), plan.clone()), &prices(bars.clone()));
    for bar in &mut bars[12 * 288..] {
        bar.volume = Volume::ZERO;
    }
    let other = report(&study(&prices(bars.clone()), plan), &prices(bars));
    assert_eq!(plain["trials"], other["trials"]);
    assert_ne!(plain["evaluation"]["out_of_sample"], other["evaluation"]["out_of_sample"]);

    let found = &plain["evaluation"];
    let (score, random) = (&found["out_of_sample"]["score"], &found["random_entries"]["median"]);
    assert!(
        random != score
            && random["trades"].as_u64() > Some(0)
            && &found["without_entropy_gate"] != score
    );
    let earned = |name: &str| found[name]["total_return"].as_f64().unwrap();
    assert!(earned("doubled_costs").max(earned("injected_gaps")) < earned("unstressed"));
}

#[test]
fn a_symbol_whose_prices_ended_long_before_the_test_stops_no_control() {
    let hourly = |symbol, days| {
        let spread_out = |(hour, bar): (u32, Bar)| Bar {
            time: START + Span::hours(hour),
            timeframe: Timeframe::H1,
            ..bar
        };
        Source::of_bars((0..).zip(bars(symbol, days)).map(spread_out).collect()).unwrap()
    };
    let prices = Prices::new(vec![hourly(BTC, 10), hourly(ETH, 1)], Vec::new(), None).unwrap();
    let regime = json!({ "name": "regime", "builtin": "regime", "symbols": [BTC, ETH] });
    let strategies = Some((vec![regime], Vec::new()));
    let found = report(&Study { strategies, ..study(&prices, sweep(&[], 0.3)) }, &prices);
    assert_eq!(found["evaluation"]["random_entries"]["runs"], 1);
}

#[test]
fn a_few_bars_after_midnight_are_no_day_to_judge_drift_by() {
    let mut bars = bars(BTC, 4);
    bars.truncate(3 * 288 + 5);
    let mut observer = Observer::new(true);
    let observe = |step: &[Record]| {
        step.iter().try_for_each(|record| observer.observe(record))?;
        Ok(())
    };
    Backtest::new(config(), vec![Source::of_bars(bars).unwrap()]).run(observe).unwrap();
    let features = observer.outcome().features;
    assert_eq!(features.iter().map(|one| one.means.len()).collect::<Vec<_>>(), [3, 3, 3]);
}
