//! FTMO's symbols as they stood on a date.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rickbrain_events::{Currency, Factor, Symbol};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::names::{stem, usual_name};
use crate::parse::{Keys, yaml};
use crate::{Config, SymbolSpec};

pub const CATALOGUE_DATE: &str = "October 2026";

/// From the usual spread to the widest at which to enter, both in basis points.
pub fn widest_spread_bp(usual: Factor) -> Factor {
    const TIMES: Factor = Factor::new(8, 0);
    const LEAST: Factor = Factor::new(4, 0);
    (usual * TIMES).max(LEAST)
}

static LISTINGS: LazyLock<Vec<Listing>> = LazyLock::new(|| {
    let text = include_bytes!("../catalogue/symbols.csv").as_slice();
    let mut rows = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(text);
    rows.deserialize().flatten().collect()
});
static CLASSES: LazyLock<Keys> =
    LazyLock::new(|| yaml(include_str!("../catalogue/classes.yaml")).unwrap_or_default());

/// Which of FTMO's two kinds of account the catalogue's leverage is taken from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum CatalogueLeverage {
    #[default]
    Swing,
    Standard,
}

#[derive(Debug, Deserialize)]
pub struct Listing {
    pub symbol: Symbol,
    class: String,
    pub(crate) profit_currency: Currency,
    digits: u32,
    contract_size: Factor,
    volume_max: Factor,
    leverage_swing: Factor,
    leverage_standard: Factor,
    commission_pct: Factor,
    commission_usd: Factor,
    swap_long_pct_year: Factor,
    swap_short_pct_year: Factor,
    spread_bp: Factor,
    max_allowed_spread: Factor,
    estimated: String,
}

impl Listing {
    pub fn all() -> &'static [Self] {
        &LISTINGS
    }

    pub fn of(symbol: Symbol) -> Option<&'static Self> {
        Self::all().iter().find(|listing| listing.symbol == symbol)
    }

    /// What a broker most likely means by `name`, as with `XAUUSD.r`, `GOLD` or `USTEC`.
    pub fn resembling(name: Symbol) -> Option<&'static Self> {
        let is_spelt =
            |listing: &&Self| listing.symbol.as_str().eq_ignore_ascii_case(name.as_str());
        let wanted = usual_name(name);
        let has_stem = |listing: &&Self| stem(listing.symbol) == wanted;
        Self::all().iter().find(is_spelt).or_else(|| Self::all().iter().find(has_stem))
    }

    /// One ticker may be different companies on different exchanges.
    pub(crate) fn is_share(&self) -> bool {
        self.class.ends_with("share")
    }

    fn is_estimate(&self, key: &str) -> bool {
        let always =
            ["slippage", "max_allowed_spread", "volume_min", "volume_step", "sessions", "holidays"];
        let mut beginnings = self.estimated.split_whitespace().chain(always);
        key != "swap_triple_day" && beginnings.any(|beginning| key.starts_with(beginning))
    }

    /// As a block of `symbols`.
    pub(crate) fn keys(&self, leverage: CatalogueLeverage) -> Keys {
        let leverage = match leverage {
            CatalogueLeverage::Swing => self.leverage_swing,
            CatalogueLeverage::Standard => self.leverage_standard,
        };

        let own = BTreeMap::from([
            ("digits", json!(self.digits)),
            ("contract_size", json!(self.contract_size)),
            ("volume_min", json!(0.01)),
            ("volume_step", json!(0.01)),
            ("volume_max", json!(self.volume_max)),
            ("leverage", json!(leverage)),
            ("profit_currency", json!(self.profit_currency)),
            ("spread_bp", json!(self.spread_bp)),
            ("slippage_bp", json!(self.spread_bp * Factor::HALF)),
            ("max_allowed_spread", json!(self.max_allowed_spread)),
            ("max_allowed_spread_bp", json!(widest_spread_bp(self.spread_bp))),
            ("commission_pct", json!(self.commission_pct)),
            ("commission_per_lot", json!(self.commission_usd)),
            ("commission_currency", json!(self.commission_usd.is_positive().then_some("USD"))),
            ("swap_long_pct_year", json!(self.swap_long_pct_year)),
            ("swap_short_pct_year", json!(self.swap_short_pct_year)),
        ]);
        let shared =
            [&self.class, self.symbol.as_str()].into_iter().filter_map(|name| CLASSES.get(name));
        let own = own.into_iter().map(|(key, value)| (key.to_owned(), value));
        own.chain(shared.filter_map(Value::as_object).flat_map(Keys::clone)).collect()
    }
}

impl Config {
    /// The symbol's keys that come from the catalogue, and that the firm has not stated or shown.
    pub fn estimates(&self, symbol: Symbol) -> Vec<String> {
        let Some(listing) = self.listing_behind(symbol) else { return Vec::new() };
        let stated = self.block_stated(symbol);
        let keys = self.spec(symbol).map(SymbolSpec::keys).unwrap_or_default().into_iter();
        let kept = keys.filter(|(key, _, is_empty)| !is_empty && stated.get(key).is_none());
        kept.map(|(key, ..)| key).filter(|key| listing.is_estimate(key)).collect()
    }

    /// The symbol's own, or that of the one which it is `like`.
    pub(crate) fn listing_behind(&self, symbol: Symbol) -> Option<&'static Listing> {
        let like = self.block_stated(symbol)["like"].as_str().and_then(|name| name.parse().ok());
        Listing::of(like.unwrap_or(symbol))
    }

    fn block_stated(&self, symbol: Symbol) -> Value {
        let stated = Value::from(yaml(&self.text().compliance).unwrap_or_default());
        stated["symbols"][symbol.as_str()].clone()
    }
}
