//! The vocabulary that every other crate speaks: units, ids, events and their bytes, and the
//! [`engine`] that steps projections over them.
//!
//! Stored bytes follow the order of fields and variants here. Add variants at the end; any other
//! change to a released payload needs a new version in `event.rs`, and an upcast.

/// Gives each item what a payload needs: comparison for replay, bytes, JSON and a schema.
macro_rules! payloads {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "snake_case")]
        $item
    )*};
}

mod account;
mod approval;
pub mod binary;
mod broker;
mod by_symbol;
mod codec;
mod context;
mod dependents;
mod digest;
mod doubt;
pub mod engine;
mod event;
mod host;
mod ids;
mod instruction;
mod lab;
mod learned;
mod market;
mod name;
mod outline;
mod outliner;
mod plural;
mod program;
mod record;
mod refusal;
mod register;
mod retcode;
mod services;
mod setback;
mod side;
mod stated;
mod strategy;
mod stretch;
mod terminal;
mod terms;
mod text;
mod time;
mod tournament;
mod trade;
mod units;
mod upcast;
mod varint;
mod versions;
mod zone;

pub use account::*;
pub use approval::*;
pub use broker::*;
pub use by_symbol::BySymbol;
pub use codec::{DecodeError, Decoder, Encoder};
pub use context::*;
pub use dependents::{Dependents, Place};
pub use digest::Digest;
pub use doubt::*;
pub use event::Event;
pub use host::*;
pub use ids::*;
pub use instruction::*;
pub use lab::*;
pub use learned::*;
pub use market::*;
pub use name::*;
pub use outline::{OUTLINE_VERSION, Outline};
pub use outliner::Outliner;
pub use plural::counted;
pub use program::*;
pub use record::*;
pub use refusal::Refusal;
#[doc(hidden)]
pub use register::Entry;
pub use retcode::{Outcome, Retcode};
pub use services::*;
pub use setback::*;
pub use side::Side;
pub use stated::{Misstated, Stated};
pub use strategy::*;
pub use stretch::{Arrival, Extremes, Part, Run, Skim, Stretch};
pub use terminal::*;
pub use terms::*;
pub use text::ParseError;
pub use time::*;
pub use tournament::Tournament;
pub use trade::*;
pub use units::*;
pub use versions::{LOG_FORMAT, RulesRevision};
pub use zone::Zone;
