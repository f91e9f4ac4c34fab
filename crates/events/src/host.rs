//! The life of a host: starts, config, heartbeats, operators and alerts.

use std::fmt;

use crate::{
    Account, Breached, ConfigHash, ContextFeed, Doubt, HaltKind, Halted, LossLimit, Money,
    RecordId, Retcode, RulesRevision, ServiceError, ServiceName, Span, State, Strategy, Symbol,
    Ticket, Timeframe, Timestamp, Zone,
};

payloads! {
    pub struct Started {
        pub version: String,
        /// Drawn afresh at each start, so that intent ids never repeat.
        pub nonce: u64,
        pub mode: Mode,
        /// Bars that end by this time are backfill.
        pub trade_from: Timestamp,
        /// Where prices come from, in words.
        pub source: String,
        /// By which everything up to the next start was decided.
        pub rules_revision: RulesRevision,
    }

    #[derive(Copy, Eq, Default)]
    pub enum Mode {
        /// Reports targets and the best-day cap without acting on them, and needs no calendar.
        Backtest,
        #[default]
        Live,
        /// A backtest that acts on targets and the best-day cap.
        Challenge,
    }

    /// A config as its owner wrote it: the text of the hashed files.
    #[derive(Default)]
    pub struct ConfigText {
        pub compliance: String,
        pub thresholds: String,
        /// The text of each model file that `thresholds` names, so that a replay needs none.
        pub models: Vec<String>,
        #[serde(default)]
        pub strategies: Option<StrategiesText>,
    }

    #[derive(Default)]
    pub struct StrategiesText {
        /// That of `strategies.yaml`.
        pub listing: String,
        /// Its programs, with their local imports, in order of path.
        pub files: Vec<SourceFile>,
    }

    #[derive(Eq, PartialOrd, Ord)]
    pub struct SourceFile {
        /// From the config directory, with forward slashes.
        pub path: String,
        /// For a program that is not Python, its digest.
        pub text: String,
    }

    /// The config from here on: the files' text, and what that came to.
    #[derive(Default)]
    pub struct ConfigLoaded {
        pub compliance: String,
        pub thresholds: String,
        pub models: Vec<String>,
        pub strategies: Option<StrategiesText>,
        /// The files as JSON, with every built-in default and symbol filled in. None in format 1.
        pub resolved: Option<String>,
    }

    /// A projection's deadline has come.
    #[derive(Copy)]
    pub struct Timer {}

    /// The first record of an import's stream.
    pub struct Imported {
        pub symbol: Symbol,
        /// None for ticks.
        pub minutes: Option<Timeframe>,
        pub rows: u64,
        pub first: Timestamp,
        pub last: Timestamp,
        /// The clock that the file showed, and so that of signals made from it. None if unknown.
        pub clock: Option<Zone>,
    }

    /// How far the other host's stream was on this disk when the records that follow were taken.
    #[derive(Copy)]
    pub struct PeerNoted {
        pub through: RecordId,
        /// The chain's hash at that record, which ties each stream to the other's history.
        pub hash: [u8; 32],
        /// The peer's clock at its announced head. A backlog is old by this clock, never by ours.
        pub peer_clock: Timestamp,
    }

    /// No channel is owed the letter about this record any more, so a restart does not send it again.
    #[derive(Copy)]
    pub struct Mailed {
        pub about: RecordId,
    }

    /// One channel has taken the letter about this record, and another has yet to.
    pub struct Delivered {
        pub about: RecordId,
        /// A mail address or a webhook's name, never its URL.
        pub channel: String,
    }

    /// Recorded when what it says changes, and when it resumes.
    pub struct Heartbeat {
        pub strategy: Strategy,
        pub config_hash: ConfigHash,
        /// Repeated so that a lost 0 heals. A 1 here opens nothing.
        pub states: Vec<(Symbol, State)>,
    }

    /// A strategy has been silent, or behind the market, for too long. SUSPEND begins.
    #[derive(Copy)]
    pub struct Suspended {
        pub strategy: Strategy,
        pub lagging: bool,
    }

    pub struct Commanded {
        pub command: Command,
        pub by: Strategy,
        pub reason: String,
    }

    #[derive(Copy, Eq, strum::Display)]
    #[strum(serialize_all = "snake_case")]
    pub enum Command {
        Halt,
        Resume,
        Flatten,
        SwitchAccount,
        /// As `Flatten`, even while the firm bans closing for news.
        FlattenNow,
        /// Stops one strategy's entries.
        HaltStrategy(Strategy),
        ResumeStrategy(Strategy),
        /// With `force`, even while the firm bans closing for news.
        Close { position: Ticket, force: bool },
        /// On a muscle it follows the config that it puts in force, where a start would.
        Reload,
    }

    pub struct CommandRefused {
        pub command: Command,
        pub reason: CommandObstacle,
    }

    #[derive(Copy, Eq, strum::Display)]
    pub enum CommandObstacle {
        #[strum(to_string = "positions or orders are still open; flatten first")]
        NotFlat,
        #[strum(to_string = "the terminal is still on the same account; log in to the new one first")]
        SameAccount,
        #[strum(to_string = "no open position of ours has that ticket; `status` lists them")]
        NoSuchPosition,
        #[strum(to_string = "no strategy has that name; `status` lists them")]
        NoSuchStrategy,
    }

    /// Something that a person should hear of.
    #[derive(strum::IntoStaticStr)]
    #[strum(serialize_all = "snake_case")]
    pub enum Alert {
        Halted(Halted),
        Breached(Breached),
        LongSuspend { strategy: Strategy, silent_for: Span },
        PanicClose { strategy: Strategy, symbol: Symbol },
        RateLimit { strategy: Strategy },
        ConfigMismatch { strategy: Strategy, ours: ConfigHash, theirs: ConfigHash },
        OrderFailed { symbol: Symbol, retcode: Retcode },
        OutcomeUnknown { symbol: Symbol },
        BrokerLost { reason: String },
        TradingDisabled,
        WrongAccount { found: Account },
        WrongInitialBalance { configured: Money, deposited: Money },
        TickValueDoubtful { symbol: Symbol, tick_value: Money, tick_profit: Money },
        CalendarMissing,
        Terminal { problem: String },
        BookCorrected { by: Money },
        LowDisk { free_mb: u64 },
        /// This host had written other records than its peer held. They are kept in `branch`.
        Forked { branch: String, readable: bool },
        ContextExpired { feed: ContextFeed },
        /// Its budget is spent, or its breaker has opened on this error.
        ServicePaused { service: ServiceName, error: ServiceError },
        InDoubt(Doubt),
        /// The log ends at record `kept`, and had reached record `written`.
        RecordsLost { kept: u64, written: u64 },
        /// The gap rule fails, and nothing of ours that could be trimmed would mend it.
        GapRisk { symbol: Symbol, equity: Money, floor: Money },
        /// A calendar that `host.toml` names cannot be had.
        CalendarUnread { source: String, problem: String },
        ProgramFailed { strategy: Strategy, problem: String },
        /// Equity has come this far, in per cent, of the way to the daily or overall kill level.
        FloorNear { kind: HaltKind, percent: u8, equity: Money, limit: LossLimit },
    }
}

