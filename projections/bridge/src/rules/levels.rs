//! The prices at which a rule or an order would act, for a feed that has only bars to go by.

use rickbrain_events::{Level, Lots, Money, Price, Side, Symbol, Tick};

use super::{signals, standing};
use crate::Bridge;
use crate::state::marks::Interest;

pub(crate) fn next(bridge: &Bridge, symbol: Symbol, toward: Price) -> Option<Price> {
    let is_any_near = is_any_near(bridge, symbol, toward)?;
    debug_assert!(is_any_near || first_on_the_way(bridge, symbol, toward).is_none());
    is_any_near.then(|| first_on_the_way(bridge, symbol, toward))?
}

/// Most moves pass nothing. This says so without the symbol's terms, and errs toward yes.
#[inline(always)]
fn is_any_near(bridge: &Bridge, symbol: Symbol, toward: Price) -> Option<bool> {
    let quote = bridge.instruments.get(symbol)?.quote.as_ref()?;
    if toward == quote.bid {
        return Some(false);
    }
    let there = Tick { bid: toward, ask: toward + (quote.ask - quote.bid), ..*quote };
    let mut at_stake = Money::ZERO;
    for interest in bridge.marks.interests.of(symbol) {
        let Interest::Holding(index) = interest else { return Some(true) };
        let (Some(lot_value), (holding, Some(trade))) =
            (bridge.marks.plain_lot_value(index), bridge.holding_at(index))
        else {
            return Some(true);
        };
        let (side, exit) = (holding.side, holding.side.exit_price(&there));
        let is_passed = |level: Price| side.is_beyond(exit, level);
        let is_near = match side.is_beyond(toward, quote.bid) {
            true => [trade.target, holding.target, signals::first_target(trade)]
                .into_iter()
                .flatten()
                .any(is_passed),
            false => !is_passed(trade.stop) || !holding.stop.is_none_or(is_passed),
        };
        if is_near {
            return Some(true);
        }
        at_stake += Money::of((quote.bid - toward).abs(), holding.volume(), lot_value);
    }
    // No holding is plain where a profit target is acted on. Doubling outweighs any rounding.
    Some(at_stake + at_stake + Money::new(1, 0) >= bridge.guard.equity - bridge.guard.kill_level())
}

#[inline(never)]
fn first_on_the_way(bridge: &Bridge, symbol: Symbol, toward: Price) -> Option<Price> {
    let terms = bridge.terms(symbol).ok()?;
    let (quote, tick) = (terms.quote, terms.tick_size);
    // The side that this move favours.
    let heading = if toward < quote.bid { Side::Short } else { Side::Long };
    let as_bid = |side: Side, exit: Price| exit - (side.exit_price(&quote) - quote.bid);

    let mut first = toward;
    let mut meet = |level: Price| {
        if heading.is_beyond(level, quote.bid) && heading.is_beyond(first, level) {
            first = level;
        }
    };
    let mut net = Lots::ZERO;
    for (holding, trade) in bridge.holdings_on(symbol) {
        let planned = trade.map(|trade| match trade.side() == heading {
            true => [signals::first_target(trade).map(|level| level.ceil_to(tick)), trade.target],
            false => [Some(trade.stop), None],
        });
        let is_ahead = holding.side == heading;
        let resting = if is_ahead { holding.target } else { holding.stop };
        let [one, other] = planned.unwrap_or_default();
        for level in [one, other, resting.filter(|_| holding.is_open())].into_iter().flatten() {
            meet(as_bid(holding.side, level));
        }
        net += if is_ahead { holding.volume() } else { -holding.volume() };
    }
    for waiting in bridge.waiting_on(symbol) {
        waiting.plan.level.inspect(|level| meet(as_bid(waiting.side.opposite(), level.price())));
    }
    let change: Option<Money> = match net {
        lots if lots.is_positive() => standing::short_of_target(bridge),
        lots if (-lots).is_positive() => Some(bridge.guard.equity - bridge.guard.kill_level()),
        _ => None,
    };
    if let Some(change) = change.filter(|change| change.is_positive()) {
        let distance = terms.valuation.distance(change, net.abs()).max(tick);
        meet(heading.opposite().round_back(quote.bid + heading.signed(distance), tick));
    }
    (first != toward).then_some(first)
}

/// Against a position. With none, toward a waiting entry, so that its stop can fire on the same bar.
pub(crate) fn side_at_stake(bridge: &Bridge, symbol: Symbol) -> Option<Side> {
    bridge.side_held(symbol).or_else(|| {
        bridge.waiting_on(symbol).find_map(|waiting| match waiting.plan.level? {
            Level::Limit(_) => Some(waiting.side),
            Level::Trigger(_) => Some(waiting.side.opposite()),
        })
    })
}
