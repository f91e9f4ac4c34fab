//! The bridge's answer to a signal, and the life of the trade that may follow.

use crate::{
    Factor, IntentId, Lots, Money, Price, Refusal, Side, State, Strategy, Symbol, Tag, Ticket,
    Timestamp, TraceId,
};

payloads! {
    pub struct SignalRefused {
        pub symbol: Symbol,
        pub state: State,
        pub strategy: Strategy,
        pub reason: Refusal,
    }

    /// The account is already as the signal wants it, or the position is not this strategy's.
    #[derive(Copy)]
    pub struct SignalIgnored {
        pub symbol: Symbol,
        pub state: State,
        pub strategy: Strategy,
        pub position_open: bool,
    }

    /// Every entry check has passed. An entry order follows only from this.
    #[derive(Copy)]
    pub struct RiskApproved {
        pub symbol: Symbol,
        /// `unknown` in format 1.
        pub strategy: Strategy,
        pub side: Side,
        pub volume: Lots,
        /// What the strategy's own ceiling came to, before any rule of the account's.
        pub wanted: Lots,
        /// The ask for a buy, and the bid for a sell.
        pub price: Price,
        pub ask: Price,
        pub stop: Price,
        pub target: Option<Price>,
        pub limit: Option<Price>,
        pub tag: Option<Tag>,
        /// What a signal's stop was set by.
        pub atr_h1: Option<Price>,
        pub atr_h4: Option<Price>,
        pub equity: Money,
        /// The share of equity that the sizing rule was willing to risk.
        pub risk_fraction: Factor,
        /// The loss at the stop, with commission.
        pub risk: Money,
        /// What could be lost before the kill level, with every other stop hit.
        pub headroom: Money,
        pub limited_by: SizeLimit,
        /// The symbol's, as a fraction a year, where the account has a target for its own.
        pub volatility: Option<f64>,
    }

    #[derive(Copy, Eq, PartialOrd, Ord, strum::Display)]
    pub enum SizeLimit {
        #[strum(to_string = "risk per trade")]
        RiskPerTrade,
        #[strum(to_string = "the symbol's largest order")]
        SymbolMaximum,
        #[strum(to_string = "free margin")]
        Margin,
        #[strum(to_string = "headroom to the daily kill level")]
        DailyHeadroom,
        #[strum(to_string = "headroom to the overall kill level")]
        OverallHeadroom,
        #[strum(to_string = "total open risk")]
        OpenRisk,
        #[strum(to_string = "lots per day")]
        LotsPerDay,
        #[strum(to_string = "the usual size")]
        UsualSize,
        #[strum(to_string = "the target, met but for trading days")]
        TargetMet,
        #[strum(to_string = "Kelly, which finds no edge")]
        NoEdge,
        #[strum(to_string = "the learned allocator")]
        Allocator,
        #[strum(to_string = "the gap rule")]
        Gap,
        #[strum(to_string = "the size asked for")]
        Asked,
        #[strum(to_string = "its share of the target volatility")]
        VolatilityShare,
        #[strum(to_string = "the target volatility, with what is open")]
        AccountVolatility,
        #[strum(to_string = "the most that one stop may cost")]
        LossAtStop,
    }

    /// No answer came, or one that leaves it open whether the order executed.
    #[derive(Copy)]
    pub struct OutcomeUnknown {
        pub intent: IntentId,
        pub symbol: Symbol,
    }

    #[derive(Copy)]
    pub struct PositionOpened {
        pub symbol: Symbol,
        pub position: Ticket,
        pub strategy: Strategy,
        pub time: Timestamp,
        pub volume: Lots,
        pub entry_price: Price,
        pub initial_stop: Price,
        /// Found at the broker under a magic number of ours, but not in this log. Any strategy may
        /// let it go, since nobody knows whose it is.
        pub adopted: bool,
        pub side: Side,
        pub target: Option<Price>,
    }

    /// More of an entry has filled. These are its whole volume and its mean price.
    #[derive(Copy)]
    pub struct PositionGrew {
        pub symbol: Symbol,
        pub position: Ticket,
        pub opened_by: TraceId,
        pub volume: Lots,
        pub entry_price: Price,
    }

    /// Where a position should be. Orders pursue this until the broker agrees.
    #[derive(Copy)]
    pub struct ExitPlanned {
        pub symbol: Symbol,
        pub position: Ticket,
        pub opened_by: TraceId,
        /// The most that should stay open; none means all of it.
        pub keep: Option<Lots>,
        pub stop: Price,
        pub reason: ExitReason,
        pub target: Option<Price>,
    }

    /// Why a stop stands where it does, or why a position was closed.
    #[derive(Copy, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
    #[strum(serialize_all = "snake_case")]
    pub enum ExitReason {
        InitialStop,
        BreakEven,
        TrailingStop,
        TightStop,
        ManualStop,
        KillSwitch,
        News,
        MarketBreak,
        ProfitTarget,
        Flatten,
        PanicClose,
        Manual,
        StopOut,
        EndOfData,
        /// The position left the broker's list, and no deal explained it.
        Vanished,
        GapRule,
        /// The position's own target. `profit_target` is the firm's.
        Target,
        /// Its strategy said `close`, or 0 with tight trailing off.
        Strategy,
        MovedStop,
        /// The first target of a policy without a break-even stop.
        PartialClose,
        /// The operator closed this position alone.
        Operator,
        /// A part was to be closed, and the day's requests had room only for closing the whole.
        RequestBudget,
    }

    #[derive(Copy)]
    pub struct PositionClosed {
        pub symbol: Symbol,
        pub position: Ticket,
        pub opened_by: TraceId,
        pub time: Timestamp,
        /// The last fill.
        pub exit_price: Price,
        /// After commission and swap, over all of its deals.
        pub net_profit: Money,
        pub reason: ExitReason,
    }
}

impl PositionOpened {
    pub fn obeys(&self, strategy: Strategy) -> bool {
        self.adopted || self.strategy == strategy
    }

    pub fn grow(&mut self, grew: &PositionGrew) {
        (self.volume, self.entry_price) = (grew.volume, grew.entry_price);
    }
}

impl ExitReason {
    /// Whether a rule or a person took the position out of its strategy's hands.
    pub fn overrides_strategy(self) -> bool {
        match self {
            Self::InitialStop
            | Self::BreakEven
            | Self::TrailingStop
            | Self::TightStop
            | Self::EndOfData
            | Self::Target
            | Self::Strategy
            | Self::MovedStop
            | Self::PartialClose => false,
            Self::ManualStop
            | Self::KillSwitch
            | Self::News
            | Self::MarketBreak
            | Self::ProfitTarget
            | Self::Flatten
            | Self::PanicClose
            | Self::Manual
            | Self::StopOut
            | Self::Vanished
            | Self::GapRule
            | Self::Operator
            | Self::RequestBudget => true,
        }
    }

    pub fn is_a_stop(self) -> bool {
        use ExitReason::{BreakEven, InitialStop, ManualStop, MovedStop, TightStop, TrailingStop};
        matches!(self, InitialStop | BreakEven | TrailingStop | TightStop | ManualStop | MovedStop)
    }
}
