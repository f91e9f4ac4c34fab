//! `rickbrain doctor`'s talk with the Expert Advisor, in the place of a muscle that is not running.
//! It states no rules and never beats, so the guard goes on as if nobody had called.

mod report;
mod round_trip;
mod spec;

use std::collections::BTreeMap;

use rickbrain_config::Config;
use rickbrain_events::{
    BrokerQueried, BrokerSnapshot, Calendar, Deal, Span, Symbol, Tick, Ticket, Timestamp,
};
use rickbrain_node::Now;

use self::round_trip::RoundTrip;
use crate::clock::ServerClock;
use crate::reply::{Reader, Reply, Terms};
use crate::wire::Heard;
use crate::{Settings, Status, Wire, command};

/// The Expert Advisor dials every two seconds, but may spend ten on a call that is already dead.
const DIAL_PATIENCE: Span = Span::seconds(15);
const BROKER_PATIENCE: Span = Span::seconds(15);
/// It reports the account once history has loaded, or after a minute.
const ANSWER_PATIENCE: Span = Span::seconds(90);
/// Hundreds of histories take longer than that, and are waited for until none has come for this long.
const HISTORY_PATIENCE: Span = Span::seconds(60);
const TICK_PATIENCE: Span = Span::seconds(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    Pass,
    Warn,
    Fail,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub step: String,
    pub grade: Grade,
    pub detail: String,
}

impl Grade {
    fn of(self, step: impl ToString, detail: impl ToString) -> Finding {
        Finding { step: step.to_string(), grade: self, detail: detail.to_string() }
    }
}

/// Leave to trade the smallest lot once.
#[derive(Debug, Clone, Copy)]
pub struct Trial {
    /// Firms' accounts often call themselves demo, so the operator names the login as well.
    pub login: u64,
    /// Drawn afresh, so that intent ids never repeat.
    pub nonce: u64,
}

/// All that the terminal has said so far.
#[derive(Debug, Default)]
struct Observed {
    status: Option<Status>,
    /// None for a symbol that the broker does not have.
    terms: BTreeMap<Symbol, Option<Terms>>,
    bars: BTreeMap<Symbol, usize>,
    quotes: BTreeMap<Symbol, Tick>,
    /// By the steady clock: when a symbol's first terms, or any history, last came.
    loaded_at: Timestamp,
    /// How long the latest fresh tick seems to have taken to get here.
    tick_delay: Option<Span>,
    /// None within, if the terminal has none.
    calendar: Option<Option<Calendar>>,
    deals: BTreeMap<Ticket, Deal>,
    /// With the message itself, in which magic number and comment are still apart.
    snapshot: Option<(BrokerSnapshot, String)>,
}

#[derive(Debug)]
enum Stage {
    Dialling,
    Connecting,
    Asking,
    AwaitingTick,
    Trading(Box<RoundTrip>),
    Over,
}

#[derive(Debug)]
pub struct Checkup {
    settings: Settings,
    config: Config,
    trial: Option<Trial>,
    wire: Wire,
    clock: ServerClock,
    observed: Observed,
    stage: Stage,
    /// When the stage gives up, by the steady clock.
    deadline: Timestamp,
    findings: Vec<Finding>,
}

impl Checkup {
    pub fn new(settings: Settings, config: Config, trial: Option<Trial>, now: Now) -> Self {
        Self {
            wire: Wire::new(settings.secret.clone()),
            clock: ServerClock::new(config.rules.server_zone),
            observed: Observed::default(),
            stage: Stage::Dialling,
            deadline: now.wall + DIAL_PATIENCE,
            findings: Vec::new(),
            settings,
            config,
            trial,
        }
    }

    /// Where the bytes go in and come out.
    pub fn wire(&mut self) -> &mut Wire {
        &mut self.wire
    }

    /// Call it several times a second, until it gives its findings.
    pub fn advance(&mut self, now: Now) -> Option<&[Finding]> {
        while let Some(heard) = self.wire.next(now.wall).filter(|_| !self.is_over()) {
            self.hear(heard, now);
            self.proceed(now);
        }
        self.proceed(now);
        if self.wire.take_beat() {
            self.wire.send(command::IDLE);
        }
        self.is_over().then_some(&self.findings)
    }

    fn is_over(&self) -> bool {
        matches!(self.stage, Stage::Over)
    }

    fn enter(&mut self, stage: Stage, now: Now, patience: Span) {
        (self.stage, self.deadline) = (stage, now.wall + patience);
    }

    fn give_up(&mut self, step: &str, why: impl ToString) {
        if let Stage::Trading(trip) = std::mem::replace(&mut self.stage, Stage::Over) {
            self.findings.extend(trip.abandon());
        }
        self.findings.push(Grade::Fail.of(step, why));
    }

