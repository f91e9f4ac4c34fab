//! A recorded run traded again on the simulated broker, with its own config or another.
//!
//! Prices, context, outside signals, all but `regime`'s instructions and operators' commands are kept, so no
//! program is run. The broker, the timers and the link are simulated, so there are no outages.
//! Outside services are not called: a question gets the recorded answer to the same prompt, or none.

mod drive;
mod figures;
mod outcome;
mod programs;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use rickbrain_audit::{Timeline, host_streams};
use rickbrain_brain::Brain;
use rickbrain_config::{Config, ConfigError};
use rickbrain_events::engine::Engine;
use rickbrain_events::{Bar, Event, Mode, Origin, Record, Role, Span, Strategy, Symbol, Timestamp};
use rickbrain_journal::{Log, StreamName};
use rickbrain_market_data::{Source, Tape, Window};
use rickbrain_muscle::Muscle;
use rickbrain_sim_broker::SimulatedBroker;

pub use figures::Figures;
pub(crate) use outcome::Outage;
pub use outcome::RunOutcome;

use crate::Error;
use crate::answers::Answers;
use crate::hosts::Hosts;
use crate::replay::whole_from;
use crate::simulation::Simulation;

const INSTANT: Span = Span::from_millis(1);

pub struct Rerun<'a> {
    log: &'a Log,
    streams: Vec<StreamName>,
    /// What really happened, to the end of the period.
    pub recorded: RunOutcome,
    /// The simulation starts here, from the recorded account. None is the very beginning.
    pub takeover: Option<Timestamp>,
    to: Timestamp,
    /// Whether the recording is a backtest that ends inside the period.
    closes_out: bool,
    /// Bars whose quotes were made up. Where those pause depends on the stops, so they are made anew.
    played: BTreeMap<Symbol, Vec<Bar>>,
    /// Each symbol with prices, and whether a terminal has said what it is worth.
    priced: BTreeMap<Symbol, bool>,
    answers: Arc<Answers>,
}

/// The hosts and the broker as they stood at the takeover.
struct Past {
    muscle: Engine<Muscle>,
    brain: Option<Engine<Brain>>,
    broker: SimulatedBroker,
    outcome: RunOutcome,
}

impl<'a> Rerun<'a> {
    pub fn survey(log: &'a Log, period: Range<Timestamp>) -> Result<Self, Error> {
        let streams = host_streams(log)?;
        let count = |role| streams.iter().filter(|name| name.id().role() == role).count();
        let has_brain = count(Role::Brain) > 0;
        let muscle = match streams.first() {
            Some(name) if count(Role::Muscle) == 1 && count(Role::Brain) <= 1 => name.id(),
            _ if count(Role::Muscle) == 0 => {
                return Err(Error::Unfit("the log holds no run of a muscle's"));
            }
            _ => return Err(Error::Unfit("the log holds several runs; give one that holds one")),
        };
        let whole = whole_from(log, &streams[0])?;
        if period.start < whole {
            return Err(Error::Pruned(whole));
        }
        let (mut muscle, mut recorded) =
            (Engine::new(muscle, Muscle::default()), RunOutcome::default());
        let (mut bars, mut made_up) = (BTreeMap::<_, Vec<Bar>>::new(), BTreeSet::new());
        let (mut answers, mut priced) = (Answers::default(), BTreeMap::new());
        for record in Timeline::open(log, &streams, Timestamp::EPOCH, period.end)? {
            let record = record?;
            recorded.observe(&record)?;
            if record.id.stream.role() != Role::Muscle {
                answers.observe(&record);
                continue;
            }
            muscle.restore(&record)?;
            match record.event {
                Event::Bar(bar) => {
                    priced.entry(bar.symbol).or_default();
                    bars.entry(bar.symbol).or_default().push(bar);
                }
                Event::PathQuote(quote) => drop(made_up.insert(quote.symbol)),
                Event::BarClosed(closed) => drop(priced.entry(closed.bar.symbol).or_default()),
                Event::SymbolDescribed(said) => drop(priced.insert(said.symbol, true)),
                Event::SymbolSpecified(said) => drop(priced.insert(said.symbol, true)),
                Event::Signal(_) if record.origin == Origin::Peer && !has_brain => {
                    return Err(Error::Unfit("the log lacks the brain's stream"));
                }
                _ => {}
            }
        }
        let last_bars = bars.values().filter_map(|played| played.last());
        let bar_span = last_bars.map(|bar| bar.timeframe.span()).max().unwrap_or_default();
        // The bar that is in progress as the period ends is delivered after it.
        for record in
            Timeline::open(log, &streams[..1], period.end, period.end + bar_span + Span::hours(1))?
        {
            if let Event::Bar(bar) = record?.event {
                bars.entry(bar.symbol).or_default().push(bar);
            }
        }
        let is_cut_short = muscle.last().seq < log.head(&streams[0])?.seq;
        bars.retain(|symbol, _| made_up.contains(symbol));
        recorded.finish(muscle.state());

        let Some(&(opened, _)) =
            recorded.history.standings.first().filter(|_| muscle.now() >= period.start)
        else {
            return Err(Error::Unfit("the log shows no account in that period"));
        };
        let is_backtest =
            recorded.history.started.as_ref().is_some_and(|start| start.mode == Mode::Backtest);
        // Only a backtest's account is known to have begun as the config says.
        let takeover =
            (!is_backtest || period.start > opened).then(|| period.start.max(opened + INSTANT));
        let closes_out = is_backtest && !is_cut_short;
        let (to, answers) = (period.end, Arc::new(answers));
        Ok(Self { log, streams, recorded, takeover, to, closes_out, played: bars, priced, answers })
    }

