//! What the bridge and a broker say to each other. The shapes are MetaTrader 5's.

use crate::{IntentId, Lots, Money, Price, Retcode, Side, Symbol, Ticket, Timestamp, TraceId};

payloads! {
    /// An intent to trade. It is on disk before it is sent, and is sent once.
    #[derive(Copy)]
    pub struct OrderRequested {
        pub intent: IntentId,
        pub symbol: Symbol,
        pub action: Action,
        /// The time of the last quote seen when this was decided.
        pub market_time: Timestamp,
        /// An intent that has not reached the broker by then must not be executed.
        pub expires: Timestamp,
        /// The trace that opened the position that this order acts on.
        pub opened_by: Option<TraceId>,
    }

    #[derive(Copy)]
    pub enum Action {
        Buy(Opening),
        Close { position: Ticket, volume: Lots },
        MoveStop { position: Ticket, stop: Price, target: Retarget },
        Cancel { order: Ticket },
        Sell(Opening),
    }

    #[derive(Copy)]
    pub struct Opening {
        pub volume: Lots,
        /// The ask for a buy and the bid for a sell, as it was decided.
        pub price: Price,
        pub stop: Price,
        pub target: Option<Price>,
        /// It must not be sent at a worse price.
        pub limit: Option<Price>,
    }

    /// What becomes of a position's target as its stop is set.
    #[derive(Copy)]
    pub enum Retarget {
        Keep,
        Lift,
        To(Price),
    }

    #[derive(Copy)]
    pub struct OrderResult {
        pub intent: IntentId,
        pub retcode: Retcode,
        /// For an entry, this is also the position's ticket.
        pub order: Option<Ticket>,
    }

    /// The broker's promise that an intent has not executed and never will.
    #[derive(Copy)]
    pub struct IntentVoided {
        pub intent: IntentId,
    }

    /// Asks for the deals since a time, a ruling on each intent in doubt, and then a snapshot.
    pub struct BrokerQueried {
        pub deals_since: Timestamp,
        pub in_doubt: Vec<IntentId>,
    }



    #[derive(Copy)]
    pub struct Deal {
        pub login: u64,
        pub ticket: Ticket,
        pub time: Timestamp,
        pub kind: DealKind,
        pub profit: Money,
        /// With fees. Costs are negative.
        pub commission: Money,
        pub swap: Money,
    }

    #[derive(Copy)]
    pub enum DealKind {
        Entry(Fill),
        Exit(Fill),
        /// A deposit or a payout, which is not profit.
        Transfer,
        /// A charge, correction or dividend, which is.
        Adjustment,
        /// The broker books a position's profit at the rollover, and the position goes on.
        RolledOut(Fill),
        /// It goes on from this price, which has the night's swap in it.
        RolledIn(Fill),
    }

    #[derive(Copy)]
    pub struct Fill {
        pub symbol: Symbol,
        pub position: Ticket,
        /// The position's side, not the order's.
        pub side: Side,
        pub magic: IntentId,
        pub reason: DealReason,
        pub volume: Lots,
        pub price: Price,
    }

    #[derive(Copy)]
    pub enum DealReason {
        Expert,
        Manual,
        StopLoss,
        StopOut,
        /// A backtest ran out of prices.
        EndOfData,
        /// The Expert Advisor's own guard, at the kill level.
        GuardKill,
        /// The same, while the muscle was silent: at the panic time, or before news or a weekend.
        GuardPanic,
        TakeProfit,
    }

    pub struct Account {
        pub login: u64,
        pub server: String,
    }

    /// The whole account, from a connected terminal. Anything less is `BrokerLost`.
    pub struct BrokerSnapshot {
        pub account: Account,
        pub trading_allowed: bool,
        pub balance: Money,
        pub equity: Money,
        pub positions: Vec<Position>,
        pub pending_orders: Vec<PendingOrder>,
    }

    #[derive(Copy)]
    pub struct Position {
        pub ticket: Ticket,
        pub symbol: Symbol,
        pub side: Side,
        pub magic: IntentId,
        pub opened_at: Timestamp,
        pub volume: Lots,
        pub open_price: Price,
        pub stop: Option<Price>,
        pub target: Option<Price>,
        pub profit: Money,
        pub swap: Money,
    }

    #[derive(Copy)]
    pub struct PendingOrder {
        pub ticket: Ticket,
        pub symbol: Symbol,
        pub magic: IntentId,
    }

    /// The terminal is away, or its answer was partial. It says nothing about positions.
    pub struct BrokerLost {
        pub reason: String,
    }


}

impl Deal {
    /// What this deal did to the balance.
    pub fn net(&self) -> Money {
        self.profit + self.commission + self.swap
    }

    pub fn fill(&self) -> Option<&Fill> {
        match &self.kind {
            DealKind::Entry(fill)
            | DealKind::Exit(fill)
            | DealKind::RolledOut(fill)
            | DealKind::RolledIn(fill) => Some(fill),
            DealKind::Transfer | DealKind::Adjustment => None,
        }
    }
}

impl Action {
    pub fn position(&self) -> Option<Ticket> {
        match *self {
            Self::Close { position, .. } | Self::MoveStop { position, .. } => Some(position),
            Self::Buy(_) | Self::Sell(_) | Self::Cancel { .. } => None,
        }
    }

    pub fn open(side: Side, opening: Opening) -> Self {
        match side {
            Side::Long => Self::Buy(opening),
            Side::Short => Self::Sell(opening),
        }
    }

    pub fn opening(&self) -> Option<(Side, Opening)> {
        match *self {
            Self::Buy(opening) => Some((Side::Long, opening)),
            Self::Sell(opening) => Some((Side::Short, opening)),
            Self::Close { .. } | Self::MoveStop { .. } | Self::Cancel { .. } => None,
        }
    }

    pub fn opens(&self) -> bool {
        self.opening().is_some()
    }
}

impl Retarget {
    pub fn applied_to(self, standing: Option<Price>) -> Option<Price> {
        match self {
            Self::Keep => standing,
            Self::Lift => None,
            Self::To(target) => Some(target),
        }
    }
}
