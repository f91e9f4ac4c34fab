//! Days of a live muscle on many symbols, with a caller who keeps a few positions open.
//!
//! Its log is what a real host leaves: ticks in commits of under a second, and no snapshot of any real
//! build. The benchmark of a start reads one, and so does the test that a start skips nothing.

use rickbrain_config::Config;
use rickbrain_events::{
    ClockSetBack, Directive, EntryPlan, Event, Factor, Instruction, Level, Price, Span, Strategy,
    Symbol, Tick, Timestamp,
};
use rickbrain_journal::{Log, SigningKey};
use rickbrain_muscle::{MuscleHost, Request, RequestId, Simulated};
use rickbrain_node::{Error, Now, Setup};
use rickbrain_sim_broker::SimulatedBroker;

use crate::dice::Dice;
use crate::machine::BUILD;

/// A Monday in 2030.
const START: Timestamp = Timestamp::from_millis(1_893_974_400_000);
/// `strategies.yaml` must list it, with `http: true` and `heartbeat: false`.
const CALLER: Strategy = Strategy::literal("cron");
const TURN: Span = Span::from_millis(100);
const POSITIONS_MAX: usize = 5;
const FIRST_CENTS: i64 = 1_000_000;

pub struct LongRun {
    pub seed: u64,
    pub config: Config,
    pub key: SigningKey,
    /// Each is priced about 10,000, to the cent.
    pub symbols: Vec<Symbol>,
    /// The mean time between two ticks of any symbols.
    pub tick_gap: Span,
    pub records: u64,
    pub segment_bytes: u64,
    /// With restarts, pauses, a symbol that stops, and ticks that are late, early or crossed.
    pub is_rough: bool,
}

struct Running<'a> {
    plan: &'a LongRun,
    dice: Dice,
    host: MuscleHost,
    broker: SimulatedBroker,
    now: Now,
    cents: Vec<i64>,
    /// The most that a tick moves a price. Days then have ranges of a few per cent.
    step_cents: i64,
}

impl LongRun {
    pub fn write(&self, log: &Log) -> Result<(), Error> {
        let (mut dice, now) = (Dice::new(self.seed), Now { at: START, wall: START });
        let (host, broker) = self.start(log, now, &mut dice)?;
        let own_gap_ms = self.tick_gap.millis() * self.symbols.len() as i64;
        let (cents, step_cents) = (vec![FIRST_CENTS; self.symbols.len()], 4 * own_gap_ms.isqrt());
        let mut running = Running { plan: self, dice, host, broker, now, cents, step_cents };
        let (mut turn_due, mut order_due) = (START, START + Span::minutes(10));
        while running.host.node().engine().last().seq < self.records {
            running.pass(self.tick_gap.millis() * 2);
            running.tick()?;
            if running.now.at >= order_due {
                running.instruct()?;
                order_due = running.now.at + Span::minutes(running.dice.within(5..40));
            }
            if running.now.at >= turn_due || running.host.is_busy() {
                running.turn()?;
                turn_due = running.now.at + TURN;
            }
            if self.is_rough && running.dice.within(0..4_000) == 0 {
                running = running.upset(log)?;
            }
        }
        running.pass(2_000);
        running.turn()
    }

    fn start(
        &self,
        log: &Log,
        now: Now,
        dice: &mut Dice,
    ) -> Result<(MuscleHost, SimulatedBroker), Error> {
        let setup = Setup {
            log: log.clone(),
            key: self.key.clone(),
            config: self.config.clone(),
            version: "simulated".to_owned(),
            build: BUILD,
            nonce: dice.number(),
            shares_log: false,
            is_paired: false,
            segment_bytes: self.segment_bytes,
        };
        let mut host = MuscleHost::open(setup, false, now.wall)?;
        host.start(now, now.at, "a long run")?;
        let broker = host.node().bookkeeping().paper_broker.clone();
        Ok((host, broker))
    }
}