    /// Without `config`, each recorded config holds from when it was loaded.
    pub fn simulate(&self, config: Option<&Config>) -> Result<RunOutcome, Error> {
        self.simulate_watched(config, |_| {})
    }

    /// `watch` sees each simulated record.
    pub fn simulate_watched(
        &self,
        config: Option<&Config>,
        mut watch: impl FnMut(&Record),
    ) -> Result<RunOutcome, Error> {
        let fitted = |config: &Config| {
            let recorded = self.recorded_config();
            programs::with_recorded_programs(&config.covering(recorded.symbols())?, recorded)
        };
        let covering = config.map(fitted).transpose()?;
        let config = covering.as_ref();
        config.map(|config| self.require_valuation(config)).transpose()?;
        let Past { muscle, brain, broker, mut outcome } = self.past(config)?;
        let recorded_config = muscle.state().bridge().config().clone();
        let mut observe = |step: &[Record]| {
            for record in step {
                if let Event::Replied(replied) = &record.event {
                    outcome.answers.count(replied);
                }
                outcome.observe(record)?;
                watch(record);
            }
            Ok(())
        };
        let mut hosts = Hosts::new(muscle, brain, &mut observe);
        hosts.answers = Arc::clone(&self.answers);
        let tape = self.tape(config.unwrap_or(self.recorded_config()))?;
        let mut simulation = Simulation::new(hosts, broker, tape);
        if self.closes_out {
            let symbols = self.recorded.history.symbols.values();
            simulation.endings =
                symbols.filter_map(|one| Some((one.covered_until?, one.symbol))).collect();
            simulation.endings.make_contiguous().sort();
        }
        if let Some(at) = self.takeover {
            if config.is_some_and(|new| {
                new.rules.initial_balance != recorded_config.rules.initial_balance
            }) {
                return Err(Error::Unfit(
                    "the what-if goes on from the recorded account, so its initial_balance must be the same",
                ));
            }
            simulation.take_over(at, config)?;
        }

        let from = self.takeover.unwrap_or(Timestamp::EPOCH);
        let mut starts_left =
            if self.takeover.is_some() { Vec::new() } else { self.streams.clone() };
        let mut quoted_at = BTreeMap::new();
        for record in Timeline::open(self.log, &self.streams, from, self.to)? {
            let mut record = record?;
            if let Some(quote) = record.event.quote() {
                quoted_at.insert(quote.symbol, record.at);
            }
            self.yield_costs(&mut record.event, config);
            let is_starting = starts_left.contains(&record.id.stream.into());
            let event = match (&record.event, config) {
                (Event::Instruction(told), _) if self.is_built_in(told.strategy, config) => {
                    continue;
                }
                (Event::Instruction(_), _) if record.origin != Origin::Decided => record.event,
                _ if record.origin != Origin::Input || record.cause.is_some() => continue,
                (Event::ConfigLoaded(_), Some(config)) if is_starting => {
                    Event::ConfigLoaded(config.record())
                }
                (Event::ConfigLoaded(_), Some(_)) => continue,
                (Event::ConfigLoaded(_), None) if record.id.stream.role() == Role::Brain => {
                    continue;
                }
                (Event::Started(_), _) if is_starting => {
                    starts_left.retain(|name| name.id() != record.id.stream);
                    record.event
                }
                (event, _) if self.is_kept(event) => record.event,
                _ => continue,
            };
            // A signal acts on the quote of its instant, and an instruction if it did. Whatever else comes
            // before that quote.
            match &event {
                Event::Instruction(told) if quoted_at.get(&told.symbol) != Some(&record.at) => {
                    simulation.play_to_close(record.at)?;
                }
                Event::Signal(_) | Event::Instruction(_) => {
                    simulation.play_until(record.at + INSTANT)?
                }
                _ => simulation.play_until(record.at)?,
            }
            simulation.feed(Record { event, ..record })?;
        }
        let end = self.recorded.history.until();
        simulation.play_until(end + INSTANT)?;
        simulation.fire_timers(end)?;
        if self.closes_out {
            simulation.close_out(end)?;
        }
        let muscle = simulation.hosts.muscle.state().clone();
        drop(simulation);
        outcome.finish(&muscle);
        Ok(outcome)
    }

