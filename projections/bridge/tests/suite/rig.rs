//! The bridge and the simulated broker, joined by a link that a test can break.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::str::FromStr;

use rickbrain_bridge::Bridge;
use rickbrain_config::{Config, Preset};
use rickbrain_events::engine::Engine;
use rickbrain_events::*;
use rickbrain_sim_broker::SimulatedBroker;

pub(crate) const STREAM: StreamId = StreamId::new(Role::Muscle, 1);
/// A Tuesday morning.
pub(crate) const START: &str = "2025-01-14T10:00:00Z";

/// Two symbols without costs or closing hours, so that results can be worked out in the head.
pub(crate) const COIN: Symbol = rickbrain_events::constant!(Symbol, "COIN");
pub(crate) const TOKEN: Symbol = rickbrain_events::constant!(Symbol, "TOKEN");
const FREE: &str = "{ digits: 2, contract_size: 1, volume_min: 0.01, volume_step: 0.01, \
                    volume_max: 100, leverage: 100, max_allowed_spread: 50 }";
pub(crate) const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");
pub(crate) const GOLD: Symbol = rickbrain_events::constant!(Symbol, "XAUUSD");

/// A price, a time or any other value, from its text.
pub(crate) fn v<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

/// A preset with some keys changed. An indented line is a symbol's block.
pub(crate) fn config(preset: &str, changes: &str) -> Config {
    let mut text = v::<Preset>(preset).text();
    let (symbols, keys): (Vec<_>, Vec<_>) = changes.lines().partition(|line| line.starts_with(' '));
    let key = |line: &str| line.split(':').next().map(str::to_owned);
    let kept = text.compliance.lines().filter(|&line| keys.iter().all(|new| key(new) != key(line)));
    let mut lines: Vec<&str> = keys.iter().copied().chain(kept).collect();
    if !lines.contains(&"symbols:") {
        lines.push("symbols:");
    }
    lines.extend(symbols);
    text.compliance = format!("{}\n  COIN: {FREE}\n  TOKEN: {FREE}\n", lines.join("\n"));
    Config::parse(&text).unwrap()
}

/// What becomes of a request.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Fate {
    Executed,
    /// Answered with this code, and not executed.
    Answered(Retcode),
    Lost,
}

type Tampering = Box<dyn FnMut(Event) -> Option<Event>>;

pub(crate) struct Rig {
    pub(crate) config: Config,
    pub(crate) mode: Mode,
    pub(crate) now: Timestamp,
    pub(crate) broker: SimulatedBroker,
    pub(crate) log: Vec<Record>,
    /// What the broker heard and said, whatever the link made of it. With it are the instructions,
    /// and the approvals that say whose an order is.
    pub(crate) wire: Vec<(Timestamp, Event)>,
    /// For the next requests; those after them are executed.
    pub(crate) fates: VecDeque<Fate>,
    /// Without it, orders wait for the next quote.
    pub(crate) fills_at_once: bool,
    /// Without it, the broker goes on alone.
    pub(crate) running: bool,
    tampering: Tampering,
    engine: Engine<Bridge>,
}

impl Rig {
    /// A host that has not started yet.
    pub(crate) fn new(config: Config, start: &str) -> Self {
        Self {
            broker: SimulatedBroker::new(config.clone()),
            config,
            mode: Mode::Live,
            now: v(start),
            log: Vec::new(),
            wire: Vec::new(),
            fates: VecDeque::new(),
            fills_at_once: true,
            running: false,
            tampering: Box::new(Some),
            engine: Engine::new(STREAM, Bridge::default()),
        }
    }

    pub(crate) fn bridge(&self) -> &Bridge {
        self.engine.state()
    }

    /// Starts a new process on whatever `log` holds.
    pub(crate) fn start(&mut self) {
        self.engine = Engine::new(STREAM, Bridge::default());
        self.log.iter().for_each(|record| self.engine.restore(record).unwrap());
        self.running = true;
        let (nonce, mode, trade_from) = (self.wire.len() as u64, self.mode, self.now);
        let (version, source) = Default::default();
        self.tell(Event::ConfigLoaded(self.config.record()));
        self.tell(Event::Started(Started {
            version,
            nonce,
            mode,
            trade_from,
            source,
            rules_revision: RulesRevision::CURRENT,
        }));
    }

    /// Rewrites or drops each of the broker's replies from now on.
    pub(crate) fn tamper(&mut self, tampering: impl FnMut(Event) -> Option<Event> + 'static) {
        self.tampering = Box::new(tampering);
    }

    pub(crate) fn mend(&mut self) {
        self.tamper(Some);
    }

    pub(crate) fn tell(&mut self, input: Event) {
        self.record(input);
        self.settle();
    }

    pub(crate) fn tick(&mut self, symbol: Symbol, bid: Price, ask: Price) {
        let tick = Tick { symbol, time: self.now, bid, ask };
        self.wire.push((self.now, Event::Tick(tick)));
        self.broker.quote(&tick);
        self.tell(Event::Tick(tick));
    }

    pub(crate) fn wait(&mut self, span: Span) {
        self.wait_until(self.now + span);
    }

    pub(crate) fn wait_until(&mut self, time: Timestamp) {
        while let Some(due) = self.engine.due(time).filter(|_| self.running) {
            self.now = due;
            self.tell(Event::TIMER);
        }
        self.now = time;
    }

    pub(crate) fn settle(&mut self) {
        loop {
            while let Some(reply) = self.broker.next_reply() {
                self.wire.push((self.now, reply.clone()));
                match (self.tampering)(by_hand(reply)) {
                    Some(Event::Deal(deal)) if !self.bridge().is_news(&deal) => {}
                    Some(reply) => self.record(reply),
                    None => {}
                }
            }
            if !(self.fills_at_once && self.broker.fill_at_standing_quotes(&|_| true)) {
                return;
            }
        }
    }

    fn record(&mut self, input: Event) {
        if !self.running {
            return;
        }
        let step = self.engine.input(self.now, input).unwrap().to_vec();
        self.log.extend_from_slice(&step);
        for record in step {
            match record.event {
                Event::OrderRequested(order) => self.send(order),
                Event::Instruction(_) | Event::RiskApproved(_) => {
                    self.wire.push((self.now, record.event));
                }
                Event::BrokerQueried(query) => {
                    self.wire.push((self.now, Event::BrokerQueried(query.clone())));
                    self.broker.query(self.now, &query);
                }
                _ => {}
            }
        }
    }

    fn send(&mut self, order: OrderRequested) {
        self.wire.push((self.now, Event::OrderRequested(order)));
        match self.fates.pop_front().unwrap_or(Fate::Executed) {
            Fate::Executed => self.broker.request(self.now, &order),
            Fate::Answered(retcode) => {
                let result = OrderResult { intent: order.intent, retcode, order: None };
                self.record(Event::OrderResult(result));
            }
            Fate::Lost => {}
        }
    }
}

/// The simulated broker takes every request for an expert's. A terminal knows better.
fn by_hand(mut reply: Event) -> Event {
    if let Event::Deal(Deal { kind: DealKind::Entry(fill) | DealKind::Exit(fill), .. }) = &mut reply
        && fill.reason == DealReason::Expert
        && !fill.magic.looks_ours()
    {
        fill.reason = DealReason::Manual;
    }
    reply
}
