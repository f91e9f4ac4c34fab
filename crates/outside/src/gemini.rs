//! Gemini's `generateContent`.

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
        "systemInstruction": { "parts": [{ "text": prompt.instructions }] },
        "contents": [{ "role": "user", "parts": [{ "text": prompt.facts }] }],
        "generationConfig": {
            "responseMimeType": "application/json",
            // `maxLength` is not among the keywords that it supports.
            "responseJsonSchema": model_schema(false),
            "maxOutputTokens": model.answer_tokens,
        },
    });
    if let Some(temperature) = model.temperature {
        body["generationConfig"]["temperature"] = temperature.into();
    }
    if let Some(level) = dialect.level {
        body["generationConfig"]["thinkingConfig"] = match level {
            Level::Off => json!({ "thinkingBudget": 0 }),
            Level::Named(name) => json!({ "thinkingLevel": name.to_uppercase() }),
        };
    }
    let method = format!("{}:generateContent", model.name.trim_start_matches("models/"));
    let request = endpoint.client.post(endpoint.below(["models", &method])).json(&body);
    endpoint.key().into_iter().fold(request, |request, key| request.header("x-goog-api-key", key))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reply {
    candidates: Vec<Candidate>,
    prompt_feedback: Feedback,
    usage_metadata: Usage,
    model_version: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Candidate {
    content: Content,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Content {
    parts: Vec<Part>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    text: String,
    thought: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Feedback {
    block_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    prompt_token_count: u32,
    candidates_token_count: u32,
    thoughts_token_count: u32,
}

pub(crate) fn read(body: &str) -> Result<Completion, ServiceFault> {
    let Reply { candidates, prompt_feedback, usage_metadata: usage, model_version } = object(body)?;
    let candidate = candidates.first();
    let finish = candidate.map(|one| one.finish_reason.as_deref());
    let flaw = match (prompt_feedback.block_reason, finish) {
        (Some(reason), _) => Some(ServiceError::Blocked.because(reason)),
        (None, Some(Some("STOP"))) => None,
        (None, None) => Some(ServiceError::Empty.because("no candidate")),
        (None, Some(None)) => Some(ServiceError::CutOff.because("no finishReason")),
        (None, Some(Some(reason @ "MAX_TOKENS"))) => Some(ServiceError::CutOff.because(reason)),
        (None, Some(Some(reason))) => Some(ServiceError::Blocked.because(reason)),
    };
    let parts = candidate.into_iter().flat_map(|one| &one.content.parts);
    Ok(Completion {
        model: model_version,
        prompt_tokens: usage.prompt_token_count,
        answer_tokens: usage.candidates_token_count.saturating_add(usage.thoughts_token_count),
        text: parts.filter(|part| !part.thought).map(|part| part.text.as_str()).collect(),
        flaw,
    })
}
