//! The hashed files as one value.

use std::path::Path;

use rickbrain_events::{BySymbol, ConfigHash, ConfigText, Digest as ModelDigest, Symbol};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::parse::{Keys, parse_compliance, parse_thresholds, read_thresholds, yaml};
use crate::recorded::{RESOLVED, Resolved, json_of};
use crate::sources::read_strategies;
use crate::specs::Specs;
use crate::{
    Compliance, ConfigError, Listed, Listing, Model, Roster, Schedule, SymbolSpec, Thresholds,
    Trained, Word, read_text, spec_text, symbol_blocks,
};

pub const COMPLIANCE_FILE: &str = "compliance.yaml";
pub const THRESHOLDS_FILE: &str = "thresholds.json";

/// The default knows no symbol, so nothing trades before a config is loaded.
#[derive(Debug, Clone, Default)]
pub struct Config {
    pub rules: Compliance,
    pub thresholds: Thresholds,
    pub(crate) specs: Specs,
    pub(crate) roster: Option<Roster>,
    /// What a terminal has said. Only a config in force holds any.
    pub(crate) words: BySymbol<Word>,
    hash: ConfigHash,
    text: ConfigText,
    /// As JSON: each whole file, which leaves nothing to a default.
    pub(crate) resolved: String,
}

/// With the other files, they must fit one commit of the log.
const CARRIED_BYTES_MAX: usize = 8 << 20;

/// What `compliance.yaml` comes to. It is most of what reading a config costs.
#[derive(Clone)]
pub(crate) struct Rulebook {
    rules: Compliance,
    specs: Specs,
    resolved: Box<RawValue>,
}

impl Rulebook {
    /// `text` is the file, in which a fault is placed.
    pub(crate) fn of(keys: Keys, text: &str) -> Result<Self, ConfigError> {
        let (rules, specs, resolved) =
            parse_compliance(keys).map_err(|fault| fault.place(COMPLIANCE_FILE, text))?;
        let resolved =
            to_raw_value(&resolved).map_err(|it| ConfigError::new(RESOLVED, None, it))?;
        Ok(Self { rules, specs, resolved })
    }
}

/// The same files with the same meaning. Two builds may spell `resolved` differently.
impl PartialEq for Config {
    fn eq(&self, other: &Self) -> bool {
        let Self { rules, thresholds, specs, roster, text, words: _, hash: _, resolved: _ } = self;
        (rules, thresholds, specs, roster, text)
            == (&other.rules, &other.thresholds, &other.specs, &other.roster, &other.text)
    }
}

impl Config {
    pub fn load(directory: &Path) -> Result<Self, ConfigError> {
        let compliance = read_text(&directory.join(COMPLIANCE_FILE))?;
        let thresholds = read_text(&directory.join(THRESHOLDS_FILE))?;
        let models = read_models(directory, &thresholds)?;
        let strategies = read_strategies(directory)?;
        let programs = strategies.iter().flat_map(|one| &one.files).map(|file| &file.text);
        if programs.chain(&models).map(String::len).sum::<usize>() > CARRIED_BYTES_MAX {
            let cause = "its programs and models may have 8 MiB in all, since the log holds them";
            return Err(ConfigError::new(directory.display(), None, cause));
        }
        Self::parse(&ConfigText { compliance, thresholds, models, strategies }).map_err(|error| {
            ConfigError { file: directory.join(&error.file).display().to_string(), ..error }
        })
    }

    /// With this build's defaults. For a config from a log, see [`Self::recorded`].
    pub fn parse(text: &ConfigText) -> Result<Self, ConfigError> {
        let mut keys = yaml(&text.compliance)?;
        let tuned = read_thresholds(&text.thresholds).unwrap_or_default().symbols;
        let of_text = |listing| Roster::of(Roster::stated(listing)?, listing);
        let roster = text.strategies.as_ref().map(|text| of_text(&text.listing)).transpose()?;
        let listed = roster.iter().flat_map(Roster::iter).flat_map(Listed::named_symbols);
        symbol_blocks::resolve(&mut keys, tuned.into_keys().chain(listed))
            .and_then(|()| crate::closure_dates::check(&keys))
            .map_err(|fault| fault.place(COMPLIANCE_FILE, &text.compliance))?;
        Self::build(text, Rulebook::of(keys, &text.compliance)?, &text.thresholds, roster)
    }

