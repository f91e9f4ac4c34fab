//! Telling the brain's strategies what they hold.

use rickbrain_events::{
    Event, HeldPosition, PositionsReported, StancesReported, State, Timestamp, WaitingEntry,
};

use super::Ruling;
use crate::Bridge;
use crate::state::trades::Entry;
use crate::state::waiting::on_ticks;
use crate::state::wish::Wish;

/// For the scientist.
pub(super) fn positions(bridge: &Bridge, _: Timestamp) -> Option<Ruling> {
    let (trades, scientist) = (&bridge.trades, bridge.config.scientist());
    let coming = trades.entries.iter().filter(|one| one.approved.strategy == scientist);
    let open = trades.open.iter().filter(|one| one.opened.obeys(scientist) && one.policy.is_some());
    let mut positions: Vec<_> = (coming.map(|one| (one.approved.symbol, one.released)))
        .chain(open.map(|one| (one.opened.symbol, one.released)))
        .map(|(symbol, released)| (symbol, if released { State::Flat } else { State::Long }))
        .collect();
    positions.sort_by_key(|&(symbol, _)| symbol);
    let connected = bridge.book.connection().is_some();
    let report = PositionsReported { connected, halted: !bridge.guard.halts.is_empty(), positions };
    (bridge.reported.as_ref() != Some(&report)).then(|| Event::PositionsReported(report).into())
}

/// For the programs.
pub(super) fn stances(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    if !bridge.config.has_chart_readers() || bridge.stances_told.is_held(now) {
        return None;
    }
    let positions = bridge.held_trades().map(|(trade, holding)| HeldPosition {
        strategy: trade.opened.strategy,
        symbol: holding.symbol,
        ticket: holding.ticket,
        side: holding.side,
        lots: holding.volume(),
        entry: trade.opened.entry_price,
        stop: trade.stop,
        target: trade.target,
        opened_at: trade.opened.time,
        tag: trade.approved.and_then(|approved| approved.tag),
    });
    let report = StancesReported {
        positions: positions.collect(),
        waiting: waiting_entries(bridge).collect(),
    };
    (bridge.stances.as_ref() != Some(&report)).then(|| Event::StancesReported(report).into())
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
