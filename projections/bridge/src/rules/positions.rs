//! Recognising that one of our positions has opened or closed.

use rickbrain_events::{
    DealReason, Event, ExitReason, PositionClosed, PositionGrew, PositionOpened, Price, Strategy,
    Timestamp,
};

use super::{Ruling, signals};
use crate::Bridge;
use crate::state::holding::Holding;
use crate::state::trades::{Entry, EntryStage};

pub(super) fn open(bridge: &Bridge, _: Timestamp) -> Option<Ruling> {
    let mut unclaimed =
        bridge.holdings().filter(|(one, trade)| one.opened().is_positive() && trade.is_none());
    unclaimed.find_map(|(holding, _)| {
        match bridge.trades.entries.iter().find(|entry| came_of(bridge, holding, entry)) {
            // The rest of the order's deals come before the next snapshot does.
            Some(entry)
                if holding.opened() < entry.approved.volume
                    && holding.listed.is_none()
                    && holding.is_open() =>
            {
                None
            }
            Some(entry) => Some(claim(holding, entry)),
            None => adopt(bridge, holding),
        }
    })
}

fn came_of(bridge: &Bridge, holding: &Holding, entry: &Entry) -> bool {
    let EntryStage::Sent(id) = entry.stage else { return false };
    let by_ticket =
        bridge.orders.get(id).is_some_and(|intent| intent.ticket == Some(holding.ticket));
    (holding.symbol, holding.side) == (entry.approved.symbol, entry.approved.side)
        && (holding.magic == id || by_ticket)
}

fn opened(holding: &Holding, entry: Option<&Entry>, initial_stop: Price) -> Event {
    Event::PositionOpened(PositionOpened {
        symbol: holding.symbol,
        position: holding.ticket,
        strategy: entry.map_or(Strategy::UNKNOWN, |entry| entry.approved.strategy),
        time: holding.opened_at,
        volume: holding.opened(),
        entry_price: holding.open_price,
        initial_stop,
        adopted: entry.is_none(),
        side: holding.side,
        target: entry.map_or(holding.target, |entry| entry.approved.target),
    })
}

fn claim(holding: &Holding, entry: &Entry) -> Ruling {
    Ruling::answering(entry.cause, opened(holding, Some(entry), entry.approved.stop))
}

/// A position of ours that this log never saw open: after a lost disk, say.
fn adopt(bridge: &Bridge, holding: &Holding) -> Option<Ruling> {
    if !holding.magic.looks_ours() || !holding.is_open() || holding.listed.is_none() {
        return None;
    }
    let fresh_stop = || {
        let terms = bridge.terms(holding.symbol).ok()?;
        let exits = bridge.config.exits(Strategy::UNKNOWN, holding.symbol);
        signals::initial_stop(bridge, &exits, holding.side, &terms)
    };
    Some(opened(holding, None, holding.stop.or_else(fresh_stop)?).into())
}

pub(super) fn grow(bridge: &Bridge, _: Timestamp) -> Option<Ruling> {
    let (trade, holding) = bridge
        .held_trades()
        .find(|(trade, holding)| holding.opened_by_deals() > trade.opened.volume)?;
    let grew = PositionGrew {
        symbol: holding.symbol,
        position: holding.ticket,
        opened_by: trade.opening.trace,
        volume: holding.opened_by_deals(),
        entry_price: holding.open_price,
    };
    Some(Ruling::answering(trade.opening, Event::PositionGrew(grew)))
}

pub(super) fn close(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let (trade, holding) = bridge.held_trades().find(|(_, holding)| !holding.is_open())?;
    let exit = holding.last_exit.filter(|_| !holding.vanished);
    let reason = match exit.map(|(.., reason)| reason) {
        Some(DealReason::StopLoss) => trade.stop_reason,
        Some(DealReason::TakeProfit) if trade.target.is_some() => ExitReason::Target,
        Some(DealReason::Expert) => trade.close_reason.unwrap_or(ExitReason::Manual),
        Some(DealReason::Manual | DealReason::TakeProfit) => ExitReason::Manual,
        Some(DealReason::StopOut) => ExitReason::StopOut,
        Some(DealReason::GuardKill) => ExitReason::KillSwitch,
        Some(DealReason::GuardPanic) => ExitReason::PanicClose,
        Some(DealReason::EndOfData) => ExitReason::EndOfData,
        None => ExitReason::Vanished,
    };
    let (time, exit_price) = exit.map_or((now, trade.stop), |(time, price, _)| (time, price));
    let closed = PositionClosed {
        symbol: holding.symbol,
        position: holding.ticket,
        opened_by: trade.opening.trace,
        time,
        exit_price,
        net_profit: holding.net,
        reason,
    };
    Some(Event::PositionClosed(closed).into())
}
