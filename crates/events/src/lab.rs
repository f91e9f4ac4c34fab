//! The lab's work: data, runs, trials and promotions.

use crate::{
    Calendar, ConfigHash, ConfigText, Digest, HaltKind, Money, Side, State, StreamId, Symbol,
    Timestamp,
};

payloads! {
    /// The prices and news that a run trades on. Its digest names it.
    pub struct Dataset {
        /// Imports, each named by the digest of its rows.
        pub series: Vec<StreamId>,
        pub calendars: Vec<Calendar>,
        /// Each value with the time at which it became known.
        pub vix: Vec<(Timestamp, f64)>,
        /// Time, symbol, state and confidence, where a file stands in for the scientist.
        pub signals: Option<Vec<(Timestamp, Symbol, State, f64)>>,
    }

    pub struct RunStarted {
        /// The digest of `study`.
        pub run: Digest,
        pub kind: String,
        pub data: Digest,
        pub config_hash: ConfigHash,
        pub version: String,
        pub seed: u64,
        /// All that it takes to run it again, as JSON.
        pub study: String,
    }

    pub struct TrialFinished {
        /// The digest of the job.
        pub trial: Digest,
        pub config_hash: ConfigHash,
        /// It might have been chosen, unlike a control, and so deflates others' Sharpe ratios.
        pub is_candidate: bool,
        pub symbols: Vec<Symbol>,
        pub outcome: TrialOutcome,
    }

    #[derive(Default)]
    pub struct TrialOutcome {
        pub from: Timestamp,
        pub to: Timestamp,
        /// At the start, at each turn of the firm's day, and at the end.
        pub equity: Vec<(Timestamp, Money)>,
        pub final_balance: Money,
        /// Highs and lows inside the day included: 0 or a negative fraction.
        pub max_drawdown: f64,
        pub trades: u32,
        pub winners: u32,
        /// From each entry to its signal's 0, or to its close.
        pub spells: Vec<Spell>,
        pub halts: Vec<(Timestamp, HaltKind)>,
        pub breaches: u32,
        pub passed_at: Option<Timestamp>,
        /// Empty unless the job asked for them.
        pub features: Vec<FeatureDays>,
        pub decisions_hash: String,
        /// The lowest equity and the highest, for a fall from one trial into the next. Format 1
        /// has none.
        pub extremes: Option<[Money; 2]>,
        /// Empty unless the job asked for them.
        pub days: Vec<AccountDay>,
    }

    /// One of the firm's days.
    #[derive(Copy, Default)]
    pub struct AccountDay {
        /// Both as it ended.
        pub balance: Money,
        pub equity: Money,
        pub lowest_equity: Money,
        pub highest_equity: Money,
        /// What would have been left with every stop hit, at the entry for which that is least.
        pub equity_at_stops: Option<Money>,
        pub opened_a_position: bool,
        pub touched_a_floor: bool,
        pub held_over_a_ban: bool,
    }

    #[derive(Copy)]
    pub struct Spell {
        pub symbol: Symbol,
        pub from: Timestamp,
        pub until: Timestamp,
        pub confidence: f64,
        pub side: Side,
        /// How far away its first stop was, as a share of its entry price. Format 1 has none.
        pub stop_share: Option<f64>,
    }

    /// The mean of one of the gate's readings, for each day that had any.
    pub struct FeatureDays {
        pub symbol: Symbol,
        pub name: String,
        pub means: Vec<f64>,
    }

    pub struct RunFinished {
        pub run: Digest,
        /// As JSON.
        pub report: String,
    }

    /// The run was made again from its record, with no trial taken from the log.
    pub struct RunReproduced {
        pub run: Digest,
        pub version: String,
        pub identical: bool,
    }

    /// A tracking server holds all of the run.
    pub struct RunExported {
        pub run: Digest,
        pub server: String,
        pub remote_id: String,
    }

    /// A config waits in `staging/`.
    pub struct Staged {
        /// None on the way back to an earlier config.
        pub run: Option<Digest>,
        pub config_hash: ConfigHash,
        /// Kept so that there is a way back.
        pub replaces: ConfigText,
    }

    #[derive(Copy)]
    pub struct Promoted {
        pub run: Option<Digest>,
        pub from: ConfigHash,
        pub to: ConfigHash,
    }
}
