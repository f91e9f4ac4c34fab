//! What a gap in some of the stakes would leave of the account.

use rickbrain_config::Period;
use rickbrain_events::{LossLimit, Lots, Money, Side, Symbol};

use super::reopening::Reopening;
use super::stake::{Amounts, Stake};
use crate::Bridge;

/// What all scenarios of one break have in common.
pub(super) struct Break<'a> {
    bridge: &'a Bridge,
    stakes: &'a [Stake<'a>],
    pause: Period,
    /// Each stake's, until it ends.
    swaps: Vec<Money>,
    at_stops: Reopening,
    closed: Vec<(Symbol, Side)>,
}

/// One group, gapped over one break.
pub(super) struct Scenario<'a> {
    during: &'a Break<'a>,
    gapped: Vec<(Symbol, Side)>,
    reopening: Reopening,
}

impl<'a> Break<'a> {
    /// Each that the chosen stakes are closed during. The latest stake's is first.
    pub(super) fn each(
        stakes: &'a [Stake<'a>],
        is_chosen: impl Fn(&Stake<'_>) -> bool,
        bridge: &'a Bridge,
    ) -> impl Iterator<Item = Self> {
        let mut seen = Vec::new();
        stakes.iter().rev().filter_map(move |stake| {
            let pause = stake.outlook.gap.filter(|one| is_chosen(stake) && !seen.contains(one))?;
            seen.push(pause);
            Some(Self::new(pause, stakes, bridge))
        })
    }

    fn new(pause: Period, stakes: &'a [Stake<'a>], bridge: &'a Bridge) -> Self {
        let swaps: Vec<_> = stakes.iter().map(|stake| stake.swap_until(pause.until)).collect();
        let at_stops =
            stakes.iter().zip(&swaps).fold(Reopening::of(bridge), |sum, (one, &swap)| {
                sum + Reopening::toll(&one.amounts, swap, false)
            });
        let closed =
            stakes.iter().filter(|one| one.outlook.gap.is_some_and(|gap| gap.overlaps(pause)));
        let closed = closed.map(|one| (one.symbol(), one.side)).collect();
        Self { bridge, stakes, pause, swaps, at_stops, closed }
    }

    /// Every symbol that is closed, gapped at once. No group does worse.
    pub(super) fn all_at_once(&self) -> Scenario<'_> {
        Scenario::new(self, self.closed.clone())
    }

    /// Each group, once, that holds a chosen stake of this very break. The latest stake's is first.
    pub(super) fn groups(
        &self,
        is_chosen: impl Fn(&Stake<'_>) -> bool,
    ) -> impl Iterator<Item = Scenario<'_>> {
        let mut others = self.closed.clone();
        let own = self.stakes.iter().rev().filter(|one| one.outlook.gap == Some(self.pause));
        own.filter_map(move |stake| {
            let first = (stake.symbol(), stake.side);
            let is_new = is_chosen(stake) && others.contains(&first);
            is_new.then(|| Scenario::new(self, self.take_group(first, &mut others)))
        })
    }

    /// Those that are linked to `first`, directly or through each other.
    fn take_group(
        &self,
        first: (Symbol, Side),
        others: &mut Vec<(Symbol, Side)>,
    ) -> Vec<(Symbol, Side)> {
        let Bridge { instruments, config, .. } = self.bridge;
        let (mut group, mut next) = (vec![first], 0);
        others.retain(|&other| other != first);
        while let Some(&member) = group.get(next) {
            let is_linked = |other: &mut _| instruments.link(member, *other, config).is_some();
            group.extend(others.extract_if(.., is_linked));
            next += 1;
        }
        group
    }
}

impl<'a> Scenario<'a> {
    fn new(during: &'a Break<'a>, gapped: Vec<(Symbol, Side)>) -> Self {
        let mut scenario = Self { during, gapped, reopening: during.at_stops };
        for (stake, &swap) in during.stakes.iter().zip(&during.swaps) {
            if scenario.gaps(stake) {
                scenario.reopening.equity -= Reopening::excess(&stake.amounts, swap);
            }
        }
        scenario
    }

    pub(super) fn pause(&self) -> Period {
        self.during.pause
    }

    pub(super) fn is_that_of(&self, stake: &Stake<'_>) -> bool {
        stake.outlook.gap == Some(self.pause())
            && self.gapped.contains(&(stake.symbol(), stake.side))
    }

    pub(super) fn gaps(&self, stake: &Stake<'_>) -> bool {
        self.gapped.iter().any(|&(symbol, _)| symbol == stake.symbol())
    }

    /// Equity at the reopening and the limit that holds then, with only so much of some stakes kept.
    pub(super) fn outcome(
        &self,
        changes: impl IntoIterator<Item = (usize, Lots)>,
    ) -> (Money, LossLimit) {
        let Break { bridge, stakes, swaps, pause, .. } = self.during;
        let then = changes.into_iter().fold(self.reopening, |then, (index, kept)| {
            let (amounts, is_gapped) = (stakes[index].amounts, self.gaps(&stakes[index]));
            then - Reopening::toll(&amounts, swaps[index], is_gapped)
                + Reopening::toll(&Amounts { kept, ..amounts }, swaps[index], is_gapped)
        });
        (then.equity, then.limit(pause.until, bridge))
    }

    pub(super) fn breaches(&self, changes: impl IntoIterator<Item = (usize, Lots)>) -> bool {
        let (equity, limit) = self.outcome(changes);
        equity <= limit.floor
    }

    /// Above the kill level, with so much of one stake kept.
    pub(super) fn room(&self, index: usize, kept: Lots) -> Money {
        let (equity, limit) = self.outcome([(index, kept)]);
        equity - limit.kill
    }

    /// The most of one stake that leaves room, in whole steps.
    pub(super) fn most_that_fits(&self, index: usize) -> Lots {
        let stake = &self.during.stakes[index];
        let step = stake.terms.volume_step.raw().max(1);
        let (mut fits, mut too_many) = (0, stake.amounts.kept.raw() / step + 1);
        while too_many - fits > 1 {
            let steps = fits + (too_many - fits) / 2;
            if self.room(index, Lots::from_raw(steps * step)).is_positive() {
                fits = steps;
            } else {
                too_many = steps;
            }
        }
        Lots::from_raw(fits * step)
    }
}
