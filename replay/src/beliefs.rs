//! What both hosts believed at a moment.
//!
//! The muscle's side is its own projection, folded up to that moment. The brain's is what it last
//! wrote about each symbol, which is all that it acts on.

mod rows;

use std::collections::BTreeMap;

use rickbrain_audit::host_streams;
use rickbrain_bridge::Bridge;
use rickbrain_config::Config;
use rickbrain_events::UnreadableConfig;
use rickbrain_events::engine::Engine;
use rickbrain_events::{
    Account, ConfigHash, Event, Forecast, Fusion, GateEvaluated, HaltKind, Lots, Money, Position,
    PositionsReported, Price, Record, RecordId, Role, Side, Signal, Span, Standing, Strategy,
    StreamId, Symbol, Tick, Ticket, Timestamp, TraceId, WaitingEntry,
};
use rickbrain_journal::Log;
use rickbrain_muscle::Muscle;
use rickbrain_node::catch_up;
use rickbrain_node::snapshot::{self, Build};
use serde::Serialize;

pub use rows::Statement;

use crate::Error;

#[derive(Clone, Default)]
pub struct Beliefs {
    muscle: Option<Engine<Muscle>>,
    brain: Option<BrainView>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct MuscleView {
    pub last_record: RecordId,
    pub last_record_at: Timestamp,
    pub config_hash: ConfigHash,
    /// None while the broker is away.
    pub connected_to: Option<Account>,
    pub standing: Option<Standing>,
    pub halts: Vec<HaltKind>,
    pub suspended: Vec<Strategy>,
    pub halted_strategies: Vec<Strategy>,
    pub orders_in_flight: bool,
    pub positions: Vec<OpenPosition>,
    /// Opened by hand or by another program.
    pub other_positions: Vec<Position>,
    pub waiting: Vec<WaitingEntry>,
    pub quotes: Vec<Tick>,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct OpenPosition {
    pub position: Ticket,
    pub symbol: Symbol,
    pub strategy: Strategy,
    pub side: Side,
    pub opened_at: Timestamp,
    pub volume: Lots,
    pub entry_price: Price,
    pub stop: Price,
    pub target: Option<Price>,
    pub floating: Money,
    pub trace_id: TraceId,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct BrainView {
    pub last_record: RecordId,
    pub last_record_at: Timestamp,
    pub config_hash: ConfigHash,
    /// What the muscle last told it. None in a cold start.
    pub told: Option<PositionsReported>,
    pub symbols: BTreeMap<Symbol, Watched>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Watched {
    /// Of the latest bar.
    pub trace_id: TraceId,
    pub gate: GateEvaluated,
    /// None unless a learned gate was asked about it.
    pub forecast: Option<Box<Forecast>>,
    /// None if the agents slept through that bar.
    pub fusion: Option<Fusion>,
    pub last_signal: Option<Signal>,
}

impl Watched {
    /// What was made of the latest bar, in order.
    pub fn judgements(&self) -> impl Iterator<Item = Event> {
        let (forecast, fusion) = (self.forecast.clone(), self.fusion);
        let later = forecast.map(Event::Forecast).into_iter().chain(fusion.map(Event::Fusion));
        [Event::GateEvaluated(self.gate)].into_iter().chain(later)
    }
}

impl Beliefs {
    /// After every record up to and including `time`.
    pub fn at(log: &Log, time: Timestamp, build: Option<Build>) -> Result<Self, Error> {
        let (mut beliefs, mut muscles) = (Self::default(), Vec::new());
        let before = time + Span::from_millis(1);
        for name in host_streams(log)? {
            if name.id().role() == Role::Muscle {
                let loaded = build.and_then(|build| snapshot::load(log, &name, build, before));
                let mut engine =
                    loaded.unwrap_or_else(|| Engine::new(name.id(), Muscle::default()));
                catch_up(log, &name, before, &mut engine, &mut ())?;
                muscles.extend(Some(engine).filter(|engine| engine.last().seq > 0));
                continue;
            }
            let mut records = log.records(&name, 1)?;
            while let Some(record) = records.next_record()?.filter(|record| record.at < before) {
                beliefs.observe(&record)?;
            }
        }
        beliefs.muscle = muscles.into_iter().max_by_key(Engine::now);
        Ok(beliefs)
    }

    /// Takes the hosts' records, each stream's in order.
    pub fn observe(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        let stream = record.id.stream;
        if stream.role() == Role::Muscle {
            // A new stream is a host that began with nothing.
            self.muscle.take_if(|engine| engine.last().stream != stream);
            return self
                .muscle
                .get_or_insert_with(|| Engine::new(stream, Muscle::default()))
                .restore(record);
        }
        let brain = self.brain.get_or_insert_with(|| BrainView {
            last_record: record.id,
            last_record_at: record.at,
            config_hash: ConfigHash::default(),
            told: None,
            symbols: BTreeMap::new(),
        });
        if record.at >= brain.last_record_at { brain.observe(record) } else { Ok(()) }
    }

    /// For bringing it past stretches of ticks. None unless `stream` is the one that it follows.
    pub fn muscle_of(&mut self, stream: StreamId) -> Option<&mut Engine<Muscle>> {
        self.muscle.as_mut().filter(|engine| engine.last().stream == stream)
    }

    pub fn bridge(&self) -> Option<&Bridge> {
        self.muscle.as_ref().map(|engine| engine.state().bridge())
    }

    pub fn brain(&self) -> Option<&BrainView> {
        self.brain.as_ref()
    }

    pub fn muscle(&self) -> Option<MuscleView> {
        let engine = self.muscle.as_ref()?;
        let bridge = engine.state().bridge();
        let positions = bridge.open_trades().map(|open| OpenPosition {
            position: open.opened.position,
            symbol: open.opened.symbol,
            strategy: open.opened.strategy,
            side: open.opened.side,
            opened_at: open.opened.time,
            volume: open.volume,
            entry_price: open.opened.entry_price,
            stop: open.stop,
            target: open.target,
            floating: open.floating,
            trace_id: open.trace,
        });
        Some(MuscleView {
            last_record: engine.last(),
            last_record_at: engine.now(),
            config_hash: bridge.config().hash(),
            connected_to: bridge.connection().map(|shown| shown.account.clone()),
            standing: bridge.standing(),
            halts: bridge.halts().collect(),
            suspended: bridge
                .strategies()
                .filter(|one| one.suspended)
                .map(|one| one.strategy)
                .collect(),
            halted_strategies: bridge
                .strategies()
                .filter(|one| one.halted)
                .map(|one| one.strategy)
                .collect(),
            orders_in_flight: bridge.has_orders_in_flight(),
            positions: positions.collect(),
            other_positions: bridge.other_positions().collect(),
            waiting: bridge.waiting_entries().collect(),
            quotes: bridge
                .config()
                .symbols()
                .filter_map(|symbol| bridge.last_quote(symbol))
                .collect(),
        })
    }
}

impl BrainView {
    fn observe(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        (self.last_record, self.last_record_at) = (record.id, record.at);
        match &record.event {
            Event::ConfigLoaded(_) => {
                let mut config = Config::default();
                config.follow(record)?;
                self.config_hash = config.hash();
            }
            Event::Started(_) => self.told = None,
            Event::PositionsReported(report) => self.told = Some(report.clone()),
            &Event::GateEvaluated(gate) => {
                let last_signal =
                    self.symbols.get_mut(&gate.symbol).and_then(|one| one.last_signal.take());
                self.symbols.insert(
                    gate.symbol,
                    Watched {
                        trace_id: record.trace,
                        gate,
                        forecast: None,
                        fusion: None,
                        last_signal,
                    },
                );
            }
            Event::Forecast(forecast) => {
                let watched = self.symbols.entry(forecast.symbol);
                watched.and_modify(|one| one.forecast = Some(forecast.clone()));
            }
            Event::Fusion(fusion) => {
                self.symbols.entry(fusion.symbol).and_modify(|one| one.fusion = Some(*fusion));
            }
            Event::Signal(signal) => {
                self.symbols
                    .entry(signal.symbol)
                    .and_modify(|one| one.last_signal = Some(signal.clone()));
            }
            _ => {}
        }
        Ok(())
    }
}
