//! The account against the firm's rules.

use chrono::NaiveDate;

use crate::{Account, Factor, Money, OrderRequested, Strategy, Symbol, Ticket, Timestamp};

payloads! {
    #[derive(Copy, Eq, PartialOrd, Ord, Default, strum::Display)]
    #[strum(serialize_all = "snake_case")]
    pub enum AccountPhase {
        #[default]
        Challenge,
        Verification,
        Funded,
    }

    /// Risk state starts afresh, and belongs to this login from here on.
    pub struct AccountOpened {
        pub account: Account,
        pub phase: AccountPhase,
        pub balance: Money,
        /// Symbols whose terms differ from those of the account before.
        pub changed_specs: Vec<Symbol>,
    }

    /// The operator has switched away from this account. Its history stays in the log.
    pub struct AccountLeft {
        pub account: Account,
    }

    /// The firm's day has turned.
    #[derive(Copy)]
    pub struct DayOpened {
        pub date: NaiveDate,
        pub ends: Timestamp,
        /// Open profit at the turn, which some firms add to the anchor.
        pub floating: Money,
    }

    /// Prices that came late show more open profit at the turn than `day_opened` knew of.
    #[derive(Copy)]
    pub struct AnchorRaised {
        pub floating: Money,
    }

    /// The mark that a trailing floor follows has risen.
    #[derive(Copy)]
    pub struct PeakRaised {
        pub peak: Money,
    }

    /// Deals have long failed to explain the broker's snapshot, so the snapshot is taken as true.
    #[derive(Copy)]
    pub struct BookCorrected {
        pub balance_was: Money,
        pub balance: Money,
    }

    #[derive(Copy, Eq, PartialOrd, Ord, strum::Display)]
    pub enum HaltKind {
        #[strum(to_string = "the overall loss guard")]
        Overall,
        #[strum(to_string = "the daily loss guard")]
        Daily,
        #[strum(to_string = "the profit target")]
        Target,
        #[strum(to_string = "the operator")]
        Operator,
    }

    /// Our own guard fired, and entries stop.
    #[derive(Copy)]
    pub struct Halted {
        pub kind: HaltKind,
        pub equity: Money,
        /// The kill level or target that was reached.
        pub level: Option<Money>,
        /// Whether everything on the account is now closed, other people's positions too.
        pub liquidate: bool,
    }

    #[derive(Copy)]
    pub struct HaltLifted {
        pub kind: HaltKind,
    }

    /// After the kill switch, the broker has shown an empty account.
    #[derive(Copy)]
    pub struct FlatConfirmed {}

    /// Equity touched the firm's own floor.
    #[derive(Copy)]
    pub struct Breached {
        pub kind: HaltKind,
        pub equity: Money,
        pub floor: Money,
    }

    /// The firm's floor, and the level above it at which the kill switch fires.
    #[derive(Copy, Default)]
    pub struct LossLimit {
        pub floor: Money,
        pub kill: Money,
    }

    /// Where the account stands. It is recorded daily, after deals, and hourly while exposed.
    #[derive(Copy)]
    pub struct Standing {
        pub phase: AccountPhase,
        pub balance: Money,
        pub equity: Money,
        /// The least equity since the standing before.
        pub lowest_equity: Money,
        pub daily: LossLimit,
        pub overall: LossLimit,
        pub days_traded: u32,
        pub days_required: u32,
        pub best_day_share: Option<Factor>,
        pub best_day_cap: Option<Factor>,
        /// Closed profit, without deposits and payouts.
        pub profit: Money,
        pub profit_target: Option<Money>,
        /// The target, the days and the best-day cap are all met, with nothing open.
        pub passed: bool,
        /// Since the standing before. None in a log of format 1.
        pub swing: Option<Swing>,
    }

    /// With a period's lowest equity, all that a drawdown through it depends on.
    #[derive(Copy)]
    pub struct Swing {
        pub highest_equity: Money,
        /// The two ends of its deepest fall.
        pub fell_from: Money,
        pub fell_to: Money,
    }

    /// What the broker could not tell a host that had lost its log. Recorded daily when live.
    #[derive(Default)]
    pub struct Checkpoint {
        pub account: Option<Account>,
        pub equity: Money,
        pub halts: Vec<HaltKind>,
        pub daily_halt_ends: Option<Timestamp>,
        /// The kill switch has fired, and the broker has not yet shown an empty account.
        pub liquidating: bool,
        pub peak: Money,
        /// The latest deposit or payout that the peak allows for.
        pub last_transfer: Option<Ticket>,
        pub intents: Vec<OrderRequested>,
        #[serde(default)]
        pub halted_strategies: Vec<Strategy>,
    }

    /// Another stream's checkpoint, after a fork or a lost disk. The stricter of the two holds.
    pub struct Inherited {
        pub checkpoint: Checkpoint,
    }
}

impl Swing {
    pub fn starting_at(equity: Money) -> Self {
        Self { highest_equity: equity, fell_from: equity, fell_to: equity }
    }

    #[inline]
    pub fn reach(&mut self, equity: Money) {
        self.highest_equity = self.highest_equity.max(equity);
        if self.highest_equity - equity > self.fell_from - self.fell_to {
            (self.fell_from, self.fell_to) = (self.highest_equity, equity);
        }
    }
}
