//! Telling the brain's strategies what they hold.

use rickbrain_events::{
    Event, HeldPosition, PositionsReported, StancesReported, Timestamp, WaitingEntry,
};

use super::Ruling;
use crate::Bridge;
use crate::state::trades::Entry;
use crate::state::waiting::on_ticks;
use crate::state::wish::Wish;

/// For the scientist.
pub(super) fn positions(bridge: &Bridge, _: Timestamp) -> Option<Ruling> {
    let (connected, halted) = (bridge.book.connection().is_some(), !bridge.guard.halts.is_empty());
    let positions = &bridge.scientists.by_symbol;
    let is_told = bridge.reported.as_ref().is_some_and(|told| {
        (told.connected, told.halted) == (connected, halted) && told.positions == *positions
    });
    let report = || PositionsReported { connected, halted, positions: positions.clone() };
    (!is_told).then(|| Event::PositionsReported(report()).into())
}

/// For the programs.
pub(super) fn stances(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    if !bridge.config.has_chart_readers() || bridge.stances_told.is_held(now) {
        return None;
    }
    let is_told = bridge.stances.as_ref().is_some_and(|told| {
        held_positions(bridge).eq(told.positions.iter().copied())
            && waiting_entries(bridge).eq(told.waiting.iter().copied())
    });
    let report = || StancesReported {
        positions: held_positions(bridge).collect(),
        waiting: waiting_entries(bridge).collect(),
    };
    (!is_told).then(|| Event::StancesReported(report()).into())
}

fn held_positions(bridge: &Bridge) -> impl Iterator<Item = HeldPosition> {
    bridge.held_trades().map(|(trade, holding)| HeldPosition {
        strategy: trade.opened.strategy,
        symbol: holding.symbol,
        ticket: holding.ticket,
        side: holding.side,
        lots: holding.volume(),
        entry: trade.opened.entry_price,
        stop: trade.stop,
        target: trade.target,
        opened_at: trade.opened.time,
        tag: trade.approved.as_ref().and_then(|approved| approved.tag),
    })
}

pub(crate) fn waiting_entries(bridge: &Bridge) -> impl Iterator<Item = WaitingEntry> {
    let coming = bridge.trades.entries.iter().filter_map(|entry| match entry {
        Entry { wish: Wish::Instruction(told), released: false, .. } => Some(told),
        _ => None,
    });
    let waiting = bridge.trades.waiting.iter().map(|waiting| &waiting.instruction);
    waiting.chain(coming).filter_map(|told| {
        let (side, plan) = told.directive.entry()?;
        let plan = on_ticks(side, plan, bridge.config.spec(told.symbol)?.tick_size());
        Some(WaitingEntry { strategy: told.strategy, symbol: told.symbol, side, plan })
    })
}