/// No state can be trusted past such a record, so whatever folds the log stops at it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the config in record {record} cannot be read: {cause}")]
pub struct UnreadableConfig {
    pub record: RecordId,
    pub cause: Box<str>,
}

impl Mode {
    pub fn acts_on_targets(self) -> bool {
        self != Self::Backtest
    }
}

impl Command {
    pub fn flattens(self) -> bool {
        matches!(self, Self::Flatten | Self::FlattenNow)
    }
}

impl Alert {
    /// A stable name, without the figures.
    pub fn code(&self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Alert {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Halted(Halted { kind, equity, .. }) => {
                write!(out, "Halted by {kind} at equity {equity:.2}")
            }
            Self::Breached(Breached { equity, floor, .. }) => {
                write!(out, "BREACH: equity {equity:.2} reached the firm's floor {floor:.2}")
            }
            Self::LongSuspend { strategy, silent_for } => {
                write!(out, "SUSPEND: no heartbeat from {strategy} for {silent_for}")
            }
            Self::PanicClose { strategy, symbol } => {
                write!(out, "Panic close of {symbol}: {strategy} has been away too long")
            }
            Self::RateLimit { strategy } => write!(out, "Rate limit: {strategy} signals too often"),
            Self::ConfigMismatch { strategy, ours, theirs } => {
                write!(out, "Config mismatch: {strategy} has {theirs}, the muscle has {ours}")
            }
            Self::OrderFailed { symbol, retcode } => {
                write!(out, "An order for {symbol} failed: {retcode}")
            }
            Self::OutcomeUnknown { symbol } => {
                write!(out, "An order for {symbol} has no known outcome; reconciling")
            }
            Self::BrokerLost { reason } => write!(out, "The broker connection is lost: {reason}"),
            Self::Terminal { problem } => write!(out, "Terminal: {problem}"),
            Self::TradingDisabled => write!(out, "Algo trading is switched off"),
            Self::WrongAccount { found: Account { login, server } } => write!(
                out,
                "The terminal is on another account, {login} at {server}; log back in, or run \
                 `rickbrain account switch`"
            ),
            Self::WrongInitialBalance { configured, deposited } => write!(
                out,
                "The account began with {deposited:.2}, but initial_balance is {configured:.2}; \
                 nothing is traded or guarded until compliance.yaml is corrected"
            ),
            Self::TickValueDoubtful { symbol, tick_value, tick_profit } => write!(
                out,
                "The broker values a tick of {symbol} at both {tick_value} and {tick_profit}; \
                 sizing by the larger"
            ),
            Self::CalendarMissing => {
                write!(out, "Entries have stopped: the news calendar is missing or out of date")
            }
            Self::CalendarUnread { source, problem } => {
                write!(out, "The calendar from {source} is not being renewed: {problem}")
            }
            Self::ProgramFailed { strategy, problem } => {
                write!(
                    out,
                    "Strategy {strategy} is suspended until its program runs again: {problem}"
                )
            }
            Self::BookCorrected { by } => {
                write!(out, "No deal explains the broker's account; balance corrected by {by:.2}")
            }
            Self::LowDisk { free_mb } => {
                write!(out, "The log's disk has {free_mb} MB free; a full disk stops the host")
            }
            Self::Forked { branch, readable: true } => write!(
                out,
                "This host ran from an old copy of its log. It goes on from its peer's copy, and \
                 keeps what it wrote meanwhile as {branch}"
            ),
            Self::Forked { branch, readable: false } => write!(
                out,
                "This host's log was damaged, and is kept as {branch}. It goes on from its peer's \
                 copy, or without one from the broker's deals"
            ),
            Self::InDoubt(doubt) => write!(out, "Entries have stopped: {doubt}"),
            Self::RecordsLost { kept, written } => write!(
                out,
                "The log has lost records: it ends at {kept}, and had reached {written}. The halts \
                 and the peak are taken over; find out what deleted or cut its files"
            ),
            Self::GapRisk { symbol, equity, floor } => write!(
                out,
                "A gap in {symbol} over its break could leave equity at {equity:.2}, under the \
                 floor of {floor:.2}; reduce the positions that were opened by hand"
            ),
            Self::FloorNear { kind, percent, equity, limit: LossLimit { floor, kill } } => write!(
                out,
                "{percent}% of the way to {kind}: equity is {equity:.2}, and everything closes \
                 {:.2} lower, at {kill:.2}; the firm's floor is {floor:.2}",
                *equity - *kill
            ),
            Self::ContextExpired { feed } => write!(
                out,
                "The {feed} context has expired; trading goes on without it, and an entry that \
                 would have drawn on it is smaller"
            ),
            Self::ServicePaused { service, error } => {
                write!(out, "{service} is paused, as {} ({error})", error.meaning())
            }
        }
    }
}
