//! As many symbols as a host takes.

use rickbrain_config::Config;
use rickbrain_events::engine::STEP_RECORDS_MAX;
use rickbrain_events::*;
use rickbrain_mt5::{Grade, SYMBOLS_MAX, Survey};
use rickbrain_node::Now;

use crate::doctor::examine;
use crate::rig::*;

const ONE: Strategy = Strategy::literal("one");
const BARS: usize = 36;
/// An H4 bar ends then.
const NOON: &str = "2026-01-13T12:00:00Z";
const SPEC: &str = "{ digits: 2, contract_size: 1, volume_min: 0.01, volume_step: 0.01, \
                    volume_max: 5, leverage: 20, max_allowed_spread: 5 }";

fn symbols() -> impl Iterator<Item = Symbol> {
    (0..SYMBOLS_MAX).map(|number| format!("S{number}").parse().unwrap())
}

/// Long enough before noon for the terminal to load them. Each has been at 100 for six hours.
fn universe(habits: Habits) -> Rig {
    let specs: Vec<_> = symbols().map(|symbol| format!("{symbol}: {SPEC}")).collect();
    let specs = format!("symbols: {{ {} }}", specs.join(", "));
    let start =
        if habits == Habits::Plain { "2026-01-13T11:57:10Z" } else { "2026-01-13T11:40:10Z" };
    let mut rig = Rig::new(habits, start).with_rules(&[&specs]);
    let listed = serde_json::json!({ "name": ONE, "http": true, "heartbeat": false });
    rig.config = rig.config.with_strategies(vec![listed], Vec::new()).unwrap();
    (rig.settings.symbols, rig.settings.backfill_bars) = (symbols().collect(), BARS as u32);
    let now = rig.now();
    for symbol in symbols() {
        rig.tell(format!("symbol {symbol} leverage 20"));
        let ticks = (0..72).rev().map(|back| (now - Span::minutes(5).times(back), 100.0, 100.1));
        rig.terminal.tape(symbol.as_str(), ticks);
    }
    rig
}

fn quote_all(rig: &mut Rig) {
    symbols().for_each(|symbol| rig.tell(format!("quote {symbol} 100 100.1")));
    rig.run_closely(Span::seconds(1));
}

/// Just before noon, when every symbol's history has come.
fn loaded(habits: Habits) -> Rig {
    let mut rig = universe(habits);
    rig.start_muscle();
    rig.start_expert();
    rig.run_until(at(NOON) - Span::seconds(10));
    assert_eq!(logged!(rig, Bar).len(), SYMBOLS_MAX * BARS);
    rig
}

fn buy_all_but_those_held(rig: &mut Rig) {
    quote_all(rig);
    let plan = EntryPlan {
        stop: Price::new(90, 0),
        target: None,
        size: Some(Size::Lots(Lots::new(1, 1))),
        level: None,
        expires: None,
        tag: None,
        entropy: None,
    };
    let (directive, time) = (Directive::Buy(plan), rig.now());
    for symbol in symbols() {
        let told =
            Instruction { strategy: ONE, symbol, directive, time, config_hash: None, alias: None };
        rig.input(Event::Instruction(Box::new(told)));
    }
    rig.run(Span::seconds(30));
}

scenarios! {
    fn every_history_and_chart_comes_and_one_timer_closes_three_bars_of_each(habits) {
        let mut rig = loaded(habits);
        quote_all(&mut rig);
        let from = rig.log.len();
        rig.run(Span::seconds(30));
        let closes = |record: &&Record| matches!(record.event, Event::BarClosed(_));
        let timers: Vec<_> = rig.log[from..].iter().filter(closes).map(|record| record.cause).collect();
        assert_eq!(timers.len(), 3 * SYMBOLS_MAX);
        assert!(timers.iter().all(|&timer| timer == timers[0]));
        assert!(rig.log.len() - from < STEP_RECORDS_MAX / 4);

        let wanted = symbols().map(|symbol| ChartWanted { symbol, timeframe: Timeframe::H1, bars: 4 });
        rig.gateway.want_charts(&wanted.collect::<Vec<_>>());
        rig.run(Span::minutes(if habits == Habits::Plain { 1 } else { 10 }));
        let charts: Vec<_> = logged!(rig, ChartHistory).iter().map(|chart| chart.bars.len()).collect();
        assert_eq!((charts, logged!(rig, TerminalConnected).len()), (vec![4; SYMBOLS_MAX], 1));
    }
}

#[test]
fn the_doctor_waits_for_every_history() {
    let mut rig = universe(Habits::Plain).with("set cold_rates_ms 800");
    rig.start_expert();
    let findings = examine(&mut rig, None);
    let histories = findings.iter().filter(|finding| finding.step.ends_with(" history"));
    assert_eq!(histories.filter(|finding| finding.grade == Grade::Pass).count(), SYMBOLS_MAX);
}

/// The terminal sends one order at a time, and so not all of one close before they expire.
#[test]
fn all_are_opened_and_flattened_within_the_budget_at_a_slow_broker() {
    let mut rig = loaded(Habits::Plain).with("set send_ms 30");
    buy_all_but_those_held(&mut rig);
    assert!((250..SYMBOLS_MAX).contains(&rig.truth().positions.len()));
    buy_all_but_those_held(&mut rig);
    rig.assert_agrees(SYMBOLS_MAX);

    rig.command(Command::Flatten);
    rig.run(Span::seconds(40));
    rig.assert_agrees(0);
    assert_eq!((rig.truth().requests.len(), logged!(rig, TerminalLost)), (2 * SYMBOLS_MAX, vec![]));
    let deals_carried: usize = rig.said("DEALS").iter().map(|rows| rows.matches(';').count()).sum();
    assert!(deals_carried < 2 * SYMBOLS_MAX + 100, "{deals_carried}");
}

#[test]
fn a_survey_of_all_makes_a_config_however_slowly_their_terms_come() {
    let mut rig = universe(Habits::Plain).with("set margin_calc_ms 15");
    rig.start_expert();
    let mut survey = Survey::new(rig.settings.secret.clone(), symbols().collect());
    let found = loop {
        rig.terminal.step(Span::from_millis(500));
        rig.port.read(rig.now(), survey.wire());
        if let Some(found) = survey.advance(Now { at: rig.now(), wall: rig.now() }) {
            break found.unwrap();
        }
        rig.port.write(survey.wire());
    };
    let (mut text, bare) = (config_with(&[]).text().clone(), config_with(&[]));
    let blocks: Vec<_> = symbols().map(|symbol| found.block(symbol, &bare).unwrap()).collect();
    text.compliance += &format!("\nsymbols:\n{}\n", blocks.join("\n"));
    std::fs::write(rig.terminal.file("compliance.yaml"), &text.compliance).unwrap();
    std::fs::write(rig.terminal.file("thresholds.json"), &text.thresholds).unwrap();
    let config = Config::load(&rig.terminal.file("")).unwrap();
    assert!(symbols().all(|symbol| config.spec(symbol).is_some()));
}
