//! Runs traders' programs as processes, and speaks the line protocol of `schemas/programs.md`.
//!
//! Whatever a program does, the worst that comes of it here is a sentence that says where it failed.

mod briefing;
mod line;
mod output;
mod packed;
#[cfg(target_os = "linux")]
mod pipes;
mod plain;
mod process;
#[cfg(target_os = "linux")]
mod processor;
mod program;
mod python;
mod replies;
mod spares;

pub use briefing::{Briefing, Question};
pub use program::{Launch, Program};
pub use python::{EXAMPLES, Example};
pub use spares::Spares;
