//! The terminal as the bridge needs it: orders and queries go in, and events come out.

mod charts;
mod listen;
mod watch;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rickbrain_bridge::Bridge;
use rickbrain_config::{Config, LossRules};
use rickbrain_events::engine::Committed;
use rickbrain_events::{
    Account, Action, Alert, BrokerQueried, Event, ExecutionMode, LossLimit, OrderRequested,
    OrderResult, Retcode, Span, Symbol, SymbolDescribed, Timestamp, WatchAdded, Zone,
};
use rickbrain_muscle::Seen;
use rickbrain_node::Now;

use self::watch::Probe;
use crate::clock::{ServerClock, TOLERANCE, is_within};
use crate::timekeeper::Timekeeper;
use crate::{Secret, Status, Wire, command};

/// Each beat of the Expert Advisor's is answered. This is for when it is too busy to send any.
const BEAT_PERIOD: Span = Span::seconds(2);
/// The rules list the firm's midnights, so they are renewed long before those run out.
const RULES_PERIOD: Span = Span::days(1);
const CALENDAR_PERIOD: Span = Span::hours(1);
const CALENDAR_RETRY: Span = Span::minutes(5);
/// A terminal may take this long to start or come back before anyone is told.
const ABSENCE_MAX: Span = Span::minutes(2);
const ALERT_QUIET: Span = Span::hours(6);
const ALERTS_MAX: usize = 32;

#[derive(Debug, Clone)]
pub struct Settings {
    pub mode: ExecutionMode,
    /// The only account that `Active` trades. Without one it trades none.
    pub account: Option<Account>,
    pub symbols: Vec<Symbol>,
    /// How many M5 bars to ask for at most.
    pub backfill_bars: u32,
    pub secret: Secret,
    /// The operator's reason for going active without a day of shadow trading.
    pub waiver: Option<String>,
    /// The log holds a signed approval of real orders to `account`.
    pub is_approved: bool,
}

/// What the log says of the terminal.
#[derive(Debug, Clone, Default)]
pub struct Past {
    pub seen: Seen,
    pub ends: Timestamp,
    /// And when.
    pub confirmed_zone: Option<(Zone, Timestamp)>,
}

/// What one connection has said and been told.
#[derive(Debug, Default)]
struct Session {
    /// The latest, once it has been found acceptable.
    status: Option<Status>,
    watched: BTreeSet<Symbol>,
    /// As last recorded.
    described: BTreeMap<Symbol, SymbolDescribed>,
    /// A query is out, and no snapshot has come since.
    is_asking: bool,
    probe: Probe,
    /// Those that were last sent.
    rules: Option<LossRules>,
    cutoffs: Option<String>,
    has_reported: bool,
    synced: Option<LossLimit>,
    rules_due: Timestamp,
    calendar_due: Timestamp,
    beat_due: Timestamp,
}

#[derive(Debug)]
pub struct Gateway {
    settings: Settings,
    config: Config,
    wire: Wire,
    clock: ServerClock,
    keeper: Timekeeper,
    /// How far the machine's clock is ahead of the time that is kept.
    machine_ahead: Span,
    seen: Seen,
    /// The bridge holds the pinned account to the loss rules in `config`. Until it does, they may be
    /// an edit's, and the Expert Advisor is better off with those on its disk.
    are_rules_vetted: bool,
    /// The configured symbols, to be looked up.
    listed: BTreeSet<Symbol>,
    /// Symbols beyond the configured ones whose prices the account has needed since the start.
    added: BTreeSet<Symbol>,
    charts: charts::Needs,
    session: Session,
    /// Handed out to be recorded, and not yet read.
    unread: Option<String>,
    events: VecDeque<Event>,
    /// Asked again whenever the terminal comes back.
    query: Option<BrokerQueried>,
    /// By the steady clock: when the terminal's absence becomes worth an alert.
    missed_at: Option<Timestamp>,
    alerted: BTreeMap<String, Timestamp>,
    /// Symbols whose spec has been held against the broker's since the start.
    compared: BTreeSet<Symbol>,
    objection: Option<String>,
    has_met_terminal: bool,
}

impl Gateway {
    pub fn new(settings: Settings, config: Config, past: Past, now: Now) -> Self {
        let confirmed = past.confirmed_zone.filter(|&(zone, _)| zone == config.rules.server_zone);
        Self {
            keeper: Timekeeper::new(past.ends, confirmed.map(|(_, at)| at), now),
            machine_ahead: Span::ZERO,
            are_rules_vetted: false,
            listed: settings.symbols.iter().copied().collect(),
            added: BTreeSet::new(),
            charts: charts::Needs::new(),
            wire: Wire::new(settings.secret.clone()),
            clock: ServerClock::new(config.rules.server_zone),
            seen: past.seen,
            session: Session::default(),
            unread: None,
            events: VecDeque::new(),
            query: None,
            missed_at: Some(now.wall + ABSENCE_MAX),
            alerted: BTreeMap::new(),
            compared: BTreeSet::new(),
            objection: None,
            has_met_terminal: false,
            settings,
            config,
        }
    }

