//! The prices at which a rule or a stop would act, for a feed that has only bars to go by.

use rickbrain_events::{Lots, Money, Price, Side, Symbol};

use super::{exits, standing};
use crate::Bridge;

pub(crate) fn next(bridge: &Bridge, symbol: Symbol, toward: Price) -> Option<Price> {
    let held =
        || bridge.book.open_holdings().filter(|one| one.symbol == symbol && one.side == Side::Long);
    let volume: Lots = held().map(|holding| holding.volume()).sum();
    if !volume.is_positive() {
        return None;
    }
    let terms = bridge.terms(symbol).ok()?;
    let (bid, tick) = (terms.quote.bid, terms.tick_size);
    let as_move = |change: Money| terms.valuation.distance(change, volume);
    let trades = bridge.trades.open.iter().filter(|trade| trade.opened.symbol == symbol);
    if toward < bid {
        let to_kill = bridge.guard.equity - bridge.guard.kill_level();
        let kill = to_kill.is_positive().then(|| (bid - as_move(to_kill).max(tick)).floor_to(tick));
        let stops = held().filter_map(|holding| holding.stop).chain(trades.map(|trade| trade.stop));
        stops.chain(kill).filter(|&level| toward < level && level < bid).max()
    } else {
        let short = standing::short_of_target(bridge).filter(|short| short.is_positive());
        let target = short.map(|short| bid + as_move(short).max(tick));
        let levels = trades.filter_map(|trade| exits::first_target(bridge, trade)).chain(target);
        levels.map(|level| level.ceil_to(tick)).filter(|&level| bid < level && level < toward).min()
    }
}
