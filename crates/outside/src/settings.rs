//! The `[services]` of `host.toml`. Nothing is called that is not named here.

use std::collections::BTreeMap;

use reqwest::Url;
use rickbrain_events::{ContextFeed, ServiceName, Zone};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub(crate) openbb: Option<OpenbbSettings>,
    /// In the order in which they are tried.
    pub(crate) llm: Vec<LlmSettings>,
    pub(crate) agent: Vec<AgentSettings>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpenbbSettings {
    pub(crate) url: Address,
    pub(crate) preset: Preset,
    /// It holds `user:password`.
    pub(crate) key_variable: Option<Variable>,
    pub(crate) feeds: Option<Vec<ContextFeed>>,
    #[serde(default)]
    pub(crate) routes: BTreeMap<ContextFeed, String>,
    #[serde(default)]
    pub(crate) period_minutes: BTreeMap<ContextFeed, u32>,
    /// Of the times that a feed gives without one.
    #[serde(default)]
    pub(crate) zones: BTreeMap<ContextFeed, Zone>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub(crate) enum Preset {
    #[serde(rename = "openbb-4")]
    Four,
    #[serde(rename = "openbb-5")]
    Five,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LlmSettings {
    pub(crate) name: ServiceName,
    pub(crate) protocol: Protocol,
    pub(crate) url: Address,
    pub(crate) model: String,
    pub(crate) key_variable: Option<Variable>,
    pub(crate) daily_requests: Option<u32>,
    pub(crate) daily_tokens: Option<u64>,
    pub(crate) answer_tokens: Option<u32>,
    #[serde(default)]
    pub(crate) thinking: Thinking,
    pub(crate) temperature: Option<f64>,
    pub(crate) timeout_seconds: Option<u32>,
    pub(crate) breaker_failures: Option<u32>,
    pub(crate) breaker_pause_minutes: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Protocol {
    Gemini,
    Openai,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Thinking {
    /// As little as the model allows, since a question has only seconds.
    #[default]
    Least,
    None,
    Minimal,
    Low,
    Medium,
    High,
    /// Whatever the server does unasked.
    Server,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AgentSettings {
    pub(crate) name: ServiceName,
    pub(crate) url: Address,
    pub(crate) key_variable: Option<Variable>,
    pub(crate) breaker_failures: Option<u32>,
    pub(crate) breaker_pause_minutes: Option<u32>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Address(pub(crate) Url);

/// The name of an environment variable.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Variable(pub(crate) String);

// Neither error repeats the text, which may be a key in the wrong place.

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let url = Url::parse(&String::deserialize(from)?).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| D::Error::custom("expected an http or https URL"))?;
        if url.password().is_some() || !url.username().is_empty() {
            return Err(D::Error::custom("no login belongs in a URL; use key_variable"));
        }
        Ok(Self(url))
    }
}

impl<'de> Deserialize<'de> for Variable {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let name = String::deserialize(from)?;
        let is_plain =
            |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
        let cause = "expected the name of an environment variable, such as GEMINI_API_KEY, and not \
                     the key itself";
        let is_name = !name.is_empty() && name.bytes().all(is_plain);
        is_name.then_some(Self(name)).ok_or_else(|| D::Error::custom(cause))
    }
}
