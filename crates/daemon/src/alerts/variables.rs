//! The environment variables that name the channels. No error repeats a webhook's value.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use rickbrain_config::ConfigError;
use rickbrain_muscle::Kind;
use strum::VariantArray;

use super::forms::Form;

/// Those that are set and not blank.
pub(super) struct Variables(BTreeMap<String, String>);

/// Whether this variable belongs to a webhook, and so must not be handed to other programs.
pub fn is_alert_secret(name: &str) -> bool {
    form_of(&name.to_uppercase()).is_some()
}

fn form_of(name: &str) -> Option<Form> {
    name.strip_prefix("ALERT_")?.split_once('_')?.0.parse().ok()
}

pub(super) fn wrong(name: &str, cause: impl Display) -> ConfigError {
    ConfigError::new(name, None, cause)
}

impl<Name: Into<String>, Value: Into<String>> FromIterator<(Name, Value)> for Variables {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(pairs: I) -> Self {
        let pairs = pairs.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self(pairs.filter(|(_, value)| !value.trim().is_empty()).collect())
    }
}

impl Variables {
    pub(super) fn of_this_process() -> Self {
        let text = |raw: std::ffi::OsString| raw.to_string_lossy().into_owned();
        // Windows does not mind the case of a name.
        let name_of = |raw| if cfg!(windows) { text(raw).to_uppercase() } else { text(raw) };
        std::env::vars_os().map(|(name, value)| (name_of(name), text(value))).collect()
    }

    pub(super) fn verbatim(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.verbatim(name).map(str::trim)
    }

    pub(super) fn parsed<T: FromStr<Err: Display>>(
        &self,
        name: &str,
    ) -> Result<Option<T>, ConfigError> {
        self.get(name).map(str::parse).transpose().map_err(|error| wrong(name, error))
    }

    /// All of them, unless `PREFIX_KINDS` lists some.
    pub(super) fn kinds(&self, prefix: &str) -> Result<Vec<Kind>, ConfigError> {
        let name = format!("{prefix}_KINDS");
        let Some(list) = self.get(&name) else { return Ok(Kind::VARIANTS.to_vec()) };
        let kinds: Result<_, _> = list.split(',').map(|word| word.trim().parse()).collect();
        kinds.map_err(|_| {
            wrong(&name, "list some of critical, warning, fill and summary, with commas")
        })
    }

    /// Each webhook by the start of its variables, such as `ALERT_SLACK` or `ALERT_SLACK_TEAM`.
    pub(super) fn webhooks(&self) -> Result<BTreeMap<&str, Form>, ConfigError> {
        let ours = self.0.keys().filter_map(|name| Some((name, form_of(name)?)));
        ours.map(|(name, form)| match name.rsplit_once('_') {
            Some((prefix, ending)) if form.endings().contains(&ending) => Ok((prefix, form)),
            // A misspelt one must not pass for a channel that was never wanted.
            _ => Err(wrong(
                name,
                format_args!("it must end in one of _{}", form.endings().join(", _")),
            )),
        })
        .collect()
    }
}
