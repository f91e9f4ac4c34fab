//! The bridge's invariants. They are checked in every step but that of a price which changes nothing.

use std::ptr;

use rickbrain_events::{RiskApproved, SelfCheck, Symbol};

use crate::Bridge;
use crate::state::Alongside;
use crate::state::trades::{EntryStage, Trade};

type Holds = fn(&Bridge) -> bool;

const CHECKS: [(SelfCheck, Holds); 8] = [
    (SelfCheck::BooksBalance, books_balance),
    (SelfCheck::KillAboveFloor, kill_above_floor),
    (SelfCheck::OneEntry, |bridge| bridge.clash != Some(SelfCheck::OneEntry)),
    (SelfCheck::EntryHasOrder, entry_has_order),
    (SelfCheck::RiskWithinHeadroom, risk_within_headroom),
    (SelfCheck::SizeAsApproved, size_as_approved),
    (SelfCheck::TradeIsGuarded, trade_is_guarded),
    (SelfCheck::OneSide, |bridge| bridge.clash != Some(SelfCheck::OneSide)),
];

pub(super) fn first_failure(bridge: &Bridge) -> Option<SelfCheck> {
    CHECKS.into_iter().find(|(_, holds)| !holds(bridge)).map(|(check, _)| check)
}

/// Every anchor is the balance less the profits of days, so a deal in only one of them moves a floor.
fn books_balance(bridge: &Bridge) -> bool {
    bridge.book.balance == bridge.ledger.capital + bridge.ledger.totals.profit
}

fn kill_above_floor(bridge: &Bridge) -> bool {
    bridge.guard.limits().iter().all(|(_, limit)| limit.floor <= limit.kill)
}

/// An adopted position is not counted: a host that has lost its log cannot have known of it.
fn approvals(bridge: &Bridge) -> impl Iterator<Item = &RiskApproved> + Clone {
    let open = bridge.trades.open.iter().filter_map(|trade| trade.approved.as_ref());
    open.chain(bridge.trades.entries.iter().map(|entry| &entry.approved))
}

fn approvals_on(bridge: &Bridge, symbol: Symbol) -> impl Iterator<Item = &RiskApproved> {
    let open = bridge.holdings_on(symbol).filter_map(|(_, trade)| trade?.approved.as_ref());
    open.chain(bridge.marks.entries_on(symbol).map(|index| &bridge.trades.entries[index].approved))
}

/// It is asked whenever an approval may have come or gone.
pub(crate) fn clash(bridge: &Bridge) -> Option<SelfCheck> {
    let mut clash = None;
    for one in approvals(bridge) {
        for other in approvals_on(bridge, one.symbol).filter(|&other| !ptr::eq(one, other)) {
            if other.strategy == one.strategy {
                return Some(SelfCheck::OneEntry);
            }
            clash = clash.or((other.side != one.side).then_some(SelfCheck::OneSide));
        }
    }
    clash
}

fn entry_has_order(bridge: &Bridge) -> bool {
    let sent = bridge.trades.entries.iter().filter_map(|entry| match entry.stage {
        EntryStage::Sent(intent) => Some(intent),
        _ => None,
    });
    let orders = bridge.orders.intents.iter().filter(|one| one.order.action.opens());
    let (intents, mut alongside) = (&bridge.orders.intents, Alongside::default());
    sent.clone().count() == orders.count()
        && sent
            .into_iter()
            .all(|id| alongside.find(intents, |one| one.order.intent == id).is_some())
}

fn risk_within_headroom(bridge: &Bridge) -> bool {
    bridge.reserved_entries().all(|entry| entry.risk <= entry.headroom)
}

fn size_as_approved(bridge: &Bridge) -> bool {
    bridge.held_trades().all(|(trade, holding)| {
        trade.approved.is_none_or(|approved| holding.opened() <= approved.volume)
    })
}

fn trade_is_guarded(bridge: &Bridge) -> bool {
    let is_tight_enough =
        |trade: &Trade| !trade.side().is_beyond(trade.opened.initial_stop, trade.stop);
    bridge.held_trades().filter(|(trade, _)| is_tight_enough(trade)).count()
        == bridge.trades.open.len()
}
