//! Everything in one run, and the order in which its parts take their turns.

mod calm;
mod damage;
mod duties;
mod entries;
mod exits;
mod hosts;
mod inquest;
mod instructions;
mod judge;
mod requests;
mod strikes;
mod trading;

use std::collections::BTreeMap;
use std::fmt::Display;

use rickbrain_events::{IntentId, RecordId, Span, Strategy, Tag, Timestamp};
use rickbrain_muscle::Request;
use rickbrain_node::link::HostKind;
use strum::VariantArray;

use crate::account::Account;
use crate::callers::{Callers, command};
use crate::dice::Dice;
use crate::machine::Machine;
use crate::mandates::Mandates;
use crate::network::Network;
use crate::promises::Promises;
use crate::setting::{Edit, Setting};
use crate::terminal::Terminal;
use crate::traders::Traders;
use crate::violation::Checked;
use crate::{Circumstance, Fault, Run, Tally, Tamper, Violation};

const SIDES: [HostKind; 3] = [HostKind::Muscle, HostKind::Brain, HostKind::Mirror];

pub(crate) struct World<'a> {
    dice: Dice,
    tamper: &'a mut dyn Tamper,
    setting: Setting,
    now: Timestamp,
    /// Steps are short until then, so that faults can fall between the parts of an exchange.
    hurried_until: Timestamp,

    account: Account,
    terminal: Terminal,
    /// The gateway's lines that the terminal has yet to read.
    for_terminal: Vec<String>,
    machines: [Machine; 3],
    network: Network,
    callers: Callers,
    requests: Vec<Request>,
    asked: requests::Asked,
    traders: Traders,
    calls: instructions::Calls,
    mandates: Mandates,
    /// Whose entry was approved last, and which.
    approved: Option<(Strategy, Option<Tag>)>,
    judge: judge::Judge,
    /// Each run has its own few kinds, since all of them at once would hide one another.
    faults: Vec<Fault>,
    hazards: Vec<Fault>,
    fault_period: Span,
    wound: Option<damage::Wound>,
    /// Of the muscle and of the brain.
    promises: [Promises; 2],
    /// Where each order stands in the log.
    orders: BTreeMap<IntentId, RecordId>,
    /// Since the calm asked for a trade.
    is_rightly_refused: bool,
    tally: Tally,
    story: Vec<(Timestamp, String)>,
}

impl<'a> World<'a> {
    pub(crate) fn new(seed: u64, tamper: &'a mut dyn Tamper) -> Checked<Self> {
        let mut dice = Dice::new(seed);
        let setting = Setting::new(&mut dice);
        let (config, start) = (setting.config(Edit::None)?, setting.start);
        let traded = setting
            .listings
            .iter()
            .filter(|listing| listing.is_traded)
            .map(|listing| listing.symbol);
        let share = dice.within(0.2..0.9);
        let chosen = Fault::VARIANTS.iter().copied().filter(|_| dice.chance(share));
        let chosen = chosen.flat_map(|fault| std::iter::repeat_n(fault, fault.weight()));
        let (hazards, faults) = chosen.partition(|fault| fault.befalls_an_order());
        let mut machines = SIDES.map(|side| Machine::new(side, config.clone(), &mut dice));
        if dice.chance(0.75) {
            machines[HostKind::Mirror as usize].starts_at = Timestamp::NEVER;
        }
        let has_traders = setting.instruction_period.is_some();
        let mut world = Self {
            tamper,
            now: start,
            hurried_until: start,
            account: Account::new(&setting, &mut dice),
            terminal: Terminal::new(start),
            for_terminal: Vec::new(),
            machines,
            network: Network::default(),
            callers: Callers::new(traded.collect(), config.hash(), has_traders, &mut dice),
            requests: Vec::new(),
            asked: requests::Asked::default(),
            traders: Traders::new(&setting),
            calls: instructions::Calls::default(),
            mandates: Mandates::default(),
            approved: None,
            judge: judge::Judge::new(&setting),
            faults,
            hazards,
            fault_period: dice.seconds(60..400),
            wound: None,
            promises: Default::default(),
            orders: BTreeMap::new(),
            is_rightly_refused: false,
            tally: Tally::default(),
            story: Vec::new(),
            setting,
            dice,
        };
        world.tally.presets.insert(world.setting.terms.preset, 1);
        world.note_if(world.setting.releases.is_none(), Circumstance::RunWithoutCalendar);
        world.note_if(world.setting.deal_lag > Span::ZERO, Circumstance::RunWithLaggingDeals);
        world.note_if(has_traders, Circumstance::RunWithInstructions);
        world.note_if(world.setting.has_roster, Circumstance::RunWithStrategiesFile);
        world.tell(format!("the firm's rules are {}", world.setting.terms.preset));
        Ok(world)
    }

    pub(crate) fn run(&mut self) -> Checked {
        let storm_ends = self.now + self.setting.storm;
        while self.now < storm_ends {
            let elapsed = self.step()?;
            if self.dice.once_in(Span::minutes(1), elapsed) {
                self.callers.config_hash = self.machine(HostKind::Muscle).config.hash();
            }
            self.requests.extend(self.callers.whim(self.now, elapsed, &mut self.dice));
            let held = self.account.ours().map(|open| open.ticket);
            let order = self.callers.intervention(held, self.now, elapsed, &mut self.dice);
            self.requests.extend(order.map(command));
            self.let_traders_think(elapsed);
            self.maybe_miss_a_cutoff(elapsed);
        }
        self.check_self_checks()?;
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
            self.maybe_strike(elapsed)?;
            self.host_decides(side)?;
            self.maybe_strike(elapsed)?;
            self.host_speaks(side)?;
        }
        self.check_halt()?;
        self.judge_beliefs()?;
        self.judge_duties()?;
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

    fn note_if(&mut self, is_so: bool, circumstance: Circumstance) {
        if is_so {
            *self.tally.circumstances.entry(circumstance).or_default() += 1;
        }
    }

    fn has_order_in_flight(&self) -> bool {
        self.machine(HostKind::Muscle)
            .muscle()
            .is_some_and(|host| host.bridge().has_orders_in_flight())
    }

    pub(crate) fn into_run(mut self, violation: Option<Violation>) -> Run {
        self.tally.simulated_seconds =
            (self.now - self.setting.start).millis().unsigned_abs() / 1_000;
        let story = self.story.iter().map(|(at, what)| format!("{at:<24} {what}")).collect();
        Run { tally: self.tally, violation, story }
    }
}
