//! The live hosts, fed stored prices as fast as they can take them.

use std::collections::{BTreeSet, VecDeque};

use rickbrain_audit::History;
use rickbrain_brain::{Brain, IndicatorCache};
use rickbrain_config::Config;
use rickbrain_events::RulesRevision;
use rickbrain_events::engine::Engine;
use rickbrain_events::{
    Calendar, ContextFeed, Event, Instruction, Mode, Polled, Record, Role, ServicesChosen, Span,
    Started, Strategy, StreamId, Symbol, Timestamp, Zone, binary,
};
use rickbrain_journal::Log;
use rickbrain_market_data::{Source, Tape, Window};
use rickbrain_muscle::Muscle;
use rickbrain_sim_broker::SimulatedBroker;

use crate::hosts::{Hosts, Sink};
use crate::programs::{Programs, reach, require_chartable};
use crate::script::Script;
use crate::simulation::Simulation;
use crate::{Error, Recorder, ScriptedSignal, Whereabouts, Withheld};

/// A file's value stands over a long weekend, as a live poll would go on giving it.
const VIX_PERIOD: Span = Span::days(5);

/// How much of a run its caller is shown. What nobody is shown need not be made into records. No
/// decision depends on this, but the records' numbers do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// What a log holds.
    Records,
    /// What a summary is made of. It lacks verdicts, and the middle quotes of a bar that nothing
    /// waits for.
    Figures,
    /// What happens to the account. Prices, bars and the scientist's steps may be missing.
    Account,
}

/// Whether a run would have gone otherwise with `stops_at_low`.
#[derive(PartialEq)]
pub(crate) enum Stops {
    AtTheirWorst,
    MayFillWorse,
}

/// Build one with [`Backtest::new`], then set what differs.
#[derive(Clone)]
#[non_exhaustive]
pub struct Backtest {
    pub config: Config,
    pub sources: Vec<Source>,
    /// Earlier prices only warm the indicators up.
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
    pub calendars: Vec<Calendar>,
    /// For the macro agent: each value with the time at which it became known, oldest first.
    pub vix: Vec<(Timestamp, f64)>,
    /// Replaces the scientist.
    pub signals: Option<Vec<ScriptedSignal>>,
    /// So do these. Each is given at its time or, inside a bar, as that closes.
    pub orders: Option<Vec<Instruction>>,
    /// The clock of those files' times, where that is not their prices'.
    pub stamped_in: Option<Zone>,
    pub whereabouts: Whereabouts,
    pub withheld: Option<Withheld>,
    /// The scientist stays, and manages what the signals open as if it had opened it.
    pub scientist_manages: bool,
    /// Spares the scientist its indicators. It must be of these prices and thresholds.
    pub indicator_cache: Option<IndicatorCache>,
    pub detail: Detail,
    pub stops_at_low: bool,
    /// For training: the seed from which the learned allocator draws its sizes.
    pub exploration: Option<u64>,
    /// A challenge ends as soon as it is passed or lost.
    pub mode: Mode,
    pub version: String,
    /// Where the prices come from, in words.
    pub label: String,
    /// Stands in for the brain: what that of an earlier run said, and when.
    pub(crate) retold: Option<Vec<(Timestamp, Event)>>,
    /// It ends as a challenge does, once nothing more can trade.
    pub(crate) ends_when_decided: bool,
}

impl Backtest {
    /// Who sends what the files hold.
    pub const SIGNALS_FILE: Strategy = Strategy::literal("signals-file");
    pub const ORDERS_FILE: Strategy = Strategy::literal("orders-file");

    pub fn new(config: Config, sources: Vec<Source>) -> Self {
        Self {
            config,
            sources,
            from: None,
            to: None,
            calendars: Vec::new(),
            vix: Vec::new(),
            signals: None,
            orders: None,
            stamped_in: None,
            whereabouts: Whereabouts::default(),
            withheld: None,
            scientist_manages: false,
            indicator_cache: None,
            detail: Detail::Records,
            stops_at_low: false,
            exploration: None,
            mode: Mode::Backtest,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            label: String::new(),
            retold: None,
            ends_when_decided: false,
        }
    }

    /// Starts each program just long enough to hear what it says of itself.
    pub fn declarations(
        config: &Config,
        whereabouts: &Whereabouts,
    ) -> Result<Vec<rickbrain_events::Declared>, Error> {
        Programs::start(config, whereabouts, &[]).map(|(_, declared)| declared)
    }

