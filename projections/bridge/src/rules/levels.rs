//! The prices at which a rule or an order would act, for a feed that has only bars to go by.

use rickbrain_events::{Level, Lots, Money, Price, Side, Symbol};

use super::{signals, standing};
use crate::Bridge;
use crate::state::waiting::Waiting;

pub(crate) fn next(bridge: &Bridge, symbol: Symbol, toward: Price) -> Option<Price> {
    let held = || bridge.book.open_holdings().filter(|one| one.symbol == symbol);
    let waiting = || waiting_on(bridge, symbol);
    if held().next().is_none() && waiting().next().is_none() {
        return None;
    }
    let terms = bridge.terms(symbol).ok()?;
    let (quote, tick) = (terms.quote, terms.tick_size);
    // The side that this move favours.
    let heading = if toward < quote.bid { Side::Short } else { Side::Long };
    let as_bid = |side: Side, exit: Price| exit - (side.exit_price(&quote) - quote.bid);

    let trades = bridge.trades.open.iter().filter(|trade| trade.opened.symbol == symbol);
    let planned = trades.flat_map(|trade| {
        let first_target = signals::first_target(trade).map(|level| level.ceil_to(tick));
        let ahead = trade.side() == heading;
        let levels = if ahead { [first_target, trade.target] } else { [Some(trade.stop), None] };
        levels.into_iter().flatten().map(|level| as_bid(trade.side(), level))
    });
    let resting = held().filter_map(|one| {
        Some(as_bid(one.side, if one.side == heading { one.target } else { one.stop }?))
    });
    let entries =
        waiting().filter_map(|one| Some(as_bid(one.side.opposite(), one.plan.level?.price())));

    let net: Lots =
        held().map(|one| if one.side == heading { one.volume() } else { -one.volume() }).sum();
    let change: Option<Money> = match net {
        lots if lots.is_positive() => standing::short_of_target(bridge),
        lots if (-lots).is_positive() => Some(bridge.guard.equity - bridge.guard.kill_level()),
        _ => None,
    };
    let of_account = change.filter(|change| change.is_positive()).map(|change| {
        let distance = terms.valuation.distance(change, net.abs()).max(tick);
        heading.opposite().round_back(quote.bid + heading.signed(distance), tick)
    });
    (planned.chain(resting).chain(entries).chain(of_account))
        .filter(|&level| heading.is_beyond(level, quote.bid) && heading.is_beyond(toward, level))
        .min_by_key(|&level| heading.signed(level))
}

/// Against a position. With none, toward a waiting entry, so that its stop can fire on the same bar.
pub(crate) fn side_at_stake(bridge: &Bridge, symbol: Symbol) -> Option<Side> {
    bridge.side_held(symbol).or_else(|| {
        waiting_on(bridge, symbol).find_map(|waiting| match waiting.plan.level? {
            Level::Limit(_) => Some(waiting.side),
            Level::Trigger(_) => Some(waiting.side.opposite()),
        })
    })
}

fn waiting_on(bridge: &Bridge, symbol: Symbol) -> impl Iterator<Item = &Waiting> {
    bridge.trades.waiting.iter().filter(move |waiting| waiting.instruction.symbol == symbol)
}
