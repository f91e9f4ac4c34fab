//! What each route does, with the shapes that it takes and gives.

pub(crate) mod events;
pub(crate) mod history;
pub(crate) mod operate;
pub(crate) mod orders;
pub(crate) mod ping;
pub(crate) mod read;
pub(crate) mod reload;
pub(crate) mod signal;

use axum::http::StatusCode;
use rickbrain_events::{ConfigHash, Refusal};
use rickbrain_muscle::Reply;

use crate::call::{Call, Problem};

const DESYNC: &str = "E-CONFIG-DESYNC";
const ALIAS_BYTES_MAX: usize = 128;

/// Text that is no hash at all is not ours either, and is told so in the same way.
fn claimed_hash(text: &str) -> ConfigHash {
    text.parse().unwrap_or_default()
}

fn refused(refusal: &Refusal) -> Problem {
    let (status, code) = match refusal {
        Refusal::ConfigMismatch { .. } => (StatusCode::CONFLICT, DESYNC),
        Refusal::RateLimit { .. } => (StatusCode::TOO_MANY_REQUESTS, refusal.code()),
        Refusal::Halted(_) | Refusal::StrategyHalted => (StatusCode::LOCKED, refusal.code()),
        Refusal::Suspended => (StatusCode::SERVICE_UNAVAILABLE, refusal.code()),
        _ => (StatusCode::FORBIDDEN, refusal.code()),
    };
    Problem::new(status, code, refusal)
}

fn require_alias(trace_id: &str) -> Result<(), Problem> {
    let is_fit =
        (1..=ALIAS_BYTES_MAX).contains(&trace_id.len()) && !trace_id.chars().any(char::is_control);
    if is_fit {
        Ok(())
    } else {
        Err(Problem::malformed("trace_id: it is 1 to 128 bytes of printable text"))
    }
}

/// Why a signal, an instruction or a heartbeat was not even recorded.
fn unrecorded(reply: &Reply, call: &Call) -> Problem {
    let per_minute = call.config().rules.max_signals_per_minute;
    match reply {
        Reply::UnknownSymbol => refused(&Refusal::UnknownSymbol),
        Reply::IdReused => Problem::new(
            StatusCode::CONFLICT,
            "trace_id_reused",
            "this trace_id named a different signal for this symbol; give each entry its own",
        ),
        Reply::NameTaken => Problem::new(
            StatusCode::FORBIDDEN,
            "name_taken",
            "a strategy that runs in the brain has this token's name; make a token with another",
        ),
        Reply::Throttled => refused(&Refusal::RateLimit { per_minute }),
        _ => Problem::unavailable(),
    }
}