    /// Hands each step's records to `sink`, those of both streams in the order in which they arose.
    pub fn run(self, mut sink: impl FnMut(&[Record]) -> Result<(), Error>) -> Result<(), Error> {
        self.run_into(&mut sink).map(drop)
    }

    /// Sums the run up, and records it if there is a log. `watch` sees each step.
    pub fn trade(self, log: Option<Log>, watch: impl FnMut(&[Record])) -> Result<History, Error> {
        self.trade_telling(log, watch).map(|(history, _)| history)
    }

    pub(crate) fn trade_telling(
        self,
        log: Option<Log>,
        mut watch: impl FnMut(&[Record]),
    ) -> Result<(History, Stops), Error> {
        let (mut history, mut recorder) = (History::default(), log.map(Recorder::new));
        let stops = self.run_into(&mut |step| {
            step.iter().try_for_each(|record| history.observe(record))?;
            watch(step);
            recorder.as_mut().map_or(Ok(()), |recorder| recorder.write(step))
        })?;
        recorder.map_or(Ok(()), Recorder::finish)?;
        Ok((history, stops))
    }

    /// In the order of their names.
    pub fn symbols(&self) -> Vec<Symbol> {
        let distinct: BTreeSet<_> = self.sources.iter().map(|one| one.about.symbol).collect();
        distinct.into_iter().collect()
    }

    fn run_into(self, sink: Sink<'_>) -> Result<Stops, Error> {
        let nonce = self.identity();
        let window = Window {
            from: self.from.unwrap_or(Timestamp::EPOCH),
            to: self.to.unwrap_or(Timestamp::NEVER),
        };
        let in_window =
            |source: &Source| window.from <= source.about.last && source.about.first < window.to;
        if window.from >= window.to || !self.sources.iter().any(in_window) {
            return Err(Error::NoPrices);
        }
        // With mixed rows, whether a quote stands depends on which symbol was quoted last.
        let mut lengths = self.sources.iter().map(|source| source.about.minutes);
        let first_length = lengths.next().flatten();
        let are_alike = first_length.is_some() && lengths.all(|length| length == first_length);
        let spares_quotes = self.detail != Detail::Records && are_alike;
        // Only the prices show a long break that a position was held over.
        let minds_breaks =
            self.detail == Detail::Account && self.config.rules.close_before_long_break;
        let detail = if minds_breaks { Detail::Figures } else { self.detail };
        let passes_bars = detail == Detail::Account && !self.config.has_chart_readers();
        let (finds_endings, is_retold) = (self.symbols().len() > 1, self.retold.is_some());
        let mut orders =
            in_turn(self.orders.as_deref().unwrap_or_default(), &self.sources, window.from);
        orders.splice(..0, self.retold.unwrap_or_default());
        orders.sort_by_key(|&(due, _)| due);
        let (programs, declared) = match is_retold {
            true => Default::default(),
            false => Programs::start(&self.config, &self.whereabouts, &self.sources)?,
        };
        let sources =
            self.sources.into_iter().map(|one| require_chartable(one, &declared, &self.config));
        let mut tape = Tape::new(sources.collect::<Result<_, _>>()?, window, &self.config)?;
        if let Some((from, reach)) = self.from.zip(reach(&declared, &self.config)) {
            tape.skip_rows_ending_by(from - reach)?;
        }
        if self.stops_at_low {
            tape.fill_stops_at_low();
        }
        let first_row = tape.next_row_time();
        let start = tape.next_time()?.ok_or(Error::NoPrices)?;
        let trade_from = window.from.max(first_row.unwrap_or(start));

        let muscle = self.exploration.map_or_else(Muscle::default, Muscle::exploring);
        let muscle = Engine::new(StreamId::new(Role::Muscle, nonce), muscle);
        let brain = self.indicator_cache.map_or_else(Brain::default, Brain::with_indicator_cache);
        let brain = Engine::new(StreamId::new(Role::Brain, nonce), brain);
        let is_scripted = self.signals.is_some() || self.orders.is_some();
        let thinks = match self.config.roster() {
            Some(roster) => roster.iter().any(|listed| !listed.http),
            None => !is_scripted || self.scientist_manages,
        };
        let mut hosts = Hosts::new(muscle, (thinks && !is_retold).then_some(brain), sink);
        (hosts.programs, hosts.detail, hosts.passes_bars) = (programs, detail, passes_bars);
        hosts.programs.withheld = self.withheld;
        let (version, source) = (self.version, self.label);
        let started = Started {
            version,
            nonce,
            mode: self.mode,
            trade_from,
            source,
            rules_revision: RulesRevision::CURRENT,
        };
        for event in [Event::ConfigLoaded(self.config.record()), Event::Started(started)] {
            hosts.tell_muscle(start, event.clone())?;
            hosts.tell_brain(start, event)?;
        }
        declared.into_iter().try_for_each(|one| hosts.tell_brain(start, Event::Declared(one)))?;
        if !self.vix.is_empty() {
            let (feeds, services) = (vec![(ContextFeed::Vix, VIX_PERIOD)], Vec::new());
            hosts.tell_brain(start, Event::ServicesChosen(ServicesChosen { feeds, services }))?;
            hosts.schedule(vix_polls(&self.vix, start));
        }
        for calendar in self.calendars {
            hosts.tell_muscle(start, Event::Calendar(calendar))?;
        }
        let sender =
            if self.scientist_manages { self.config.scientist() } else { Self::SIGNALS_FILE };
        let mut simulation = Simulation {
            coasts_when_lost: passes_bars && !is_scripted && !is_retold,
            script: Script::new(self.signals.unwrap_or_default(), sender, window.from),
            orders: orders.into(),
            finds_endings,
            spares_quotes,
            ends_when_decided: self.ends_when_decided || self.mode == Mode::Challenge,
            ..Simulation::new(hosts, SimulatedBroker::new(self.config).always_heard(), tape)
        };
        simulation.settle(start, None)?;
        simulation.play_until(Timestamp::NEVER)?;
        simulation.close_out(simulation.hosts.muscle.now())?;
        simulation.hosts.show_the_time()?;
        // A run that ends early may leave a bar half played.
        let may_differ = simulation.tape.has_spared_a_position() || simulation.ends_when_decided;
        Ok(if may_differ { Stops::MayFillWorse } else { Stops::AtTheirWorst })
    }

