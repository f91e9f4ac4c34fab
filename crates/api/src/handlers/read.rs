//! Health, status and traces.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use rickbrain_audit::{TraceError, explain};
use rickbrain_events::{ConfigHash, Symbol};
use serde::{Deserialize, Serialize};

use crate::call::{Answered, Call, Problem};
use crate::{Health, Status};

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct HealthReport {
    status: Health,
    mt5_connected: bool,
    algo_trading_allowed: bool,
    config_hash: ConfigHash,
    uptime_seconds: u64,
    open_positions: usize,
    last_signal_age_seconds: Option<u64>,
    suspend_active: bool,
    version: String,
}

pub(crate) fn health(status: &Status) -> Response {
    let report = HealthReport {
        status: status.health,
        mt5_connected: status.mt5_connected,
        algo_trading_allowed: status.algo_trading_allowed,
        config_hash: status.config_hash,
        uptime_seconds: status.uptime_seconds,
        open_positions: status.positions.len(),
        last_signal_age_seconds: status.last_signal_age_seconds,
        suspend_active: status.suspend_active,
        version: status.version.clone(),
    };
    let code = if status.health == Health::Critical {
        StatusCode::SERVICE_UNAVAILABLE
    } else {
        StatusCode::OK
    };
    (code, Json(report)).into_response()
}

pub(crate) async fn status(mut call: Call) -> Answered {
    Ok(Json(with_changed_files(&mut call).await).into_response())
}

/// The files are looked at for each asking, so that an edit shows at once.
pub(crate) async fn with_changed_files(call: &mut Call) -> Status {
    let files = Arc::clone(&call.api().backend.files);
    let changed = tokio::task::spawn_blocking(move || files.changed()).await;
    Status { changed_files: changed.unwrap_or_default(), ..Status::clone(&call.status()) }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct TraceWanted {
    /// Tell only of this symbol.
    symbol: Option<Symbol>,
}

/// The index is open for this call alone, on a thread that decides nothing.
pub(crate) async fn trace(mut call: Call) -> Answered {
    let Path(id): Path<String> = call.extract().await?;
    let Query(TraceWanted { symbol }) = call.extract().await?;
    let api = call.api().clone();
    let _place = call.admission(&api.limits.traces)?;
    let (log, index) = (api.backend.log.clone(), api.backend.index_directory.clone());
    let told = api.limits.read_log(move || explain(&log, &index, &id, symbol)).await;
    match told.ok_or_else(Problem::unavailable)? {
        Ok(story) => Ok(Json(story).into_response()),
        Err(error @ TraceError::Ambiguous(..)) => Err(Problem::malformed(error)),
        Err(error @ TraceError::Log(_)) => {
            Err(Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "unreadable_log", error))
        }
        Err(error) => Err(Problem::new(StatusCode::NOT_FOUND, "not_found", error)),
    }
}