    /// Goes on with the same connection. A symbol that is no longer listed stays watched.
    pub(crate) fn take_config(&mut self, config: &Config, symbols: &[Symbol]) {
        // The bridge says which loss rules hold, at the next poll.
        let held = self.config.rules.loss_rules();
        let former = std::mem::replace(&mut self.config, config.clone()).rules;
        self.config.rules.set_loss_rules(held);
        if self.config.rules != former {
            (self.session.rules_due, self.session.calendar_due) = Default::default();
        }
        for &symbol in symbols {
            if self.listed.insert(symbol) {
                self.settings.symbols.push(symbol);
                self.added.remove(&symbol);
                self.events.retain(|event| *event != Event::WatchAdded(WatchAdded { symbol }));
            }
        }
    }

    /// How many would be watched with these too.
    pub(crate) fn symbols_with(&self, symbols: &[Symbol]) -> usize {
        self.listed.len() + symbols.iter().filter(|symbol| !self.listed.contains(symbol)).count()
    }

    /// The time that records carry, for what the machine's clocks show.
    pub fn time(&self, machine: Now) -> Timestamp {
        self.keeper.time(machine)
    }

    fn keep_time(&mut self, machine: Now) -> Timestamp {
        let now = self.keeper.advance(machine);
        self.machine_ahead = machine.at - now;
        now
    }

    /// Where the bytes go in and come out.
    pub fn wire(&mut self) -> &mut Wire {
        &mut self.wire
    }

    /// None without a terminal that is on line.
    pub fn status(&self) -> Option<&Status> {
        self.session.status.as_ref().filter(|status| status.online)
    }

    /// Whether an Expert Advisor has proved itself and been accepted, with or without its broker.
    pub(crate) fn hears_expert(&self) -> bool {
        self.session.status.is_some()
    }

    pub(crate) fn silence(&self, machine: Now) -> Option<Span> {
        self.wire.silence(machine.wall)
    }

    /// Why `active` turned away the terminal, if it has yet to meet one that it accepts.
    pub(crate) fn wrong_terminal(&self) -> Option<&str> {
        self.objection.as_deref().filter(|_| !self.has_met_terminal)
    }

    /// The next input for the muscle. Record each before asking for another: a message is read only
    /// after it has been handed out as it came.
    pub fn next_event(&mut self, machine: Now) -> Option<Event> {
        let now = self.keep_time(machine);
        while self.events.is_empty() {
            if let Some(message) = self.unread.take() {
                self.read(&message, machine);
            } else if let Some(heard) = self.wire.next(machine.wall) {
                self.hear(heard, machine);
            } else {
                self.missed_at.take_if(|missed_at| *missed_at <= machine.wall)?;
                let problem = "none is on line; see the Expert Advisor's text on its chart";
                self.alert(problem.to_owned(), now);
            }
        }
        let now = self.time(machine);
        self.events.pop_front().inspect(|event| self.seen.note(event, now))
    }

    pub(crate) fn has_ticks_next(&self) -> bool {
        match self.events.front() {
            Some(event) => matches!(event, Event::Tick(_)),
            None => {
                self.unread.is_none() && self.wire.next_message().is_some_and(listen::is_of_ticks)
            }
        }
    }

    /// An order is sent once. One that cannot be sent now is refused, never kept for later.
    pub fn order(&mut self, order: &Committed<OrderRequested>, now: Timestamp) {
        let is_same_day = self.clock.agrees_on_the_day(self.config.rules.reset_zone(), now);
        let retcode = match order.action {
            _ if !self.is_active() => Retcode::NOT_ACTIVE,
            _ if self.status().is_none() || !self.wire.is_current() => Retcode::TERMINAL_AWAY,
            Action::Buy(_) | Action::Sell(_)
                if !self.clock.agrees() || !is_within(self.machine_ahead, TOLERANCE) =>
            {
                Retcode::CLOCK_MISMATCH
            }
            // It was sized by one day's room for loss, and the firm would book it to another.
            Action::Buy(_) | Action::Sell(_) if !is_same_day => Retcode::DAY_IN_DOUBT,
            _ => {
                let entry = order.action.opening().zip(self.config.spec(order.symbol));
                let spread_max =
                    entry.and_then(|((_, opening), spec)| spec.spread_limit(opening.price));
                // The account has opened within this very turn, and no order is taken without rules.
                if self.session.rules.is_none() {
                    self.send_rules(now);
                }
                return self.wire.send(&command::order(order, spread_max, self.machine_ahead));
            }
        };
        let refusal = OrderResult { intent: order.intent, retcode, order: None };
        self.events.push_back(Event::OrderResult(refusal));
    }

