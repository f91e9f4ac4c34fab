//! A live muscle's dealings with its terminal, in each execution mode.

use rickbrain_config::Config;
use rickbrain_events::{
    Alert, BrokerQueried, Event, ExecutionMode, ShadowWaived, Span, Symbol, Timestamp,
};
use rickbrain_muscle::{Broker, BrokerRequest, MuscleHost};
use rickbrain_node::Now;
use rickbrain_sim_broker::SimulatedBroker;

use crate::activation::{check_active, check_stated};
use crate::{Gateway, Obstacle, Past, Settings, Status, Wire};

/// A few milliseconds' worth, after which callers and the link have their turn.
const EVENTS_A_TURN: usize = 4_000;

/// Each of these stops the host.
#[derive(Debug, thiserror::Error)]
pub enum DriverError {
    #[error(transparent)]
    Host(#[from] rickbrain_node::Error),
    #[error(transparent)]
    NotReady(#[from] Obstacle),
    #[error("mode \"active\" does not start with this terminal: {0}")]
    WrongTerminal(String),
}

pub struct TerminalDriver {
    settings: Settings,
    gateway: Gateway,
    shadow: Option<Shadow>,
}

/// The simulated broker on the terminal's quotes. It answers only while those come.
struct Shadow {
    broker: SimulatedBroker,
    /// The latest, to be answered whenever the terminal comes on line.
    query: Option<BrokerQueried>,
    is_online: bool,
}

impl TerminalDriver {
    pub fn new(settings: Settings, host: &MuscleHost, now: Now) -> Result<Self, Obstacle> {
        let (config, bookkeeping) = (&host.node().setup().config, host.node().bookkeeping());
        let past = Past {
            seen: bookkeeping.seen.clone(),
            ends: host.time(),
            confirmed_zone: bookkeeping.confirmed_zone,
        };
        let gateway = Gateway::new(settings.clone(), config.clone(), past, now);
        let driver = Self { settings, gateway, shadow: None };
        driver.held_back(host)?;
        Ok(driver)
    }

    /// Why `active` cannot start yet. A muscle whose log is lost or old may get the account's past
    /// back from its brain, so it waits for that: by exiting it would abandon open positions.
    pub fn held_back(&self, host: &MuscleHost) -> Result<Option<Obstacle>, Obstacle> {
        let node = host.node();
        if !node.is_started() && host.would_abandon_trades(self.settings.mode) {
            return Err(Obstacle::RealTradesOpen);
        }
        if !self.settings.mode.is_active() || node.is_started() {
            return Ok(None);
        }
        match check_active(&self.settings, host) {
            Err(obstacle @ (Obstacle::TooLittleShadow { .. } | Obstacle::NotApproved(_)))
                if host.may_lack_history() =>
            {
                Ok(Some(obstacle))
            }
            checked => checked.map(|()| None),
        }
    }

    /// Whether a host that is running may reload `config`, which lists `symbols`.
    pub fn admits(&self, config: &Config, symbols: &[Symbol]) -> Result<(), Obstacle> {
        if self.gateway.symbols_with(symbols) > crate::SYMBOLS_MAX {
            return Err(Obstacle::TooManyWatched);
        }
        if self.settings.mode.is_active() {
            check_stated(&self.settings, config)?;
        }
        Ok(())
    }

    /// Once the host has reloaded.
    pub fn take_config(&mut self, config: &Config, symbols: &[Symbol]) {
        self.gateway.take_config(config, symbols);
        self.shadow.iter_mut().for_each(|shadow| shadow.broker.take_config(config.clone()));
    }

    /// The time to give the host, for what the machine's clocks show.
    pub fn clock(&self, machine: Now) -> Now {
        Now { at: self.gateway.time(machine), ..machine }
    }

    /// Where the bytes go in and come out.
    pub fn wire(&mut self) -> &mut Wire {
        self.gateway.wire()
    }

    /// None without a terminal that is on line.
    pub fn status(&self) -> Option<&Status> {
        self.gateway.status()
    }

    /// Even while its terminal has no broker.
    pub fn hears_expert(&self) -> bool {
        self.gateway.hears_expert()
    }

    /// For how long a connected Expert Advisor has said nothing.
    pub fn silence(&self, machine: Now) -> Option<Span> {
        self.gateway.silence(machine)
    }

    /// Starts the host when it may start, records what the terminal has said, and serves the
    /// bridge's requests. Says whether more is waiting. Call it at least every second.
    pub fn advance(&mut self, host: &mut MuscleHost, machine: Now) -> Result<bool, DriverError> {
        if host.may_start(machine.wall) && self.held_back(host)?.is_none() {
            self.start(host, self.clock(machine))?;
        }
        if !host.node().is_started() {
            return Ok(false);
        }
        self.gateway.want_charts(&host.node().bookkeeping().charts_wanted);
        let is_busy = self.take_events(host, machine)?;
        if let Some(objection) = self.gateway.wrong_terminal() {
            host.seal(self.clock(machine))?;
            return Err(DriverError::WrongTerminal(objection.to_owned()));
        }
        self.gateway.poll(machine, host.bridge());
        Ok(is_busy)
    }

    fn start(&mut self, host: &mut MuscleHost, now: Now) -> Result<(), DriverError> {
        let mode = self.settings.mode;
        let only_guards = host.node().setup().config.only_guards();
        let newcomer = self.settings.account.clone();
        let newcomer = newcomer.filter(|account| !only_guards && !host.is_admitted(account));
        host.start_in(mode, now, now.at, &format!("MetaTrader 5 ({mode})"))?;
        if let Some((account, reason)) = newcomer.zip(self.settings.waiver.clone()) {
            host.input(now.at, Event::ShadowWaived(ShadowWaived { account, reason }))?;
        }
        if host.bridge().has_left_real_trades() {
            let problem = format!(
                "the real account had open trades when it was last active, and in mode {mode} \
                 nothing manages or guards them"
            );
            host.input(now.at, Event::Alert(Alert::Terminal { problem }))?;
        }
        if only_guards && !mode.is_active() {
            let problem = format!(
                "no strategy runs, and in mode {mode} nothing guards the account either; set mode = \
                 \"active\" in host.toml"
            );
            host.input(now.at, Event::Alert(Alert::Terminal { problem }))?;
        }
        let broker = host.node().bookkeeping().paper_broker.clone();
        self.shadow = (mode == ExecutionMode::Shadow).then_some(Shadow {
            broker,
            query: None,
            is_online: false,
        });
        Ok(())
    }

    fn take_events(&mut self, host: &mut MuscleHost, machine: Now) -> Result<bool, DriverError> {
        for _ in 0..EVENTS_A_TURN {
            // Nothing is written to the terminal before this turn ends, so the orders of ticks that came
            // together share one sync. A simulated broker must have each before its next quote.
            if self.shadow.is_some() || !self.gateway.has_ticks_next() {
                self.serve(host, self.clock(machine))?;
            }
            let Some(event) = self.gateway.next_event(machine) else { return Ok(false) };
            let now = self.gateway.time(machine);
            self.shadow.iter_mut().for_each(|shadow| shadow.follow(&event, now));
            host.input(now, event)?;
        }
        self.serve(host, self.clock(machine))?;
        Ok(true)
    }

    fn serve(&mut self, host: &mut MuscleHost, now: Now) -> Result<(), DriverError> {
        let Some(shadow) = &mut self.shadow else { return Ok(host.serve(&mut self.gateway, now)?) };
        shadow.is_online = self.gateway.status().is_some();
        Ok(host.serve(shadow, now)?)
    }
}

/// It refuses an order unless the mode is active.
impl Broker for Gateway {
    fn take(&mut self, request: BrokerRequest, now: Timestamp) {
        match request {
            BrokerRequest::Order(order) => self.order(&order, now),
            BrokerRequest::Query(query) => self.query(&query),
        }
    }
}

impl Broker for Shadow {
    fn take(&mut self, request: BrokerRequest, now: Timestamp) {
        self.broker.set_back(now);
        match request {
            BrokerRequest::Order(order) => self.broker.request(now, &order),
            BrokerRequest::Query(query) => {
                self.query = Some(query);
                if self.is_online {
                    self.answer(now);
                }
            }
        }
    }

    fn next_reply(&mut self) -> Option<Event> {
        self.broker.next_reply()
    }
}

impl Shadow {
    fn follow(&mut self, event: &Event, now: Timestamp) {
        match event {
            Event::Tick(tick) => self.broker.quote_at(tick, now),
            Event::Bar(bar) => self.broker.catch_up(bar, now),
            Event::TerminalConnected(_) => self.answer(now),
            other => self.broker.hear(other),
        }
    }

    fn answer(&mut self, now: Timestamp) {
        if let Some(query) = &mut self.query {
            self.broker.query(now, query);
            query.in_doubt.clear();
        }
    }
}
