//! Payloads as earlier formats stored them, and what each becomes today.
//!
//! An old shape is frozen, and so is every type that it names. A field that it lacks gets the value
//! which says what the old build did, not today's default.

mod standing;
mod trading;
mod trial;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use self::standing::StandingV1;
use self::trading::{
    BrokerSnapshotV1, CheckpointV1, ExitPlannedV1, OrderRequestedV1, PositionOpenedV1,
    RiskApprovedV1,
};
use self::trial::TrialFinishedV1;
use crate::{
    ConfigHash, ConfigLoaded, ConfigText, DecodeError, Digest, Event, Imported, Inherited, Mode,
    RulesRevision, Staged, Started, Symbol, Timeframe, Timestamp, binary,
};

/// For any version other than the one that this build writes.
pub(crate) fn upcast(kind: u8, version: u8, body: &[u8]) -> Result<Event, DecodeError> {
    Ok(match (kind, version) {
        (1, 1) => Event::Started(read::<StartedV1, _>(body)?),
        (2, 1) => Event::ConfigLoaded(read::<ConfigTextV1, _>(body)?),
        (4, 1) => Event::Imported(read::<ImportedV1, _>(body)?),
        (42, 1) => Event::RiskApproved(Box::new(read::<RiskApprovedV1, _>(body)?)),
        (44, 1) => Event::PositionOpened(read::<PositionOpenedV1, _>(body)?),
        (45, 1) => Event::ExitPlanned(read::<ExitPlannedV1, _>(body)?),
        (50, 1) => Event::OrderRequested(read::<OrderRequestedV1, _>(body)?),
        (55, 1) => Event::BrokerSnapshot(read::<BrokerSnapshotV1, _>(body)?),
        (68, 1) => Event::Standing(read::<StandingV1, _>(body)?),
        (70, 1) => Event::Checkpoint(read::<CheckpointV1, _>(body)?),
        (71, 1) => Event::Inherited(Inherited { checkpoint: read::<CheckpointV1, _>(body)? }),
        (102, 1) => Event::TrialFinished(Box::new(read::<TrialFinishedV1, _>(body)?)),
        (106, 1) => Event::Staged(Box::new(read::<StagedV1, _>(body)?)),
        _ => return Err(DecodeError::UnknownKind { kind, version }),
    })
}

fn read<Old: DeserializeOwned + Into<New>, New>(body: &[u8]) -> Result<New, DecodeError> {
    binary::decode::<Old>(body).map(Old::into)
}

#[derive(Deserialize)]
struct StartedV1 {
    version: String,
    nonce: u64,
    mode: Mode,
    trade_from: Timestamp,
    source: String,
}

impl From<StartedV1> for Started {
    fn from(StartedV1 { version, nonce, mode, trade_from, source }: StartedV1) -> Self {
        Self { version, nonce, mode, trade_from, source, rules_revision: RulesRevision::FIRST }
    }
}

#[derive(Deserialize)]
struct ConfigTextV1 {
    compliance: String,
    thresholds: String,
    models: Vec<String>,
}

/// Version 1 held the files alone. The config crate knows the defaults that went with them.
impl From<ConfigTextV1> for ConfigLoaded {
    fn from(ConfigTextV1 { compliance, thresholds, models }: ConfigTextV1) -> Self {
        Self { compliance, thresholds, models, strategies: None, resolved: None }
    }
}

#[derive(Deserialize)]
struct ImportedV1 {
    symbol: Symbol,
    minutes: Option<Timeframe>,
    rows: u64,
    first: Timestamp,
    last: Timestamp,
}

impl From<ImportedV1> for Imported {
    fn from(ImportedV1 { symbol, minutes, rows, first, last }: ImportedV1) -> Self {
        Self { symbol, minutes, rows, first, last, clock: None }
    }
}

#[derive(Deserialize)]
struct StagedV1 {
    run: Option<Digest>,
    config_hash: ConfigHash,
    replaces: ConfigTextV1,
}

impl From<StagedV1> for Staged {
    fn from(StagedV1 { run, config_hash, replaces }: StagedV1) -> Self {
        let ConfigTextV1 { compliance, thresholds, models } = replaces;
        let replaces = ConfigText { compliance, thresholds, models, strategies: None };
        Self { run, config_hash, replaces }
    }
}
