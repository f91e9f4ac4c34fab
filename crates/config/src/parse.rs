//! From a file's keys to checked values, and back to every key that those values stand for.

use std::collections::BTreeMap;

use rickbrain_events::{AccountPhase, Symbol};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::check::{Fault, require};
use crate::specs::Specs;
use crate::{COMPLIANCE_FILE, Compliance, ConfigError, SymbolSpec, THRESHOLDS_FILE, Thresholds};

pub(crate) type Keys = Map<String, Value>;

pub(crate) fn yaml(text: &str) -> Result<Keys, ConfigError> {
    let keys: Option<Keys> = serde_saphyr::from_str(text).map_err(|error| {
        let line = error.location().map(|location| location.line() as usize);
        ConfigError::syntax(COMPLIANCE_FILE, text, line, error.without_snippet())
    })?;
    Ok(keys.unwrap_or_default())
}

pub(crate) fn typed<T: DeserializeOwned>(value: impl Into<Value>) -> Result<T, Fault> {
    serde_path_to_error::deserialize(value.into()).map_err(|error| Fault::of_serde(&error))
}

/// Takes out a section that holds a block of keys for each name.
fn take_blocks<K>(keys: &mut Keys, section: &str) -> Result<BTreeMap<K, Keys>, Fault>
where
    K: DeserializeOwned + Ord,
{
    let blocks: Option<_> = typed(keys.remove(section)).map_err(|fault| fault.under(section))?;
    Ok(blocks.unwrap_or_default())
}

/// As format 1 did: lays the file's `symbols` over `known`, and starts any other from `any_symbol`.
pub(crate) fn add_symbols(keys: &mut Keys, known: Keys, any_symbol: &Keys) -> Result<(), Fault> {
    let mut blocks: BTreeMap<Symbol, Keys> = typed(known)?;
    for (symbol, stated) in take_blocks(keys, "symbols")? {
        blocks.entry(symbol).or_insert_with(|| any_symbol.clone()).extend(stated);
    }
    keys.insert("symbols".to_owned(), json!(blocks));
    Ok(())
}

/// The rules of the present phase, the specs, and the file with every key filled in.
pub(crate) fn parse_compliance(mut keys: Keys) -> Result<(Compliance, Specs, Value), Fault> {
    let stated = Value::from(keys.clone());
    let specs = parse_specs(take_blocks(&mut keys, "symbols")?)?;
    let phases: BTreeMap<AccountPhase, Keys> = take_blocks(&mut keys, "phases")?;
    let mut rules: Compliance = typed(keys.clone())?;
    for key in Compliance::REQUIRED {
        require(keys.contains_key(key), key, "is missing; copy it from the firm's terms")?;
    }
    rules.check(&specs)?;
    let mut defaults = json!(rules);
    defaults["symbols"] = json!(specs);
    // What the file states is kept as it is spelt, so it is sure to be read back the same.
    let resolved = laid_over(defaults, stated);
    // Every phase is checked now, so that a mistake does not wait for the day it is reached.
    for (phase, overrides) in phases {
        let in_phase = || {
            require(!overrides.contains_key("phase"), "phase", "belongs at the top level")?;
            let rules: Compliance =
                typed(keys.clone().into_iter().chain(overrides).collect::<Keys>())?;
            rules.check(&specs).map(|()| rules)
        };
        let in_phase = in_phase().map_err(|fault| fault.under(format_args!("phases.{phase}")))?;
        if phase == rules.phase {
            rules = in_phase;
        }
    }
    Ok((rules, specs, resolved))
}

fn parse_specs(blocks: BTreeMap<Symbol, Keys>) -> Result<Specs, Fault> {
    let parse = |(symbol, keys): (Symbol, Keys)| {
        let spec = typed(keys).and_then(|spec: SymbolSpec| spec.check().map(|()| (symbol, spec)));
        spec.map_err(|fault| fault.under(format_args!("symbols.{symbol}")))
    };
    blocks.into_iter().map(parse).collect()
}

/// Unchecked.
pub(crate) fn read_thresholds(text: &str) -> Result<Thresholds, ConfigError> {
    let syntax = |error: serde_json::Error| {
        ConfigError::syntax(THRESHOLDS_FILE, text, Some(error.line()), error)
    };
    // serde would also read a struct from an array, by position.
    serde_json::from_str::<Keys>(text).map_err(syntax)?;
    let mut json = serde_json::Deserializer::from_str(text);
    serde_path_to_error::deserialize(&mut json).map_err(|error| {
        let placed = Fault::of_serde(&error).place(THRESHOLDS_FILE, text);
        ConfigError { line: Some(error.inner().line()), ..placed }
    })
}

pub(crate) fn parse_thresholds(text: &str, specs: &Specs) -> Result<Thresholds, ConfigError> {
    let thresholds = read_thresholds(text)?;
    thresholds.check(specs).map_err(|fault| fault.place(THRESHOLDS_FILE, text))?;
    Ok(thresholds)
}

/// Sections are merged key by key. Anything else that is stated replaces its default.
pub(crate) fn laid_over(defaults: Value, stated: Value) -> Value {
    match (defaults, stated) {
        (Value::Object(mut all), Value::Object(stated)) => {
            for (key, value) in stated {
                let place = all.entry(key).or_insert(Value::Null);
                *place = laid_over(place.take(), value);
            }
            all.into()
        }
        (_, stated) => stated,
    }
}
