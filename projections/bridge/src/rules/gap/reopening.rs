//! The account as a market reopens, and what one stake changes about that.

use std::ops::{Add, Sub};

use rickbrain_events::{LossLimit, Money, Timestamp};

use super::stake::Amounts;
use crate::Bridge;

/// Equity then, and the balance and open profit that the account takes into the break.
#[derive(Debug, Clone, Copy)]
pub(super) struct Reopening {
    pub(super) equity: Money,
    balance: Money,
    floating: Money,
}

impl Reopening {
    /// With nothing at stake.
    pub(super) fn of(bridge: &Bridge) -> Self {
        Self { equity: bridge.guard.equity, balance: bridge.book.balance, floating: Money::ZERO }
    }

    /// What a stake adds to each. It is at its stop, unless it is gapped further.
    #[inline(always)]
    pub(super) fn toll(stake: &Amounts, swap: Money, is_gapped: bool) -> Self {
        let kept = |amount: Money| amount.pro_rata(stake.kept, stake.volume);
        let loss = if is_gapped { stake.by_gap.max(stake.to_stop) } else { stake.to_stop };
        let costs = if stake.is_held { stake.costs } else { kept(stake.costs) };
        let floating = kept(stake.floating);
        Self { equity: -(kept(loss + swap) + costs), balance: stake.floating - floating, floating }
    }

    /// How much more a gap takes from a stake than its stop would.
    #[inline(always)]
    pub(super) fn excess(stake: &Amounts, swap: Money) -> Money {
        Self::toll(stake, swap, false).equity - Self::toll(stake, swap, true).equity
    }

    /// The one that holds at that time.
    pub(super) fn limit(&self, reopens: Timestamp, bridge: &Bridge) -> LossLimit {
        let (guard, rules) = (&bridge.guard, &bridge.config.rules);
        match guard.is_current(reopens) {
            true => guard.limit_today(),
            false => guard.limit_tomorrow(self.balance, self.floating, &rules.loss_rules()),
        }
    }

    /// Above the floor and above the kill level, today's or tomorrow's.
    pub(super) fn least_room(&self, bridge: &Bridge) -> [Money; 2] {
        let (today, tomorrow) = (bridge.guard.limit_today(), self.limit(Timestamp::NEVER, bridge));
        [today.floor.max(tomorrow.floor), today.kill.max(tomorrow.kill)].map(|at| self.equity - at)
    }
}

impl Add for Reopening {
    type Output = Self;

    #[inline(always)]
    fn add(self, toll: Self) -> Self {
        Self {
            equity: self.equity + toll.equity,
            balance: self.balance + toll.balance,
            floating: self.floating + toll.floating,
        }
    }
}

impl Sub for Reopening {
    type Output = Self;

    fn sub(self, toll: Self) -> Self {
        self + Self { equity: -toll.equity, balance: -toll.balance, floating: -toll.floating }
    }
}
