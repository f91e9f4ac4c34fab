//! An operator's commands.

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use rickbrain_events::{Command, Commanded, Strategy, Ticket};
use rickbrain_muscle::{Reply, Request};
use serde::Deserialize;

use crate::call::{Answered, Call, Problem};
use crate::{Operator, Recorded};

/// A longer reason is cut: nothing about its wording may stop a halt.
const REASON_CHARACTERS_MAX: usize = 500;

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Order {
    /// For the log.
    reason: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Pause {
    /// For the log.
    reason: Option<String>,
    /// Only this one. Without it, the whole account.
    strategy: Option<Strategy>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Close {
    ticket: Ticket,
    /// For the log.
    reason: Option<String>,
    /// Close at once, even while the firm bans closing for news.
    #[serde(default)]
    force: bool,
}

/// It closes all of our positions: no field narrows it.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Flatten {
    /// For the log.
    reason: Option<String>,
    /// Close at once, even while the firm bans closing for news.
    #[serde(default)]
    force: bool,
}

impl Order {
    pub(crate) fn given(self, command: Command, call: &Call) -> Commanded {
        let reason = self.reason.unwrap_or_default().chars().take(REASON_CHARACTERS_MAX).collect();
        Commanded { command, by: call.caller(), reason }
    }
}

pub(crate) async fn operator(call: Call) -> Answered {
    let streams = call.status().streams.iter().map(|end| end.stream).collect();
    let scopes = call.scopes().iter().copied().collect();
    Ok(Json(Operator { name: call.caller(), scopes, streams }).into_response())
}

pub(crate) async fn command(mut call: Call, command: Command) -> Answered {
    let Order { reason } = call.json().await?;
    record(call, command, reason).await
}

pub(crate) async fn halt(mut call: Call) -> Answered {
    let Pause { reason, strategy } = call.json().await?;
    record(call, strategy.map_or(Command::Halt, Command::HaltStrategy), reason).await
}

pub(crate) async fn resume(mut call: Call) -> Answered {
    let Pause { reason, strategy } = call.json().await?;
    record(call, strategy.map_or(Command::Resume, Command::ResumeStrategy), reason).await
}

pub(crate) async fn close(mut call: Call) -> Answered {
    let Close { ticket: position, reason, force } = call.json().await?;
    record(call, Command::Close { position, force }, reason).await
}

pub(crate) async fn flatten(mut call: Call) -> Answered {
    let Flatten { reason, force } = call.json().await?;
    record(call, if force { Command::FlattenNow } else { Command::Flatten }, reason).await
}

async fn record(mut call: Call, command: Command, reason: Option<String>) -> Answered {
    match call.ask(Request::Command(Order { reason }.given(command, &call))).await {
        Reply::Done => {
            let status = call.status();
            let (halts, open_positions) = (status.halts.clone(), status.positions.len());
            Ok(Json(Recorded {
                command,
                halts,
                halted_strategies: status
                    .strategies
                    .iter()
                    .filter(|one| one.halted)
                    .map(|one| one.name)
                    .collect(),
                open_positions,
                flatten_waits_until: status.flatten_waits_until,
            })
            .into_response())
        }
        Reply::CommandRefused(why) => Err(Problem::new(StatusCode::CONFLICT, "refused", why)),
        Reply::Throttled => Err(Problem::too_many("too many commands in a minute")),
        _ => Err(Problem::unavailable()),
    }
}
