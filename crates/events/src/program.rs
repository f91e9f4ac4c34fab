//! The brain's talk with a trader's program. All that the program says is an input, so a replay
//! needs none. The built-in `regime` talks alike, but what it says is decided.

use crate::{Bar, Directive, RecordId, Strategy, Symbol, Timeframe, Timestamp};

payloads! {
    /// A feed of bars has handed over all those that end at this instant.
    #[derive(Copy)]
    pub struct BarsDelivered {}

    /// No bar that ends by `time` is still open, on any symbol.
    #[derive(Copy)]
    pub struct PeriodEnded {
        pub time: Timestamp,
        /// Bars that end by this time are backfill.
        pub trade_from: Timestamp,
    }

    /// A program lacks history, and the terminal may have it.
    #[derive(Copy)]
    pub struct ChartWanted {
        pub symbol: Symbol,
        pub timeframe: Timeframe,
        pub bars: u32,
    }

    /// A terminal's own closed bars of one timeframe, oldest first. They never trade.
    pub struct ChartHistory {
        pub symbol: Symbol,
        pub timeframe: Timeframe,
        pub bars: Vec<Bar>,
    }

    /// A program has started, and says what it needs.
    pub struct Declared {
        pub strategy: Strategy,
        /// It decides as the bars of the first close.
        pub charts: Vec<ChartNeed>,
        /// As a JSON object: each parameter's value, and what the lab may try.
        pub params: String,
    }

    #[derive(Copy, Eq)]
    pub struct ChartNeed {
        pub timeframe: Timeframe,
        /// How many closed bars it has at hand.
        pub history: u32,
    }

    pub struct Consulted {
        pub strategy: Strategy,
        pub time: Timestamp,
        /// Those that it decides on.
        pub bars: Vec<Bar>,
    }

    pub struct Answered {
        pub strategy: Strategy,
        pub consulted: RecordId,
        pub instructions: Vec<(Symbol, Directive)>,
        /// For each symbol, as a JSON object.
        pub notes: Vec<(Symbol, String)>,
        /// As a JSON object, if it has changed.
        pub memory: Option<String>,
    }

    /// It has crashed, hung or said something unreadable, and has been stopped.
    pub struct ProgramFailed {
        pub strategy: Strategy,
        /// With its traceback, if it gave one.
        pub problem: String,
    }
}
