//! An outside strategy's signal. It becomes the same record as the brain's, and meets the same checks.

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use rickbrain_events::{ConfigHash, Signal, State, Strategy, Symbol, Ticket, Timestamp, TraceId};
use rickbrain_muscle::{Reply, Request, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{claimed_hash, refused, require_alias, unrecorded};
use crate::call::{Answered, Call, Problem};

/// Any other field is refused, since it would ask for something that is not done.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Sent {
    /// 1 to be long, 0 to be flat.
    state: i8,
    symbol: Symbol,
    /// From 0 to 1.
    confidence: f64,
    config_hash: String,
    /// The caller's own id for this signal on this symbol. Sent again, it gets the same answer and no new order.
    trace_id: String,
    /// From 0 to 1. Also accepted as `entropy_factor`.
    #[serde(alias = "entropy_factor")]
    entropy: Option<f64>,
    /// `bull`, `neutral` or `bear`, for the learned allocator. Anything else counts as unknown.
    regime: Option<Value>,
    /// When it was decided, in RFC 3339. An old signal is refused.
    timestamp: Option<Timestamp>,
    /// It changes nothing.
    #[serde(rename = "fusion_method")]
    _fusion_method: Option<Value>,
    /// It changes nothing: a strategy is known by its token's name.
    #[serde(rename = "strategy_id")]
    _strategy_id: Option<Value>,
}

#[derive(Serialize, PartialEq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum ActionTaken {
    OrderSent,
    SlTightened,
    None,
    Rejected,
    Suspended,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Handled {
    accepted: bool,
    action_taken: ActionTaken,
    /// The position's ticket, if the broker filled the order within three seconds.
    order_ticket: Option<Ticket>,
    /// A stable code.
    rejection_reason: Option<&'static str>,
    /// The reason in words, with its figures.
    detail: Option<String>,
    config_hash: ConfigHash,
    /// The log's id for the signal, if it was recorded.
    trace_id: Option<TraceId>,
}

impl Sent {
    /// None for a short signal.
    fn into_signal(self, strategy: Strategy) -> Result<Option<Signal>, Problem> {
        let Self { symbol, confidence, entropy, .. } = self;
        let require =
            |holds: bool, rule: &str| if holds { Ok(()) } else { Err(Problem::malformed(rule)) };
        require((-1..=1).contains(&self.state), "state: it is 0 or 1")?;
        require((0.0..=1.0).contains(&confidence), "confidence: it is from 0 to 1")?;
        require(
            entropy.is_none_or(|value| (0.0..=1.0).contains(&value)),
            "entropy: it is from 0 to 1",
        )?;
        require_alias(&self.trace_id)?;
        Ok((self.state >= 0).then(|| Signal {
            symbol,
            state: if self.state == 1 { State::Long } else { State::Flat },
            confidence,
            time: self.timestamp.unwrap_or(Timestamp::NEVER),
            strategy,
            config_hash: claimed_hash(&self.config_hash),
            entropy,
            regime: self.regime.as_ref().and_then(Value::as_str).and_then(|name| name.parse().ok()),
            alias: Some(self.trace_id),
        }))
    }
}

type Outcome = Result<(ActionTaken, Option<Ticket>), Problem>;

async fn submit(call: &mut Call, signal: Option<Signal>) -> (Outcome, Option<TraceId>) {
    let problem = match signal {
        None => Problem::new(
            StatusCode::BAD_REQUEST,
            "short_not_supported",
            "a signal is 0 or 1; POST /api/v1/orders can sell",
        ),

        Some(signal) => match call.ask(Request::Signal(signal)).await {
            Reply::Signal(answer) => {
                let outcome = match answer.verdict {
                    Verdict::Nothing => Ok((ActionTaken::None, None)),
                    Verdict::OrderSent(ticket) => Ok((ActionTaken::OrderSent, ticket)),
                    Verdict::StopTightened => Ok((ActionTaken::SlTightened, None)),
                    Verdict::Refused(refusal) => Err(refused(&refusal)),
                };
                return (outcome, Some(answer.trace));
            }
            other => unrecorded(&other, call),
        },
    };
    (Err(problem), None)
}

pub(crate) async fn handle(mut call: Call) -> Answered {
    let signal = call.json::<Sent>().await?.into_signal(call.caller())?;
    let (outcome, trace_id) = submit(&mut call, signal).await;
    let (status, (action_taken, order_ticket), problem) = match outcome {
        Ok(taken) => (StatusCode::OK, taken, None),
        Err(problem) if problem.status == StatusCode::SERVICE_UNAVAILABLE => {
            (problem.status, (ActionTaken::Suspended, None), Some(problem))
        }
        Err(problem) => (problem.status, (ActionTaken::Rejected, None), Some(problem)),
    };
    let (rejection_reason, detail) = problem.map(|problem| (problem.error, problem.detail)).unzip();
    let (accepted, config_hash) = (status == StatusCode::OK, call.config().hash());
    let handled = Handled {
        accepted,
        action_taken,
        order_ticket,
        rejection_reason,
        detail,
        config_hash,
        trace_id,
    };
    Ok((status, Json(handled)).into_response())
}
