//! A symbol as the broker has it, written for `compliance.yaml`.

use rickbrain_config::{Config, Listing, SymbolSpec, widest_spread_bp};
use rickbrain_events::{Factor, Side};

use crate::reply::Terms;

/// These would otherwise come from what the symbol is like, so each is written even where it is empty.
const ALWAYS: [&str; 7] = [
    "stops_level",
    "profit_currency",
    "swap_long_pct_year",
    "swap_short_pct_year",
    "swap_triple_day",
    "sessions",
    "session_zone",
];

const OF_COMMISSION: [&str; 3] = ["commission_pct", "commission_per_lot", "commission_currency"];
/// What no terminal shows.
const OF_CATALOGUE: [&str; 3] = ["max_allowed_spread", "gap_atr", "holidays"];
const BASIS_POINTS: Factor = Factor::new(10_000, 0);
/// A swap beyond this share a year shows a futures curve, and does not scale with the price.
const YEARLY_SWAP_USUAL: f64 = 1.0;

/// Indented to stand under `symbols`. None if the terminal has stated too little.
pub(crate) fn block(terms: &Terms, config: &Config) -> Option<String> {
    let (described, bid) = (terms.described.as_ref()?, terms.bid);
    let like = Listing::resembling(described.symbol).map(|listing| listing.symbol);
    let listed =
        like.and_then(|like| Some((like, config.covering([like]).ok()?.spec(like)?.clone())));
    let listed = listed.filter(|(_, spec)| spec.profit_currency == described.profit_currency);
    let known = listed.as_ref().map(|(_, spec)| spec);
    let mut spec = terms.word().laid_over(known, config.rules.account_currency)?;
    // A swap in points is one day's figure. As a share of the price it holds over history.
    let yearly = [Side::Long, Side::Short].map(|side| spec.yearly_swap(side, bid).to_f64());
    if yearly.iter().all(|share| share.abs() <= YEARLY_SWAP_USUAL) {
        let [long, short] = yearly.map(|share| Factor::from_f64((share * 1e5).round() / 1e5));
        (spec.swap_long_pct_year, spec.swap_short_pct_year) = (long, Some(short));
        (spec.swap_long_points, spec.swap_short_points) = (None, None);
    }

    let spread = (terms.ask - bid).max(spec.tick_size());
    let is_widest = |spec: &SymbolSpec| spec.spread_limit(bid).is_some_and(|most| most < spread);
    // A weekend's or a rollover's quote must neither loosen the limit nor stand for the usual cost.
    let is_abnormal = known.is_some_and(is_widest);
    let is_dearer = known.is_none_or(|spec| spec.spread_at(bid) < spread) && !is_abnormal;
    let quoted =
        (spread.ratio(bid) * BASIS_POINTS).ceil_to(Factor::new(1, 2)).min(Factor::new(1_000, 0));
    (spec.spread_bp, spec.slippage_bp) = (Some(quoted), Some(quoted * Factor::HALF));
    spec.max_allowed_spread_bp = Some(widest_spread_bp(quoted));

    let is_written = |key: &str, is_empty: bool| match key {
        "spread_bp" | "slippage_bp" => is_dearer && bid.is_positive(),
        "max_allowed_spread_bp" => known.is_none() && bid.is_positive(),

        _ if OF_COMMISSION.contains(&key) => !is_empty && described.commission.is_some(),
        _ => ALWAYS.contains(&key) || !(is_empty || OF_CATALOGUE.contains(&key)),
    };
    let keys = spec.keys().into_iter().filter(|(key, _, is_empty)| is_written(key, *is_empty));
    let lines = keys.map(|(key, value, _)| match key.as_str() {
        "spread_bp" | "max_allowed_spread_bp" => {
            format!("{key}: {value}   # by that moment's quote")
        }
        "leverage" if described.leverage.is_empty() => format!("{key}: {value}   # not stated"),
        _ => format!("{key}: {value}"),
    });
    let first = match (&listed, described.commission) {
        (Some((like, _)), _) => Some(format!("like: {}   # for what no terminal shows", quoted_text(like))),
        (None, None) => Some("# No deal shows a commission. Add commission_pct or commission_per_lot, if there is one.".to_owned()),
        (None, Some(_)) => None,
    };
    let wide = is_abnormal.then(|| {
        format!(
            "# Quoted {quoted} basis points wide, at which nothing opens. If that is usual here, set \
             spread_bp and max_allowed_spread_bp."
        )
    });
    let lines: String =
        first.into_iter().chain(wide).chain(lines).map(|line| format!("\n    {line}")).collect();
    Some(format!("  {}:{lines}", quoted_text(described.symbol)))
}

/// As YAML and TOML both read it, whatever it holds.
pub fn quoted_text(text: impl ToString) -> String {
    let escaped = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        ' '..='~' => letter.to_string(),
        _ if letter.is_alphanumeric() => letter.to_string(),
        _ => format!("\\U{:08x}", u32::from(letter)),
    };
    format!("\"{}\"", text.to_string().chars().map(escaped).collect::<String>())
}
