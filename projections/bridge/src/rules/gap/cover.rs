//! The most that one holding's stake can come to, for as long as its prices stay near where they were.

use std::ops::RangeInclusive;

use rickbrain_config::Valuation;
use rickbrain_events::{Factor, Lots, Money, Price, Side, Symbol, Tick, Ticket, Timestamp};

use super::stake::{Amounts, Stake};
use crate::Bridge;
use crate::state::instruments::Terms;
use crate::state::marks::Rates;
use crate::state::outlook::Outlook;

/// How far each price may move, as a share of itself. Bid and spread bear only on a stake's costs,
/// since its open profit is followed exactly.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Slack {
    rate: Factor,
    atr: Factor,
    bid: Factor,
    spread: Factor,
    rounding: Money,
}

impl Slack {
    /// Wide enough to last for hours, and narrow enough to add little to a stake.
    pub(super) const USUAL: Self = Self {
        rate: Factor::new(5, 3),
        atr: Factor::new(1, 2),
        bid: Factor::new(5, 2),
        spread: Factor::new(25, 2),
        rounding: Money::new(25, 2),
    };
}

#[derive(Debug, Clone)]
pub(super) struct Cover {
    bids: RangeInclusive<Price>,
    spread_max: Price,
    atr_max: Price,
    lot_values: RangeInclusive<Factor>,
    commission_max: Money,
    amounts: Amounts,
    /// Its least worth at its stop.
    at_stop: Option<Money>,
    pub(super) swap: Money,
    pub(super) outlook: Outlook,
    subject: Subject,
}

/// All that a cover depends on, other than prices.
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
    pub(super) fn of(
        bridge: &Bridge,
        index: usize,
        reopens: Timestamp,
        slack: Slack,
    ) -> Option<Self> {
        let stake = Stake::of_holding(bridge, index)?;
        let (holding, instrument) = (stake.holding?, bridge.instruments.get(stake.symbol())?);
        let (Terms { quote, valuation, .. }, atr) = (stake.terms, instrument.daily.atr());
        let (lot_value, commission) =
            (valuation.lot_value, valuation.commission_per_lot.unwrap_or_default());
        let spread = (quote.ask - quote.bid).max(valuation.spec.spread_at(quote.bid));
        let bids = [quote.bid - quote.bid * slack.bid, quote.bid + quote.bid * slack.bid];
        let lot_values = [lot_value - lot_value * slack.rate, lot_value + lot_value * slack.rate];
        let (spread_max, atr_max) = (spread + spread * slack.spread, atr + atr * slack.atr);
        let commission_max = commission + commission * slack.rate;

        // Each loss grows with every limit, but that a swap may grow toward either end of the bids,
        // and a stop may lie in profit.
        let [cheap, dear] = lot_values.map(|lot_value| Valuation {
            lot_value,
            commission_per_lot: Some(commission_max),
            ..valuation
        });
        let [low, high] = bids.map(|bid| {
            let quote = Tick { bid, ask: bid + spread_max, ..quote };
            Stake { terms: Terms { quote, valuation: dear, ..stake.terms }, ..stake }
        });
        let amounts = Amounts::of(&high.terms, &stake.outlook, atr_max, stake.amounts.volume);
        let least_worth = |stop| holding.worth_at(stop, cheap).min(holding.worth_at(stop, dear));
        Some(Self {
            bids: bids[0]..=bids[1],
            spread_max,
            atr_max,
            lot_values: lot_values[0]..=lot_values[1],
            commission_max,
            amounts: Amounts { kept: stake.amounts.kept, ..amounts },
            at_stop: holding.stop.map(least_worth),
            swap: low.swap_until(reopens).max(high.swap_until(reopens)) + slack.rounding,
            outlook: stake.outlook,
            subject: Subject::of(bridge, index, instrument.outlook_edition, reopens),
        })
    }

    pub(super) fn position(&self) -> (Ticket, Symbol, Side) {
        self.subject.position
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

    /// With this open profit.
    #[inline(always)]
    pub(super) fn amounts(&self, floating: Money) -> Amounts {
        self.amounts.held(floating, self.at_stop)
    }
}
