//! What a position is worth, and what it costs, in the account's currency.
//!
//! The bridge, the simulated broker and the reports all count with this, so they cannot disagree.

use chrono::Weekday;
use rickbrain_events::{Factor, Lots, Money, Price, Side, Symbol};

use crate::{Config, SymbolSpec};

const SWAP_YEAR_DAYS: Factor = Factor::new(360, 0);

/// One symbol, at today's exchange rate.
#[derive(Debug, Clone, Copy)]
pub struct Valuation<'a> {
    pub spec: &'a SymbolSpec,
    /// What one lot gains in the account's currency as price rises by one.
    pub lot_value: Factor,
}

impl Config {
    /// The exchange rate is the bid of a pair that links the symbol's profit currency to the
    /// account's, or else the one in `exchange_rates`. None if there is neither.
    #[inline]
    pub fn valuation<'a>(
        &self,
        spec: &'a SymbolSpec,
        bid_of: impl Fn(Symbol) -> Option<Price>,
    ) -> Option<Valuation<'a>> {
        let (profit, account) = (spec.profit_currency, self.rules.account_currency);
        if profit == account {
            return Some(Valuation { spec, lot_value: spec.contract_size });
        }
        let quoted = self.specs.iter().find_map(|(symbol, pair)| {
            let rate = || bid_of(symbol).map(|bid| Factor::from_raw(bid.raw()));
            match (pair.base_currency?, pair.profit_currency) {
                link if link == (profit, account) => rate().map(|rate| spec.contract_size * rate),
                link if link == (account, profit) => {
                    rate().map(|rate| spec.contract_size.over(rate))
                }
                _ => None,
            }
        });
        let stated = || Some(spec.contract_size * *self.rules.exchange_rates.get(&profit)?);
        Some(Valuation { spec, lot_value: quoted.or_else(stated)? })
    }
}

impl Valuation<'_> {
    /// What a move of `distance` comes to on `volume`, unrounded.
    #[inline]
    pub fn amount(self, distance: Price, volume: Lots) -> Money {
        Money::of(distance, volume, self.lot_value)
    }

    /// The move that comes to `amount` on `volume`.
    pub fn distance(self, amount: Money, volume: Lots) -> Price {
        amount.as_move(volume, self.lot_value)
    }

    /// As a broker books it: before costs, and to the cent.
    #[inline]
    pub fn profit(self, side: Side, opened: Price, closed: Price, volume: Lots) -> Money {
        self.amount(side.gain(opened, closed), volume).to_cents()
    }

    /// For one side of a trade, unrounded.
    pub fn commission(self, price: Price, volume: Lots) -> Money {
        self.amount(price, volume) * self.spec.commission_pct
            + self.spec.commission_per_lot.times(volume)
    }

    #[inline]
    pub fn margin(self, price: Price, volume: Lots) -> Money {
        self.amount(price, volume).over(self.spec.leverage)
    }

    /// For the night that follows `day` on the server's clock, to the cent. A cost is negative.
    pub fn swap(self, price: Price, volume: Lots, day: Weekday) -> Money {
        let nights = match self.spec.swap_triple_day {
            None => 1,
            Some(triple) if triple == day => 3,
            Some(_) if matches!(day, Weekday::Sat | Weekday::Sun) => 0,
            Some(_) => 1,
        };
        let yearly = self.amount(price, volume) * self.spec.swap_long_pct_year;
        (yearly * Factor::new(nights, 0)).over(SWAP_YEAR_DAYS).to_cents()
    }
}