    fn hear(&mut self, heard: Heard, now: Now) {
        match heard {
            Heard::Opened => {
                let detail =
                    "it has dialled, so the allow-list, its version and its secret are right";
                self.findings.push(Grade::Pass.of("expert advisor", detail));
                self.enter(Stage::Connecting, now, BROKER_PATIENCE);
            }
            Heard::Closed(why) | Heard::Refused(why) => self.give_up("expert advisor", why),
            Heard::Message(message) => {
                match (Reader { clock: &mut self.clock, now: now.at, keeper: None }).read(&message)
                {
                    Ok(reply) => self.take(reply, message, now),
                    Err(malformed) => self.give_up("expert advisor", malformed),
                }
            }
        }
    }

    fn take(&mut self, reply: Reply, message: String, now: Now) {
        let observed = &mut self.observed;
        match reply {
            Reply::Status(status) => observed.status = Some(status),
            Reply::Terms(terms) => {
                if observed.terms.insert(terms.specified.symbol, Some(*terms)).is_none() {
                    observed.loaded_at = now.wall;
                }
            }
            Reply::NoSymbol(symbol) => observed.terms.extend([(symbol, None)]),
            Reply::Bars(bars) => {
                if bars.first().is_some_and(|bar| !observed.quotes.contains_key(&bar.symbol)) {
                    observed.loaded_at = now.wall;
                }
                bars.iter().for_each(|bar| *observed.bars.entry(bar.symbol).or_default() += 1);
            }
            Reply::Ticks { ticks, fresh } => {
                let newest = ticks.last().filter(|_| fresh);
                observed.tick_delay = newest.map(|tick| now.at - tick.time).or(observed.tick_delay);
                let usable = ticks.into_iter().filter(Tick::is_usable);
                observed.quotes.extend(usable.map(|tick| (tick.symbol, tick)));
            }
            Reply::Calendar(all) => {
                observed.calendar = Some(Some(all.that_count(&self.config.rules)))
            }
            Reply::NoCalendar => observed.calendar = Some(None),
            Reply::Deals(deals) => observed.deals.extend(deals.iter().map(|it| (it.ticket, *it))),
            Reply::Snapshot(snapshot) => observed.snapshot = Some((snapshot, message)),
            Reply::Answer(answer) => {
                if let Stage::Trading(trip) = &mut self.stage {
                    trip.take_answer(answer);
                }
            }
            Reply::Fate(_) | Reply::Names(_) | Reply::Chart { .. } => {}
        }
    }

    fn proceed(&mut self, now: Now) {
        let (observed, is_late) = (&self.observed, now.wall >= self.deadline);
        let is_loading = self.is_loading(now);
        match &mut self.stage {
            Stage::Dialling if is_late => self.give_up(
                "expert advisor",
                "nothing has dialled. Attach it to a chart, allow 127.0.0.1 in Tools > Options > \
                 Expert Advisors, and read its text on the chart",
            ),
            Stage::Connecting if observed.status.as_ref().is_some_and(|it| it.online) => {
                self.ask(now);
            }
            Stage::Connecting if is_late => {
                self.give_up("broker", "the terminal is not on line with a funded account; log in");
            }
            Stage::Asking if is_loading => {}
            // A calendar may take minutes to fail.
            Stage::Asking
                if observed.snapshot.is_some() && (observed.calendar.is_some() || is_late) =>
            {
                self.enter(Stage::AwaitingTick, now, TICK_PATIENCE);
            }
            Stage::Asking if is_late => self.give_up("broker", "the account was never reported"),
            Stage::AwaitingTick if is_late || observed.tick_delay.is_some() => self.conclude(now),
            Stage::Trading(trip) => {
                if let Some(order) = trip.next_order(observed, &self.config, now) {
                    self.wire.send(&command::order(&order, None, Span::ZERO));
                } else if let Some(findings) = trip.finish() {
                    self.findings.extend(findings);
                    self.stage = Stage::Over;
                }
            }
            _ => {}
        }
    }

    /// A symbol's ticks follow its history.
    fn is_loading(&self, now: Now) -> bool {
        let Observed { terms, quotes, loaded_at, .. } = &self.observed;
        let missing = || terms.values().filter(|terms| terms.is_none()).count();
        matches!(self.stage, Stage::Asking)
            && now.wall < *loaded_at + HISTORY_PATIENCE
            && quotes.len() + missing() < self.settings.symbols.len()
    }

    fn ask(&mut self, now: Now) {
        for &symbol in &self.settings.symbols {
            let (from, bars) = ((Timestamp::EPOCH, 0), self.settings.backfill_bars);
            self.wire.send(&command::watch(symbol, from, bars, &self.clock));
        }
        self.wire.send(&command::calendar(&self.clock, now.at));
        let all = BrokerQueried { deals_since: Timestamp::EPOCH, in_doubt: Vec::new() };
        self.wire.send(&command::query(&all, &self.clock));
        self.enter(Stage::Asking, now, ANSWER_PATIENCE);
    }

    fn conclude(&mut self, now: Now) {
        self.findings.extend(self.report(now.at));
        self.stage = Stage::Over;
        let Some(trial) = self.trial else { return };
        match RoundTrip::plan(trial, &self.observed, now) {
            Ok(trip) => {
                self.wire.send(&command::trial(trial.login));
                self.stage = Stage::Trading(Box::new(trip));
            }
            Err(why) => self.give_up(round_trip::STEP, why),
        }
    }
}