    /// Names the run's streams, so that the same backtest has the same trace ids every time.
    fn identity(&self) -> u64 {
        let digests: Vec<u64> = self.sources.iter().map(|source| source.digest).collect();
        let scripted_signals = self.signals.as_deref().unwrap_or_default();
        let options = (self.from, self.to, self.stops_at_low, self.mode, &self.version);
        let mut bytes = Vec::new();
        binary::append(
            &(&self.config, digests, scripted_signals, &self.calendars, options),
            &mut bytes,
        );
        self.vix.iter().for_each(|value| binary::append(value, &mut bytes));
        self.orders.iter().for_each(|orders| binary::append(orders, &mut bytes));
        let mut identity = [0; 8];
        blake3::Hasher::new().update(&bytes).finalize_xof().fill(&mut identity);
        u64::from_le_bytes(identity)
    }
}

/// Inside an M1 or M5 bar the standing quote may be its low, which an order must not be handed.
fn in_turn(orders: &[Instruction], sources: &[Source], from: Timestamp) -> Vec<(Timestamp, Event)> {
    let delayed = |told: &Instruction| {
        let own = sources.iter().filter(|source| source.about.symbol == told.symbol);
        let fine =
            own.filter_map(|source| source.about.minutes).filter(|bars| !bars.is_coarse()).max();
        let last = told.time - Span::from_millis(1);
        let time = fine.map_or(told.time, |bars| last.floor_to(bars.span()) + bars.span());
        (time, Event::Instruction(Box::new(Instruction { time, ..told.clone() })))
    };
    orders.iter().filter(|told| told.time >= from).map(delayed).collect()
}

/// Each comes just after its time, so that a bar which ends at that very instant is clearly before
/// it. Of those before the start, only the last can still stand.
fn vix_polls(vix: &[(Timestamp, f64)], start: Timestamp) -> VecDeque<(Timestamp, Polled)> {
    let first = vix.partition_point(|&(known, _)| known < start).saturating_sub(1);
    let current = vix[first..].iter().filter(|&&(known, _)| known + VIX_PERIOD > start);
    let poll = |&(known, value): &(Timestamp, f64)| {
        ((known + Span::from_millis(1)).max(start), Polled::vix(value, known))
    };
    current.map(poll).collect()
}
