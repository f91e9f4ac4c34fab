//! A symbol's contract terms and costs.

use std::collections::BTreeMap;

use chrono::{NaiveDate, Weekday};
use rickbrain_events::{
    Currency, Factor, LeverageTier, Lots, Money, Price, Refusal, Side, Symbol, Tick,
};
use serde::{Deserialize, Serialize};

use crate::check::{Checked, currency, require, within};
use crate::clock::{Session, ZoneOrServer};
use crate::holidays::Holidays;
use crate::names::is_oil;
use crate::specs::Specs;

const BASIS_POINT: Factor = Factor::new(1, 4);
pub const SWAP_YEAR_DAYS: Factor = Factor::new(360, 0);
const SHARE_DAY_MINUTES_MAX: i64 = 9 * 60;

/// A rule for a misspelt symbol would silently apply to nothing.
pub(crate) fn require_specs(key: &str, symbols: &[Symbol], specs: &Specs) -> Checked {
    symbols.iter().try_for_each(|symbol| {
        let cause =
            format_args!("{symbol} has no spec; check its spelling, or add it to `symbols`");
        require(specs.get(*symbol).is_some(), key, cause)
    })
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SymbolSpec {
    pub digits: u32,
    pub contract_size: Factor,
    pub volume_min: Lots,
    pub volume_step: Lots,
    pub volume_max: Lots,
    /// The most that the account may hold on one side.
    pub volume_limit: Option<Lots>,
    pub leverage: Factor,
    /// In rising size. The last that a position reaches applies to all of it.
    #[serde(default)]
    pub leverage_tiers: Vec<LeverageTier>,
    /// One point, if not given.
    pub(crate) tick_size: Option<Price>,
    /// The least distance from the bid to a stop, in price.
    #[serde(default)]
    pub stops_level: Price,
    /// With `profit_currency`, makes this symbol's quotes an exchange rate.
    pub base_currency: Option<Currency>,
    #[serde(default = "usd")]
    pub profit_currency: Currency,
    /// Whose news concerns the symbol, beside those two.
    #[serde(default)]
    pub news_currencies: Vec<Currency>,
    /// In price. Only the simulated broker uses it, and only on bars.
    #[serde(default)]
    pub spread: Price,
    /// The same in basis points of the price. The two add up.
    pub spread_bp: Option<Factor>,
    /// In price. Only the simulated broker uses it.
    #[serde(default)]
    pub slippage: Price,
    pub slippage_bp: Option<Factor>,
    pub max_allowed_spread: Option<Price>,
    /// With both, the wider is the limit.
    pub max_allowed_spread_bp: Option<Factor>,
    /// A side, as a fraction of the deal's value.
    #[serde(default)]
    pub commission_pct: Factor,
    /// A side.
    #[serde(default)]
    pub commission_per_lot: Money,
    /// That of `commission_per_lot`, if not the account's.
    pub commission_currency: Option<Currency>,
    /// Of the position's value, on a 360-day year. A cost is negative.
    #[serde(default)]
    pub swap_long_pct_year: Factor,
    pub swap_short_pct_year: Option<Factor>,
    /// A night, as the terminal shows it. A cost is negative.
    pub swap_long_points: Option<Factor>,
    pub swap_short_points: Option<Factor>,
    /// The day whose night also pays for the weekend. Without one, every night is charged.
    pub swap_triple_day: Option<Weekday>,
    /// For any other pattern: how many nights are charged after each day, from Monday.
    pub swap_nights: Option<[u8; 7]>,
    /// The gap over a long break that the account must survive, in daily ATRs; 0 turns the rule
    /// off. It is 5 for shares and oil, and otherwise 3.
    pub gap_atr: Option<Factor>,
    /// Always open, if empty.
    #[serde(default)]
    pub(crate) sessions: Vec<Session>,
    #[serde(default)]
    pub(crate) session_zone: ZoneOrServer,
    pub(crate) holidays: Option<Holidays>,
    /// By the first day of the new price: the shares that one became.
    #[serde(default)]
    pub splits: BTreeMap<NaiveDate, Factor>,
    /// The days on which a share's price truly jumped as far as in a split.
    #[serde(default)]
    pub real_jumps: BTreeMap<NaiveDate, bool>,
    /// By the first day without it: what one share of that day was paid.
    #[serde(default)]
    pub dividends: BTreeMap<NaiveDate, Price>,
}

fn usd() -> Currency {
    Currency::literal("USD")
}

impl SymbolSpec {
    pub(crate) const REQUIRED: [&str; 6] =
        ["digits", "contract_size", "volume_min", "volume_step", "volume_max", "leverage"];

    pub(crate) fn blank() -> Self {
        Self {
            digits: 0,
            contract_size: Factor::ZERO,
            volume_min: Lots::ZERO,
            volume_step: Lots::ZERO,
            volume_max: Lots::ZERO,
            volume_limit: None,
            leverage: Factor::ZERO,
            leverage_tiers: Vec::new(),
            tick_size: None,
            stops_level: Price::ZERO,
            base_currency: None,
            profit_currency: usd(),
            news_currencies: Vec::new(),
            spread: Price::ZERO,
            spread_bp: None,
            slippage: Price::ZERO,
            slippage_bp: None,
            max_allowed_spread: None,
            max_allowed_spread_bp: None,
            commission_pct: Factor::ZERO,
            commission_per_lot: Money::ZERO,
            commission_currency: None,
            swap_long_pct_year: Factor::ZERO,
            swap_short_pct_year: None,
            swap_long_points: None,
            swap_short_points: None,
            swap_triple_day: None,
            swap_nights: None,
            gap_atr: None,
            sessions: Vec::new(),
            session_zone: ZoneOrServer::SERVER,
            holidays: None,
            splits: BTreeMap::new(),
            real_jumps: BTreeMap::new(),
            dividends: BTreeMap::new(),
        }
    }

    /// Shares are told by an exchange's short day, and oil by its name. Both gap further than the
    /// rest: one break in a thousand is over 4.4 daily ATRs, against 2.2 for an index.
    pub(crate) fn usual_gap_atr(&self, symbol: Symbol) -> Factor {
        Factor::new(if is_oil(symbol) || self.has_a_short_day() { 5 } else { 3 }, 0)
    }

    pub(crate) fn has_a_short_day(&self) -> bool {
        let today = self.sessions.iter().filter(|session| session.runs_on(Weekday::Wed));
        let minutes: i64 = today.map(|session| session.closes_minute - session.opens_minute).sum();
        (1..=SHARE_DAY_MINUTES_MAX).contains(&minutes)
    }

    #[inline]
    pub fn point(&self) -> Price {
        Price::new(1, self.digits)
    }

    #[inline]
    pub fn tick_size(&self) -> Price {
        self.tick_size.unwrap_or(self.point())
    }

    /// The least that a backtest on bars charges at this bid.
    #[inline]
    pub fn spread_at(&self, bid: Price) -> Price {
        let scaled = self.spread_bp.filter(|bp| bp.is_positive());
        self.spread + scaled.map_or(Price::ZERO, |bp| self.in_ticks(bp, bid).max(self.tick_size()))
    }

    #[inline]
    pub fn slippage_at(&self, price: Price) -> Price {
        self.slippage + self.slippage_bp.map_or(Price::ZERO, |bp| self.in_ticks(bp, price))
    }

    /// The widest spread at which to enter.
    pub fn spread_limit(&self, bid: Price) -> Option<Price> {
        let scaled = |bp| self.in_ticks(bp, bid).max(self.tick_size());
        self.max_allowed_spread.max(self.max_allowed_spread_bp.map(scaled))
    }

    pub fn check_spread(&self, quote: &Tick) -> Result<(), Refusal> {
        let spread = quote.ask - quote.bid;
        let exceeded = self.spread_limit(quote.bid).filter(|&limit| spread > limit);
        exceeded.map_or(Ok(()), |limit| Err(Refusal::Spread { spread, limit }))
    }

    #[inline]
    fn in_ticks(&self, basis_points: Factor, price: Price) -> Price {
        let tick = self.tick_size();
        (price * (basis_points * BASIS_POINT) + tick * Factor::HALF).floor_to(tick)
    }

    pub fn states_swap(&self, side: Side) -> bool {
        match side {
            Side::Long => {
                self.swap_long_pct_year != Factor::ZERO || self.swap_long_points.is_some()
            }
            Side::Short => self.swap_short_pct_year.or(self.swap_short_points).is_some(),
        }
    }

    /// As a share of the position's value at this price.
    pub fn yearly_swap(&self, side: Side, price: Price) -> Factor {
        let (yearly, points) = match side {
            Side::Long => (self.swap_long_pct_year, self.swap_long_points),
            Side::Short => (self.swap_short_pct_year.unwrap_or_default(), self.swap_short_points),
        };
        yearly + (self.point() * (points.unwrap_or_default() * SWAP_YEAR_DAYS)).ratio(price)
    }

    /// Whether a backtest would charge nothing but what its file quotes.
    pub fn is_free(&self) -> bool {
        let scaled = [self.spread_bp, self.slippage_bp, Some(self.commission_pct)];
        scaled.iter().flatten().all(|&cost| cost == Factor::ZERO)
            && self.spread + self.slippage == Price::ZERO
            && self.commission_per_lot == Money::ZERO
    }

    pub fn nights_after(&self, day: Weekday) -> u8 {
        match (self.swap_nights, self.swap_triple_day) {
            (Some(nights), _) => nights[day.num_days_from_monday() as usize],
            (None, Some(triple)) if triple == day => 3,
            (None, Some(_)) if matches!(day, Weekday::Sat | Weekday::Sun) => 0,
            (None, _) => 1,
        }
    }

    /// By the triple day, or by none, where that says as much.
    pub(crate) fn set_swap_nights(&mut self, nights: [u8; 7]) {
        let days = std::iter::successors(Some(Weekday::Mon), |day| Some(day.succ())).zip(nights);
        let triple = days.clone().find(|&(_, count)| count == 3).map(|(day, _)| day);
        (self.swap_triple_day, self.swap_nights) = (triple, None);
        if days.clone().any(|(day, count)| self.nights_after(day) != count) {
            (self.swap_triple_day, self.swap_nights) = (None, Some(nights));
        }
    }

    /// Whether a release for `currency` moves this symbol.
    pub fn reacts_to(&self, currency: Currency) -> bool {
        [Some(self.profit_currency), self.base_currency, Some(Currency::literal("ALL"))]
            .contains(&Some(currency))
            || self.news_currencies.contains(&currency)
    }

    pub(crate) fn check(&self) -> Checked {
        let (tiny, million) = (Factor::new(1, 6), Factor::new(1_000_000, 0));
        currency("base_currency", self.base_currency)?;
        currency("profit_currency", self.profit_currency)?;
        within("digits", self.digits, 0..=8)?;
        within("contract_size", self.contract_size, tiny..=million)?;
        self.news_currencies.iter().try_for_each(|&code| currency("news_currencies", code))?;
        let leverages = Factor::new(1, 1)..=Factor::new(5_000, 0);
        within("leverage", self.leverage, leverages.clone())?;
        let mut below = LeverageTier { above_lots: Lots::ZERO, leverage: self.leverage };
        for &tier in &self.leverage_tiers {
            within("leverage_tiers", tier.leverage, leverages.clone())?;
            let is_next = below.above_lots < tier.above_lots && tier.leverage <= below.leverage;
            require(is_next, "leverage_tiers", "must go up in lots, and down in leverage")?;
            below = tier;
        }
        require(self.volume_step.is_positive(), "volume_step", "must be above 0")?;
        let on_step = self.volume_min.floor_to(self.volume_step) == self.volume_min;
        let cause = "must be a multiple of volume_step, above 0";
        require(self.volume_min.is_positive() && on_step, "volume_min", cause)?;
        within("volume_max", self.volume_max, self.volume_min..=Lots::new(1_000_000, 0))?;
        let limit = self.volume_limit.is_none_or(Lots::is_positive);
        require(limit, "volume_limit", "must be above 0; leave it out for none")?;
        require(self.tick_size().is_positive(), "tick_size", "must be above 0")?;
        within("gap_atr", self.gap_atr.unwrap_or_default(), Factor::ZERO..=Factor::new(100, 0))?;
        self.check_company()?;
        self.check_costs()
    }

    fn check_costs(&self) -> Checked {
        for (key, distance) in [
            ("stops_level", self.stops_level),
            ("spread", self.spread),
            ("slippage", self.slippage),
            ("max_allowed_spread", self.max_allowed_spread.unwrap_or_default()),
        ] {
            within(key, distance, Price::ZERO..=Price::new(1_000_000, 0))?;
        }
        let (yearly, points) = (Factor::new(2, 0), Factor::new(100_000_000, 0));
        let basis_points = Factor::ZERO..=Factor::new(10_000, 0);
        for (key, value, range) in [
            ("spread_bp", self.spread_bp, basis_points.clone()),
            ("slippage_bp", self.slippage_bp, basis_points.clone()),
            ("max_allowed_spread_bp", self.max_allowed_spread_bp, basis_points),
            ("commission_pct", Some(self.commission_pct), Factor::ZERO..=Factor::new(2, 2)),
            ("swap_long_pct_year", Some(self.swap_long_pct_year), -yearly..=yearly),
            ("swap_short_pct_year", self.swap_short_pct_year, -yearly..=yearly),
            ("swap_long_points", self.swap_long_points, -points..=points),
            ("swap_short_points", self.swap_short_points, -points..=points),
        ] {
            within(key, value.unwrap_or_default(), range)?;
        }
        within("commission_per_lot", self.commission_per_lot, Money::ZERO..=Money::new(10_000, 0))?;
        currency("commission_currency", self.commission_currency)?;
        let is_said_once = self.swap_nights.is_none() || self.swap_triple_day.is_none();
        require(is_said_once, "swap_nights", "takes the place of swap_triple_day; give one")
    }
}