    fn recorded_config(&self) -> &Config {
        self.recorded.history.config.stated()
    }

    /// Such a strategy decides afresh, so what it said before is not kept.
    fn is_built_in(&self, strategy: Strategy, config: Option<&Config>) -> bool {
        let configs = config.into_iter().chain([self.recorded_config()]);
        configs.filter_map(|one| one.listed(strategy)).any(|listed| listed.builtin.is_some())
    }

    /// As for a backtest. A symbol that the recorded run could not value either was there for its rate.
    fn require_valuation(&self, config: &Config) -> Result<(), ConfigError> {
        let quoted: Vec<Symbol> = self.priced.keys().copied().collect();
        let was_valued = |symbol| self.recorded_config().rates_missing(symbol, &quoted).is_empty();
        let unsaid =
            self.priced.iter().filter(|&(&symbol, is_said)| !is_said && was_valued(symbol));
        let mut specified = unsaid.filter(|&(&symbol, _)| config.spec(symbol).is_some());
        specified.try_for_each(|(&symbol, _)| config.require_valuation(symbol, &quoted))
    }

    /// What a what-if changes in a spec must show, though live the terminal's word would outrank it.
    fn yield_costs(&self, event: &mut Event, config: Option<&Config>) {
        let (Event::SymbolDescribed(said), Some(config)) = (event, config) else { return };
        let specs = config.spec(said.symbol).zip(self.recorded_config().spec(said.symbol));
        let Some((new, old)) = specs else { return };
        let ([.., commission, swap], [.., old_commission, old_swap]) =
            (new.costs_in_words(), old.costs_in_words());
        said.commission.take_if(|_| commission != old_commission);
        said.swap.take_if(|_| swap != old_swap);
        said.leverage.retain(|_| new.leverage == old.leverage);
    }

    fn past(&self, config: Option<&Config>) -> Result<Past, Error> {
        let first_config =
            config.filter(|_| self.takeover.is_none()).unwrap_or(self.recorded_config());
        let mut past = Past {
            muscle: Engine::new(self.streams[0].id(), Muscle::default()),
            brain: self.streams.get(1).map(|name| Engine::new(name.id(), Brain::default())),
            broker: SimulatedBroker::new(first_config.clone()),
            outcome: RunOutcome::default(),
        };
        let until = self.takeover.unwrap_or(Timestamp::EPOCH);
        for record in Timeline::open(self.log, &self.streams, Timestamp::EPOCH, until)? {
            let mut record = record?;
            past.outcome.observe(&record)?;
            self.yield_costs(&mut record.event, config);
            match &mut past.brain {
                Some(brain) if record.id.stream.role() == Role::Brain => brain.restore(&record)?,
                _ => {
                    past.broker.take_over(&mut record)?;
                    past.muscle.restore(&record)?;
                }
            }
        }
        Ok(past)
    }

    fn tape(&self, config: &Config) -> Result<Tape, Error> {
        let sources = self.played.values().filter_map(|bars| Source::of_bars(bars.clone()));
        let trade_from = self.recorded.history.started.as_ref().map(|start| start.trade_from);
        let from = self.takeover.or(trade_from).unwrap_or_default();
        let mut tape = Tape::new(sources.collect(), Window { from, to: Timestamp::NEVER }, config)?;
        if let Some(at) = self.takeover {
            tape.skip_rows_ending_by(at - INSTANT)?;
        }
        Ok(tape)
    }

    /// Whether an input tells of the world, and not of the recorded broker, link or machine.
    /// Context does. A reply belongs to its question, which the simulation may never ask.
    fn is_kept(&self, input: &Event) -> bool {
        match input {
            Event::Bar(bar) => !self.played.contains_key(&bar.symbol),
            Event::PathQuote(_)
            | Event::BarsDelivered(_)
            | Event::Declared(_)
            | Event::ProgramFailed(_)
            | Event::Started(_)
            | Event::Timer(_)
            | Event::Heartbeat(_)
            | Event::Suspended(_)
            | Event::PeerNoted(_)
            | Event::Mailed(_)
            | Event::Delivered(_)
            | Event::Alert(_)
            | Event::Replied(_)
            | Event::Inherited(_)
            | Event::OrderResult(_)
            | Event::IntentVoided(_)
            | Event::Deal(_)
            | Event::BrokerSnapshot(_)
            | Event::BrokerLost(_) => false,
            _ => true,
        }
    }
}