impl Running<'_> {
    fn pass(&mut self, most_ms: i64) {
        let span = Span::from_millis(self.dice.within(0..most_ms + 1));
        self.now = Now { at: self.now.at + span, wall: self.now.wall + span };
    }

    fn turn(&mut self) -> Result<(), Error> {
        self.host.turn(self.now)?;
        self.host
            .serve(&mut Simulated { broker: &mut self.broker, stands: &|_| false }, self.now)?;
        while self.host.next_effect().is_some() {}
        self.host.upkeep()
    }

    fn tick(&mut self) -> Result<(), Error> {
        let has_stopped = self.plan.is_rough && self.now.at > START + Span::hours(9);
        let index = self.dice.within(u32::from(has_stopped)..self.cents.len() as u32) as usize;
        let bid = self.cents[index] + self.dice.within(-self.step_cents..self.step_cents + 1);
        self.cents[index] = bid.max(100);
        let (mut delay_ms, mut spread) = (self.dice.within(5..40), self.dice.within(20..60));
        if self.plan.is_rough {
            match self.dice.within(0..2_000) {
                0 => delay_ms = self.dice.within(0..20_000),
                1 => delay_ms = self.dice.within(0..900_000),
                2 => delay_ms = -self.dice.within(0..200_000),
                3 => spread = -1,
                4..200 => delay_ms = self.now.at.millis() % 3_000,
                _ => {}
            }
        }
        let (symbol, time) = (self.plan.symbols[index], self.now.at - Span::from_millis(delay_ms));
        let tick = Tick { symbol, time, bid: Price::new(bid, 2), ask: Price::new(bid + spread, 2) };
        self.broker.quote_at(&tick, self.now.at);
        self.host.input(self.now.at, Event::Tick(tick))
    }

    fn instruct(&mut self) -> Result<(), Error> {
        let held: Vec<_> = self.host.bridge().open_trades().map(|it| it.opened.symbol).collect();
        let (symbol, directive) =
            if held.len() >= POSITIONS_MAX.min(self.cents.len().div_ceil(2) + 1) {
                (held[0], Directive::Close { fraction: Factor::ONE })
            } else {
                let index = self.dice.within(0..self.cents.len() as u32) as usize;
                (self.plan.symbols[index], self.entry(self.cents[index]))
            };
        let (time, config_hash) = (Timestamp::NEVER, None);
        let told =
            Instruction { strategy: CALLER, symbol, directive, time, config_hash, alias: None };
        self.host.ask(RequestId(1), Request::Instruction(told), self.now)
    }

    fn entry(&mut self, cents: i64) -> Directive {
        let sign = if self.dice.within(0..2) == 0 { 1 } else { -1 };
        let away = |per_mille: i64| Price::new(cents + sign * cents * per_mille / 1_000, 2);
        let level = match self.dice.within(0..6) {
            0 => Some(Level::Limit(away(-5))),
            1 => Some(Level::Trigger(away(20))),
            _ => None,
        };
        let (stop, target) = (away(-10), Some(away(40)));
        let plan =
            EntryPlan { stop, target, size: None, level, expires: None, tag: None, entropy: None };
        if sign > 0 { Directive::Buy(plan) } else { Directive::Sell(plan) }
    }

    fn upset(mut self, log: &Log) -> Result<Self, Error> {
        match self.dice.within(0..8) {
            0 => {
                drop(self.host);
                let down = Span::minutes(self.dice.within(0..300));
                self.now = Now { at: self.now.at + down, wall: self.now.wall + down };
                (self.host, self.broker) = self.plan.start(log, self.now, &mut self.dice)?;
            }
            1 => {
                let to = self.now.at - Span::minutes(4);
                self.host.input(self.now.at, Event::ClockSetBack(ClockSetBack { to }))?;
                self.broker.set_back(to);
                self.now.at = to;
            }
            2..5 => self.pass(Span::hours(3).millis()),
            _ => {}
        }
        self.turn().map(|()| self)
    }
}
