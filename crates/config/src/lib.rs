//! Firm rules, symbols and thresholds: parsed, checked and hashed.

/// Declares sections of a config file, each key with its default beside it.
macro_rules! sections {
    ($($(#[$doc:meta])* $name:ident {
        $($(#[$key_doc:meta])* $key:ident: $type:ty = $default:expr,)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$key_doc])* pub $key: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    )*};
}

mod agents;
mod catalogue;
mod changes;
mod check;
mod clock;
mod closure_dates;
mod compliance;
mod config;
mod edit;
mod exchange;
mod exits;
mod floors;
mod holidays;
mod in_force;
mod learned_gate;
mod locate;
mod models;
mod names;
mod outside;
mod parse;
mod presets;
mod programme;
mod progress;
mod recorded;
mod regime_reader;
mod releases;
mod roster;
mod schedule;
mod shares;
mod sources;
mod spec_text;
mod specs;
mod symbol_blocks;
mod symbols;
mod terminal_word;
mod thresholds;
mod valuation;

pub use agents::{Agents, Panel, Tradability};
pub use catalogue::{CATALOGUE_DATE, CatalogueLeverage, Listing, widest_spread_bp};
pub use check::{ConfigError, read_text};
pub use clock::DailyHours;
pub use compliance::*;
pub use config::{COMPLIANCE_FILE, Config, THRESHOLDS_FILE};
pub use edit::STRATEGY_KEYS;
pub use exits::{ExitChanges, Exits};
pub use in_force::{InForce, LossRules};
pub use learned_gate::{GateInputs, Judge, LearnedGate, SharpFall};
pub use models::*;
pub use names::{pair_named, usual_name};
pub use outside::{ContextRules, LlmRules};
pub use presets::Preset;
pub use progress::Progress;
pub use regime_reader::RegimeReader;
pub use releases::{NamedReleases, OIL};
pub use roster::{Builtin, Listed, Roster, STRATEGIES_FILE};
pub use schedule::{Period, Schedule};
pub use sources::{digest_of, is_python, read_program, read_strategies};
pub use symbols::{SWAP_YEAR_DAYS, SymbolSpec};
pub use terminal_word::Word;
pub use thresholds::*;
pub use valuation::Valuation;
