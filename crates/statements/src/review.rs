//! The verdict on a statement, with what it rests on and what it leaves open.

use chrono::NaiveDate;
use rickbrain_events::{Currency, Factor, Money, Symbol, Ticket, Timestamp, Zone};
use serde::Serialize;

use crate::{Form, Trade};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Or, in a phase without a target, every rule was kept.
    Passed,
    /// The same, but for the review's `doubts`.
    PassUnproven,
    /// Before any pass.
    Breached,
    /// Neither: the target, the days or the best day is still wanting.
    Unfinished,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Review {
    pub verdict: Verdict,
    pub passed_at: Option<Timestamp>,
    /// The first of each rule, in order of time. Those after a pass do not undo it.
    pub breaches: Vec<Breach>,
    /// What could hide a breach before the verdict.
    pub doubts: Vec<Unjudged>,
    pub warnings: Vec<String>,

    pub form: Form,
    pub from: Timestamp,
    pub to: Timestamp,
    /// The clock of its times, unless they have offsets.
    pub zone: Option<Zone>,
    // These are in the statement's money, and as MetaTrader counts them.
    pub currency: Option<Currency>,
    pub starting_balance: Money,
    pub trades: usize,
    pub open_trades: usize,
    pub net_profit: Money,
    pub balance_drawdown: Money,

    // These are scaled to the config's account, and stop at a pass.
    pub account_size: Money,
    pub profit: Money,
    pub profit_target: Option<Money>,
    pub days_traded: u32,
    pub days_required: u32,
    pub best_day_share: Option<Factor>,
    pub best_day_cap: Option<Factor>,
    /// How far above each floor equity stayed. Negative is below.
    pub closest_to_daily_floor: Money,
    pub closest_to_overall_floor: Money,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Breach {
    #[serde(flatten)]
    pub rule: Rule,
    pub at: Timestamp,
    /// The firm's.
    pub day: NaiveDate,
    /// False if trades without prices were open, whose profit may have kept equity up.
    pub proven: bool,
    /// For a floor, those that were open or had closed that day, the worst first.
    pub trades: Vec<Trade>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Rule {
    Daily { equity: Money, floor: Money },
    Overall { equity: Money, floor: Money },
    Weekend { until: Timestamp },
    LongBreak { until: Timestamp },
    News { title: String, released: Timestamp },
}

/// Something that could not be judged, and when it first mattered.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Unjudged {
    #[serde(flatten)]
    pub doubt: Doubt,
    pub at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Doubt {
    /// Neither the statement nor the setting gives one.
    NoStartingBalance,
    /// A trade was open at a time that has none.
    NoPrices {
        symbol: Symbol,
    },
    /// A trade's entry, its partial closes or what a lot is worth is not known.
    NoValue {
        symbol: Symbol,
    },
    /// A bar in which a trade opened or closed reached a floor.
    InsideBar,
    /// So its hours and its news are not known.
    NoSpec {
        symbol: Symbol,
    },
    NoCalendar,
    /// A deal is in the config's blackout, though not surely in the firm's.
    NearNews {
        position: Ticket,
        title: String,
    },
}
