//! The terminal as the bridge needs it: orders and queries go in, and events come out.

mod listen;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rickbrain_config::Config;
use rickbrain_events::engine::Committed;
use rickbrain_events::{
    Account, Action, Alert, BrokerQueried, Event, ExecutionMode, LossLimit, OrderRequested,
    OrderResult, Retcode, Span, Symbol, Timestamp,
};
use rickbrain_muscle::Seen;
use rickbrain_node::Now;

use crate::clock::ServerClock;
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

/// What one connection has said and been told.
#[derive(Debug, Default)]
struct Session {
    /// The latest, once it has been found acceptable.
    status: Option<Status>,
    watching: bool,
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
    seen: Seen,
    session: Session,
    /// Handed out to be recorded, and not yet read.
    unread: Option<String>,
    events: VecDeque<Event>,
    /// Asked again whenever the terminal comes back.
    query: Option<BrokerQueried>,
    /// When the terminal's absence becomes worth an alert.
    missed_at: Option<Timestamp>,
    alerted: BTreeMap<String, Timestamp>,
    /// Symbols whose spec has been held against the broker's since the start.
    compared: BTreeSet<Symbol>,
    objection: Option<String>,
    has_met_terminal: bool,
}

impl Gateway {
    pub fn new(settings: Settings, config: Config, seen: Seen, now: Timestamp) -> Self {
        Self {
            wire: Wire::new(settings.secret.clone()),
            clock: ServerClock::new(config.rules.server_zone),
            seen,
            session: Session::default(),
            unread: None,
            events: VecDeque::new(),
            query: None,
            missed_at: Some(now + ABSENCE_MAX),
            alerted: BTreeMap::new(),
            compared: BTreeSet::new(),
            objection: None,
            has_met_terminal: false,
            settings,
            config,
        }
    }

    /// Where the bytes go in and come out.
    pub fn wire(&mut self) -> &mut Wire {
        &mut self.wire
    }

    /// None without a terminal that is on line.
    pub fn status(&self) -> Option<&Status> {
        self.session.status.as_ref().filter(|status| status.online)
    }

    /// Why `active` turned away the terminal, if it has yet to meet one that it accepts.
    pub(crate) fn wrong_terminal(&self) -> Option<&str> {
        self.objection.as_deref().filter(|_| !self.has_met_terminal)
    }

    /// The next input for the muscle. Record each before asking for another: a message is read only
    /// after it has been handed out as it came.
    pub fn next_event(&mut self, Now { at: now, wall }: Now) -> Option<Event> {
        while self.events.is_empty() {
            if let Some(message) = self.unread.take() {
                self.read(&message, now);
            } else if let Some(heard) = self.wire.next(wall) {
                self.hear(heard, now);
            } else {
                self.missed_at.take_if(|missed_at| *missed_at <= now)?;
                let problem = "none is on line; see the Expert Advisor's text on its chart";
                self.alert(problem.to_owned(), now);
            }
        }
        self.events.pop_front().inspect(|event| self.seen.note(event))
    }

    /// An order is sent once. One that cannot be sent now is refused, never kept for later.
    pub fn order(&mut self, order: &Committed<OrderRequested>, now: Timestamp) {
        let is_same_day = self.clock.agrees_on_the_day(self.config.rules.reset_zone(), now);
        let retcode = match order.action {
            _ if !self.is_active() => Retcode::NOT_ACTIVE,
            _ if self.status().is_none() || !self.wire.is_current() => Retcode::TERMINAL_AWAY,
            Action::Buy { .. } if !self.clock.agrees() => Retcode::CLOCK_MISMATCH,
            // It was sized by one day's room for loss, and the firm would book it to another.
            Action::Buy { .. } if !is_same_day => Retcode::DAY_IN_DOUBT,
            _ => {
                let spread_max =
                    self.config.spec(order.symbol).and_then(|on| on.max_allowed_spread);
                return self.wire.send(&command::order(order, spread_max));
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
    /// `overall` is the bridge's limit, once it knows the account: with it the Expert Advisor syncs.
    pub fn poll(&mut self, Now { at: now, wall }: Now, overall: Option<LossLimit>) {
        if self.session.status.is_none() {
            return;
        }
        if self.status().is_some() && is_due(&mut self.session.rules_due, now, RULES_PERIOD) {
            self.send_rules(now);
        }
        if self.status().is_some() && is_due(&mut self.session.calendar_due, now, CALENDAR_RETRY) {
            self.wire.send(&command::calendar(&self.clock, now));
        }
        let overall = overall.filter(|_| self.session.has_reported);
        let changed = std::mem::replace(&mut self.session.synced, overall) != overall;
        if self.wire.take_beat() || changed || self.session.beat_due <= wall {
            self.session.beat_due = wall + BEAT_PERIOD;
            self.wire.send(&overall.map_or(command::BEAT.to_owned(), command::sync));
        }
    }

    fn is_active(&self) -> bool {
        self.settings.mode.is_active()
    }

    fn send_rules(&mut self, now: Timestamp) {
        let account = self.settings.account.as_ref().filter(|_| self.is_active());
        let rules = |account| command::rules(account, &self.config.rules, &self.clock, now);
        self.wire.send(&account.map_or(command::NO_RULES.to_owned(), rules));
        self.session.rules_due = now + RULES_PERIOD;
    }

    fn ask(&mut self) {
        if let (Some(query), Some(_)) = (&self.query, self.status()) {
            self.wire.send(&command::query(query, &self.clock));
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
