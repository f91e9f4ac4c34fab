//! The scientist's reasoning, from the gate to the signal.

use crate::{AgentName, ConfigHash, ServiceError, Strategy, Symbol, Timestamp};

payloads! {
    /// What a strategy wants for a symbol: 0 or 1.
    #[derive(Copy, Eq, Default)]
    pub enum State {
        #[default]
        Flat,
        Long,
    }

    #[derive(Copy, Eq, Default, strum::Display, strum::EnumString)]
    #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
    pub enum Regime {
        Bull,
        #[default]
        Neutral,
        Bear,
    }

    /// Chooses which agents speak, and how loudly.
    #[derive(Copy, Eq, PartialOrd, Ord, strum::Display)]
    #[strum(serialize_all = "snake_case")]
    pub enum Phase {
        /// Scouting, with nothing found yet.
        Discovery,
        /// Scouting, while an entry is being confirmed.
        Validation,
        /// Managing a position.
        Monitoring,
        /// Scouting, just after a change of state.
        Cooldown,
    }

    /// A measurement beside the limit that it was held to. No value means still warming up.
    #[derive(Copy)]
    pub struct Reading {
        pub value: Option<f64>,
        pub limit: f64,
        pub passed: bool,
    }

    #[derive(Copy)]
    pub struct GateEvaluated {
        pub symbol: Symbol,
        pub bar_end: Timestamp,
        pub regime: Regime,
        pub entropy: Reading,
        /// How far the bar is from a swing high or low, in H1 ATRs.
        pub swing_distance: Reading,
        /// The larger of BBW and NATR, each as a multiple of its mean.
        pub expansion: Reading,
        pub agents: Wakefulness,
    }

    #[derive(Copy, Eq)]
    pub enum Wakefulness {
        Asleep,
        /// This bar passed the gate.
        Woken,
        /// A recent bar did.
        StillAwake,
        /// A position is open, so the gate does not apply.
        Managing,
    }

    pub struct Verdict {
        pub symbol: Symbol,
        pub agent: AgentName,
        pub weight: f64,
        pub decision: Decision,
        /// Support for being long, from 0 to 1.
        pub confidence: f64,
        pub veto: bool,
        pub reasoning: Reasoning,
    }

    #[derive(Copy, Eq, strum::Display)]
    #[strum(serialize_all = "snake_case")]
    pub enum Decision {
        Long,
        Flat,
        Abstain,
    }

    /// The figures behind a verdict. Words are put to them when somebody reads it.
    pub enum Reasoning {
        WarmingUp,
        NoVolume,
        Choppiness(f64),
        VerticalHorizontal(f64),
        Regime(Regime),
        Trend { adx: f64, plus_di: f64, minus_di: f64, aroon_lead: f64 },
        VolumeFlow(f64),
        Vix(f64),
        /// Its feed has expired, or has said nothing that it can use.
        NoContext,
        /// An LLM's or an own agent's words.
        Said(String),
        Unanswered(ServiceError),
    }

    #[derive(Copy)]
    pub struct Fusion {
        pub symbol: Symbol,
        pub phase: Phase,
        pub score: f64,
        /// The agents' score, where level 2 has put another in its place.
        pub first_score: Option<f64>,
        pub held: State,
        /// What the matrix makes of this bar.
        pub wanted: State,
        /// Why the matrix wants state 0.
        pub objection: Option<Objection>,
        pub change: Change,
        /// A feed behind this score has expired, so an entry goes out with less confidence.
        pub context_expired: bool,
    }

    #[derive(Copy)]
    pub enum Objection {
        Veto(AgentName),
        TooFewAnswers,
        Regime(Regime),
        Entropy { value: f64, limit: f64 },
        Score { limit: f64 },
        /// Level 2 was due, and gave no valid answer.
        Unanswered(ServiceError),
    }

    /// What hysteresis makes of the matrix's wish.
    #[derive(Copy, Eq)]
    pub enum Change {
        None,
        Confirming { bars: u32, required: u32 },
        CoolingDown { bars_left: u32 },
        Frozen,
        Confirmed,
    }

    pub struct Signal {
        pub symbol: Symbol,
        pub state: State,
        pub confidence: f64,
        /// The end of the bar that it was decided on.
        pub time: Timestamp,
        pub strategy: Strategy,
        pub config_hash: ConfigHash,
        pub entropy: Option<f64>,
        pub regime: Option<Regime>,
        /// An outside caller's own trace id.
        pub alias: Option<String>,
    }

    /// The scientist has started, and signals nothing until the bridge reports.
    #[derive(Copy)]
    pub struct PositionsRequested {}

    /// The bridge's word to the scientist, sent when it changes and on request.
    #[derive(Default)]
    pub struct PositionsReported {
        /// Without a connected broker, an empty list does not mean flat.
        pub connected: bool,
        pub halted: bool,
        /// The brain's positions and entries in flight. `Flat` marks one that is being let go.
        pub positions: Vec<(Symbol, State)>,
    }
}

impl State {
    pub fn digit(self) -> u8 {
        self as u8
    }
}
