//! From the blocks under `symbols`, the catalogue and each name, to every key of every spec.

use std::collections::{BTreeMap, BTreeSet};

use rickbrain_events::Symbol;
use serde_json::{Value, json};

use crate::check::{Fault, require};
use crate::names::{is_oil, likely_profit_currency, pair_named};
use crate::parse::{Keys, typed};
use crate::shares::COMPANY_KEYS;
use crate::{CatalogueLeverage, Listing, OIL, SymbolSpec};

pub(crate) const LEVERAGE_KEY: &str = "catalogue_leverage";

/// These have a spec in every config. Any other of the catalogue's has one once a file or a run names it.
const BUILT_IN: [&str; 6] = ["AAPL", "BTCUSD", "ETHUSD", "EURUSD", "US100.cash", "XAUUSD"];

/// Ways to say one thing. Stating any of them sets aside what the catalogue has in all.
const SAME_THING: [&[&str]; 8] = [
    &["spread", "spread_bp"],
    &["slippage", "slippage_bp"],
    &["max_allowed_spread", "max_allowed_spread_bp"],
    &["commission_pct", "commission_per_lot"],
    &["swap_long_pct_year", "swap_long_points"],
    &["swap_short_pct_year", "swap_short_points"],
    &["swap_triple_day", "swap_nights"],
    &["leverage", "leverage_tiers"],
];

/// `key`, and the keys whose meaning goes with it.
pub(crate) fn keys_replaced_by(key: &str) -> Vec<&str> {
    let group = SAME_THING.iter().find(|group| group.contains(&key) && key != "leverage_tiers");
    let currency = key.starts_with("commission_").then_some("commission_currency");
    group.map_or(vec![key], |group| group.to_vec()).into_iter().chain(currency).collect()
}

/// Puts whole blocks in the place of the stated ones, and adds those of `also`.
pub(crate) fn resolve(keys: &mut Keys, also: impl Iterator<Item = Symbol>) -> Result<(), Fault> {
    let leverage = take_leverage(keys)?;
    let stated: Option<BTreeMap<Symbol, Option<Keys>>> =
        typed(keys.remove("symbols")).map_err(|fault| fault.under("symbols"))?;
    let stated =
        stated.into_iter().flatten().map(|(name, block)| (name, block.unwrap_or_default()));
    let mut stated: BTreeMap<Symbol, Keys> = stated.collect();
    let named = BUILT_IN.map(Symbol::literal).into_iter().chain(named_by_rules(keys)).chain(also);
    for symbol in named.filter(|&symbol| Listing::of(symbol).is_some()) {
        stated.entry(symbol).or_default();
    }
    let whole = |&symbol: &Symbol| {
        let block =
            whole_block(symbol, &stated, leverage).map(|keys| with_usual_keys(symbol, keys));
        Ok((symbol, block.map_err(|fault| fault.under(format_args!("symbols.{symbol}")))?))
    };
    let blocks: Result<BTreeMap<Symbol, Keys>, Fault> = stated.keys().map(whole).collect();
    keys.insert("symbols".to_owned(), json!(blocks?));
    Ok(())
}

pub(crate) fn take_leverage(keys: &mut Keys) -> Result<CatalogueLeverage, Fault> {
    let stated: Option<_> =
        typed(keys.remove(LEVERAGE_KEY)).map_err(|fault| fault.under(LEVERAGE_KEY))?;
    Ok(stated.unwrap_or_default())
}

pub(crate) fn listed_block(listing: &Listing, leverage: CatalogueLeverage) -> Keys {
    with_usual_keys(listing.symbol, with_named_currencies(listing.symbol, listing.keys(leverage)))
}

fn named_by_rules(keys: &Keys) -> BTreeSet<Symbol> {
    let phases = keys.get("phases").and_then(Value::as_object).into_iter().flat_map(Keys::values);
    let items = |list: Option<&Value>| list.and_then(Value::as_array).cloned().unwrap_or_default();
    let lists = phases.filter_map(Value::as_object).chain([keys]).flat_map(|scope| {
        let closed = items(scope.get("closures")).into_iter().map(|one| items(one.get("symbols")));
        closed
            .chain(items(scope.get("correlation_groups")).into_iter().map(|one| items(Some(&one))))
    });
    lists.flatten().filter_map(|name| name.as_str()?.parse().ok()).collect()
}