    pub fn query(&mut self, query: &BrokerQueried) {
        self.query = Some(query.clone()).filter(|_| self.is_active());
        self.ask();
    }

    /// Sends what is due. Call it once the events so far are taken, and at least every second.
    pub fn poll(&mut self, machine: Now, bridge: &Bridge) {
        let (now, wall) = (self.keep_time(machine), machine.wall);
        self.are_rules_vetted = bridge
            .opened_account()
            .is_some_and(|open| Some(open) == self.settings.account.as_ref());
        self.config.rules.set_loss_rules(bridge.config().rules.loss_rules());
        self.add_watches(bridge);
        if self.session.status.is_none() {
            return;
        }
        if self.status().is_some() {
            self.brief(now);
            self.probe(bridge, Now { at: now, wall });
            self.ask_for_charts(wall);
        }
        if self.status().is_some() && is_due(&mut self.session.calendar_due, now, CALENDAR_RETRY) {
            self.wire.send(&command::calendar(&self.clock, now));
        }
        // Before `account switch`, the standing is the last account's and must not guard this one.
        let standing = bridge.connection().and_then(|_| bridge.standing());
        let overall =
            standing.map(|standing| standing.overall).filter(|_| self.session.has_reported);
        let changed = std::mem::replace(&mut self.session.synced, overall) != overall;
        if self.wire.take_beat() || changed || self.session.beat_due <= wall {
            self.session.beat_due = wall + BEAT_PERIOD;
            self.wire.send(&overall.map_or(command::BEAT.to_owned(), command::sync));
            if overall.is_some() && self.is_active() && self.session.rules.is_some() {
                self.send_cutoffs(bridge, now);
            }
        }
    }

    fn is_active(&self) -> bool {
        self.settings.mode.is_active()
    }

    /// Sends the rules, if they are due or have changed, and asks for whatever is not yet watched.
    fn brief(&mut self, now: Timestamp) {
        let is_due = self.session.rules_due <= now
            || self.session.rules != Some(self.config.rules.loss_rules());
        if is_due && (self.are_rules_vetted || !self.is_active()) {
            self.send_rules(now);
        }
        self.watch(now);
    }

    fn send_rules(&mut self, now: Timestamp) {
        let account = self.settings.account.as_ref().filter(|_| self.is_active());
        let rules = |account| command::rules(account, &self.config.rules, &self.clock, now);
        self.wire.send(&account.map_or(command::NO_RULES.to_owned(), rules));
        (self.session.rules, self.session.rules_due) =
            (Some(self.config.rules.loss_rules()), now + RULES_PERIOD);
    }

    fn send_cutoffs(&mut self, bridge: &Bridge, now: Timestamp) {
        let cutoffs = command::cutoffs(bridge.timetables(now), &self.clock);
        if self.session.cutoffs.as_ref() != Some(&cutoffs) {
            self.wire.send(self.session.cutoffs.insert(cutoffs));
        }
    }

    fn ask(&mut self) {
        if let (Some(query), Some(_)) = (&self.query, self.status()) {
            self.wire.send(&command::query(query, &self.clock));
            self.session.is_asking = true;
        }
    }

    /// The Expert Advisor dials every two seconds, and a lasting fault must not be a flood of mail.
    fn alert(&mut self, problem: String, now: Timestamp) {
        self.alerted.retain(|_, last| now - *last < ALERT_QUIET);
        if !self.alerted.contains_key(&problem) {
            self.alerted.insert(problem.clone(), now);
            self.events.push_back(Event::Alert(Alert::Terminal { problem }));
        }
    }

    /// For problems that come in any number of wordings, and must not crowd out the grave ones.
    fn alert_if_few(&mut self, problem: String, now: Timestamp) {
        if self.alerted.values().filter(|&&last| now - last < ALERT_QUIET).count() < ALERTS_MAX {
            self.alert(problem, now);
        }
    }
}

fn is_due(due: &mut Timestamp, now: Timestamp, period: Span) -> bool {
    let is_due = *due <= now;
    if is_due {
        *due = now + period;
    }
    is_due
}
