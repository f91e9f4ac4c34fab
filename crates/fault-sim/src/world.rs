//! Everything in one run, and the order in which its parts take their turns.

mod calm;
mod hosts;
mod inquest;
mod strikes;
mod trading;

use std::collections::BTreeMap;
use std::fmt::Display;

use rickbrain_config::Config;
use rickbrain_events::{IntentId, RecordId, Span, Timestamp};
use rickbrain_muscle::{Request, RequestId};
use rickbrain_node::link::HostKind;
use strum::VariantArray;

use crate::account::Account;
use crate::callers::Callers;
use crate::dice::Dice;
use crate::machine::Machine;
use crate::market::RandomWalk;
use crate::network::Network;
use crate::promises::Promises;
use crate::terminal::Terminal;
use crate::violation::Checked;
use crate::{Fault, Invariant, Run, Tally, Tamper, Violation, setting};

/// 2030-01-02, as the firm's day turns. A run starts in the four hours before.
const MIDNIGHT: Timestamp = Timestamp::from_millis(1_893_542_400_000);
const SIDES: [HostKind; 3] = [HostKind::Muscle, HostKind::Brain, HostKind::Mirror];

pub(crate) struct World<'a> {
    dice: Dice,
    tamper: &'a mut dyn Tamper,
    start: Timestamp,
    now: Timestamp,
    /// Steps are short until then, so that faults can fall between the parts of an exchange.
    hurried_until: Timestamp,
    configs: [Config; 2],
    market: RandomWalk,
    account: Account,
    terminal: Terminal,
    /// The gateway's lines that the terminal has yet to read.
    for_terminal: Vec<String>,
    machines: [Machine; 3],
    network: Network,
    callers: Callers,
    requests: Vec<Request>,
    /// The last request, and the last command if that was one which halts.
    asked: (u64, Option<RequestId>),
    /// Each run has its own few kinds, since all of them at once would hide one another.
    faults: Vec<Fault>,
    hazards: Vec<Fault>,
    fault_period: Span,
    wound: Option<strikes::Wound>,
    /// Of the muscle and of the brain.
    promises: [Promises; 2],
    /// Where each order stands in the log.
    orders: BTreeMap<IntentId, RecordId>,
    tally: Tally,
    story: Vec<(Timestamp, String)>,
}

impl<'a> World<'a> {
    pub(crate) fn new(seed: u64, tamper: &'a mut dyn Tamper) -> Checked<Self> {
        let mut dice = Dice::new(seed);
        let configs = setting::configs(&mut dice);
        let configs = configs.map_err(|error| Invariant::NoStopWithoutCause.broken(error))?;
        let start = MIDNIGHT - Span::minutes(5 * dice.within(1..48));
        let share = dice.within(0.2..0.9);
        let chosen = Fault::VARIANTS.iter().copied().filter(|_| dice.chance(share));
        let (hazards, faults) = chosen.partition(|fault| fault.befalls_an_order());
        let mut machines = SIDES.map(|side| Machine::new(side, configs[0].clone(), &mut dice));
        if dice.chance(0.75) {
            machines[HostKind::Mirror as usize].starts_at = Timestamp::NEVER;
        }
        Ok(Self {
            tamper,
            start,
            now: start,
            hurried_until: start,
            market: RandomWalk::new(start, &mut dice),
            account: Account::new(configs[0].clone()),
            terminal: Terminal::new(start),
            for_terminal: Vec::new(),
            machines,
            network: Network::default(),
            callers: Callers::new(&mut dice),
            requests: Vec::new(),
            asked: (0, None),
            faults,
            hazards,
            fault_period: dice.seconds(90..600),
            wound: None,
            promises: Default::default(),
            orders: BTreeMap::new(),
            tally: Tally::default(),
            story: Vec::new(),
            configs,
            dice,
        })
    }

    pub(crate) fn run(&mut self) -> Checked {
        let storm_ends = self.now + self.dice.seconds(30 * 60..100 * 60);
        while self.now < storm_ends {
            let elapsed = self.step()?;
            let (times, hash) = ((self.now, elapsed), self.configs[0].hash());
            self.requests.extend(self.callers.whim(times, hash, &mut self.dice));
        }
        self.calm()?;
        self.inquest()
    }

    /// Says how much time has passed. A fault may strike between any two parts of it.
    fn step(&mut self) -> Checked<Span> {
        let is_hurried = self.now < self.hurried_until;
        let millis = if is_hurried { 20..300 } else { 1_500..4_000 };
        let elapsed = Span::from_millis(self.dice.within(millis));
        self.now = self.now + elapsed;
        self.move_prices(elapsed)?;
        self.terminal_turn()?;
        for side in SIDES {
            self.maybe_strike(elapsed);
            self.host_decides(side)?;
            self.maybe_strike(elapsed);
            self.host_speaks(side)?;
        }
        self.check_halt()?;
        self.watch_wound();
        Ok(elapsed)
    }

    fn machine(&self, side: HostKind) -> &Machine {
        &self.machines[side as usize]
    }

    fn machine_mut(&mut self, side: HostKind) -> &mut Machine {
        &mut self.machines[side as usize]
    }

    fn hurry(&mut self) {
        self.hurried_until = self.now + Span::seconds(1);
    }

    fn tell(&mut self, what: impl Display) {
        self.story.push((self.now, what.to_string()));
    }

    fn count(&mut self, fault: Fault, what: impl Display) {
        *self.tally.faults.entry(fault).or_default() += 1;
        let in_flight = fault.befalls_an_order() || self.has_order_in_flight();
        self.tally.faults_with_an_order_in_flight += u64::from(in_flight);
        self.tell(format_args!("FAULT {fault}: {what}"));
    }

    fn has_order_in_flight(&self) -> bool {
        self.machine(HostKind::Muscle)
            .muscle()
            .is_some_and(|host| host.bridge().has_orders_in_flight())
    }

    pub(crate) fn into_run(mut self, violation: Option<Violation>) -> Run {
        self.tally.simulated_seconds = (self.now - self.start).millis().unsigned_abs() / 1_000;
        let story = self.story.iter().map(|(at, what)| format!("{at:<24} {what}")).collect();
        Run { tally: self.tally, violation, story }
    }
}
