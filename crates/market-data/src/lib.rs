//! Prices for the simulated broker: stored, imported or synthetic.
//!
//! A [`Source`] is one symbol's rows. A [`Tape`] plays any number of them in order of time, and
//! turns each bar into quotes along its assumed path.

mod digest;
pub mod files;
mod import;
mod merge;
mod path;
mod rows;
mod series;
mod sorting_out;
mod source;
mod spill;
mod splits;
mod stored;
mod synthetic;
mod tape;
mod track;
mod zone_fit;

pub use import::import;
pub use merge::walk;
pub use path::Guide;
pub use series::Series;
pub use source::{Row, Source};
pub use spill::{Budget, Spill};
pub use splits::{Jump, Survey};
pub use stored::{Stored, stored, stored_of};
pub use synthetic::Synthetic;
pub use tape::{BACKFILL, Play, Tape, Window};
pub use zone_fit::Misfit;
