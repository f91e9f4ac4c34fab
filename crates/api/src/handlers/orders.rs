//! An outside strategy's instruction. It becomes the same record as a program's, and meets the same checks.

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use rickbrain_audit::drop_in_words;
use rickbrain_events::{
    ConfigHash, ExitReason, Instruction, Lots, Price, SizeLimit, Stated, Ticket, Timestamp, TraceId,
};
use rickbrain_muscle::{Reply, Request, Taken};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{claimed_hash, refused, require_alias, unrecorded};
use crate::call::{Answered, Call, Problem};

/// Any other field is refused, since it would ask for something that is not done.
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Order {
    #[cfg_attr(feature = "schema", schemars(flatten))]
    stated: Stated,
    #[cfg_attr(feature = "schema", schemars(flatten))]
    envelope: Envelope,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Envelope {
    /// The caller's own id for this instruction. Sent again, it gets the same answer and no new order.
    trace_id: String,
    /// If it is given, an entry needs it to be the muscle's.
    config_hash: Option<String>,
    /// When it was decided, in RFC 3339. An old entry is refused.
    timestamp: Option<Timestamp>,
}

#[derive(Serialize, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum OrderAction {
    OrderSent,
    Waiting,
    Closing,
    Moved,
    Cancelled,
    #[default]
    None,
    Rejected,
    Suspended,
}

#[derive(Serialize, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct OrderHandled {
    accepted: bool,
    action_taken: OrderAction,
    /// The position's ticket. An entry has one if the broker filled it within three seconds.
    order_ticket: Option<Ticket>,
    /// What is opened or, after a `close`, what stays open.
    lots: Option<Lots>,
    /// The quote that an entry was sized at.
    price: Option<Price>,
    stop: Option<Price>,
    target: Option<Price>,
    /// The rule that set an entry's size.
    limited_by: Option<SizeLimit>,
    /// A stable code.
    rejection_reason: Option<&'static str>,
    /// The reason in words, with its figures.
    detail: Option<String>,
    config_hash: ConfigHash,
    /// The log's id for the instruction, if it was recorded.
    trace_id: Option<TraceId>,
}

impl Order {
    /// In two parts, since serde cannot both flatten a struct and refuse an unknown field.
    fn read(mut fields: Map<String, Value>) -> Result<Self, Problem> {
        let own = ["trace_id", "config_hash", "timestamp"].map(|name| fields.remove_entry(name));
        let own: Map<_, _> = own.into_iter().flatten().collect();
        Ok(Self {
            stated: serde_path_to_error::deserialize(Value::Object(fields))
                .map_err(Problem::malformed)?,
            envelope: serde_path_to_error::deserialize(Value::Object(own))
                .map_err(Problem::malformed)?,
        })
    }
}

fn handled(taken: Taken) -> Result<OrderHandled, Problem> {
    let plain =
        |action_taken| OrderHandled { accepted: true, action_taken, ..OrderHandled::default() };
    Ok(match taken {
        Taken::Nothing => plain(OrderAction::None),
        Taken::Cancelled => plain(OrderAction::Cancelled),
        Taken::Waiting(waits_for) => OrderHandled {
            detail: Some(format!("it waits for {waits_for}")),
            ..plain(OrderAction::Waiting)
        },
        Taken::OrderSent(approved, order_ticket) => OrderHandled {
            order_ticket,
            lots: Some(approved.volume),
            price: Some(approved.price),
            stop: Some(approved.stop),
            target: approved.target,
            limited_by: Some(approved.limited_by),
            ..plain(OrderAction::OrderSent)
        },
        Taken::Planned(plan) => {
            let closes = plan.reason != ExitReason::MovedStop;
            OrderHandled {
                order_ticket: Some(plan.position),
                lots: plan.keep.filter(|_| closes),
                stop: Some(plan.stop),
                target: plan.target,
                ..plain(if closes { OrderAction::Closing } else { OrderAction::Moved })
            }
        }
        Taken::Dropped(reason) => {
            let detail =
                format_args!("the waiting entry was dropped, as {}", drop_in_words(reason));
            return Err(Problem::new(StatusCode::FORBIDDEN, reason.into(), detail));
        }
        Taken::Refused(refusal) => return Err(refused(&refusal)),
    })
}

pub(crate) async fn handle(mut call: Call) -> Answered {
    let Order { stated, envelope } = Order::read(call.json().await?)?;
    require_alias(&envelope.trace_id)?;
    let instruction = Instruction {
        strategy: call.caller(),
        symbol: stated.symbol,
        directive: stated.directive().map_err(Problem::malformed)?,
        time: envelope.timestamp.unwrap_or(Timestamp::NEVER),
        config_hash: envelope.config_hash.as_deref().map(claimed_hash),
        alias: Some(envelope.trace_id),
    };
    let (outcome, trace_id) = match call.ask(Request::Instruction(instruction)).await {
        Reply::Instruction(receipt) => (handled(receipt.taken), Some(receipt.trace)),
        other => (Err(unrecorded(&other, &call)), None),
    };
    let (status, handled) = match outcome {
        Ok(handled) => (StatusCode::OK, handled),
        Err(Problem { status, error, detail }) => {
            let is_away = status == StatusCode::SERVICE_UNAVAILABLE;
            let action_taken = if is_away { OrderAction::Suspended } else { OrderAction::Rejected };
            let (rejection_reason, detail) = (Some(error), Some(detail));
            (
                status,
                OrderHandled { action_taken, rejection_reason, detail, ..OrderHandled::default() },
            )
        }
    };
    let config_hash = call.config().hash();
    Ok((status, Json(OrderHandled { config_hash, trace_id, ..handled })).into_response())
}
