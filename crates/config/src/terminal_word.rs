//! What a terminal has said of a symbol, laid over the configured spec.

use rickbrain_events::{Currency, Factor, Money, SwapRates, SymbolDescribed, SymbolSpecified};
use serde::{Deserialize, Serialize};

use crate::clock::{Session, ZoneOrServer};
use crate::names::{has_news, is_oil};
use crate::{OIL, SymbolSpec};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Word {
    pub specified: Option<SymbolSpecified>,
    pub described: Option<SymbolDescribed>,
    /// What one lot gains in the account's currency as price rises by one.
    pub(crate) lot_value: Option<Factor>,
}

impl Word {
    pub fn new(specified: Option<SymbolSpecified>, described: Option<SymbolDescribed>) -> Self {
        let lot_value = specified.map(|terms| terms.per_price(terms.tick_profit));
        Self { specified, described, lot_value: lot_value.filter(|value| value.is_positive()) }
    }

    /// What one of `currency` is worth in the account's, if that is the profit currency.
    pub fn rate_of(&self, currency: Currency) -> Option<Factor> {
        let described = self.described.as_ref().filter(|one| one.profit_currency == currency)?;
        Some(self.lot_value?.over(described.contract_size))
    }

    /// The spec as the broker has it. One that config lacks has only the costs that the broker shows.
    pub fn laid_over(&self, known: Option<&SymbolSpec>, account: Currency) -> Option<SymbolSpec> {
        // A terminal that is still starting states zeros, by which nothing could be closed.
        let terms = self.specified.filter(|terms| {
            terms.tick_size.is_positive() && terms.volume_step.min(terms.volume_max).is_positive()
        });
        let mut spec = match known {
            Some(known) => known.clone(),
            None => SymbolSpec::bare(terms.and(self.lot_value)?, account),
        };
        if let Some(terms) = terms {
            (spec.tick_size, spec.stops_level) = (Some(terms.tick_size), terms.stops_level);
            (spec.volume_min, spec.volume_step) = (terms.volume_min, terms.volume_step);
            spec.volume_max = terms.volume_max;
        }
        if let Some(described) = &self.described {
            spec.take_contract(described, known.is_some());
            spec.take_costs(described);
        }
        if let (None, Some(SymbolSpecified { symbol, .. })) = (known, terms) {
            spec.gap_atr = Some(spec.usual_gap_atr(symbol));
            spec.news_currencies.extend(is_oil(symbol).then_some(OIL));
        }
        Some(spec)
    }
}

impl SymbolSpec {
    fn take_contract(&mut self, described: &SymbolDescribed, has_own_currencies: bool) {
        let own = [Some(self.profit_currency), self.base_currency].into_iter().flatten();
        let concerned: Vec<_> = own.filter(|_| has_own_currencies).collect();
        (self.digits, self.contract_size) = (described.digits, described.contract_size);
        self.profit_currency = described.profit_currency;
        self.base_currency = described.base_currency.filter(|_| described.is_pair);
        // News that concerned the symbol by config goes on doing so. A metal or a coin has none.
        for currency in concerned.into_iter().chain(described.base_currency) {
            if !self.reacts_to(currency) && has_news(currency) {
                self.news_currencies.push(currency);
            }
        }
        if let Some((first, higher)) = described.leverage.split_first() {
            (self.leverage, self.leverage_tiers) = (first.leverage, higher.to_vec());
        }
        self.volume_limit = self.volume_limit.into_iter().chain(described.volume_limit).min();
        // Within the freeze level of its stop, a position can be neither changed nor closed.
        self.stops_level = self.stops_level.max(described.freeze_level);
        if !described.sessions.is_empty() {
            self.sessions = Session::joined(&described.sessions);
            self.session_zone = ZoneOrServer::default();
        }
    }

    fn take_costs(&mut self, described: &SymbolDescribed) {
        let (yearly, points) = match described.swap {
            Some(SwapRates::Yearly { long, short }) => (Some((long, short)), None),
            Some(SwapRates::Points { long, short }) => (None, Some((long, short))),
            None => (None, None),
        };
        if described.swap.is_some() {
            self.swap_long_pct_year = yearly.map_or(Factor::ZERO, |(long, _)| long);
            self.swap_short_pct_year = yearly.map(|(_, short)| short);
            (self.swap_long_points, self.swap_short_points) = points.unzip();
            self.set_swap_nights(described.swap_nights);
        }
        // Deals do not show whether it goes by value or by lots, so config decides that.
        if let Some(paid) = described.commission {
            let is_by_value = self.commission_pct.is_positive();
            (self.commission_pct, self.commission_per_lot) =
                if is_by_value { (paid.share, Money::ZERO) } else { (Factor::ZERO, paid.per_lot) };
            self.commission_currency = None;
        }
    }

    /// Always open and free of costs.
    fn bare(contract_size: Factor, profit_currency: Currency) -> Self {
        Self { digits: 8, contract_size, leverage: Factor::ONE, profit_currency, ..Self::blank() }
    }
}
