//! How far an account's days have brought it toward passing a phase.

use rickbrain_events::{Factor, Money};
use serde::{Deserialize, Serialize};

use crate::{BestDayBasis, Compliance};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub profit: Money,
    pub days_traded: u32,
    pub best_day: Money,
    /// What the firm measures the best day against.
    pub best_day_base: Money,
}

impl Compliance {
    pub fn profit_target(&self) -> Option<Money> {
        self.profit_target_pct.map(|share| self.initial_balance * share)
    }
}

impl Progress {
    /// With one more day: what it closed, what was `floating` as it ended, and whether it opened a
    /// position.
    pub fn with_day(
        self,
        profit: Money,
        floating: Money,
        opened: bool,
        rules: &Compliance,
    ) -> Self {
        let counts = match rules.trading_day_min_profit_pct {
            Some(share) => profit + floating.min(Money::ZERO) >= rules.initial_balance * share,
            None => opened,
        };
        let of_base = match rules.best_day_basis {
            BestDayBasis::ProfitableDays => profit.max(Money::ZERO),
            BestDayBasis::NetProfit => profit,
        };
        Self {
            profit: self.profit + profit,
            days_traded: self.days_traded + u32::from(counts),
            best_day: self.best_day.max(profit),
            best_day_base: self.best_day_base + of_base,
        }
    }

    pub fn best_day_share(&self) -> Option<Factor> {
        self.best_day_base.is_positive().then(|| self.best_day.ratio(self.best_day_base))
    }

    pub fn meets_target(&self, rules: &Compliance) -> bool {
        rules.profit_target().is_some_and(|target| self.profit >= target)
    }

    pub fn meets_days(&self, rules: &Compliance) -> bool {
        self.days_traded >= rules.min_trading_days
    }

    pub fn meets_best_day(&self, rules: &Compliance) -> bool {
        rules
            .best_day_profit_cap_pct
            .zip(self.best_day_share())
            .is_none_or(|(cap, share)| share <= cap)
    }

    /// Once nothing is open.
    pub fn passes(&self, rules: &Compliance) -> bool {
        self.meets_target(rules) && self.meets_days(rules) && self.meets_best_day(rules)
    }
}
