//! The firm's floors, and our kill levels above them.

use rickbrain_events::{LossLimit, Money};

use crate::{DailyAnchor, DailyBase, Drawdown, LossRules};

impl LossRules {
    /// For a day that began with this balance and this open profit.
    pub fn daily_limit(&self, balance: Money, floating: Money) -> LossLimit {
        let anchor = match self.daily_loss_anchor {
            DailyAnchor::Balance => balance,
            DailyAnchor::HigherOfBalanceAndEquity => balance + floating.max(Money::ZERO),
        };
        let base = match self.daily_loss_base {
            DailyBase::Anchor => anchor,
            DailyBase::Initial => self.initial_balance,
        };
        self.limit(anchor, base * self.max_daily_loss_pct)
    }

    /// A static floor ignores the peak.
    pub fn overall_limit(&self, peak: Money) -> LossLimit {
        let allowed = self.initial_balance * self.max_overall_drawdown_pct;
        let mut top = self.initial_balance;
        if self.drawdown_type == Drawdown::Trailing {
            let locked = if self.trailing_locks_at_initial { top + allowed } else { Money::MAX };
            top = peak.clamp(top, locked);
        }
        self.limit(top, allowed)
    }

    fn limit(&self, top: Money, allowed: Money) -> LossLimit {
        let kill = top - allowed * self.kill_at_fraction;
        LossLimit { floor: (top - allowed).to_cents(), kill: kill.to_cents() }
    }
}
