//! What a host says of itself.

mod screen;

use std::sync::Arc;
use std::time::Duration;

use rickbrain_events::{
    ConfigHash, HaltKind, Lots, Money, Outside, Position, Price, RecordId, Side, Standing,
    Strategy, StreamId, Symbol, Tag, Ticket, Timestamp, TraceId, WaitingEntry,
};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

/// A host publishes several times a second, so one that has not for this long is stuck.
const SILENCE_MAX: Duration = Duration::from_secs(10);

macro_rules! views {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "snake_case")]
        $item
    )*};
}

views! {
    #[derive(Default)]
    #[non_exhaustive]
    pub struct Status {
        /// `muscle`, `brain` or `mirror`.
        pub host: String,
        pub version: String,
        pub config_hash: ConfigHash,
        /// The files that differ from what runs. `reload` puts them in force, but for `host.toml`.
        #[serde(default)]
        pub changed_files: Vec<String>,
        pub stage: Stage,
        pub health: Health,
        /// How orders are executed, on a muscle.
        pub mode: Option<String>,
        /// The time that records carry, which on a feed is the feed's.
        pub clock: Timestamp,
        pub uptime_seconds: u64,
        /// The account that a terminal is on line with, and the state of its Expert Advisor.
        pub terminal: Option<String>,
        /// The Expert Advisor talks to this muscle, whether or not its broker is on line.
        #[serde(default)]
        pub expert_connected: bool,
        /// It is connected, and has said nothing for seconds. Every host tells what the muscle knows.
        #[serde(default)]
        pub expert_silent: bool,
        pub mt5_connected: bool,
        pub algo_trading_allowed: bool,
        pub suspend_active: bool,
        /// A strategy that is alive has another config.
        pub config_mismatch: bool,
        pub last_signal_age_seconds: Option<u64>,
        pub link: LinkStatus,
        /// The durable end of each stream in this host's log.
        pub streams: Vec<StreamEnd>,
        pub strategies: Vec<StrategyState>,
        /// `strategies.yaml` is an empty list.
        #[serde(default)]
        pub only_guards: bool,
        pub halts: Vec<HaltKind>,
        /// What else stops entries, in words.
        #[serde(default)]
        pub doubts: Vec<String>,
        /// The firm bans closing for news until then, so `flatten` waits.
        pub flatten_waits_until: Option<Timestamp>,
        pub standing: Option<Standing>,
        pub positions: Vec<OpenPosition>,
        /// Opened by hand or by another program. Only the kill switch closes them.
        #[serde(default)]
        pub other_positions: Vec<Position>,
        #[serde(default)]
        pub waiting: Vec<WaitingEntry>,
        #[cfg_attr(feature = "schema", schemars(with = "Vec<LastDecision>"))]
        pub decisions: LastDecisions,
        /// Context, LLM backends and own agents, on a brain that has any.
        pub outside: Option<Outside>,
        /// Where a muscle sends its alerts.
        #[serde(default)]
        pub channels: Vec<ChannelState>,
    }

    pub struct ChannelState {
        /// A mail address or a webhook's name.
        pub name: String,
        /// Letters that are being tried.
        pub waiting: usize,
        /// Letters that it would not take.
        pub refused: usize,
        /// Why the last try failed, if it did.
        pub problem: Option<String>,
    }

    #[derive(Copy, Default, Eq, strum::Display)]
    #[strum(serialize_all = "snake_case")]
    pub enum Stage {
        /// Reading its log, or waiting for its peer.
        #[default]
        Starting,
        /// Fetching its own stream from its peer.
        Restoring,
        Running,
        Stopping,
        /// The thread that trades has not been heard from.
        Stuck,
    }

    #[derive(Copy, Default, Eq, strum::Display)]
    #[strum(serialize_all = "snake_case")]
    pub enum Health {
        Healthy,
        /// Guarding, but halted, in doubt, suspended or cut off.
        Degraded,
        #[default]
        Critical,
    }

    #[derive(Default)]
    pub struct LinkStatus {
        /// The hosts have compared heads, and records are flowing.
        pub connected: bool,
        /// How long the oldest record that the brain has not answered has waited.
        pub lag_ms: Option<i64>,
        /// Records that the other host has written and this one has not yet read.
        pub behind_records: u64,
        /// The muscle is paired or has had a brain, and has none now. Every host tells what the muscle knows.
        #[serde(default)]
        pub brain_missing: bool,
        /// The muscle says that it is starting, restoring or stopping.
        #[serde(default)]
        pub muscle_not_running: bool,
        /// The last record that the muscle is known to have written, which may not be here yet.
        #[serde(default)]
        pub muscle_at: Option<RecordId>,
        pub mirrors: usize,
        /// Why the last connection ended, or could not be made.
        pub problem: Option<String>,
    }

    pub struct StreamEnd {
        pub stream: StreamId,
        pub seq: u64,
        pub hash: String,
    }

    pub struct StrategyState {
        pub name: Strategy,
        pub suspended: bool,
        /// By the operator, and it alone.
        #[serde(default)]
        pub halted: bool,
        pub config_matches: bool,
    }

    pub struct OpenPosition {
        pub symbol: Symbol,
        pub ticket: Ticket,
        pub strategy: Strategy,
        pub opened_at: Timestamp,
        pub volume: Lots,
        pub entry_price: Price,
        pub stop: Price,
        #[serde(default = "long")]
        pub side: Side,
        pub target: Option<Price>,
        pub tag: Option<Tag>,
        /// The firm bans closing it for news until then.
        pub closing_banned_until: Option<Timestamp>,
        /// With swap.
        pub profit: Money,
        /// Its strategy has said 0, and the stop trails tightly.
        pub tight: bool,
        pub trace_id: TraceId,
    }

    pub struct LastDecision {
        pub symbol: Symbol,
        pub at: Timestamp,
        pub text: String,
        pub trace_id: TraceId,
    }
}

/// A list that one status shares with the next, since it has two lines for each symbol.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<LastDecision>", into = "Vec<LastDecision>")]
pub struct LastDecisions(Arc<[LastDecision]>);

impl std::ops::Deref for LastDecisions {
    type Target = [LastDecision];

    fn deref(&self) -> &[LastDecision] {
        &self.0
    }
}

impl From<Vec<LastDecision>> for LastDecisions {
    fn from(decisions: Vec<LastDecision>) -> Self {
        Self(decisions.into())
    }
}

impl From<LastDecisions> for Vec<LastDecision> {
    fn from(decisions: LastDecisions) -> Self {
        decisions.to_vec()
    }
}

/// `deploy` reads the status of the release before, which has only longs.
const fn long() -> Side {
    Side::Long
}

/// A status, and when the host gave it.
#[derive(Debug, Clone)]
pub struct Published(Arc<Status>, Instant);

impl Published {
    pub fn now(status: Status) -> Self {
        Self(Arc::new(status), Instant::now())
    }

    pub fn current(&self) -> Arc<Status> {
        if self.1.elapsed() < SILENCE_MAX || self.0.stage == Stage::Starting {
            return Arc::clone(&self.0);
        }
        Arc::new(Status { stage: Stage::Stuck, health: Health::Critical, ..Status::clone(&self.0) })
    }
}
