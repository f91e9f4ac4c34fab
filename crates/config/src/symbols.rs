//! A symbol's contract terms and costs.

use chrono::Weekday;
use rickbrain_events::{BySymbol, Currency, Factor, Lots, Money, Price, Symbol, SymbolSpecified};
use serde::{Deserialize, Serialize};

use crate::check::{Checked, currency, require, within};
use crate::clock::{Session, ZoneOrServer};

const OIL_NAMES: [&str; 6] = ["OIL", "BRENT", "WTI", "CRUDE", "XBR", "XTI"];
const SHARE_DAY_MINUTES_MAX: i64 = 9 * 60;

/// In the order of their names.
pub(crate) type Specs = BySymbol<SymbolSpec>;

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
    pub leverage: Factor,
    /// One point, if not given.
    tick_size: Option<Price>,
    /// The least distance from the bid to a stop, in price.
    #[serde(default)]
    pub stops_level: Price,
    /// With `profit_currency`, makes this symbol's quotes an exchange rate.
    pub base_currency: Option<Currency>,
    #[serde(default = "usd")]
    pub profit_currency: Currency,
    /// In price. Only the simulated broker uses it, and only on bars.
    #[serde(default)]
    pub spread: Price,
    /// In price. Only the simulated broker uses it.
    #[serde(default)]
    pub slippage: Price,
    pub max_allowed_spread: Option<Price>,
    /// A side, as a fraction of the deal's value.
    #[serde(default)]
    pub commission_pct: Factor,
    /// A side, in the account's currency.
    #[serde(default)]
    pub commission_per_lot: Money,
    /// Of the position's value, on a 360-day year. A cost is negative.
    #[serde(default)]
    pub swap_long_pct_year: Factor,
    /// The day whose night also pays for the weekend. Without one, every night is charged.
    pub swap_triple_day: Option<Weekday>,
    /// The gap over a long break that the account must survive, in daily ATRs; 0 turns the rule
    /// off. It is 5 for shares and oil, and otherwise 3.
    pub gap_atr: Option<Factor>,
    /// Always open, if empty.
    #[serde(default)]
    pub(crate) sessions: Vec<Session>,
    #[serde(default)]
    pub(crate) session_zone: ZoneOrServer,
}

fn usd() -> Currency {
    Currency::literal("USD")
}

impl SymbolSpec {
    /// The block that a user fills in for a symbol without a built-in spec.
    pub(crate) const TEMPLATE: &str = "    digits: 2
    contract_size: 1
    volume_min: 0.01
    volume_step: 0.01
    volume_max: 5
    leverage: 1
    profit_currency: USD
    spread: 0.0              # in price
    slippage: 0.0            # in price
    max_allowed_spread: 1.0
    commission_pct: 0.0      # a side
    swap_long_pct_year: 0.0
    sessions: [\"Mon-Fri 00:05-23:55\"]   # server time; [] for always open";

    /// Always open and free of costs, since the broker's terms say nothing of those.
    pub(crate) fn assumed(terms: &SymbolSpecified, account_currency: Currency) -> Option<Self> {
        let contract_size = Price::from_raw(terms.tick_profit.raw()).ratio(terms.tick_size);
        let is_whole = contract_size.is_positive() && terms.volume_step.is_positive();
        let spec = is_whole.then(|| Self {
            digits: 8,
            contract_size,
            volume_min: terms.volume_min,
            volume_step: terms.volume_step,
            volume_max: terms.volume_max,
            leverage: Factor::ONE,
            tick_size: Some(terms.tick_size),
            stops_level: terms.stops_level,
            base_currency: None,
            profit_currency: account_currency,
            spread: Price::ZERO,
            slippage: Price::ZERO,
            max_allowed_spread: None,
            commission_pct: Factor::ZERO,
            commission_per_lot: Money::ZERO,
            swap_long_pct_year: Factor::ZERO,
            swap_triple_day: None,
            gap_atr: None,
            sessions: Vec::new(),
            session_zone: ZoneOrServer::default(),
        })?;
        Some(Self { gap_atr: Some(spec.usual_gap_atr(terms.symbol)), ..spec })
    }

    /// Shares are told by an exchange's short day, and oil by its name. Both gap further than the
    /// rest: one break in a thousand is over 4.4 daily ATRs, against 2.2 for an index.
    pub(crate) fn usual_gap_atr(&self, symbol: Symbol) -> Factor {
        let name = symbol.as_str().to_ascii_uppercase();
        let is_oil = OIL_NAMES.iter().any(|oil| name.contains(oil));
        let today = self.sessions.iter().filter(|session| session.runs_on(Weekday::Wed));
        let minutes: i64 = today.map(|session| session.closes_minute - session.opens_minute).sum();
        Factor::new(if is_oil || (1..=SHARE_DAY_MINUTES_MAX).contains(&minutes) { 5 } else { 3 }, 0)
    }

    pub fn point(&self) -> Price {
        Price::new(1, self.digits)
    }

    pub fn tick_size(&self) -> Price {
        self.tick_size.unwrap_or(self.point())
    }

    /// Whether a release for `currency` moves this symbol.
    pub fn reacts_to(&self, currency: Currency) -> bool {
        [Some(self.profit_currency), self.base_currency, Some(Currency::literal("ALL"))]
            .contains(&Some(currency))
    }

    pub(crate) fn check(&self) -> Checked {
        let (tiny, million) = (Factor::new(1, 6), Factor::new(1_000_000, 0));
        currency("base_currency", self.base_currency)?;
        currency("profit_currency", self.profit_currency)?;
        within("digits", self.digits, 0..=8)?;
        within("contract_size", self.contract_size, tiny..=million)?;
        within("leverage", self.leverage, Factor::new(1, 1)..=Factor::new(5_000, 0))?;
        require(self.volume_step.is_positive(), "volume_step", "must be above 0")?;
        let on_step = self.volume_min.floor_to(self.volume_step) == self.volume_min;
        let cause = "must be a multiple of volume_step, above 0";
        require(self.volume_min.is_positive() && on_step, "volume_min", cause)?;
        within("volume_max", self.volume_max, self.volume_min..=Lots::new(1_000_000, 0))?;
        require(self.tick_size().is_positive(), "tick_size", "must be above 0")?;
        for (key, distance) in [
            ("stops_level", self.stops_level),
            ("spread", self.spread),
            ("slippage", self.slippage),
            ("max_allowed_spread", self.max_allowed_spread.unwrap_or_default()),
        ] {
            within(key, distance, Price::ZERO..=Price::new(1_000_000, 0))?;
        }
        within("commission_pct", self.commission_pct, Factor::ZERO..=Factor::new(2, 2))?;
        within("commission_per_lot", self.commission_per_lot, Money::ZERO..=Money::new(10_000, 0))?;
        within("gap_atr", self.gap_atr.unwrap_or_default(), Factor::ZERO..=Factor::new(100, 0))?;
        let yearly = Factor::new(2, 0);
        within("swap_long_pct_year", self.swap_long_pct_year, -yearly..=yearly)
    }
}
