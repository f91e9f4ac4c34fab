//! Recognising that one of our positions has opened or closed, and telling the scientist.

use rickbrain_events::{
    DealReason, Event, ExitReason, PositionClosed, PositionGrew, PositionOpened, PositionsReported,
    Price, Side, State, Strategy, Timestamp,
};

use super::{Ruling, sizing};
use crate::Bridge;
use crate::state::holding::Holding;
use crate::state::trades::{Entry, EntryStage};

pub(super) fn open(bridge: &Bridge, _: Timestamp) -> Option<Ruling> {
    let mut unclaimed = bridge.book.holdings.iter().filter(|holding| {
        holding.side == Side::Long
            && holding.opened().is_positive()
            && bridge.trade(holding.ticket).is_none()
    });
    unclaimed.find_map(|holding| {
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
    holding.symbol == entry.signal.symbol && (holding.magic == id || by_ticket)
}

fn opened(holding: &Holding, strategy: Strategy, initial_stop: Price, adopted: bool) -> Event {
    Event::PositionOpened(PositionOpened {
        symbol: holding.symbol,
        position: holding.ticket,
        strategy,
        time: holding.opened_at,
        volume: holding.opened(),
        entry_price: holding.open_price,
        initial_stop,
        adopted,
    })
}

fn claim(holding: &Holding, entry: &Entry) -> Ruling {
    Ruling::answering(
        entry.cause,
        opened(holding, entry.signal.strategy, entry.approved.stop, false),
    )
}

/// A position of ours that this log never saw open: after a lost disk, say.
fn adopt(bridge: &Bridge, holding: &Holding) -> Option<Ruling> {
    if !holding.magic.looks_ours() || !holding.is_open() || holding.listed.is_none() {
        return None;
    }
    let fresh_stop = || {
        let terms = bridge.terms(holding.symbol).ok()?;
        sizing::initial_stop(bridge, bridge.instruments.get(holding.symbol)?, &terms)
    };
    Some(opened(holding, Strategy::UNKNOWN, holding.stop.or_else(fresh_stop)?, true).into())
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
        Some(DealReason::Expert) => trade.close_reason.unwrap_or(ExitReason::Manual),
        Some(DealReason::Manual) => ExitReason::Manual,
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

pub(super) fn report(bridge: &Bridge, _: Timestamp) -> Option<Ruling> {
    let trades = &bridge.trades;
    let coming = trades
        .entries
        .iter()
        .map(|one| (one.signal.strategy == Strategy::BRAIN, one.signal.symbol, one.released));
    let open = trades
        .open
        .iter()
        .map(|one| (one.opened.obeys(Strategy::BRAIN), one.opened.symbol, one.released));
    let mut positions: Vec<_> = (coming.chain(open))
        .filter(|&(is_the_brains, ..)| is_the_brains)
        .map(|(_, symbol, released)| (symbol, if released { State::Flat } else { State::Long }))
        .collect();
    positions.sort_by_key(|&(symbol, _)| symbol);
    let connected = bridge.book.connection().is_some();
    let report = PositionsReported { connected, halted: !bridge.guard.halts.is_empty(), positions };
    (bridge.reported.as_ref() != Some(&report)).then(|| Event::PositionsReported(report).into())
}
