//! Format 1 knew only longs, and no targets.

use serde::Deserialize;

use crate::*;

#[derive(Deserialize)]
pub(super) struct RiskApprovedV1 {
    symbol: Symbol,
    volume: Lots,
    ask: Price,
    stop: Price,
    atr_h1: Price,
    atr_h4: Price,
    equity: Money,
    risk_fraction: Factor,
    risk: Money,
    headroom: Money,
    limited_by: SizeLimit,
}

impl From<RiskApprovedV1> for RiskApproved {
    fn from(old: RiskApprovedV1) -> Self {
        Self {
            symbol: old.symbol,
            strategy: Strategy::UNKNOWN,
            side: Side::Long,
            volume: old.volume,
            wanted: old.volume,
            price: old.ask,
            ask: old.ask,
            stop: old.stop,
            target: None,
            limit: None,
            tag: None,
            atr_h1: Some(old.atr_h1),
            atr_h4: Some(old.atr_h4),
            equity: old.equity,
            risk_fraction: old.risk_fraction,
            risk: old.risk,
            headroom: old.headroom,
            limited_by: old.limited_by,
            volatility: None,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct PositionOpenedV1 {
    symbol: Symbol,
    position: Ticket,
    strategy: Strategy,
    time: Timestamp,
    volume: Lots,
    entry_price: Price,
    initial_stop: Price,
    adopted: bool,
}

impl From<PositionOpenedV1> for PositionOpened {
    fn from(old: PositionOpenedV1) -> Self {
        Self {
            symbol: old.symbol,
            position: old.position,
            strategy: old.strategy,
            time: old.time,
            volume: old.volume,
            entry_price: old.entry_price,
            initial_stop: old.initial_stop,
            adopted: old.adopted,
            side: Side::Long,
            target: None,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct ExitPlannedV1 {
    symbol: Symbol,
    position: Ticket,
    opened_by: TraceId,
    keep: Option<Lots>,
    stop: Price,
    reason: ExitReason,
}

impl From<ExitPlannedV1> for ExitPlanned {
    fn from(old: ExitPlannedV1) -> Self {
        let ExitPlannedV1 { symbol, position, opened_by, keep, stop, reason } = old;
        Self { symbol, position, opened_by, keep, stop, reason, target: None }
    }
}

#[derive(Deserialize)]
pub(super) struct OrderRequestedV1 {
    intent: IntentId,
    symbol: Symbol,
    action: ActionV1,
    market_time: Timestamp,
    expires: Timestamp,
    opened_by: Option<TraceId>,
}

#[derive(Deserialize)]
enum ActionV1 {
    Buy { volume: Lots, price: Price, stop: Price },
    Close { position: Ticket, volume: Lots },
    MoveStop { position: Ticket, stop: Price },
    Cancel { order: Ticket },
}

impl From<OrderRequestedV1> for OrderRequested {
    fn from(old: OrderRequestedV1) -> Self {
        let OrderRequestedV1 { intent, symbol, action, market_time, expires, opened_by } = old;
        let action = match action {
            ActionV1::Buy { volume, price, stop } => {
                Action::Buy(Opening { volume, price, stop, target: None, limit: None })
            }
            ActionV1::Close { position, volume } => Action::Close { position, volume },
            ActionV1::MoveStop { position, stop } => {
                Action::MoveStop { position, stop, target: Retarget::Keep }
            }
            ActionV1::Cancel { order } => Action::Cancel { order },
        };
        Self { intent, symbol, action, market_time, expires, opened_by }
    }
}

#[derive(Deserialize)]
pub(super) struct BrokerSnapshotV1 {
    account: Account,
    trading_allowed: bool,
    balance: Money,
    equity: Money,
    positions: Vec<PositionV1>,
    pending_orders: Vec<PendingOrder>,
}

#[derive(Deserialize)]
struct PositionV1 {
    ticket: Ticket,
    symbol: Symbol,
    side: Side,
    magic: IntentId,
    opened_at: Timestamp,
    volume: Lots,
    open_price: Price,
    stop: Option<Price>,
    profit: Money,
    swap: Money,
}

impl From<BrokerSnapshotV1> for BrokerSnapshot {
    fn from(old: BrokerSnapshotV1) -> Self {
        let position = |old: PositionV1| Position {
            ticket: old.ticket,
            symbol: old.symbol,
            side: old.side,
            magic: old.magic,
            opened_at: old.opened_at,
            volume: old.volume,
            open_price: old.open_price,
            stop: old.stop,
            target: None,
            profit: old.profit,
            swap: old.swap,
        };
        Self {
            account: old.account,
            trading_allowed: old.trading_allowed,
            balance: old.balance,
            equity: old.equity,
            positions: old.positions.into_iter().map(position).collect(),
            pending_orders: old.pending_orders,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct CheckpointV1 {
    account: Option<Account>,
    equity: Money,
    halts: Vec<HaltKind>,
    daily_halt_ends: Option<Timestamp>,
    liquidating: bool,
    peak: Money,
    last_transfer: Option<Ticket>,
    intents: Vec<OrderRequestedV1>,
}

impl From<CheckpointV1> for Checkpoint {
    fn from(old: CheckpointV1) -> Self {
        Self {
            account: old.account,
            equity: old.equity,
            halts: old.halts,
            daily_halt_ends: old.daily_halt_ends,
            liquidating: old.liquidating,
            peak: old.peak,
            last_transfer: old.last_transfer,
            intents: old.intents.into_iter().map(OrderRequested::from).collect(),
            halted_strategies: Vec::new(),
        }
    }
}
