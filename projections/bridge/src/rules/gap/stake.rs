//! What one position or entry stands to lose over a break.

use rickbrain_events::{Lots, Money, Price, Side, Symbol, Timestamp};

use super::Planned;
use crate::Bridge;
use crate::state::holding::Holding;
use crate::state::instruments::Terms;
use crate::state::outlook::Outlook;
use crate::state::trades::Trade;

/// A position or an entry.
#[derive(Clone, Copy)]
pub(super) struct Stake<'a> {
    pub(super) terms: Terms<'a>,
    pub(super) outlook: Outlook,
    pub(super) side: Side,
    pub(super) holding: Option<&'a Holding>,
    pub(super) trade: Option<&'a Trade>,
    pub(super) amounts: Amounts,
}

/// Each is for all of `volume`, and a loss is positive.
#[derive(Debug, Clone, Copy)]
pub(super) struct Amounts {
    pub(super) is_held: bool,
    pub(super) volume: Lots,
    /// What will still be open at the break. The rest is closed now, or never opened.
    pub(super) kept: Lots,
    pub(super) floating: Money,
    pub(super) to_stop: Money,
    pub(super) by_gap: Money,
    /// Commission, and a spread and slippage beyond the price.
    pub(super) costs: Money,
}

impl Amounts {
    pub(super) fn of(terms: &Terms<'_>, outlook: &Outlook, daily_atr: Price, volume: Lots) -> Self {
        let (quote, valuation) = (&terms.quote, terms.valuation);
        let spread = (quote.ask - quote.bid).max(valuation.spec.spread_at(quote.bid));
        let gap_atr = outlook.gap_atr(valuation.spec.gap_atr.unwrap_or_default());
        let beyond = spread + valuation.spec.slippage_at(quote.bid);
        Self {
            is_held: false,
            volume,
            kept: volume,
            floating: Money::ZERO,
            to_stop: Money::ZERO,
            by_gap: valuation.amount(daily_atr * gap_atr, volume),
            costs: valuation.commission(quote.bid, volume) + valuation.amount(beyond, volume),
        }
    }

    /// Without a stop, a position may run as far as a gap would take it.
    #[inline(always)]
    pub(super) fn held(self, floating: Money, at_stop: Option<Money>) -> Self {
        let to_stop = at_stop.map_or(self.by_gap, |worth| (floating - worth).max(Money::ZERO));
        Self { is_held: true, floating, to_stop, ..self }
    }
}

impl<'a> Stake<'a> {
    pub(super) fn of_holding(bridge: &'a Bridge, index: usize) -> Option<Self> {
        let (holding, trade) = Some(bridge.holding_at(index)).filter(|(one, _)| one.is_open())?;
        let (terms, volume) = (bridge.terms(holding.symbol).ok()?, holding.volume());
        let instrument = bridge.instruments.get(holding.symbol)?;
        let outlook = instrument.outlook?;
        let at_stop = holding.stop.map(|stop| holding.worth_at(stop, terms.valuation));
        let mut amounts = Amounts::of(&terms, &outlook, instrument.daily.atr(), volume)
            .held(bridge.marks.floating_of(index), at_stop);
        amounts.kept = trade.and_then(|trade| trade.keep).map_or(volume, |keep| keep.min(volume));
        Some(Self { terms, outlook, side: holding.side, holding: Some(holding), trade, amounts })
    }

    pub(super) fn of_entry(
        bridge: &Bridge,
        terms: Terms<'a>,
        Planned { side, stop, is_instructed }: Planned,
        volume: Lots,
        now: Timestamp,
    ) -> Self {
        let symbol = terms.quote.symbol;
        let instrument = bridge.instruments.get(symbol);
        let known = instrument.and_then(|one| one.outlook);
        let outlook = known.filter(|one| one.holds(now, is_instructed)).unwrap_or_else(|| {
            Outlook::of(&bridge.breaks(symbol, now), now, is_instructed, &bridge.config)
        });
        let atr = instrument.map_or(Price::ZERO, |one| one.daily.atr());
        let mut amounts = Amounts::of(&terms, &outlook, atr, volume);
        amounts.to_stop =
            terms.valuation.amount(side.gain(stop, side.exit_price(&terms.quote)), volume);
        // It pays its way in as well as its way out.
        amounts.costs += amounts.costs;
        Self { terms, outlook, side, holding: None, trade: None, amounts }
    }

    pub(super) fn keeping(self, kept: Lots) -> Self {
        Self { amounts: Amounts { kept, ..self.amounts }, ..self }
    }

    pub(super) fn symbol(&self) -> Symbol {
        self.terms.quote.symbol
    }

    pub(super) fn swap_until(&self, end: Timestamp) -> Money {
        let of_entry = |day| {
            -self
                .terms
                .valuation
                .swap(self.side, self.terms.quote.bid, self.amounts.volume, day)
                .min(Money::ZERO)
        };
        let night = |day| {
            self.holding.map_or_else(
                || of_entry(day),
                |held| Bridge::night_cost(held, Some(&self.terms), day),
            )
        };
        self.outlook.nights_until(end).map(night).sum()
    }
}

pub(super) fn stakes(bridge: &Bridge, now: Timestamp) -> Vec<Stake<'_>> {
    let held = (0..bridge.book.holdings.len()).filter_map(|index| Stake::of_holding(bridge, index));
    let mut all = Vec::with_capacity(bridge.book.holdings.len() + bridge.trades.entries.len() + 1);
    all.extend(held.chain(coming_stakes(bridge, now)));
    all
}

pub(super) fn coming_stakes(bridge: &Bridge, now: Timestamp) -> impl Iterator<Item = Stake<'_>> {
    bridge.reserved_entries().filter_map(move |entry| {
        // Only a signal's stop is set by an ATR.
        let planned =
            Planned { side: entry.side, stop: entry.stop, is_instructed: entry.atr_h1.is_none() };
        Some(Stake::of_entry(bridge, bridge.terms(entry.symbol).ok()?, planned, entry.volume, now))
    })
}
