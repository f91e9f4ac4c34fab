//! The projection: routes records to each program's desk, and speaks for it to the muscle.

use rickbrain_config::Config;
use rickbrain_events::engine::{Decisions, Projection, Strategist};
use rickbrain_events::{
    Alert, Answered, Cause, Declared, Event, Heartbeat, Instruction, Mode, PeriodEnded,
    ProgramFailed, Record, Span, StancesReported, Strategy, Suspended, Timeframe, Timestamp,
    UnreadableConfig,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::desk::{Desk, Stage};
use crate::today::Today;

/// A program that keeps failing must not be a flood of mail.
const ALERT_QUIET: Span = Span::hours(1);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Desks {
    config: Config,
    mode: Mode,
    desks: Vec<Desk>,
    /// Kept live only, where a program or its symbol may be added to a log that has bars already.
    today: Today,
    stances: StancesReported,
    ended: Option<PeriodEnded>,
    muscle_clock: Timestamp,
    /// `NEVER` while the broker is away.
    connected_since: Timestamp,
}

impl Desks {
    pub fn iter(&self) -> impl Iterator<Item = &Desk> {
        self.desks.iter()
    }

    pub fn get(&self, strategy: Strategy) -> Option<&Desk> {
        self.iter().find(|desk| desk.strategy == strategy)
    }

    /// Whether a new program has yet to say which charts it needs. Bars taken meanwhile would be lost to it.
    pub fn awaits_declaration(&self) -> bool {
        self.iter().any(|desk| desk.stage == Stage::Starting && !desk.has_declared())
    }

    fn at_desk(&mut self, strategy: Strategy, change: impl FnOnce(&mut Desk)) {
        if let Some(desk) = self.desks.iter_mut().find(|desk| desk.strategy == strategy) {
            change(desk);
        }
    }

    fn consult(&self, desk: &Desk, out: &mut Decisions) {
        let question = self.ended.and_then(|ended| {
            desk.next_question(ended, self.muscle_clock, self.connected_since, &self.config)
        });
        question.into_iter().for_each(|question| out.emit(Event::Consulted(question)));
    }

    /// Each begins a trace, so that every trade has a story of its own.
    fn pass_on(&self, answered: &Answered, out: &mut Decisions) {
        let strategy = answered.strategy;
        let Some(time) = self.get(strategy).and_then(|desk| desk.answered_on) else { return };
        for &(symbol, directive) in &answered.instructions {
            let config_hash = Some(self.config.hash());
            let told = Instruction { strategy, symbol, directive, time, config_hash, alias: None };
            out.emit_anew(Event::Instruction(Box::new(told)));
        }
        self.get(strategy).inspect(|desk| self.consult(desk, out));
    }

    /// What a program would say as it starts.
    fn declare_built_ins(&self, out: &mut Decisions) {
        for desk in self.iter().filter(|desk| desk.is_built_in) {
            let (strategy, charts) = (desk.strategy, desk.needs().to_vec());
            let params = self.config.listed(strategy).into_iter().flat_map(|one| &one.params);
            let params = params.map(|(name, value)| (name.as_str(), json!({ "value": value })));
            let params = Value::from_iter(params).to_string();
            out.emit(Event::Declared(Declared { strategy, charts, params }));
        }
    }

    fn welcome(&self, desk: &Desk, now: Timestamp, out: &mut Decisions) {
        let (strategy, config_hash) = (desk.strategy, self.config.hash());
        out.emit(Event::Heartbeat(Heartbeat { strategy, config_hash, states: Vec::new() }));
        if self.mode == Mode::Live {
            desk.wanted(now).for_each(|wanted| out.emit(Event::ChartWanted(wanted)));
        }
        self.consult(desk, out);
    }

    fn suspend(
        &self,
        ProgramFailed { strategy, problem }: &ProgramFailed,
        now: Timestamp,
        out: &mut Decisions,
    ) {
        let Some(desk) = self.get(*strategy) else { return };
        out.emit(Event::Suspended(Suspended { strategy: *strategy, lagging: false }));
        if desk.alerted_at.is_none_or(|at| now - at >= ALERT_QUIET) {
            out.emit(Event::Alert(Alert::ProgramFailed {
                strategy: *strategy,
                problem: problem.clone(),
            }));
        }
    }
}

impl Strategist for Desks {
    fn is_asking(&self) -> bool {
        self.iter().any(Desk::is_asking)
    }
}

impl Projection for Desks {
    fn configure(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        let Event::ConfigLoaded(loaded) = &record.event else { return Ok(()) };
        // Reading a config is most of what a short backtest costs.
        if loaded.strategies.is_none() {
            self.desks.clear();
            return Ok(());
        }
        self.config.follow(record)?;
        let mut former = std::mem::take(&mut self.desks);
        for listed in self.config.chart_readers() {
            let known = former.extract_if(.., |desk| desk.strategy == listed.name).next();
            let mut desk = known.unwrap_or_else(|| Desk::new(listed.name));
            desk.build_in(listed.regime_timeframe());
            desk.list(&listed.symbols);
            desk.catch_up(&self.today, self.config.rules.server_zone);
            self.desks.push(desk);
        }
        Ok(())
    }

    fn evolve(&mut self, record: &Record) {
        let (server, desks) = (self.config.rules.server_zone, self.desks.iter_mut());
        match &record.event {
            Event::BarClosed(closed) if closed.bar.timeframe == Timeframe::M5 => {
                desks.for_each(|desk| desk.take_bar(&closed.bar, server));
                if self.mode == Mode::Live {
                    self.today.take(&closed.bar);
                }
            }
            Event::Bar(bar) => desks.for_each(|desk| desk.take_bar(bar, server)),
            Event::ChartHistory(history) => {
                desks.for_each(|desk| desk.take_history(history, server))
            }
            Event::PeriodEnded(ended) => {
                desks.for_each(|desk| desk.end_period(ended.time));
                self.ended = Some(*ended);
            }
            Event::Started(started) => {
                desks.for_each(Desk::restart);
                self.mode = started.mode;
            }
            Event::PeerNoted(note) => self.muscle_clock = note.peer_clock,
            Event::PositionsReported(report) => {
                self.connected_since = match report.connected {
                    true => self.connected_since.min(record.at),
                    false => Timestamp::NEVER,
                };
            }
            Event::StancesReported(report) => self.stances.clone_from(report),
            Event::Declared(declared) => {
                for desk in desks.filter(|desk| desk.strategy == declared.strategy) {
                    desk.declare(&declared.charts);
                    desk.catch_up(&self.today, server);
                }
            }
            Event::Consulted(asked) => {
                for desk in desks.filter(|desk| desk.strategy == asked.strategy) {
                    desk.ask(asked, record.as_cause(), &self.stances);
                }
            }
            Event::Answered(answered) => {
                self.at_desk(answered.strategy, |desk| desk.hear(answered))
            }
            Event::ProgramFailed(failed) => self.at_desk(failed.strategy, Desk::fail),
            Event::Alert(Alert::ProgramFailed { strategy, .. }) => {
                self.at_desk(*strategy, |desk| desk.alerted_at = Some(record.at));
            }
            event => desks.for_each(|desk| desk.take_notice(event)),
        }
    }

    fn decide(&self, record: &Record, out: &mut Decisions) {
        match &record.event {
            // History may come just after the bar that it was needed for.
            Event::PeriodEnded(_) | Event::ChartHistory(_) => {
                self.iter().for_each(|desk| self.consult(desk, out))
            }
            Event::Declared(declared) => {
                self.get(declared.strategy).inspect(|desk| self.welcome(desk, record.at, out));
            }
            Event::Started(_) => self.declare_built_ins(out),
            Event::Consulted(asked) => {
                let answer = self.get(asked.strategy).and_then(Desk::own_answer);
                answer.into_iter().for_each(|answer| out.emit(Event::Answered(answer)));
            }
            Event::Answered(answered) => self.pass_on(answered, out),
            Event::ProgramFailed(failed) => self.suspend(failed, record.at, out),
            _ => {}
        }
    }

    fn deadline(&self, _: Timestamp) -> Option<Timestamp> {
        None
    }

    fn cause_of(&self, input: &Event) -> Option<Cause> {
        match input {
            Event::Answered(answered) => self.get(answered.strategy)?.place_of(answered.consulted),
            Event::ProgramFailed(failed) => {
                let desk = self.get(failed.strategy)?;
                desk.place_of(desk.question()?.0)
            }
            _ => None,
        }
    }
}
