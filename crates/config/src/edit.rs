//! A config with some keys changed, as the text of files that a person could have written.

use rickbrain_events::{ConfigText, Digest, Phase, SourceFile, StrategiesText};
use serde_json::{Value, json};

use crate::parse::{Keys, parse_thresholds, read_thresholds, yaml};
use crate::recorded::{Resolved, RulesUnread, json_of};
use crate::sources::used_by;
use crate::symbol_blocks::{LEVERAGE_KEY, keys_replaced_by};
use crate::{
    Config, ConfigError, Listing, Model, ModelKind, Roster, STRATEGIES_FILE, THRESHOLDS_FILE,
};

const KEY_PARTS_MAX: usize = 8;
/// What a key of `strategies.yaml` begins with.
pub const STRATEGY_KEYS: &str = "strategies.";

impl Config {
    /// Each key is a dotted path, such as `gate.awake_bars` or `strategies.NAME.params.lookback`.
    pub fn with(&self, changes: &[(String, Value)]) -> Result<Self, ConfigError> {
        let (of_strategies, others): (Vec<_>, Vec<_>) =
            changes.iter().cloned().partition(|(key, _)| key.starts_with(STRATEGY_KEYS));
        let config = match others.is_empty() {
            true => self.clone(),
            false => self.edited(self.text().clone(), &others)?,
        };
        of_strategies.iter().try_fold(config, |config, (key, value)| {
            config.with_strategy_key(&key[STRATEGY_KEYS.len()..], value)
        })
    }

    /// With these entries and their programs in place of `strategies.yaml`. Of two files with one
    /// path, the first counts.
    pub fn with_strategies(
        &self,
        entries: Vec<Value>,
        files: Vec<SourceFile>,
    ) -> Result<Self, ConfigError> {
        let (listing, roster) = (listing_of(&entries), Roster::of(entries, "")?);
        let strategies = Some(StrategiesText { listing, files: used_by(&roster, &files) });
        let covering = self.covering(roster.iter().flat_map(|listed| listed.named_symbols()))?;
        let resolved = RulesUnread { strategies: json!(roster), ..json_of(&covering.resolved)? };
        Self::of_resolved(&ConfigText { strategies, ..self.text().clone() }, &resolved)
    }

    /// The entries of `strategies.yaml`, as it spells them.
    pub fn strategies_stated(&self) -> Result<Vec<Value>, ConfigError> {
        Roster::stated(self.text().strategies.as_ref().map_or("", |text| &text.listing))
    }

    /// The programs' sources.
    pub fn strategy_files(&self) -> Vec<SourceFile> {
        self.text().strategies.iter().flat_map(|text| text.files.clone()).collect()
    }

    fn with_strategy_key(&self, key: &str, value: &Value) -> Result<Self, ConfigError> {
        let mut entries = self.strategies_stated()?;
        let found = entries.iter_mut().find_map(|entry| {
            let rest = key.strip_prefix(entry["name"].as_str()?)?.strip_prefix('.')?;
            Some((entry, rest.splitn(KEY_PARTS_MAX, '.').collect::<Vec<_>>()))
        });
        let cause = "names no strategy of this run; write strategies.NAME.KEY";
        let (entry, path) =
            found.ok_or_else(|| ConfigError::at_key(STRATEGIES_FILE, key, cause))?;
        *place(entry, &path) = value.clone();
        self.with_strategies(entries, self.strategy_files())
    }

    /// With this model file in place of any other of its kind. `file` is what an error calls it.
    pub fn with_model(&self, model: &str, file: &str) -> Result<Self, ConfigError> {
        let (model, mut text) = (Model::parse(model, file)?, self.text().clone());
        // Written afresh, so that an editor's white space does not give it another name.
        let (key, written) = (format!("models.{}", model.kind()), model.text());
        let digest = Digest::of(&written);
        text.models.push(written);
        self.edited(text, &[(key, json!(digest))])
    }

    /// With the plain rule in place of the model of this kind.
    pub fn without_model(&self, kind: ModelKind) -> Result<Self, ConfigError> {
        let mut models = self.thresholds.models.clone();
        models.remove(&kind);
        self.with(&[("models".to_owned(), json!(models))])
    }

