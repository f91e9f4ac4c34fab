//! One holding's stake, measured once for as long as its prices stay near where they were.

use std::ops::RangeInclusive;

use rickbrain_config::Valuation;
use rickbrain_events::{Factor, Lots, Money, Price, Side, Symbol, Tick, Ticket, Timestamp};

use super::stake::{Amounts, Stake};
use crate::Bridge;
use crate::state::instruments::Terms;
use crate::state::marks::Rates;

/// Far more than rounding each night's swap can take from one stake.
const ROUNDING: Money = Money::new(25, 2);
// Each is wide enough to last about a day, and narrow enough to add little to a stake. Price
// and spread bear only on its costs, since its open profit is followed exactly.
const RATE_SLACK: Factor = Factor::new(5, 3);
const ATR_SLACK: Factor = Factor::new(1, 2);
const PRICE_SLACK: Factor = Factor::new(1, 1);

#[derive(Debug, Clone)]
pub(super) struct Cover {
    subject: Subject,
    amounts: Amounts,
    /// Its worth at its stop.
    at_stop: Option<Money>,
    swap: Money,
    /// The most that its losses can have grown by while it holds, but for its open profit.
    pub(super) pad: Money,
    bids: RangeInclusive<Price>,
    spread_max: Price,
    atr_max: Price,
    lot_values: RangeInclusive<Factor>,
    commission_max: Money,
}

/// All that a stake depends on, other than prices.
#[derive(Debug, Clone, PartialEq)]
struct Subject {
    position: (Ticket, Symbol, Side),
    /// Open, closable, and to be kept.
    volumes: (Lots, Lots, Option<Lots>),
    levels: (Price, Option<Price>),
    swaps: [Money; 2],
    /// Other terms for the symbol bring another outlook.
    outlook_edition: u64,
    reopens: Timestamp,
}

impl Subject {
    #[inline(always)]
    fn of(bridge: &Bridge, index: usize, outlook_edition: u64, reopens: Timestamp) -> Self {
        let (holding, trade) = bridge.holding_at(index);
        Self {
            position: (holding.ticket, holding.symbol, holding.side),
            volumes: (holding.volume(), holding.closable(), trade.and_then(|trade| trade.keep)),
            levels: (holding.basis, holding.stop),
            swaps: [holding.swap, holding.last_swap],
            outlook_edition,
            reopens,
        }
    }
}

impl Cover {
    /// With its swap until the market `reopens`. None for a holding that is no stake.
    pub(super) fn of(bridge: &Bridge, index: usize, reopens: Timestamp) -> Option<Self> {
        let stake = Stake::of_holding(bridge, index)?;
        let (holding, instrument) =
            (bridge.holding_at(index).0, bridge.instruments.get(stake.symbol())?);
        let (Terms { quote, valuation, .. }, atr) = (stake.terms, instrument.daily.atr());
        let (lot_value, commission) =
            (valuation.lot_value, valuation.commission_per_lot.unwrap_or_default());
        let spread = (quote.ask - quote.bid).max(valuation.spec.spread_at(quote.bid));
        let mut cover = Self {
            subject: Subject::of(bridge, index, instrument.outlook_edition, reopens),
            amounts: stake.amounts,
            at_stop: holding.stop.map(|stop| holding.worth_at(stop, valuation)),
            swap: stake.swap_until(reopens),
            pad: ROUNDING,
            bids: quote.bid - quote.bid * PRICE_SLACK..=quote.bid + quote.bid * PRICE_SLACK,
            spread_max: spread + spread,
            atr_max: atr + atr * ATR_SLACK,
            lot_values: lot_value - lot_value * RATE_SLACK..=lot_value + lot_value * RATE_SLACK,
            commission_max: commission + commission * RATE_SLACK,
        };
        cover.pad += cover.growth_at_its_limits(&stake);
        Some(cover)
    }

    /// Each loss grows with every limit, but that a swap may grow toward either end of the bids.
    fn growth_at_its_limits(&self, stake: &Stake<'_>) -> Money {
        let (lot_value, commission_per_lot) = (*self.lot_values.end(), Some(self.commission_max));
        let valuation = Valuation { lot_value, commission_per_lot, ..stake.terms.valuation };
        let [low, high] = [self.bids.start(), self.bids.end()].map(|&bid| {
            let quote = Tick { bid, ask: bid + self.spread_max, ..stake.terms.quote };
            Stake { terms: Terms { quote, valuation, ..stake.terms }, ..*stake }
        });
        let swap = low.swap_until(self.subject.reopens).max(high.swap_until(self.subject.reopens));
        let worst = Amounts::of(&high.terms, &stake.outlook, self.atr_max, self.amounts.volume);
        let to_stop = self.at_stop.map_or(Money::ZERO, |worth| worth - self.subject.swaps[0]);
        (worst.by_gap - self.amounts.by_gap).abs()
            + (worst.costs - self.amounts.costs).abs()
            + (swap - self.swap).abs()
            + to_stop.abs() * RATE_SLACK
    }

    pub(super) fn ticket(&self) -> Ticket {
        self.subject.position.0
    }

    /// Whether it is still that of the holding at this index.
    #[inline(always)]
    pub(super) fn holds(&self, bridge: &Bridge, index: usize, reopens: Timestamp) -> bool {
        bridge.instruments.get(self.subject.position.1).is_some_and(|instrument| {
            self.subject == Subject::of(bridge, index, instrument.outlook_edition, reopens)
                && instrument.quote.as_ref().is_some_and(|quote| self.holds_at(quote))
                && self.holds_for(instrument.daily.atr())
                && self.holds_by(bridge.marks.rates_of(index))
        })
    }

    #[inline(always)]
    pub(super) fn holds_at(&self, quote: &Tick) -> bool {
        self.bids.contains(&quote.bid) && quote.ask - quote.bid <= self.spread_max
    }

    #[inline(always)]
    pub(super) fn holds_for(&self, daily_atr: Price) -> bool {
        daily_atr <= self.atr_max
    }

    #[inline(always)]
    pub(super) fn holds_by(&self, rates: Option<Rates>) -> bool {
        rates.is_some_and(|Rates { lot_value, commission_per_lot }| {
            self.lot_values.contains(&lot_value) && commission_per_lot <= self.commission_max
        })
    }

    /// As they were measured, but with this open profit. With them, its swap.
    #[inline(always)]
    pub(super) fn amounts(&self, floating: Money) -> (Amounts, Money) {
        (self.amounts.held(floating, self.at_stop), self.swap)
    }

    /// What every test run holds the pad to.
    pub(super) fn is_padded_enough(&self, bridge: &Bridge, index: usize) -> bool {
        // An order may have tightened the stop since, which only lessens the stake.
        let is_same = |stake: &Stake<'_>| stake.amounts.volume == self.amounts.volume;
        Stake::of_holding(bridge, index).filter(is_same).is_none_or(|stake| {
            let (now, (then, swap)) = (stake.amounts, self.amounts(stake.amounts.floating));
            let grown = [
                (now.to_stop - then.to_stop).max(now.by_gap - then.by_gap),
                now.costs - then.costs,
                stake.swap_until(self.subject.reopens) - swap,
            ];
            grown.into_iter().map(|growth| growth.max(Money::ZERO)).sum::<Money>() <= self.pad
        })
    }
}