    /// With the catalogue's spec for each of these that has none yet. A run takes only those that it
    /// needs, since every projection and every trial reads them all.
    pub fn covering(&self, symbols: impl IntoIterator<Item = Symbol>) -> Result<Self, ConfigError> {
        let lacking = symbols.into_iter().filter(|&symbol| self.spec(symbol).is_none());
        let listings: Vec<&Listing> = lacking.filter_map(Listing::of).collect();
        if listings.is_empty() {
            return Ok(self.clone());
        }
        let leverage = symbol_blocks::take_leverage(&mut yaml(&self.text.compliance)?)
            .map_err(|fault| fault.place(COMPLIANCE_FILE, &self.text.compliance))?;
        let mut resolved: Resolved = json_of(&self.resolved)?;
        for listing in listings {
            let block = symbol_blocks::listed_block(listing, leverage);
            resolved.compliance["symbols"][listing.symbol.as_str()] = block.into();
        }
        Self::of_resolved(&self.text, &resolved)
    }

    /// The values come from the other arguments; `text` is what they were made from.
    ///
    /// Recorded configs pass through here and through [`Rulebook::of`], so no check in either may
    /// ever become stricter. One that is added later belongs in [`Self::parse`].
    pub(crate) fn build(
        text: &ConfigText,
        Rulebook { rules, specs, resolved: compliance }: Rulebook,
        thresholds: &str,
        roster: Option<Roster>,
    ) -> Result<Self, ConfigError> {
        let mut thresholds = parse_thresholds(thresholds, &specs)?;
        if let Some((roster, text)) = roster.as_ref().zip(text.strategies.as_ref()) {
            roster.check_symbols(&specs, &text.listing)?;
        }
        let resolved =
            Resolved { compliance, thresholds: json!(thresholds), strategies: json!(roster) };
        let resolved = serde_json::to_string(&resolved).unwrap_or_default();
        thresholds.trained = Trained::find(&thresholds.models, &text.models)?;
        let hash = hash_of(text);
        let mut text = text.clone();
        let named = thresholds.models.values();
        let find = |&digest| text.models.iter().find(|model| ModelDigest::of(model) == digest);
        text.models = named.filter_map(find).cloned().collect();
        Ok(Self {
            rules,
            thresholds,
            specs,
            roster,
            words: BySymbol::default(),
            hash,
            text,
            resolved,
        })
    }

    #[inline]
    pub fn hash(&self) -> ConfigHash {
        self.hash
    }

    pub fn text(&self) -> &ConfigText {
        &self.text
    }

    /// Whether `compliance.yaml` gives this key, at its top or for the present phase.
    pub fn states(&self, key: &str) -> bool {
        let keys = Value::from(yaml(&self.text.compliance).unwrap_or_default());
        !keys[key].is_null() || !keys["phases"][self.rules.phase.to_string()][key].is_null()
    }

    /// Those that `compliance.yaml` has a block for.
    pub fn symbols_stated(&self) -> impl Iterator<Item = Symbol> {
        let keys = Value::from(yaml(&self.text.compliance).unwrap_or_default());
        self.symbols().filter(move |symbol| keys["symbols"].get(symbol.as_str()).is_some())
    }

    /// Those that have a spec.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.specs.iter().map(|(symbol, _)| symbol)
    }

    #[inline]
    pub fn spec(&self, symbol: Symbol) -> Option<&SymbolSpec> {
        self.specs.get(symbol)
    }

    #[inline]
    pub fn word(&self, symbol: Symbol) -> Option<&Word> {
        self.words.get(symbol)
    }

    /// The spec, or an error that holds a block to add.
    pub fn require_spec(&self, symbol: Symbol) -> Result<&SymbolSpec, ConfigError> {
        self.spec(symbol).ok_or_else(|| {
            let cause = format!("{symbol} has no spec. {}", spec_text::suggestion(symbol));
            ConfigError::new(COMPLIANCE_FILE, None, cause)
        })
    }

    pub fn schedule(&self, symbol: Symbol) -> Option<Schedule<'_>> {
        self.spec(symbol).map(|spec| Schedule { symbol, spec, rules: &self.rules })
    }
}

fn hash_of(text: &ConfigText) -> ConfigHash {
    let mut digest = Sha256::new_with_prefix(&text.compliance).chain_update(&text.thresholds);
    if let Some(strategies) = &text.strategies {
        let files = strategies.files.iter().flat_map(|file| [&file.path, &file.text]);
        for part in [&strategies.listing].into_iter().chain(files) {
            digest = digest.chain_update([0]).chain_update(part);
        }
    }
    let mut hash = ConfigHash::default();
    hash.0.copy_from_slice(&digest.finalize()[..6]);
    hash
}

/// Thresholds that cannot be read name none, and parsing them says why.
fn read_models(directory: &Path, thresholds: &str) -> Result<Vec<String>, ConfigError> {
    let named = read_thresholds(thresholds).unwrap_or_default().models;
    let read = |digest| {
        let path = directory.join(Model::path(digest));
        let missing = "is missing, and thresholds.json names it; copy `models/` with the config";
        if path.exists() {
            read_text(&path)
        } else {
            Err(ConfigError::new(path.display(), None, missing))
        }
    };
    named.into_values().map(read).collect()
}
