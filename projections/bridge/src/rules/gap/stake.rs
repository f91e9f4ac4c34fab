//! What one position or entry stands to lose over a break.

use rickbrain_events::{Lots, Money, Price, Side, Symbol, Timestamp};

use super::Planned;
use crate::Bridge;
use crate::state::holding::Holding;
use crate::state::instruments::Terms;
use crate::state::outlook::Outlook;
use crate::state::trades::Trade;

/// A position or an entry. Each amount is for all of `volume`, and a loss is positive.
#[derive(Clone, Copy)]
pub(super) struct Stake<'a> {
    pub(super) terms: Terms<'a>,
    pub(super) outlook: Outlook,
    pub(super) side: Side,
    /// With its index in the book.
    pub(super) holding: Option<(usize, &'a Holding)>,
    pub(super) trade: Option<&'a Trade>,
    pub(super) volume: Lots,
    /// What will still be open at the break. The rest is closed now, or never opened.
    pub(super) kept: Lots,
    pub(super) floating: Money,
    pub(super) to_stop: Money,
    pub(super) by_gap: Money,
    /// Commission, and a spread and slippage beyond the price.
    pub(super) costs: Money,
}

impl<'a> Stake<'a> {
    pub(super) fn of_holding(bridge: &'a Bridge, index: usize) -> Option<Self> {
        let (holding, trade) = Some(bridge.holding_at(index)).filter(|(one, _)| one.is_open())?;
        let (terms, volume) = (bridge.terms(holding.symbol).ok()?, holding.volume());
        let mut stake =
            Self::new(bridge, terms, *bridge.outlook(holding.symbol)?, holding.side, volume);
        // Without a stop, a position may run as far as a gap would take it.
        stake.to_stop =
            holding.stop.map_or(stake.by_gap, |stop| bridge.fall_to(stop, index, &terms));
        stake.kept = trade.and_then(|trade| trade.keep).map_or(volume, |keep| keep.min(volume));
        Some(Self {
            holding: Some((index, holding)),
            trade,
            floating: bridge.marks.floating_of(index),
            ..stake
        })
    }

    pub(super) fn of_entry(
        bridge: &Bridge,
        terms: Terms<'a>,
        Planned { side, stop, is_instructed }: Planned,
        volume: Lots,
        now: Timestamp,
    ) -> Self {
        let symbol = terms.quote.symbol;
        let known = bridge.outlook(symbol).copied().filter(|one| one.holds(now, is_instructed));
        let outlook =
            known.unwrap_or_else(|| Outlook::of(symbol, now, is_instructed, &bridge.config));
        let stake = Self::new(bridge, terms, outlook, side, volume);
        let to_stop =
            terms.valuation.amount(side.gain(stop, side.exit_price(&terms.quote)), volume);
        // It pays its way in as well as its way out.
        Self { to_stop, costs: stake.costs + stake.costs, ..stake }
    }

    fn new(bridge: &Bridge, terms: Terms<'a>, outlook: Outlook, side: Side, volume: Lots) -> Self {
        let (quote, valuation) = (terms.quote, terms.valuation);
        let atr = bridge.instruments.get(quote.symbol).map_or(Price::ZERO, |one| one.daily.atr());
        let spread = (quote.ask - quote.bid).max(valuation.spec.spread_at(quote.bid));
        let gap_atr = outlook.gap_atr(valuation.spec.gap_atr.unwrap_or_default());
        let beyond = spread + valuation.spec.slippage_at(quote.bid);
        Self {
            terms,
            outlook,
            side,
            holding: None,
            trade: None,
            volume,
            kept: volume,
            floating: Money::ZERO,
            to_stop: Money::ZERO,
            by_gap: valuation.amount(atr * gap_atr, volume),
            costs: valuation.commission(quote.bid, volume) + valuation.amount(beyond, volume),
        }
    }

    pub(super) fn symbol(&self) -> Symbol {
        self.terms.quote.symbol
    }

    pub(super) fn swap_until(&self, end: Timestamp) -> Money {
        let of_entry = |day| {
            -self
                .terms
                .valuation
                .swap(self.side, self.terms.quote.bid, self.volume, day)
                .min(Money::ZERO)
        };
        let night = |day| {
            self.holding.map_or_else(
                || of_entry(day),
                |(_, held)| Bridge::night_cost(held, Some(&self.terms), day),
            )
        };
        self.outlook.nights_until(end).map(night).sum()
    }
}

pub(super) fn stakes(bridge: &Bridge, now: Timestamp) -> Vec<Stake<'_>> {
    let held = (0..bridge.book.holdings.len()).filter_map(|index| Stake::of_holding(bridge, index));
    let coming = bridge.reserved_entries().filter_map(|entry| {
        // Only a signal's stop is set by an ATR.
        let planned =
            Planned { side: entry.side, stop: entry.stop, is_instructed: entry.atr_h1.is_none() };
        Some(Stake::of_entry(bridge, bridge.terms(entry.symbol).ok()?, planned, entry.volume, now))
    });
    let mut all = Vec::with_capacity(bridge.book.holdings.len() + bridge.trades.entries.len() + 1);
    all.extend(held.chain(coming));
    all
}
