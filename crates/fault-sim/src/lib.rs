//! The real hosts, journal, link and gateway on a simulated clock, disk, network and terminal.
//!
//! One seed fixes everything, so a failure can be run again and told as a story. A run has up to an
//! hour of faults, and then a calm in which the system must mend itself and trade.

mod account;
mod callers;
mod campaign;
mod circumstance;
mod dice;
mod fault;
mod firm;
mod long_run;
mod machine;
mod mandates;
mod market;
mod network;
mod owner;
mod promises;
mod setting;
mod skimming;
mod tamper;
mod terminal;
mod traders;
mod violation;
mod world;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::Serialize;

pub use campaign::{Failed, Findings, campaign};
pub use circumstance::Circumstance;
pub use fault::Fault;
pub use long_run::LongRun;
pub use skimming::Restored;
pub use tamper::{Honest, Tamper};
pub use violation::{Invariant, Violation};

use crate::world::World;

/// What happened in one run, or in many.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Tally {
    /// How often each kind took effect.
    pub faults: BTreeMap<Fault, u64>,
    pub faults_with_an_order_in_flight: u64,
    /// How often each came about. None is a fault.
    pub circumstances: BTreeMap<Circumstance, u64>,
    /// Runs under each firm's rules.
    pub presets: BTreeMap<&'static str, u64>,
    pub orders: u64,
    pub trades: u64,
    pub trades_of_the_brain: u64,
    pub forks: u64,
    pub risk_halts: u64,
    pub records: u64,
    pub simulated_seconds: u64,
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        for (&fault, count) in &other.faults {
            *self.faults.entry(fault).or_default() += count;
        }
        for (&circumstance, count) in &other.circumstances {
            *self.circumstances.entry(circumstance).or_default() += count;
        }
        for (&preset, count) in &other.presets {
            *self.presets.entry(preset).or_default() += count;
        }
        self.faults_with_an_order_in_flight += other.faults_with_an_order_in_flight;
        self.orders += other.orders;
        self.trades += other.trades;
        self.trades_of_the_brain += other.trades_of_the_brain;
        self.forks += other.forks;
        self.risk_halts += other.risk_halts;
        self.records += other.records;
        self.simulated_seconds += other.simulated_seconds;
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    pub tally: Tally,
    pub violation: Option<Violation>,
    /// Each fault, start and decision, with its time.
    pub story: Vec<String>,
}

pub fn simulate(seed: u64, tamper: &mut dyn Tamper) -> Run {
    let mut world = match World::new(seed, tamper) {
        Ok(world) => world,
        Err(violation) => {
            return Run { tally: Tally::default(), violation: Some(violation), story: Vec::new() };
        }
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| world.run()));
    let panicked = |_| Err(Invariant::NoStopWithoutCause.broken("the code panicked"));
    world.into_run(outcome.unwrap_or_else(panicked).err())
}
