//! What counts as an answer, from a model and from an own agent.

use rickbrain_events::{Decision, Judgement, ServiceError, ServiceFault};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::endpoint::not_as_documented;

pub(crate) const BODY_BYTES_MAX: usize = 256 << 10;
const MODEL_REASONING_CHARACTERS_MAX: usize = 300;
const AGENT_REASONING_CHARACTERS_MAX: usize = 1_000;
const UNDECIDED: f64 = 0.5;

/// What a reply's envelope held.
#[derive(Default)]
pub(crate) struct Completion {
    pub(crate) model: Option<String>,
    pub(crate) prompt_tokens: u32,
    pub(crate) answer_tokens: u32,
    pub(crate) text: String,
    /// Why the text is no whole answer, however good it looks.
    pub(crate) flaw: Option<ServiceFault>,
}

/// One number and no decision: a model that says "flat, 0.95" means the opposite of 0.95 for long.
pub(crate) fn model_schema(states_length: bool) -> Value {
    let mut reasoning = json!({ "type": "string" });
    if states_length {
        reasoning["maxLength"] = MODEL_REASONING_CHARACTERS_MAX.into();
    }
    let support = json!([{ "type": "integer", "minimum": 0, "maximum": 100 }, { "type": "null" }]);
    json!({
        "type": "object",
        "properties": { "reasoning": reasoning, "support": { "anyOf": support } },
        "required": ["reasoning", "support"],
        "additionalProperties": false,
    })
}

pub(crate) fn of_model(text: &str) -> Result<Judgement, ServiceFault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Answer {
        reasoning: String,
        /// With its own reader, a missing key is an error and not a null.
        #[serde(deserialize_with = "Option::deserialize")]
        support: Option<u8>,
    }
    let Answer { reasoning, support } = object(text)?;
    require(support.is_none_or(|support| support <= 100), "support is over 100")?;
    require(reasoning.chars().count() <= MODEL_REASONING_CHARACTERS_MAX, "reasoning is too long")?;
    let confidence = f64::from(support.unwrap_or(0)) / 100.0;
    let decision = match support {
        None => Decision::Abstain,
        Some(_) if confidence > UNDECIDED => Decision::Long,
        Some(_) => Decision::Flat,
    };
    Ok(Judgement { decision, confidence, veto: false, reasoning })
}

pub(crate) fn of_agent(text: &str) -> Result<Judgement, ServiceFault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Answer {
        decision: Decision,
        confidence: Option<f64>,
        #[serde(default)]
        veto: bool,
        #[serde(default)]
        reasoning: String,
    }
    let Answer { decision, confidence, veto, reasoning } = object(text)?;
    let fits = match (decision, confidence) {
        (Decision::Abstain, _) => !veto,
        (Decision::Long, Some(level)) => (UNDECIDED..=1.0).contains(&level) && !veto,
        (Decision::Flat, Some(level)) => (0.0..=UNDECIDED).contains(&level),
        (_, None) => false,
    };
    require(
        fits,
        "long needs a confidence from 0.5 to 1, flat one from 0 to 0.5, and a veto flat",
    )?;
    require(reasoning.chars().count() <= AGENT_REASONING_CHARACTERS_MAX, "reasoning is too long")?;
    let confidence = confidence.filter(|_| decision != Decision::Abstain).unwrap_or(0.0);
    Ok(Judgement { decision, confidence, veto, reasoning })
}

pub(crate) fn object<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, ServiceFault> {
    if text.trim().is_empty() {
        return Err(ServiceError::Empty.into());
    }
    // serde would also read a struct from an array, by position.
    serde_json::from_str::<Map<_, _>>(text).map_err(not_as_documented)?;
    serde_json::from_str(text).map_err(not_as_documented)
}

fn require(holds: bool, cause: &str) -> Result<(), ServiceFault> {
    if holds { Ok(()) } else { Err(ServiceError::Invalid.because(cause)) }
}
