//! Deals and snapshots. The numbers are those of MQL5's enums.

use rickbrain_events::{
    Account, BrokerSnapshot, Deal, DealKind, DealReason, Fill, IntentId, Money, PendingOrder,
    Position, Price, Side, Ticket,
};

use super::Reader;
use crate::fields::{Fields, Malformed};

const MAGIC_KILL: u64 = 7_242_001;
const MAGIC_PANIC: u64 = 7_242_002;
const MAGIC_NO_STOP: u64 = 7_242_003;

const TYPE_BUY: u8 = 0;
const TYPE_SELL: u8 = 1;
const TYPE_BALANCE: u8 = 2;
const TYPE_CREDIT: u8 = 3;
const TYPE_BONUS: u8 = 6;
const ENTRY_IN: u8 = 0;
const REASON_EXPERT: u8 = 3;
const REASON_STOP_LOSS: u8 = 4;
const REASON_TAKE_PROFIT: u8 = 5;
const REASON_STOP_OUT: u8 = 6;
const REASON_ROLLOVER: u8 = 7;
const REASON_VARIATION_MARGIN: u8 = 8;

pub(super) fn account(row: &mut Fields<'_>) -> Result<Account, Malformed> {
    Ok(Account { login: row.id()?, server: row.text()? })
}

/// The magic number, or the copy of it in the comment where the broker has blanked it.
fn magic(row: &mut Fields<'_>) -> Result<IntentId, Malformed> {
    let (magic, comment) = (row.id()?, row.text()?);
    let copy = comment.strip_prefix("RickBrain ").and_then(|digits| digits.parse().ok());
    Ok(copy.filter(|_| magic == 0).unwrap_or(IntentId::from_magic(magic)))
}

fn side(is_long: bool) -> Side {
    if is_long { Side::Long } else { Side::Short }
}

fn reason(code: u8, magic: IntentId) -> DealReason {
    match (code, magic.magic()) {
        (REASON_STOP_LOSS, _) | (REASON_EXPERT, MAGIC_NO_STOP) => DealReason::StopLoss,
        (REASON_TAKE_PROFIT, _) => DealReason::TakeProfit,
        (REASON_STOP_OUT, _) => DealReason::StopOut,
        (REASON_EXPERT, MAGIC_KILL) => DealReason::GuardKill,
        (REASON_EXPERT, MAGIC_PANIC) => DealReason::GuardPanic,
        (REASON_EXPERT, _) => DealReason::Expert,
        _ => DealReason::Manual,
    }
}

impl Reader<'_> {
    pub(super) fn deals<'a>(
        &self,
        mut head: Fields<'_>,
        rows: impl Iterator<Item = Fields<'a>>,
    ) -> Result<Vec<Deal>, Malformed> {
        let login = head.id()?;
        rows.filter_map(|row| self.deal(login, row).transpose()).collect()
    }

    /// None for credit, which is no part of the balance.
    fn deal(&self, login: u64, mut row: Fields<'_>) -> Result<Option<Deal>, Malformed> {
        let (ticket, time) = (Ticket(row.id()?), self.time_ms(&mut row)?);
        let (deal_type, entry, cause): (u8, u8, u8) = (row.parse()?, row.parse()?, row.parse()?);
        let (position, symbol, magic) = (Ticket(row.id()?), row.symbol()?, magic(&mut row)?);
        let (volume, price, profit) = (row.parse()?, row.parse()?, row.parse()?);
        let (commission, fee, swap): (Money, Money, _) = (row.parse()?, row.parse()?, row.parse()?);
        let side = side((deal_type == TYPE_BUY) == (entry == ENTRY_IN));
        let fill =
            Fill { symbol, position, side, magic, reason: reason(cause, magic), volume, price };
        let is_rollover = matches!(cause, REASON_ROLLOVER | REASON_VARIATION_MARGIN);
        let kind = match deal_type {
            TYPE_CREDIT => return Ok(None),
            TYPE_BALANCE | TYPE_BONUS => DealKind::Transfer,
            // A position that is closed and reopened for its swap stays the same position.
            TYPE_BUY | TYPE_SELL if is_rollover && entry == ENTRY_IN => DealKind::RolledIn(fill),
            TYPE_BUY | TYPE_SELL if is_rollover => DealKind::RolledOut(fill),
            TYPE_BUY | TYPE_SELL if entry == ENTRY_IN => DealKind::Entry(fill),
            TYPE_BUY | TYPE_SELL => DealKind::Exit(fill),
            _ => DealKind::Adjustment,
        };
        Ok(Some(Deal { login, ticket, time, kind, profit, commission: commission + fee, swap }))
    }

    pub(super) fn snapshot<'a>(
        &self,
        mut head: Fields<'_>,
        rows: impl Iterator<Item = Fields<'a>>,
    ) -> Result<BrokerSnapshot, Malformed> {
        let mut snapshot = BrokerSnapshot {
            account: account(&mut head)?,
            trading_allowed: head.flag()?,
            balance: head.parse()?,
            equity: head.parse()?,
            positions: Vec::new(),
            pending_orders: Vec::new(),
        };
        for mut row in rows {
            let (kind, ticket, symbol) = (row.raw()?, Ticket(row.id()?), row.symbol()?);
            let magic = magic(&mut row)?;
            match kind {
                "ORDER" => snapshot.pending_orders.push(PendingOrder { ticket, symbol, magic }),
                "POSITION" => snapshot.positions.push(Position {
                    ticket,
                    symbol,
                    magic,
                    side: side(row.parse::<u8>()? == TYPE_BUY),
                    opened_at: self.time_ms(&mut row)?,
                    volume: row.parse()?,
                    open_price: row.parse()?,
                    stop: Some(row.parse::<Price>()?).filter(|stop| stop.is_positive()),
                    target: Some(row.parse::<Price>()?).filter(|target| target.is_positive()),
                    swap: row.parse()?,
                    profit: row.parse()?,
                }),
                _ => return Err(Malformed::at(kind)),
            }
        }
        Ok(snapshot)
    }
}
