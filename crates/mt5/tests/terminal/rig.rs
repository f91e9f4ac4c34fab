//! A muscle, its gateway and the terminal, stepped together on the terminal's clock.

use std::fmt::Display;

use rickbrain_config::{Config, Preset};
use rickbrain_events::engine::{Committed, Engine, Outbox};
use rickbrain_events::*;
use rickbrain_mt5::{Gateway, Past, Settings};
use rickbrain_muscle::{Muscle, MuscleBookkeeping};
use rickbrain_node::{Bookkeeping, Now};

use crate::port::Port;
pub(crate) use crate::terminal::Habits;
use crate::terminal::{Held, SECRET, Terminal, Truth};

pub(crate) const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");
pub(crate) const SPREAD: f64 = 10.0;
pub(crate) const TUESDAY: &str = "2026-01-13T10:00:10Z";
pub(crate) const TIMER: Span = Span::from_millis(50);
const STEP: Span = Span::seconds(5);

/// The payloads of one kind in the log.
macro_rules! logged {
    ($rig:expr, $kind:ident) => {
        $rig.log
            .iter()
            .filter_map(|record| match &record.event {
                Event::$kind(payload) => Some(payload.clone()),
                _ => None,
            })
            .collect::<Vec<_>>()
    };
}
pub(crate) use logged;

pub(crate) fn at(text: &str) -> Timestamp {
    text.parse().unwrap()
}

pub(crate) fn dollars(amount: i64) -> Money {
    Money::new(amount, 0)
}

