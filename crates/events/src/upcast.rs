//! Payloads as earlier formats stored them, and what each becomes today.
//!
//! An old shape is frozen, and so is every type that it names. A field that it lacks gets the value
//! which says what the old build did, not today's default.

use serde::Deserialize;

use crate::{
    ConfigLoaded, ConfigText, DecodeError, Event, Mode, RulesRevision, Started, Timestamp, binary,
};

/// For any version other than the one that this build writes.
pub(crate) fn upcast(kind: u8, version: u8, body: &[u8]) -> Result<Event, DecodeError> {
    Ok(match (kind, version) {
        (1, 1) => Event::Started(started(binary::decode(body)?)),
        (2, 1) => Event::ConfigLoaded(config_loaded(binary::decode(body)?)),
        _ => return Err(DecodeError::UnknownKind { kind, version }),
    })
}

#[derive(Deserialize)]
struct StartedV1 {
    version: String,
    nonce: u64,
    mode: Mode,
    trade_from: Timestamp,
    source: String,
}

fn started(StartedV1 { version, nonce, mode, trade_from, source }: StartedV1) -> Started {
    Started { version, nonce, mode, trade_from, source, rules_revision: RulesRevision::FIRST }
}

/// Version 1 held the files alone. The config crate knows the defaults that went with them.
fn config_loaded(ConfigText { compliance, thresholds, models }: ConfigText) -> ConfigLoaded {
    ConfigLoaded { compliance, thresholds, models, resolved: None }
}
