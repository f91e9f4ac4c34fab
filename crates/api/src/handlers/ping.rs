//! An outside strategy's heartbeat, and the comparison of configs.

use std::collections::BTreeMap;

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use rickbrain_events::{ConfigHash, Heartbeat, Money, Price, Side, State, Symbol};
use rickbrain_muscle::{Reply, Request};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{DESYNC, claimed_hash, unrecorded};
use crate::call::{Answered, Call, Problem};
use crate::{OpenPosition, Stage};

/// Only `config_hash` and `states` change anything. A field that is not listed is refused.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Ping {
    config_hash: String,
    /// Each symbol's state, 0 or 1. A 0 acts as the signal would, in case that was lost.
    #[serde(default)]
    states: BTreeMap<Symbol, u8>,
    #[serde(rename = "sender")]
    _sender: Option<Value>,
    #[serde(rename = "timestamp_utc")]
    _timestamp_utc: Option<Value>,
    #[serde(rename = "status")]
    _status: Option<Value>,
    #[serde(rename = "last_received_tick_id")]
    _last_received_tick_id: Option<Value>,
    #[serde(rename = "current_state")]
    _current_state: Option<Value>,
    #[serde(rename = "trace_id")]
    _trace_id: Option<Value>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Condition {
    Alive,
    /// The heartbeat could not be taken, and entries would be refused.
    Suspended,
    ShuttingDown,
}

/// The `position_` fields are of the caller's oldest position, or else of the oldest of all.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Pong {
    status: Condition,
    active_trades: Vec<ActiveTrade>,
    has_open_position: bool,
    position_symbol: Option<Symbol>,
    position_side: Option<Side>,
    position_profit: Option<Money>,
    position_sl: Option<Price>,
    mt5_connected: bool,
    algo_trading_allowed: bool,
    config_hash: ConfigHash,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct ActiveTrade {
    symbol: Symbol,
    side: Side,
    entry: Price,
    sl: Price,
    /// `OPEN`, or `TIGHT` once its strategy has said 0.
    status: &'static str,
}

impl From<&OpenPosition> for ActiveTrade {
    fn from(open: &OpenPosition) -> Self {
        let status = if open.tight { "TIGHT" } else { "OPEN" };
        Self {
            symbol: open.symbol,
            side: open.side,
            entry: open.entry_price,
            sl: open.stop,
            status,
        }
    }
}

pub(crate) async fn ping(mut call: Call) -> Answered {
    let Ping { config_hash, states, .. } = call.json().await?;
    let (config, held) = (call.config(), call.status());
    let is_held = |symbol| held.positions.iter().any(|open| open.symbol == symbol);
    let state = |(symbol, digit)| match digit {
        // A 0 for another symbol must get through, whatever has become of this one's spec.
        0 if config.spec(symbol).is_none() && !is_held(symbol) && !held.positions.is_empty() => {
            Ok(None)
        }
        _ if config.spec(symbol).is_none() && !is_held(symbol) => {
            Err(Problem::malformed(format_args!("states: {symbol} has no spec")))
        }
        0 => Ok(Some((symbol, State::Flat))),
        1 => Ok(Some((symbol, State::Long))),
        _ => Err(Problem::malformed("states: a state is 0 or 1")),
    };
    let states = states
        .into_iter()
        .filter_map(|named| state(named).transpose())
        .collect::<Result<_, _>>()?;
    let heartbeat =
        Heartbeat { strategy: call.caller(), config_hash: claimed_hash(&config_hash), states };
    let reply = call.ask(Request::Ping(heartbeat)).await;
    let status = call.status();
    let own = status.positions.iter().find(|open| open.strategy == call.caller());
    let first = own.or(status.positions.first());
    let pong = Pong {
        status: match reply {
            Reply::NameTaken => return Err(unrecorded(&reply, &call)),
            Reply::Throttled => return Err(Problem::too_many("the heartbeat changes too often")),
            _ if status.stage == Stage::Stopping => Condition::ShuttingDown,
            Reply::Done => Condition::Alive,
            _ => Condition::Suspended,
        },
        active_trades: status.positions.iter().map(ActiveTrade::from).collect(),
        has_open_position: first.is_some(),
        position_symbol: first.map(|open| open.symbol),
        position_side: first.map(|open| open.side),
        position_profit: first.map(|open| open.profit),
        position_sl: first.map(|open| open.stop),
        mt5_connected: status.mt5_connected,
        algo_trading_allowed: status.algo_trading_allowed,
        config_hash: status.config_hash,
    };
    let code = if status.halts.is_empty() { StatusCode::OK } else { StatusCode::LOCKED };
    Ok((code, Json(pong)).into_response())
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Claim {
    config_hash: String,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct Compared {
    /// The muscle's.
    config_hash: ConfigHash,
    error: Option<&'static str>,
}

pub(crate) async fn config_sync(mut call: Call) -> Answered {
    let claim: Claim = call.json().await?;
    let config_hash = call.config().hash();
    let error = (claimed_hash(&claim.config_hash) != config_hash).then_some(DESYNC);
    let code = error.map_or(StatusCode::OK, |_| StatusCode::CONFLICT);
    Ok((code, Json(Compared { config_hash, error })).into_response())
}