    /// Every other key keeps its value, even one that came from another build's defaults.
    fn edited(
        &self,
        mut text: ConfigText,
        changes: &[(String, Value)],
    ) -> Result<Self, ConfigError> {
        let (phase, mut paths) = (self.rules.phase.to_string(), Vec::new());
        for (key, value) in changes {
            let path = self.path(key);
            if path.len() > KEY_PARTS_MAX || path.contains(&"") {
                return Err(ConfigError::new(key, None, "no such key; see docs/config.md"));
            }
            if is_threshold(&path) {
                let unreadable = |error| ConfigError::new(THRESHOLDS_FILE, None, error);
                let mut keys = serde_json::from_str(&text.thresholds).map_err(unreadable)?;
                *place(&mut keys, &path) = value.clone();
                text.thresholds = format!("{keys:#}\n");
                paths.push((true, path));
            } else {
                let path = in_phase(path, &yaml(&text.compliance)?.into(), &phase);
                text.compliance = edited_rules(&text.compliance, &path, value)?;
                paths.push((false, path));
            }
        }
        if paths.iter().all(|&(is_threshold, _)| is_threshold) {
            let mut resolved: RulesUnread = json_of(&self.resolved)?;
            let fresh = json!(parse_thresholds(&text.thresholds, &self.specs)?);
            paths.iter().for_each(|(_, path)| follow(&mut resolved.thresholds, &fresh, path));
            return Self::of_resolved(&text, &resolved);
        }
        let mut resolved: Resolved = json_of(&self.resolved)?;
        let is_of_specs = |(is_threshold, path): &(bool, Vec<&str>)| {
            !is_threshold && matches!(path[0], "symbols" | LEVERAGE_KEY)
        };
        let (of_specs, paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_of_specs);
        // What was edited means what it would in a file, with the defaults of any key that it omits.
        let read = |text| -> Result<Resolved, ConfigError> {
            // The catalogue's specs are slow to add, and only an edit of a spec can change them.
            let symbols = self.symbols().filter(|_| !of_specs.is_empty());
            json_of(&Self::parse(text)?.covering(symbols)?.resolved)
        };
        let fresh = read(&text)?;
        let before = (!of_specs.is_empty()).then(|| read(self.text())).transpose()?;
        let edited: Vec<_> = of_specs.iter().map(|(_, path)| path.as_slice()).collect();
        follow_specs(&mut resolved, before.as_ref().unwrap_or(&fresh), &fresh, &edited);
        for (is_threshold, path) in paths {
            match is_threshold {
                true => follow(&mut resolved.thresholds, &fresh.thresholds, &path),
                false => follow(&mut resolved.compliance, &fresh.compliance, &path),
            }
        }
        Self::of_resolved(&text, &resolved)
    }

    /// Whether it is a key of `compliance.yaml`, which is slow to change.
    pub fn is_rules_key(&self, key: &str) -> bool {
        !key.starts_with(STRATEGY_KEYS) && !is_threshold(&self.path(key))
    }

    /// Whether nothing but the scientist reads it. Bars' grades and the models also reach the bridge.
    pub fn is_scientists_key(&self, key: &str) -> bool {
        let path = self.path(key);
        is_threshold(&path) && !matches!(path[0], "data" | "models")
    }

    /// A symbol's name may itself hold dots.
    fn path<'a>(&self, key: &'a str) -> Vec<&'a str> {
        let in_symbol = key.strip_prefix("symbols.").and_then(|rest| {
            let is_known = |one| self.spec(one).is_some() || Listing::of(one).is_some();
            let ends = || rest.rmatch_indices('.').map(|(end, _)| end);
            let known = ends().find(|&end| rest[..end].parse().is_ok_and(is_known));
            let end = if rest.ends_with(".like") { ends().next() } else { known }?;
            Some(["symbols", &rest[..end]].into_iter().chain(rest[end + 1..].split('.')).collect())
        });
        in_symbol.unwrap_or_else(|| key.split('.').collect())
    }
}

