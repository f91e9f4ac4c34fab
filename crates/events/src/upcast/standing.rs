//! Format 1 kept equity's lows between two standings, and not its highs.

use serde::Deserialize;

use crate::{AccountPhase, Factor, LossLimit, Money, Standing};

#[derive(Deserialize)]
pub(super) struct StandingV1 {
    phase: AccountPhase,
    balance: Money,
    equity: Money,
    lowest_equity: Money,
    daily: LossLimit,
    overall: LossLimit,
    days_traded: u32,
    days_required: u32,
    best_day_share: Option<Factor>,
    best_day_cap: Option<Factor>,
    profit: Money,
    profit_target: Option<Money>,
    passed: bool,
}

impl From<StandingV1> for Standing {
    fn from(old: StandingV1) -> Self {
        Self {
            phase: old.phase,
            balance: old.balance,
            equity: old.equity,
            lowest_equity: old.lowest_equity,
            daily: old.daily,
            overall: old.overall,
            days_traded: old.days_traded,
            days_required: old.days_required,
            best_day_share: old.best_day_share,
            best_day_cap: old.best_day_cap,
            profit: old.profit,
            profit_target: old.profit_target,
            passed: old.passed,
            swing: None,
        }
    }
}
