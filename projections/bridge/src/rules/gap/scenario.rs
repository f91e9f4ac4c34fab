//! What a gap in some of the stakes would leave of the account.

use rickbrain_config::Period;
use rickbrain_events::{BySymbol, LossLimit, Lots, Money, Side, Symbol, Timestamp};

use super::stake::{Amounts, Stake};
use crate::Bridge;

/// One group, gapped over one break.
pub(super) struct Scenario {
    pub(super) symbol: Symbol,
    side: Side,
    pub(super) pause: Period,
    gapped: Vec<(Symbol, Side)>,
    /// Those of `gapped`.
    symbols: BySymbol<()>,
}

impl Scenario {
    /// Every symbol that is closed during the stake's break, gapped at once. No group does worse.
    pub(super) fn of_all(stake: &Stake<'_>, stakes: &[Stake<'_>]) -> Option<Self> {
        let pause = stake.outlook.gap?;
        let closed =
            stakes.iter().filter(|other| other.outlook.gap.is_some_and(|gap| gap.overlaps(pause)));
        let gapped: Vec<_> = closed.map(|one| (one.symbol(), one.side)).collect();
        Some(Self::new((stake.symbol(), stake.side), pause, gapped))
    }

    fn new((symbol, side): (Symbol, Side), pause: Period, gapped: Vec<(Symbol, Side)>) -> Self {
        let symbols = gapped.iter().map(|&(symbol, _)| (symbol, ())).collect();
        Self { symbol, side, pause, gapped, symbols }
    }

    /// One for each break that the chosen stakes are closed during.
    pub(super) fn of_each_break(
        stakes: &[Stake<'_>],
        is_chosen: impl Fn(&Stake<'_>) -> bool,
    ) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for stake in stakes.iter().filter(|stake| is_chosen(stake)) {
            if all.iter().all(|known| Some(known.pause) != stake.outlook.gap) {
                all.extend(Self::of_all(stake, stakes));
            }
        }
        all
    }

    /// Each group, once, that holds a chosen stake of this very break.
    pub(super) fn groups(
        &self,
        stakes: &[Stake<'_>],
        is_chosen: impl Fn(&Stake<'_>) -> bool,
        bridge: &Bridge,
    ) -> Vec<Self> {
        let mut groups = Vec::<Self>::new();
        for stake in stakes.iter().filter(|one| one.outlook.gap == Some(self.pause)) {
            let member = (stake.symbol(), stake.side);
            if is_chosen(stake) && groups.iter().all(|group| !group.gapped.contains(&member)) {
                groups.push(self.around(member, bridge));
            }
        }
        groups
    }

    /// Only those that are linked to its symbol.
    pub(super) fn narrowed(&self, bridge: &Bridge) -> Self {
        self.around((self.symbol, self.side), bridge)
    }

    /// Only those that are linked to `first`, directly or through others.
    fn around(&self, first: (Symbol, Side), bridge: &Bridge) -> Self {
        let (mut group, mut next) = (vec![first], 0);
        while let Some(&member) = group.get(next) {
            for &other in &self.gapped {
                if !group.contains(&other)
                    && bridge.instruments.link(member, other, &bridge.config).is_some()
                {
                    group.push(other);
                }
            }
            next += 1;
        }
        Self::new(first, self.pause, group)
    }

    pub(super) fn gaps(&self, stake: &Stake<'_>) -> bool {
        self.symbols.get(stake.symbol()).is_some()
    }

    /// Equity at the reopening, and the limit that holds then.
    pub(super) fn outcome(&self, stakes: &[Stake<'_>], bridge: &Bridge) -> (Money, LossLimit) {
        let (guard, reopens) = (&bridge.guard, self.pause.until);
        let then = Reopening::after(stakes, reopens, |stake| self.gaps(stake), bridge);
        let is_today = guard.is_current(reopens);
        (then.equity, if is_today { guard.limit_today() } else { then.limit_tomorrow(bridge) })
    }

    pub(super) fn breaches(&self, stakes: &[Stake<'_>], bridge: &Bridge) -> bool {
        !self.above_floor(stakes, bridge).is_positive()
    }

    pub(super) fn above_floor(&self, stakes: &[Stake<'_>], bridge: &Bridge) -> Money {
        let (equity, limit) = self.outcome(stakes, bridge);
        equity - limit.floor
    }

    /// Above the kill level, with so much of one stake kept.
    pub(super) fn room(
        &self,
        stakes: &[Stake<'_>],
        (index, kept): (usize, Lots),
        bridge: &Bridge,
    ) -> Money {
        let mut stakes = stakes.to_vec();
        stakes[index].amounts.kept = kept;
        let (equity, limit) = self.outcome(&stakes, bridge);
        equity - limit.kill
    }

    /// The most of one stake that leaves room, in whole steps.
    pub(super) fn most_that_fits(
        &self,
        stakes: &[Stake<'_>],
        index: usize,
        bridge: &Bridge,
    ) -> Lots {
        let (stake, step) = (&stakes[index], stakes[index].terms.volume_step.raw().max(1));
        let (mut fits, mut too_many) = (0, stake.amounts.kept.raw() / step + 1);
        while too_many - fits > 1 {
            let steps = fits + (too_many - fits) / 2;
            if self.room(stakes, (index, Lots::from_raw(steps * step)), bridge).is_positive() {
                fits = steps;
            } else {
                too_many = steps;
            }
        }
        Lots::from_raw(fits * step)
    }
}

/// Equity at the reopening, and the balance and open profit that the account takes into the break.
pub(super) struct Reopening {
    equity: Money,
    balance: Money,
    floating: Money,
}

impl Reopening {
    /// With nothing at stake.
    pub(super) fn of(bridge: &Bridge) -> Self {
        Self { equity: bridge.guard.equity, balance: bridge.book.balance, floating: Money::ZERO }
    }

    pub(super) fn after(
        stakes: &[Stake<'_>],
        reopens: Timestamp,
        is_gapped: impl Fn(&Stake<'_>) -> bool,
        bridge: &Bridge,
    ) -> Self {
        let mut reopening = Self::of(bridge);
        for stake in stakes {
            reopening.bear(&stake.amounts, stake.swap_until(reopens), is_gapped(stake));
        }
        reopening
    }

    #[inline(always)]
    pub(super) fn bear(&mut self, stake: &Amounts, swap: Money, is_gapped: bool) {
        let kept = |amount: Money| amount.pro_rata(stake.kept, stake.volume);
        let loss = if is_gapped { stake.by_gap.max(stake.to_stop) } else { stake.to_stop };
        let costs = if stake.is_held { stake.costs } else { kept(stake.costs) };
        self.equity -= kept(loss + swap) + costs;
        self.balance += stake.floating - kept(stake.floating);
        self.floating += kept(stake.floating);
    }

    fn limit_tomorrow(&self, bridge: &Bridge) -> LossLimit {
        bridge.guard.limit_tomorrow(self.balance, self.floating, &bridge.config.rules.loss_rules())
    }

    /// Above the floor and above the kill level, today's or tomorrow's. With every stake gapped and
    /// paying its swap until the last reopening, no scenario does worse.
    pub(super) fn least_room(&self, bridge: &Bridge) -> [Money; 2] {
        let (today, tomorrow) = (bridge.guard.limit_today(), self.limit_tomorrow(bridge));
        [today.floor.max(tomorrow.floor), today.kill.max(tomorrow.kill)].map(|at| self.equity - at)
    }
}

/// When the last of the chosen stakes' breaks ends.
pub(super) fn last_reopening(
    stakes: &[Stake<'_>],
    is_chosen: impl Fn(&Stake<'_>) -> bool,
) -> Option<Timestamp> {
    stakes
        .iter()
        .filter(|stake| is_chosen(stake))
        .filter_map(|one| Some(one.outlook.gap?.until))
        .max()
}