/// Replaces the preset's line for each key.
pub(crate) fn config_with(lines: &[&str]) -> Config {
    let mut text = Preset::DEFAULT.text();
    let key = |line: &str| line.split(':').next().unwrap().to_owned();
    let kept = text.compliance.lines().filter(|old| lines.iter().all(|new| key(new) != key(old)));
    text.compliance = kept.chain(lines.iter().copied()).collect::<Vec<_>>().join("\n");
    Config::parse(&text).unwrap()
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Life {
    Running,
    /// The socket stays open, and nothing reads it.
    Hung,
    /// The port stays ours, and hangs up on whoever dials it.
    Dead,
}

pub(crate) struct Rig {
    pub(crate) terminal: Terminal,
    pub(crate) config: Config,
    pub(crate) settings: Settings,
    pub(crate) engine: Engine<Muscle>,
    pub(crate) gateway: Gateway,
    pub(crate) port: Port,
    pub(crate) log: Vec<Record>,
    pub(crate) sent: Vec<Committed<OrderRequested>>,
    pub(crate) life: Life,
    /// The muscle dies at this commit, send or write, counted from the next order.
    pub(crate) fuse: Option<usize>,
    fuse_is_lit: bool,
    /// Quoted on every step, unless a tape supplies the prices.
    pub(crate) bid: Option<f64>,
    quoted_at: Timestamp,
    starts: u64,
}

impl Rig {
    /// On a Tuesday in January, synced and ready to trade.
    pub(crate) fn ready(habits: Habits) -> Self {
        Self::ruled(habits, &[])
    }

    pub(crate) fn ruled(habits: Habits, rules: &[&str]) -> Self {
        Self::new(habits, TUESDAY).with_rules(rules).started()
    }

    /// FTMO's rules on 100,000, and five days of BTCUSD swinging around 50,000. Nothing runs yet.
    pub(crate) fn new(habits: Habits, now: &str) -> Self {
        let now = at(now);
        let mut terminal = Terminal::new(habits, now);
        // ny+7 in 2026.
        terminal.tell("offset 0 7200");
        terminal.tell(format!("offset {} 10800", at("2026-03-08T07:00:00Z").millis()));
        terminal.tell(format!("offset {} 7200", at("2026-11-01T06:00:00Z").millis()));
        terminal.tell(
            "symbol BTCUSD leverage 20 commission_share 0.000325 fee_per_lot 0.37 slippage 3 \
             swap_points -4100",
        );
        terminal.tell("transfer 100000");
        // A calendar with nothing in it counts as none.
        terminal.tell(format!("release {} EUR low Survey", (now + Span::days(1)).millis()));
        let settings = Settings {
            mode: ExecutionMode::Active,
            account: Some(Account { login: 5001, server: "Test Broker-Demo".to_owned() }),
            symbols: vec![BTC],
            backfill_bars: 1_200,
            secret: SECRET.parse().unwrap(),
            waiver: None,
            is_approved: true,
        };
        let config = Config::parse(&Preset::DEFAULT.text()).unwrap();
        Self {
            gateway: Gateway::new(
                settings.clone(),
                config.clone(),
                Past::default(),
                Now { at: now, wall: now },
            ),
            engine: Engine::new(StreamId::new(Role::Muscle, 1), Muscle::default()),
            port: Port::new(),
            log: Vec::new(),
            sent: Vec::new(),
            life: Life::Dead,
            fuse: None,
            fuse_is_lit: false,
            bid: Some(50_000.0),
            quoted_at: now,
            starts: 0,
            terminal,
            config,
            settings,
        }
    }

    pub(crate) fn with_rules(mut self, lines: &[&str]) -> Self {
        self.config = config_with(lines);
        self
    }

    pub(crate) fn with(mut self, command: impl Display) -> Self {
        self.tell(command);
        self
    }

    pub(crate) fn load_history(&mut self) {
        let now = self.now();
        let tick = |back: i64| {
            let bid = 50_000.0 + 8.0 * (((back + 25) % 100 - 50).abs() - 25) as f64;
            (now - Span::seconds(100).times(back), bid, bid + SPREAD)
        };
        self.terminal.tape("BTCUSD", (0..4_320).rev().map(tick));
    }

    pub(crate) fn started(mut self) -> Self {
        self.load_history();
        self.start_muscle();
        self.start_expert();
        self.run(Span::seconds(20));
        self
    }

    pub(crate) fn start_expert(&mut self) {
        self.tell(format!("start {}", self.port.number()));
    }

    /// From the log alone.
    pub(crate) fn start_muscle(&mut self) {
        self.kill_muscle();
        self.engine = Engine::new(StreamId::new(Role::Muscle, 1), Muscle::default());
        self.log.iter().for_each(|record| self.engine.restore(record).unwrap());
        let (settings, config, now) = (self.settings.clone(), self.config.clone(), self.now());
        let MuscleBookkeeping { seen, confirmed_zone, .. } = self.bookkeeping();
        let past = Past { seen, ends: self.engine.now(), confirmed_zone };
        self.gateway = Gateway::new(settings, config, past, Now { at: now, wall: now });
        (self.life, self.starts) = (Life::Running, self.starts + 1);
        let (version, source) = ("test".to_owned(), "the test terminal".to_owned());
        let started = Started {
            version,
            nonce: self.starts,
            mode: Mode::Live,
            trade_from: now,
            source,
            rules_revision: RulesRevision::CURRENT,
        };
        self.record(now, Event::ConfigLoaded(self.config.record()));
        self.record(now, Event::Started(started));
        let (strategy, config_hash) = (Strategy::BRAIN, self.config.hash());
        self.input(Event::Heartbeat(Heartbeat { strategy, config_hash, states: Vec::new() }));
    }

    pub(crate) fn bookkeeping(&self) -> MuscleBookkeeping {
        let mut bookkeeping = MuscleBookkeeping::default();
        self.log.iter().for_each(|record| bookkeeping.note(record).unwrap());
        bookkeeping
    }

    pub(crate) fn kill_muscle(&mut self) {
        self.life = Life::Dead;
        self.gateway.wire().close("killed");
        self.port.hang_up();
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.terminal.now
    }

    pub(crate) fn tell(&mut self, command: impl Display) {
        self.terminal.tell(command);
    }

    pub(crate) fn truth(&mut self) -> Truth {
        self.terminal.truth()
    }

    pub(crate) fn quote(&mut self, bid: f64) {
        (self.bid, self.quoted_at) = (Some(bid), self.now());
        self.tell(format!("quote BTCUSD {bid:.2} {:.2}", bid + SPREAD));
    }

    pub(crate) fn run(&mut self, span: Span) {
        self.run_until(self.now() + span);
    }

    pub(crate) fn run_until(&mut self, until: Timestamp) {
        while self.now() < until {
            self.step((until - self.now()).min(STEP));
        }
    }

    pub(crate) fn step(&mut self, at_most: Span) {
        if let Some(bid) = self.bid.filter(|_| self.now() - self.quoted_at >= STEP) {
            self.quote(bid);
        }
        self.terminal.step(at_most);
        let now = self.now();
        if self.life == Life::Running {
            self.port.read(now, self.gateway.wire());
        }
        self.fire_timers();
        while self.life == Life::Running
            && let Some(event) = self.gateway.next_event(Now { at: now, wall: now })
        {
            if self.engine.state().is_news(&event) {
                self.record(now, event);
            }
        }
        self.speak();
    }

    pub(crate) fn input(&mut self, event: Event) {
        self.record(self.now(), event);
        self.speak();
    }

    pub(crate) fn signal(&mut self, state: State) {
        self.input(Event::Signal(Signal {
            symbol: BTC,
            state,
            confidence: 1.0,
            time: self.now(),
            strategy: Strategy::BRAIN,
            config_hash: self.config.hash(),
            entropy: None,
            regime: None,
            alias: None,
        }));
    }

    pub(crate) fn command(&mut self, command: Command) {
        let (by, reason) = (Strategy::literal("test"), String::new());
        self.input(Event::Commanded(Commanded { command, by, reason }));
    }

    /// Opens a position by a signal, and returns it.
    pub(crate) fn buy(&mut self) -> Held {
        let before = self.truth().positions.len();
        self.signal(State::Long);
        self.run(Span::seconds(15));
        let positions = self.truth().positions;
        assert_eq!(positions.len(), before + 1);
        positions[before]
    }

    /// Takes the price just past one R.
    pub(crate) fn reach_target(&mut self, held: Held) {
        self.quote((held.price + (held.price - held.stop)).to_f64() + 1.0);
    }

    pub(crate) fn alerts(&self) -> String {
        logged!(self, Alert).iter().map(|alert| format!("{alert}\n")).collect()
    }

    /// The Expert Advisor's messages of one kind, other than ticks.
    pub(crate) fn said(&self, kind: &str) -> Vec<String> {
        let messages = logged!(self, TerminalSaid).into_iter().map(|said| said.message);
        messages.filter(|message| message.split([' ', ';']).next() == Some(kind)).collect()
    }

    /// Runs every timer event, where `run` skips those in which nothing waits.
    pub(crate) fn run_closely(&mut self, span: Span) {
        let until = self.now() + span;
        while self.now() < until {
            self.step(TIMER);
        }
    }

    pub(crate) fn refusals(&self) -> Vec<Refusal> {
        logged!(self, SignalRefused).into_iter().map(|refused| refused.reason).collect()
    }

    pub(crate) fn exits(&self) -> Vec<ExitReason> {
        logged!(self, PositionClosed).iter().map(|closed| closed.reason).collect()
    }

    pub(crate) fn standing(&self) -> Standing {
        self.engine.state().bridge().standing().unwrap()
    }

    /// The balance is the terminal's to the cent by deals alone, and `ours` positions are managed.
    #[track_caller]
    pub(crate) fn assert_agrees(&mut self, ours: usize) {
        let (truth, bridge) = (self.truth(), self.engine.state().bridge());
        assert_eq!(self.standing().balance, truth.balance);
        assert_eq!(logged!(self, Deal).iter().map(Deal::net).sum::<Money>(), truth.balance);
        assert_eq!(logged!(self, BookCorrected), []);
        assert!(!bridge.has_orders_in_flight());
        assert_eq!(bridge.open_trades().count(), ours);
        assert_eq!(bridge.connection().unwrap().positions.len(), truth.positions.len());
        for trade in bridge.open_trades() {
            let held =
                truth.positions.iter().find(|held| held.id == trade.opened.position).unwrap();
            assert_eq!((held.volume, held.stop), (trade.volume, trade.stop));
            assert_eq!(held.is_buy, trade.opened.side == Side::Long);
            assert!(trade.target.is_none_or(|target| target == held.target));
        }
    }

    fn fire_timers(&mut self) {
        while let Some(due) = self.engine.due(self.now()).filter(|_| self.life == Life::Running) {
            self.record(due, Event::TIMER);
        }
    }

    fn record(&mut self, now: Timestamp, event: Event) {
        let step = self.engine.input(now, event).unwrap().to_vec();
        self.log.extend_from_slice(&step);
        self.fuse_is_lit |= self.fuse.is_some()
            && step.iter().any(|record| matches!(record.event, Event::OrderRequested(_)));
        if !self.survives() {
            return;
        }
        for record in step {
            match record.event {
                Event::OrderRequested(order) => {
                    let mut outbox = Outbox::default();
                    outbox.hold(record.id.seq, order);
                    let order = outbox.release(self.engine.last().seq).unwrap();
                    self.gateway.order(&order, now);
                    self.sent.push(order);
                }
                Event::BrokerQueried(query) => self.gateway.query(&query),
                _ => {}
            }
        }
    }

    fn speak(&mut self) {
        match self.life {
            Life::Running => {
                self.gateway
                    .poll(Now { at: self.now(), wall: self.now() }, self.engine.state().bridge());
                self.port.write(self.gateway.wire());
                self.survives();
            }
            Life::Dead => self.kill_muscle(),
            Life::Hung => {}
        }
    }

    fn survives(&mut self) -> bool {
        if self.fuse_is_lit {
            self.fuse = self.fuse.and_then(|left| left.checked_sub(1));
            if self.fuse.is_none() {
                self.fuse_is_lit = false;
                self.kill_muscle();
            }
        }
        self.life == Life::Running
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let is_price = |record: &&Record| {
                matches!(record.event, Event::Tick(_) | Event::Bar(_) | Event::BarClosed(_))
            };
            let latest: Vec<_> =
                self.log.iter().rev().filter(|one| !is_price(one)).take(40).collect();
            for record in latest.into_iter().rev() {
                eprintln!("{} {:.260}", record.at, format!("{:?}", record.event));
            }
            eprintln!("{}", self.terminal.log());
        }
    }
}
