//! A config as the log holds it. It means the same to every build, whatever that build's defaults.

use std::cell::RefCell;
use std::fmt::Display;

use rickbrain_events::{ConfigLoaded, ConfigText, Event, Record, UnreadableConfig};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::config::Rulebook;
use crate::parse::{Keys, add_symbols, laid_over, yaml};
use crate::{COMPLIANCE_FILE, Config, ConfigError, Roster};

/// What an error calls it.
pub(crate) const RESOLVED: &str = "the resolved config";

/// The files, with every key.
#[derive(Serialize, Deserialize)]
pub(crate) struct Resolved<Rules = Value> {
    pub(crate) compliance: Rules,
    pub(crate) thresholds: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub(crate) strategies: Value,
}

/// The same, with the rules left as text.
pub(crate) type RulesUnread = Resolved<Box<RawValue>>;

/// What a key meant when a log of format 1 left it out. The file is frozen.
#[derive(Deserialize)]
struct Format1Defaults {
    compliance: Keys,
    symbols: Keys,
    any_symbol: Keys,
    thresholds: Value,
    any_own_agent: Value,
}

impl Config {
    /// What goes into the log.
    pub fn record(&self) -> ConfigLoaded {
        let ConfigText { compliance, thresholds, models, strategies } = self.text().clone();
        ConfigLoaded {
            compliance,
            thresholds,
            models,
            strategies,
            resolved: Some(self.resolved.clone()),
        }
    }

    /// No default of this build's is used: a record that lacks a key is refused. So whoever adds a
    /// key fills it in here for older records, with the value that says what their builds did.
    pub fn recorded(loaded: &ConfigLoaded) -> Result<Self, ConfigError> {
        thread_local! {
            /// Each projection of a run reads the same record, and a copy costs far less.
            static LAST_READ: RefCell<Option<(ConfigLoaded, Config)>> = const { RefCell::new(None) };
        }
        LAST_READ.with_borrow_mut(|last| match last {
            Some((record, config)) if record == loaded => Ok(config.clone()),
            _ => Ok(last.insert((loaded.clone(), Self::read(loaded)?)).1.clone()),
        })
    }

    fn read(loaded: &ConfigLoaded) -> Result<Self, ConfigError> {
        let ConfigLoaded { compliance, thresholds, models, strategies, resolved } = loaded.clone();
        let text = ConfigText { compliance, thresholds, models, strategies };
        let stated = resolved.map_or_else(|| of_format_1(&text), Ok)?;
        let config = Self::of_resolved(&text, &json_of::<RulesUnread>(&stated)?)?;
        // The usual case: it reads back as it was written, so it lacks nothing.
        if stated == config.resolved {
            return Ok(config);
        }
        match first_missing(&json_of(&config.resolved)?, &json_of(&stated)?) {
            Some(key) => Err(ConfigError::new(RESOLVED, None, format_args!("it lacks `{key}`"))),
            None => Ok(config),
        }
    }

    /// Takes on the config in this record, if it holds one.
    pub fn follow(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        if let Event::ConfigLoaded(loaded) = &record.event {
            *self = Self::recorded(loaded).map_err(|error| UnreadableConfig {
                record: record.id,
                cause: error.without_line().into(),
            })?;
        }
        Ok(())
    }

    pub(crate) fn of_resolved(
        text: &ConfigText,
        keys: &Resolved<impl Display>,
    ) -> Result<Self, ConfigError> {
        let roster = keys.strategies.as_array().map(|entries| Roster::of(entries.clone(), ""));
        let rulebook = rulebook_of(keys.compliance.to_string(), &text.compliance)?;
        Self::build(text, rulebook, &keys.thresholds.to_string(), roster.transpose()?)
    }
}

fn rulebook_of(json: String, file: &str) -> Result<Rulebook, ConfigError> {
    thread_local! {
        /// The trials of a search mostly share their rules.
        static LAST_READ: RefCell<Option<(String, Rulebook)>> = const { RefCell::new(None) };
    }
    LAST_READ.with_borrow_mut(|last| match last {
        Some((read, rulebook)) if *read == json => Ok(rulebook.clone()),
        _ => {
            let rulebook = Rulebook::of(json_of(&json)?, file)?;
            Ok(last.insert((json, rulebook)).1.clone())
        }
    })
}

pub(crate) fn json_of<T: de::DeserializeOwned>(text: &str) -> Result<T, ConfigError> {
    serde_json::from_str(text).map_err(|error| ConfigError::new(RESOLVED, None, error))
}

/// As a later format would have recorded it.
fn of_format_1(text: &ConfigText) -> Result<String, ConfigError> {
    let defaults: Format1Defaults = json_of(include_str!("../fixtures/v1/defaults.json"))?;
    let mut compliance = defaults.compliance;
    compliance.insert("named_releases".to_owned(), Value::Array(Vec::new()));
    compliance.insert("allow_short".to_owned(), false.into());
    compliance.extend(yaml(&text.compliance)?);
    add_symbols(&mut compliance, defaults.symbols, &defaults.any_symbol)
        .map_err(|fault| fault.place(COMPLIANCE_FILE, &text.compliance))?;

    let mut thresholds = laid_over(defaults.thresholds, json_of(&text.thresholds)?);
    let own_agents = thresholds.pointer_mut("/agents/own").and_then(Value::as_object_mut);
    for agent in own_agents.into_iter().flat_map(Keys::values_mut) {
        *agent = laid_over(defaults.any_own_agent.clone(), agent.take());
    }
    Ok(json!(Resolved { compliance, thresholds, strategies: Value::Null }).to_string())
}

/// A key that has a value in `read`, and none in `stated`. One that is empty says nothing.
fn first_missing(read: &Value, stated: &Value) -> Option<String> {
    let under = |key: &dyn ToString, read, stated: Option<&Value>| match stated {
        Some(stated) => Some(format!("{}.{}", key.to_string(), first_missing(read, stated)?)),
        None => (!is_empty(read)).then(|| key.to_string()),
    };
    match (read, stated) {
        (Value::Object(read), Value::Object(stated)) => {
            read.iter().find_map(|(key, value)| under(key, value, stated.get(key)))
        }
        (Value::Array(read), Value::Array(stated)) => {
            read.iter().enumerate().find_map(|(at, value)| under(&at, value, stated.get(at)))
        }
        _ => None,
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(keys) => keys.values().all(is_empty),
        _ => false,
    }
}

/// A snapshot keeps what the log does.
impl Serialize for Config {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (!self.resolved.is_empty()).then(|| self.record()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Config {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let loaded = Option::<ConfigLoaded>::deserialize(deserializer)?;
        loaded.as_ref().map_or(Ok(Self::default()), Self::recorded).map_err(de::Error::custom)
    }
}
