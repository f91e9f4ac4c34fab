//! Any number of rows in a fixed amount of memory.
//!
//! Rows are `packed` into `pages`, of which the first stay in memory and the rest go to one
//! temporary file. A `spool` is a sequence of rows on such pages, and `sort` orders and merges them.

mod packed;
mod pages;
mod sort;
mod spool;

pub(crate) use packed::{Fields, Packed};
pub(crate) use pages::SpillError;
pub use pages::{Budget, Spill};
pub(crate) use sort::{Sorter, merge};
pub(crate) use spool::{Spool, Spooler};
