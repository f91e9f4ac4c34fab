//! How a request is worded for one model.
//!
//! Servers of one protocol disagree: Ollama ignores `max_completion_tokens`, OpenAI's reasoning
//! models refuse `max_tokens`, and each model refuses other levels of thinking. An address does not
//! say what stands behind it, so the wording is found from the refusals.

use crate::settings::{Protocol, Thinking};

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    /// The name of the limit on an answer, in chat completions.
    pub(crate) limit_key: &'static str,
    pub(crate) level: Option<Level>,
    /// What is tried if `level` is refused. A level that the owner chose has nothing after it.
    fallbacks: &'static [Option<Level>],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    Off,
    Named(&'static str),
}

const MINIMAL: Option<Level> = Some(Level::Named("minimal"));
const LOW: Option<Level> = Some(Level::Named("low"));
const OFF: Option<Level> = Some(Level::Off);
const NEWER_LIMIT_KEY: &str = "max_completion_tokens";

impl Dialect {
    pub(crate) fn first(protocol: Protocol, thinking: Thinking) -> Self {
        let (level, fallbacks): (_, &[_]) = match (thinking, protocol) {
            // Gemini 3 takes levels and cannot stop thinking. Gemini 2.5 takes none, and may.
            (Thinking::Least, Protocol::Gemini) => (MINIMAL, &[LOW, OFF, None]),
            (Thinking::Least, Protocol::Openai) => (OFF, &[MINIMAL, LOW, None]),
            (Thinking::None, _) => (OFF, &[]),
            (Thinking::Minimal, _) => (MINIMAL, &[]),
            (Thinking::Low, _) => (LOW, &[]),
            (Thinking::Medium, _) => (Some(Level::Named("medium")), &[]),
            (Thinking::High, _) => (Some(Level::Named("high")), &[]),
            (Thinking::Server, _) => (None, &[]),
        };
        // This key comes first, since a server that dislikes it says so.
        Self { limit_key: "max_tokens", level, fallbacks }
    }

    /// What is left to try after the server rejected this wording with these words.
    pub(crate) fn after_rejection(self, words: &str) -> Option<Self> {
        let words = words.to_lowercase();
        if self.limit_key != NEWER_LIMIT_KEY && words.contains(NEWER_LIMIT_KEY) {
            return Some(Self { limit_key: NEWER_LIMIT_KEY, ..self });
        }
        let (&next, fallbacks) = self.fallbacks.split_first()?;
        if words.contains("think") || words.contains("reasoning") {
            return Some(Self { level: next, fallbacks, ..self });
        }
        // It may not say what it dislikes, so it gets one request with no level at all.
        Some(Self { level: None, fallbacks: &[], ..self })
    }
}
