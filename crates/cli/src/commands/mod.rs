//! One module for each command: its options, and what it does with them.

#[cfg(feature = "brain")]
pub(crate) mod backtest;
pub(crate) mod backup;
#[cfg(feature = "brain")]
pub(crate) mod compare;
pub(crate) mod config;
#[cfg(feature = "console")]
pub(crate) mod console;
#[cfg(feature = "brain")]
pub(crate) mod demo;
pub(crate) mod deploy;
pub(crate) mod export;
pub(crate) mod features;
pub(crate) mod import;
mod inbox;
pub(crate) mod init;
pub(crate) mod log;
pub(crate) mod pack;
pub(crate) mod prune;
pub(crate) mod replay;
#[cfg(feature = "brain")]
pub(crate) mod review;
pub(crate) mod show;
#[cfg(feature = "brain")]
pub(crate) mod simulate;
pub(crate) mod state;
pub(crate) mod symbols;
pub(crate) mod trace;
pub(crate) mod trades;
pub(crate) mod version;
pub(crate) mod watchdog;
#[cfg(feature = "brain")]
mod what_if;