fn whole_block(
    symbol: Symbol,
    all: &BTreeMap<Symbol, Keys>,
    leverage: CatalogueLeverage,
) -> Result<Keys, Fault> {
    let mut stated = all.get(&symbol).cloned().unwrap_or_default();
    for key in ["swap_long", "swap_short"] {
        let cause = format_args!("needs its unit: write {key}_points or {key}_pct_year");
        require(!stated.contains_key(key), key, cause)?;
    }
    let like: Option<Symbol> = typed(stated.remove("like")).map_err(|fault| fault.under("like"))?;
    let is_whole = SymbolSpec::REQUIRED.iter().all(|key| stated.contains_key(*key));
    let mut keys = match (like, Listing::of(like.unwrap_or(symbol))) {
        (Some(other), _) if other != symbol && all.contains_key(&other) => {
            let itself = json!(other);
            let is_first = all[&other].get("like").is_none_or(|further| *further == itself);
            require(
                is_first,
                "like",
                format_args!("{other} is itself like another; name that one"),
            )?;
            let mut keys = whole_block(other, all, leverage)?;
            keys.retain(|key, _| !COMPANY_KEYS.contains(&key.as_str()));
            keys
        }
        (Some(other), None) => {
            let near = Listing::resembling(other).map(|one| format!("write {}, or ", one.symbol));
            let advice = format!("{}see `rickbrain config symbols`", near.unwrap_or_default());
            return Err(Fault::new("like", format_args!("{other} has no spec; {advice}")));
        }
        (None, Some(_)) if is_whole && !BUILT_IN.contains(&symbol.as_str()) => Keys::new(),
        (_, Some(listing)) => with_named_currencies(listing.symbol, listing.keys(leverage)),
        (None, None) => {
            let near = Listing::resembling(symbol).filter(|_| !is_whole);
            if let Some(Listing { symbol: near, .. }) = near {
                let required = SymbolSpec::REQUIRED.join(", ");
                return Err(Fault::new("", format_args!("needs `like: {near}`, or {required}")));
            }
            Keys::new()
        }
    };
    keys = with_named_currencies(symbol, keys);
    stated.keys().flat_map(|key| keys_replaced_by(key)).for_each(|key| drop(keys.remove(key)));
    keys.extend(stated);
    Ok(keys)
}

/// The name outranks whatever the symbol is like.
fn with_named_currencies(symbol: Symbol, mut keys: Keys) -> Keys {
    let likely = likely_profit_currency(symbol);
    if let Some(profit) = likely.map(|currency| json!(currency))
        && keys.get("profit_currency") != Some(&profit)
    {
        keys.remove("base_currency");
        keys.insert("profit_currency".to_owned(), profit);
    }
    if let Some((base, _)) = pair_named(symbol) {
        keys.insert("base_currency".to_owned(), json!(base));
    }
    keys
}

/// Recorded configs do not pass through here, so one from before a key stays as its build was.
fn with_usual_keys(symbol: Symbol, mut keys: Keys) -> Keys {
    // A block that cannot be read is refused, with its cause, when it is parsed.
    if let Ok(spec) = typed::<SymbolSpec>(keys.clone()) {
        keys.insert(
            "gap_atr".to_owned(),
            json!(spec.gap_atr.unwrap_or(spec.usual_gap_atr(symbol))),
        );
    }
    let listed = Listing::resembling(symbol).map(|one| one.keys(CatalogueLeverage::default()));
    if let Some(holidays) = listed.and_then(|mut listed| listed.remove("holidays")) {
        keys.entry("holidays").or_insert(holidays);
    }
    if is_oil(symbol) {
        keys.entry("news_currencies").or_insert(json!([OIL]));
    }
    keys
}
