//! The prices at which a rule or an order would act, for a feed that has only bars to go by.

use rickbrain_events::{Level, Lots, Money, Price, Side, Symbol};

use super::{signals, standing};
use crate::Bridge;

pub(crate) fn next(bridge: &Bridge, symbol: Symbol, toward: Price) -> Option<Price> {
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
            true => {
                let is_passed = |&level: &Price| heading == Side::Short || level < toward + tick;
                let first_target = signals::first_target(trade).filter(is_passed);
                [first_target.map(|level| level.ceil_to(tick)), trade.target]
            }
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
    // Most moves are far too short for that, which a product shows sooner than a quotient.
    let furthest = || terms.valuation.amount((toward - quote.bid).abs() + tick + tick, net.abs());
    let is_near = |&change: &Money| change.is_positive() && change <= furthest() + Money::new(1, 0);
    if let Some(change) = change.filter(is_near) {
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
