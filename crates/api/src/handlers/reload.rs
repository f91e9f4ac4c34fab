//! Putting edited files in force. The host reads its own: a caller sends no config.

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use futures_util::future::BoxFuture;
use rickbrain_events::{Command, Commanded, ConfigHash};
use serde::Serialize;

use super::operate::Order;
use crate::Status;
use crate::call::{Answered, Call, Problem};

/// The host's config directory.
pub trait Files: Send + Sync {
    /// Those that differ from what runs. It reads them.
    fn changed(&self) -> Vec<String>;

    /// Gives the hash that ran before. It is seen through even if the future is dropped.
    fn reload(&self, order: Commanded) -> BoxFuture<'static, Result<ConfigHash, NotReloaded>>;
}

#[derive(Debug)]
pub enum NotReloaded {
    Unfit(String),
    Throttled,
    Unavailable,
    /// The muscle has reloaded, and the brain in its process has not.
    BrainLeftBehind,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Reloaded {
    /// The same as the status has, if the files had not changed. Nothing was then recorded.
    former_config_hash: ConfigHash,
    status: Status,
}

pub(crate) async fn reload(mut call: Call) -> Answered {
    let order = call.json::<Order>().await?.given(Command::Reload, &call);
    match call.api().backend.files.reload(order).await {
        Ok(former_config_hash) => {
            let status = super::read::with_changed_files(&mut call).await;
            Ok(Json(Reloaded { former_config_hash, status }).into_response())
        }
        Err(NotReloaded::Unfit(why)) => {
            let host = call.api().backend.side.name();
            let detail = format_args!("the {host} runs on with its old config, since {why}");
            Err(Problem::new(StatusCode::CONFLICT, "refused", detail))
        }
        Err(NotReloaded::Throttled) => Err(Problem::too_many("too many commands in a minute")),
        Err(NotReloaded::BrainLeftBehind) => {
            let detail = "the muscle has taken the new config, and its brain has stopped or failed, \
                          so no entry is taken; reload again, or restart";
            Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "brain_not_reloaded", detail))
        }
        Err(NotReloaded::Unavailable) => Err(Problem::unavailable()),
    }
}
