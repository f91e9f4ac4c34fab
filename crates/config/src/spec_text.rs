//! A spec as a block for `compliance.yaml`.

use rickbrain_events::{Currency, Factor, Price, Symbol};
use serde_json::{Value, json};

use crate::names::likely_profit_currency;
use crate::{Listing, SymbolSpec};

const HUNDRED: Factor = Factor::new(100, 0);

impl SymbolSpec {
    /// Every key with its value as YAML, and whether that is what leaving it out would mean.
    pub fn keys(&self) -> Vec<(String, String, bool)> {
        let (own, blank) = (json!(self), json!(Self::blank()));
        let keys = own.as_object().into_iter().flatten();
        keys.map(|(key, value)| (key.clone(), spelt(value), *value == blank[key])).collect()
    }

    /// The spread, the slippage, the commission and a long's swap.
    pub fn costs_in_words(&self) -> [String; 4] {
        let sum = |parts: [(Factor, String); 2], none: &str| {
            let parts = parts.into_iter().filter(|(cost, _)| *cost != Factor::ZERO);
            let parts: Vec<_> = parts.map(|(cost, unit)| format!("{cost}{unit}")).collect();
            if parts.is_empty() { none.to_owned() } else { parts.join(" and ") }
        };
        let distance = |price: Price, bp: Option<Factor>| {
            let price = (Factor::from_raw(price.raw()), String::new());
            sum([price, (bp.unwrap_or_default(), " bp".to_owned())], "0")
        };
        let currency = self.commission_currency.map(|code| format!(" {code}")).unwrap_or_default();
        let per_lot =
            (Factor::from_raw(self.commission_per_lot.raw()), format!("{currency} a lot"));
        let hundredth = Factor::new(1, 2);
        let yearly =
            (self.swap_long_pct_year * HUNDRED + hundredth * Factor::HALF).floor_to(hundredth);
        let points = (self.swap_long_points.unwrap_or_default(), " points a night".to_owned());
        [
            distance(self.spread, self.spread_bp),
            distance(self.slippage, self.slippage_bp),
            sum([(self.commission_pct * HUNDRED, "%".to_owned()), per_lot], "0 a lot"),
            sum([(yearly, "% a year".to_owned()), points], "0% a year"),
        ]
    }
}

/// A name is quoted as JSON quotes it, which YAML reads too.
fn spelt(value: &Value) -> String {
    let listed = |items: Vec<String>| items.join(", ");
    match value {
        Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
        Value::Array(items) => format!("[{}]", listed(items.iter().map(spelt).collect())),
        Value::Object(keys) => {
            let pairs = keys.iter().map(|(key, value)| format!("{key}: {}", spelt(value)));
            format!("{{ {} }}", listed(pairs.collect()))
        }
        other => other.to_string(),
    }
}

/// What to add for a symbol that has no spec.
pub(crate) fn suggestion(symbol: Symbol) -> String {
    let name = json!(symbol);
    if let Some(Listing { symbol: known, .. }) = Listing::resembling(symbol) {
        return format!(
            "If it is what the catalogue calls {known}, add this, with any key that your broker has \
             otherwise, and pass its directory as --config:\n\nsymbols:\n  {name}: {{ like: {} }}",
            json!(known)
        );
    }
    // Left empty, the block is refused until it is filled in: any figure here would be a guess.
    let currency = likely_profit_currency(symbol).as_ref().map(Currency::to_string);
    format!(
        "`rickbrain config symbols` lists the catalogue. Add `like:` one of those, or fill in this \
         block from the terminal's Specification, and pass its directory as --config:

symbols:
  {name}:
    digits:
    contract_size:
    volume_min: 0.01
    volume_step: 0.01
    volume_max:
    leverage:
    profit_currency: {}
    spread_bp:
    commission_pct:          # a side; or commission_per_lot
    swap_long_points:
    sessions: [\"Mon-Fri 00:05-23:55\"]   # server time; [] for always open",
        currency.unwrap_or_default()
    )
}
