//! Chat completions, as OpenAI and the servers that follow it speak them.

use reqwest::RequestBuilder;
use rickbrain_events::{Prompt, ServiceError, ServiceFault};
use serde::Deserialize;
use serde_json::json;

use crate::answer::{Completion, model_schema, object};
use crate::dialect::{Dialect, Level};
use crate::endpoint::Endpoint;
use crate::model::Model;

pub(crate) fn request(
    endpoint: &Endpoint,
    model: &Model,
    dialect: Dialect,
    prompt: &Prompt,
) -> RequestBuilder {
    let mut body = json!({
        "model": model.name,
        "messages": [
            { "role": "system", "content": prompt.instructions },
            { "role": "user", "content": prompt.facts },
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": { "name": "verdict", "strict": true, "schema": model_schema(true) },
        },
    });
    body[dialect.limit_key] = model.answer_tokens.into();
    match dialect.level {
        Some(Level::Off) => body["reasoning_effort"] = "none".into(),
        Some(Level::Named(name)) => body["reasoning_effort"] = name.into(),
        None => {}
    }
    if let Some(temperature) = model.temperature {
        body["temperature"] = temperature.into();
    }
    endpoint.post_as_bearer(endpoint.below(["chat", "completions"]), &body)
}

#[derive(Deserialize)]
struct Reply {
    choices: Option<Vec<Choice>>,
    usage: Option<Usage>,
    model: Option<String>,
}

#[derive(Default, Deserialize)]
struct Choice {
    message: Option<Message>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Message {
    content: Option<String>,
    refusal: Option<String>,
}

#[derive(Default, Deserialize)]
struct Usage {
    prompt_tokens: Option<u32>,
    completion_tokens: Option<u32>,
}

pub(crate) fn read(body: &str) -> Result<Completion, ServiceFault> {
    let Reply { choices, usage, model } = object(body)?;
    let choice = choices.into_iter().flatten().next();
    let has_choice = choice.is_some();
    let Choice { message, finish_reason } = choice.unwrap_or_default();
    let Message { content, refusal } = message.unwrap_or_default();
    let flaw = match finish_reason.as_deref() {
        _ if !has_choice => Some(ServiceError::Empty.because("no choice")),
        _ if refusal.is_some_and(|words| !words.is_empty()) => {
            Some(ServiceError::Blocked.because("refusal"))
        }
        Some("stop") => None,
        Some(reason @ "content_filter") => Some(ServiceError::Blocked.because(reason)),
        reason => Some(ServiceError::CutOff.because(reason.unwrap_or("no finish_reason"))),
    };
    let usage = usage.unwrap_or_default();
    Ok(Completion {
        model,
        prompt_tokens: usage.prompt_tokens.unwrap_or(0),
        answer_tokens: usage.completion_tokens.unwrap_or(0),
        text: content.unwrap_or_default(),
        flaw,
    })
}
