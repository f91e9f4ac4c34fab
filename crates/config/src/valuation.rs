//! What a position is worth, and what it costs, in the account's currency.
//!
//! The bridge, the simulated broker and the reports all count with this, so they cannot disagree.

use chrono::Weekday;
use rickbrain_events::{Factor, Lots, Money, Price, Refusal, Side, Symbol};

use crate::symbols::SWAP_YEAR_DAYS;
use crate::{Config, SymbolSpec};

/// One symbol, at today's exchange rates.
#[derive(Debug, Clone, Copy)]
pub struct Valuation<'a> {
    pub spec: &'a SymbolSpec,
    /// What one lot gains in the account's currency as price rises by one.
    pub lot_value: Factor,
    /// None for want of a rate, which must stop an entry but never an exit.
    pub commission_per_lot: Option<Money>,
}

impl Config {
    /// A terminal's tick value comes first, and then the exchange rates.
    #[inline(always)]
    pub fn valuation(
        &self,
        symbol: Symbol,
        bid_of: impl Fn(Symbol) -> Option<Price>,
    ) -> Result<Valuation<'_>, Refusal> {
        let spec = self.spec(symbol).ok_or(Refusal::UnknownSymbol)?;
        let account = self.rules.account_currency;
        let exchanged = |amount, from| match from == account {
            true => Some(amount),
            false => self.exchanged(amount, from, &bid_of),
        };
        let lot_value = (self.word(symbol).and_then(|word| word.lot_value))
            .or_else(|| exchanged(spec.contract_size, spec.profit_currency))
            .ok_or(Refusal::NoExchangeRate(spec.profit_currency))?;
        let per_lot = spec.commission_per_lot;
        let commission_per_lot = match spec.commission_currency.filter(|_| per_lot.is_positive()) {
            None => Some(per_lot),
            Some(currency) => exchanged(Factor::from_raw(per_lot.raw()), currency)
                .map(|amount| Money::from_raw(amount.raw())),
        };
        Ok(Valuation { spec, lot_value, commission_per_lot })
    }
}

impl Valuation<'_> {
    /// What a move of `distance` comes to on `volume`, unrounded.
    #[inline]
    pub fn amount(self, distance: Price, volume: Lots) -> Money {
        Money::of(distance, volume, self.lot_value)
    }

    /// The move that comes to `amount` on `volume`.
    #[inline]
    pub fn distance(self, amount: Money, volume: Lots) -> Price {
        amount.as_move(volume, self.lot_value)
    }

    /// As a broker books it: before costs, and to the cent.
    #[inline]
    pub fn profit(self, side: Side, opened: Price, closed: Price, volume: Lots) -> Money {
        self.amount(side.gain(opened, closed), volume).to_cents()
    }

    /// For one side of a trade, unrounded.
    #[inline]
    pub fn commission(self, price: Price, volume: Lots) -> Money {
        self.amount(price, volume) * self.spec.commission_pct
            + self.commission_per_lot.unwrap_or_default().times(volume)
    }

    #[inline]
    pub fn margin(self, price: Price, volume: Lots) -> Money {
        let reached = self.spec.leverage_tiers.iter().rfind(|tier| tier.above_lots < volume);
        self.amount(price, volume).over(reached.map_or(self.spec.leverage, |tier| tier.leverage))
    }

    /// The most lots whose margin is within `free`.
    pub fn lots_for_margin(self, price: Price, free: Money) -> Lots {
        let at = |leverage| free.buys(self.amount(price, Lots::ONE).over(leverage));
        self.spec.leverage_tiers.iter().fold(at(self.spec.leverage), |most, tier| {
            most.min(at(tier.leverage).max(tier.above_lots))
        })
    }

    /// For the night that follows `day` on the server's clock, to the cent. A cost is negative.
    #[inline]
    pub fn swap(self, side: Side, price: Price, volume: Lots, day: Weekday) -> Money {
        let (spec, nights) = (self.spec, Factor::new(self.spec.nights_after(day).into(), 0));
        let at = |yearly: Factor, points: Option<Factor>| {
            let by_value = match yearly {
                Factor::ZERO => Money::ZERO,
                _ => (self.amount(price, volume) * yearly * nights).over(SWAP_YEAR_DAYS),
            };
            let of_points = |points| self.amount(spec.point(), volume * (points * nights));
            (by_value + points.map_or(Money::ZERO, of_points)).to_cents()
        };
        let long = || at(spec.swap_long_pct_year, spec.swap_long_points);
        match side {
            Side::Long => long(),
            Side::Short if spec.states_swap(side) => {
                at(spec.swap_short_pct_year.unwrap_or_default(), spec.swap_short_points)
            }
            // It is taken to pay what a long pays, and to earn nothing.
            Side::Short => long().min(Money::ZERO),
        }
    }
}
