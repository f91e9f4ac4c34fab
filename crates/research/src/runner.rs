//! Where trials run.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rickbrain_events::TrialOutcome;

use crate::{Period, Prices, Result, Trial};

/// Takes a trial's place among those given, and its outcome.
pub type Done<'a> = &'a (dyn Fn(usize, TrialOutcome) -> Result<()> + Sync);

pub trait Runner {
    /// Reports each trial once, in any order. `prices` are those that the trials name.
    fn run(&self, prices: &Prices, trials: &[&Trial], done: Done<'_>) -> Result<()>;
}

/// This machine. Trials that have the same market and indicators work them out once.
pub struct AllCores;

impl Runner for AllCores {
    fn run(&self, prices: &Prices, trials: &[&Trial], done: Done<'_>) -> Result<()> {
        // Rules that are those of the trial before are not read again.
        let mut order = Vec::from_iter(0..trials.len());
        order.sort_by_key(|&index| &trials[index].config.compliance);
        let keys: Vec<_> =
            order.par_iter().map(|&index| trials[index].sharing_key()).collect::<Result<_>>()?;
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for (index, key) in order.into_iter().zip(keys) {
            groups.entry(key).or_default().push(index);
        }
        // A few groups at a time, since each holds a market and its readings in memory.
        let groups: Vec<_> = groups.into_values().collect();
        groups.chunks(2 * rayon::current_num_threads()).try_for_each(|some| {
            some.par_iter().try_for_each(|group| run_group(prices, trials, group, done))
        })
    }
}

fn run_group(prices: &Prices, trials: &[&Trial], group: &[usize], done: Done<'_>) -> Result<()> {
    let first = trials[group[0]];
    let market = first.market.make(prices, Period { from: first.reads_from()?, ..first.running });
    let is_alone = group.len() == 1 && first.running == first.period;
    let indicator_cache = if is_alone { None } else { first.indicator_cache(&market)? };
    let run = |&index: &usize| done(index, trials[index].run(&market, indicator_cache.clone())?);
    group.par_iter().with_max_len(1).try_for_each(run)
}
