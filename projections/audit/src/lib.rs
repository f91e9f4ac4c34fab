//! Reads records and explains them: a run's results, a trade's story, a record in words.
//!
//! It imports no other projection, so what it says rests on the log alone.

mod breaches;
pub mod charts;
mod days;
mod decisions;
mod drawdown;
mod funnel;
mod history;
mod index;
mod market;
pub mod metrics;
mod search;
mod stored_keys;
mod story;
mod strategies;
mod summary;
mod tester;
mod timeline;
mod trades;
mod why_not;
mod words;

pub use breaches::{BannedBreak, Breach, Broken, Held};
pub use drawdown::Drawdown;
pub use funnel::Funnel;
pub use history::{Halt, History};
pub use index::{Index, concerns_a_trade};
pub use market::SymbolHistory;
pub use search::{TraceError, explain, trace, trace_bar};
pub use story::{Gathering, Line, Story};
pub use strategies::{Interventions, StrategyResult, Tally};
pub use summary::{BuyAndHold, Month, SecondRun, StepLater, Summary, Warning, WarningCode};
pub use tester::{Booking, TesterFigures};
pub use timeline::{Place, Source, Timeline, host_streams, moment, pruned_until, seq_at};
pub use trades::{Costs, Trade};
pub use words::{
    and_target, describe, drop_in_words, exit_in_words, is_unprintable, plan_in_words, printable,
};