fn listing_of(entries: &[Value]) -> String {
    match entries {
        [] => "[]\n".to_owned(),
        _ => entries.iter().map(|entry| format!("- {entry}\n")).collect(),
    }
}

fn follow(ours: &mut Value, theirs: &Value, path: &[&str]) {
    // A later change may have removed it again.
    match path.iter().try_fold(theirs, |section, key| section.get(key)) {
        Some(value) => *place(ours, path) = value.clone(),
        None => ours[path[0]] = theirs[path[0]].clone(),
    }
}

/// One key may change others: a cost's other units, and the symbols that are like its own. So
/// `ours` takes each that differs between the file `before` and `after`, and those `edited`.
fn follow_specs(ours: &mut Resolved, before: &Resolved, after: &Resolved, edited: &[&[&str]]) {
    let [before, after] = [before, after].map(|both| &both.compliance["symbols"]);
    let Some(ours) = ours.compliance["symbols"].as_object_mut() else { return };
    ours.retain(|name, _| before.get(name).is_none() || after.get(name).is_some());
    for (name, block) in after.as_object().into_iter().flatten() {
        let is_edited = |key: &str| {
            edited.iter().any(|path| match path {
                [_, symbol, stated, ..] => {
                    symbol == name && keys_replaced_by(stated).contains(&key)
                }
                [_, symbol] => symbol == name,
                whole => whole == &["symbols"],
            })
        };
        let spec = ours.entry(name).or_insert_with(|| block.clone());
        for (key, value) in block.as_object().into_iter().flatten() {
            if is_edited(key) || before[name][key] != *value {
                spec[key] = value.clone();
            }
        }
    }
}

/// A change at the top level would do nothing where the phase has its own value.
fn in_phase<'a>(path: Vec<&'a str>, keys: &Value, phase: &'a str) -> Vec<&'a str> {
    let is_overridden = keys["phases"][phase].get(path[0]).is_some();
    if is_overridden { [vec!["phases", phase], path].concat() } else { path }
}

fn edited_rules(text: &str, path: &[&str], value: &Value) -> Result<String, ConfigError> {
    let mut keys = Value::from(yaml(text)?);
    *place(&mut keys, path) = value.clone();
    let in_place = with_block(text, path[0], &keys[path[0]]);
    let means_the_same = yaml(&in_place).is_ok_and(|read| keys.as_object() == Some(&read));
    // JSON is YAML too, for a layout in which a key has no lines of its own.
    Ok(if means_the_same { in_place } else { format!("{keys:#}\n") })
}

/// Both files have `phases` and `symbols`.
fn is_threshold(path: &[&str]) -> bool {
    match path {
        ["phases", phase, ..] => serde_json::from_value::<Phase>(json!(phase)).is_ok(),
        ["symbols", rest @ ..] => matches!(rest, [_, "all_phases" | "phases", ..]),
        [section, ..] => read_thresholds(&json!({ *section: {} }).to_string()).is_ok(),
        [] => false,
    }
}

fn place<'a>(keys: &'a mut Value, path: &[&str]) -> &'a mut Value {
    path.iter().fold(keys, |section, &name| {
        if !section.is_object() {
            *section = Keys::new().into();
        }
        &mut section[name]
    })
}

/// Replaces one top-level key's lines, so that every other line keeps its comments.
fn with_block(text: &str, key: &str, value: &Value) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    let opens = |line: &&str| line.strip_prefix(key).is_some_and(|rest| rest.starts_with(':'));
    let start = lines.iter().position(opens).unwrap_or(lines.len());
    let is_inside = |line: &str| line.starts_with([' ', '-']);
    let after = lines.iter().enumerate().skip(start + 1);
    let block =
        after.take_while(|(_, line)| is_inside(line) || line.is_empty() || line.starts_with('#'));
    let last = block.filter(|(_, line)| is_inside(line)).last().map_or(start, |(index, _)| index);
    let line = format!("{key}: {value}");
    lines.splice(start..(last + 1).min(lines.len()), [line.as_str()]);
    lines.join("\n") + "\n"
}
