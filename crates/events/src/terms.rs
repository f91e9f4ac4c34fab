//! A symbol's terms as the broker states them. They replace the configured ones.

use crate::{Currency, Factor, Lots, Money, Price, Symbol};

payloads! {
    /// What sizing needs. It comes again as exchange rates drift.
    #[derive(Copy)]
    pub struct SymbolSpecified {
        pub symbol: Symbol,
        pub tick_size: Price,
        pub volume_min: Lots,
        pub volume_step: Lots,
        pub volume_max: Lots,
        pub stops_level: Price,
        /// What one tick on one lot is worth, by the symbol's `TICK_VALUE`.
        pub tick_value: Money,
        /// The same by `OrderCalcProfit`. Servers have been known to get either one wrong.
        pub tick_profit: Money,
    }

    /// All the rest. What is empty is not known, and stays as configured.
    pub struct SymbolDescribed {
        pub symbol: Symbol,
        pub digits: u32,
        pub contract_size: Factor,
        pub profit_currency: Currency,
        pub base_currency: Option<Currency>,
        /// Its price is the rate between those two.
        pub is_pair: bool,
        /// From the smallest position up.
        pub leverage: Vec<LeverageTier>,
        pub volume_limit: Option<Lots>,
        pub freeze_level: Price,
        /// The broker takes a market order to buy, with a stop.
        pub opens_longs: bool,
        pub opens_shorts: bool,
        pub swap: Option<SwapRates>,
        /// How many nights are charged after each day, from Monday.
        pub swap_nights: [u8; 7],
        pub commission: Option<CommissionPaid>,
        pub sessions: Vec<TradingSession>,
    }

    #[derive(Copy)]
    #[serde(deny_unknown_fields)]
    pub struct LeverageTier {
        pub above_lots: Lots,
        pub leverage: Factor,
    }

    /// A cost is negative.
    #[derive(Copy)]
    pub enum SwapRates {
        /// A night.
        Points { long: Factor, short: Factor },
        /// As a fraction of the position's value, on a 360-day year.
        Yearly { long: Factor, short: Factor },
    }

    /// What a side of the account's past deals has cost, counted in both ways.
    #[derive(Copy)]
    pub struct CommissionPaid {
        pub per_lot: Money,
        pub share: Factor,
    }

    /// On the server's clock.
    #[derive(Copy)]
    pub struct TradingSession {
        /// Monday is 0.
        pub day: u8,
        pub opens_minute: u16,
        pub closes_minute: u16,
    }
}

impl SymbolSpecified {
    /// From what a tick is worth to what a rise of one in price is.
    pub fn per_price(&self, of_a_tick: Money) -> Factor {
        Price::from_raw(of_a_tick.raw()).ratio(self.tick_size)
    }
}
