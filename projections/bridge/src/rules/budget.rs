//! The firm's budget of requests a day. Whatever is open can always be closed within it.

use crate::Bridge;
use crate::state::trades::EntryStage;

/// One closes a position. The other lifts its target, or closes a part of it.
const KEPT_A_POSITION: u32 = 2;

fn left(bridge: &Bridge) -> u32 {
    bridge.config.rules.max_requests_per_day.saturating_sub(bridge.orders.requests_today)
}

/// Anybody's, since the kill switch closes them all, and those that are on their way.
fn positions(bridge: &Bridge) -> u32 {
    let entries = bridge.trades.entries.iter();
    let coming = entries.filter(|entry| matches!(entry.stage, EntryStage::Sent(_)));
    (bridge.book.holdings.len() + coming.count()) as u32
}

fn kept_for_exits(bridge: &Bridge) -> u32 {
    bridge.config.rules.exit_request_reserve.saturating_add(KEPT_A_POSITION * positions(bridge))
}

pub(super) fn only_exits_left(bridge: &Bridge) -> bool {
    left(bridge) <= kept_for_exits(bridge)
}

/// A strategy that moves its levels on every bar must leave the others some requests to enter with.
pub(super) fn is_low(bridge: &Bridge) -> bool {
    let for_entries =
        bridge.config.rules.max_requests_per_day.saturating_sub(kept_for_exits(bridge));
    bridge.orders.requests_today >= for_entries - for_entries / 4
}

/// What is left once every position has lost its target and been closed.
fn spare(bridge: &Bridge) -> u32 {
    let targets = bridge.book.open_holdings().filter(|holding| holding.target.is_some());
    left(bridge).saturating_sub(positions(bridge) + targets.count() as u32)
}

/// Whether one position's partial close would take the request that closes another.
pub(super) fn only_whole_closes_left(bridge: &Bridge) -> bool {
    only_exits_left(bridge) && spare(bridge) == 0
}

/// What further tries may spend in a day, once they must be rationed. Each exit that was refused before
/// then has one more try to come, and the first turns follow each other quickly. The rest is for those.
pub(crate) fn spare_if_short(bridge: &Bridge) -> Option<u32> {
    let reserve = bridge.config.rules.exit_request_reserve;
    only_exits_left(bridge).then(|| spare(bridge).min(reserve) / 4 * 3)
}
