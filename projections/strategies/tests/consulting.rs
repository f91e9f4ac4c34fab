//! When a program is asked, and what becomes of its answer.
#![cfg(test)]

use rickbrain_config::{Config, Preset};
use rickbrain_events::engine::Engine;
use rickbrain_events::*;
use rickbrain_strategies::Desks;

const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");
const MINE: Strategy = Strategy::literal("mine");

fn at(clock: &str) -> Timestamp {
    format!("2025-01-14T{clock}:00Z").parse().unwrap()
}

/// A live brain whose program wants two H1 bars. Prices from before 03:00 are history.
struct Brain {
    engine: Engine<Desks>,
    records: Vec<Record>,
}

impl Brain {
    fn new() -> Self {
        let listing = "- { name: mine, program: mine.py, symbols: [BTCUSD] }".to_owned();
        let strategies = Some(StrategiesText { listing, files: Vec::new() });
        let config = Config::parse(&ConfigText { strategies, ..Preset::DEFAULT.text() }).unwrap();
        let engine = Engine::new(StreamId::new(Role::Brain, 1), Desks::default());
        let mut brain = Self { engine, records: Vec::new() };
        let started = Started {
            version: String::new(),
            nonce: 1,
            mode: Mode::Live,
            trade_from: at("03:00"),
            source: String::new(),
            rules_revision: RulesRevision::CURRENT,
        };
        brain.tell("00:00", Event::ConfigLoaded(config.record()));
        brain.tell("00:00", Event::Started(started));
        brain.connect("00:00", true);
        brain.declare("00:00");
        brain
    }

    fn tell(&mut self, clock: &str, event: Event) {
        self.records.extend_from_slice(self.engine.input(at(clock), event).unwrap());
    }

    fn connect(&mut self, clock: &str, connected: bool) {
        let report = PositionsReported { connected, halted: false, positions: Vec::new() };
        self.tell(clock, Event::PositionsReported(report));
    }

    fn declare(&mut self, clock: &str) {
        let charts = vec![ChartNeed { timeframe: Timeframe::H1, history: 2 }];
        self.tell(clock, Event::Declared(Declared { strategy: MINE, charts, params: "{}".into() }));
    }

    fn feed(&mut self, from: &str, until: &str) {
        let (price, timeframe) = (Price::new(100, 0), Timeframe::M5);
        let starts = (0..).map(|index| at(from) + timeframe.span().times(index));
        for time in starts.take_while(|&time| time < at(until)) {
            let ([open, high, low, close], (volume, spread)) = ([price; 4], Default::default());
            let bar = Bar { symbol: BTC, timeframe, time, open, high, low, close, volume, spread };
            let closed = BarClosed { bar, vwap: price, quality: Quality::Ok, backfill: false };
            self.tell(until, Event::BarClosed(closed));
        }
    }

    fn end(&mut self, clock: &str) {
        self.tell(
            clock,
            Event::PeriodEnded(PeriodEnded { time: at(clock), trade_from: at("03:00") }),
        );
    }

    fn fail(&mut self, clock: &str) {
        let problem = "it raised an error".to_owned();
        self.tell(clock, Event::ProgramFailed(ProgramFailed { strategy: MINE, problem }));
    }

    fn questions(&self) -> Vec<(RecordId, Timestamp)> {
        let asked = |record: &Record| match &record.event {
            Event::Consulted(asked) => Some((record.id, asked.time)),
            _ => None,
        };
        self.records.iter().filter_map(asked).collect()
    }

    fn asked(&self) -> Vec<Timestamp> {
        self.questions().into_iter().map(|(_, time)| time).collect()
    }

    fn answer(&mut self, clock: &str, question: usize) {
        let (consulted, instructions) =
            (self.questions()[question].0, vec![(BTC, Directive::Cancel)]);
        let answered =
            Answered { strategy: MINE, consulted, instructions, notes: Vec::new(), memory: None };
        self.tell(clock, Event::Answered(answered));
    }

    fn count(&self, name: &str) -> usize {
        self.records.iter().filter(|record| record.event.name() == name).count()
    }
}

#[test]
fn history_is_never_put_to_it_and_a_bar_is_put_once() {
    let mut brain = Brain::new();
    brain.feed("00:00", "03:00");
    brain.end("03:00");
    brain.feed("03:00", "04:00");
    brain.end("04:00");
    brain.answer("04:00", 0);
    brain.declare("04:01");
    brain.end("04:05");
    assert_eq!((brain.asked(), brain.count("instruction")), (vec![at("04:00")], 1));
}

#[test]
fn a_bar_that_has_gone_stale_is_passed_over() {
    for (clock, asked) in [("04:05", vec![at("04:00")]), ("04:10", vec![])] {
        let mut brain = Brain::new();
        brain.feed("00:00", "04:00");
        brain.end(clock);
        assert_eq!(brain.asked(), asked);
    }
}

#[test]
fn a_bar_on_which_it_failed_is_put_once_more_and_a_late_answer_does_nothing() {
    let mut brain = Brain::new();
    brain.feed("00:00", "04:00");
    brain.end("04:00");
    for _ in 0..3 {
        brain.fail("04:01");
        brain.declare("04:01");
        brain.answer("04:01", 0);
    }
    assert_eq!(brain.asked(), [at("04:00"); 2]);
    assert_eq!(["instruction", "suspended", "alert"].map(|name| brain.count(name)), [0, 3, 1]);
}

#[test]
fn a_bar_that_an_outage_cut_short_waits_for_its_backfill() {
    let mut brain = Brain::new();
    brain.feed("00:00", "03:10");
    brain.connect("03:11", false);
    brain.connect("03:59", true);
    brain.end("04:00");
    assert_eq!(brain.asked(), []);
    brain.feed("03:10", "04:00");
    brain.end("04:05");
    assert_eq!(brain.asked(), [at("04:00")]);
}

#[test]
fn a_market_that_closed_early_is_no_outage() {
    let mut brain = Brain::new();
    brain.feed("00:00", "03:10");
    brain.end("04:00");
    assert_eq!(brain.asked(), [at("04:00")]);
}
