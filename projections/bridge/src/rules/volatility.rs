//! Sizing to a target volatility for the account.
//!
//! A position's *swing* is its value times its symbol's volatility: money a year, negative for a short.

use rickbrain_config::{Builtin, Listed};
use rickbrain_events::{Factor, Lots, Refusal, Side, Symbol, Timestamp};

use super::sizing::{Ceiling, Proposal};
use crate::Bridge;
use crate::state::instruments::Terms;

#[derive(Clone, Copy)]
pub(super) struct Allowance {
    /// The symbol's.
    pub(super) volatility: f64,
    /// This position's part, were the account to hold all that it may.
    pub(super) share: Lots,
    /// What takes the account to its target, beside what is open.
    pub(super) room: Lots,
}

pub(super) fn allowance(
    bridge: &Bridge,
    target: Factor,
    proposal: &Proposal,
    terms: &Terms<'_>,
    now: Timestamp,
) -> Result<Allowance, Refusal> {
    let symbol = terms.quote.symbol;
    let volatility = volatility_of(bridge, symbol, now).ok_or(Refusal::NoVolatility)?;
    let per_lot = terms.valuation.amount(terms.quote.bid, Lots::ONE).to_f64() * volatility;
    let budget = (bridge.guard.equity * target).to_f64();

    // With these shares, all of them together cannot exceed the budget, however they correlate.
    let places = places(bridge, proposal, symbol, now);
    let alike: f64 = places.iter().map(|&other| likeness(bridge, symbol, other)).sum();
    let share = budget / (places.len() as f64 * alike).sqrt();
    let room = room(bridge, (symbol, proposal.side), budget, &open_swings(bridge, now)?);
    let [share, room] = [share, room].map(|swing| Lots::from_f64(swing / per_lot));
    Ok(Allowance { volatility, share, room })
}

fn volatility_of(bridge: &Bridge, symbol: Symbol, now: Timestamp) -> Option<f64> {
    bridge.instruments.get(symbol)?.volatility.yearly(now)
}

/// The symbol of each position that the account might hold at once, beginning with this one.
fn places(bridge: &Bridge, proposal: &Proposal, symbol: Symbol, now: Timestamp) -> Vec<Symbol> {
    let config = &bridge.config;
    let is_grouped =
        |listed: &Listed| listed.one_per_group || listed.builtin == Some(Builtin::Scientist);
    let own = config.listed(proposal.strategy);
    let own_is_grouped =
        matches!(proposal.ceiling, Ceiling::Signal { .. }) || own.is_some_and(is_grouped);
    let others = config.roster().into_iter().flat_map(|roster| roster.iter());
    let others = others.filter(|listed| listed.name != proposal.strategy);
    let strategies = others.map(|listed| (Some(listed), is_grouped(listed), None));
    let tradable = (bridge.instruments.iter())
        .filter(|one| !one.is_added && one.volatility.yearly(now).is_some())
        .map(|one| one.symbol);
    let tradable: Vec<Symbol> = tradable.collect();

    let mut places = Vec::new();
    for (listed, is_grouped, first) in
        [(own, own_is_grouped, Some(symbol))].into_iter().chain(strategies)
    {
        let mut held = Vec::from_iter(first);
        for &next in tradable.iter().filter(|&&one| listed.is_none_or(|it| it.trades(one))) {
            let is_linked = |one| {
                bridge.instruments.link((one, Side::Long), (next, Side::Long), config).is_some()
            };
            if !held.iter().any(|&one| one == next || (is_grouped && is_linked(one))) {
                held.push(next);
            }
        }
        places.append(&mut held);
    }
    places
}

fn correlation(bridge: &Bridge, left: Symbol, right: Symbol) -> Option<f64> {
    if left == right { Some(1.0) } else { bridge.instruments.correlation(left, right) }
}

/// How far positions in the two may be one bet, from 0 to 1. Unmeasured, they are.
fn likeness(bridge: &Bridge, left: Symbol, right: Symbol) -> f64 {
    let measured = correlation(bridge, left, right).unwrap_or(1.0);
    if bridge.config.rules.allow_short { measured.abs() } else { measured.max(0.0) }
}

/// Other people's positions count, and so do entries in flight.
fn open_swings(bridge: &Bridge, now: Timestamp) -> Result<Vec<(Symbol, f64)>, Refusal> {
    let held = bridge.book.open_holdings().map(|open| (open.symbol, open.side, open.volume()));
    let coming = bridge.reserved_entries().map(|one| (one.symbol, one.side, one.volume));
    let swing = |(symbol, side, volume): (Symbol, Side, Lots)| {
        let Terms { valuation, quote, .. } = bridge.terms(symbol)?;
        let volatility = volatility_of(bridge, symbol, now).ok_or(Refusal::NoVolatility)?;
        Ok((symbol, valuation.amount(side.signed(quote.bid), volume).to_f64() * volatility))
    };
    held.chain(coming).map(swing).collect()
}

/// The largest swing x with which the account's variance, open + 2·x·shared + x², is within budget².
fn room(
    bridge: &Bridge,
    (symbol, side): (Symbol, Side),
    budget: f64,
    open: &[(Symbol, f64)],
) -> f64 {
    let covariance = |(left, ours): (Symbol, f64), (right, theirs): (Symbol, f64)| {
        let product = ours * theirs;
        correlation(bridge, left, right).map_or(product.abs(), |measured| measured * product)
    };
    let with = |one, others: &[_]| others.iter().map(|&other| covariance(one, other)).sum::<f64>();
    let terms = open.iter().enumerate();
    let variance: f64 = terms.map(|(at, &one)| one.1 * one.1 + 2.0 * with(one, &open[..at])).sum();
    let shared = with((symbol, if side == Side::Long { 1.0 } else { -1.0 }), open);
    // An account that is over its budget may still take what brings it down the most.
    (shared * shared + budget * budget - variance).max(0.0).sqrt() - shared
}
