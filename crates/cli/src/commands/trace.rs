//! `rickbrain trace`

use clap::Args;
use rickbrain_audit::{TraceError, explain};
use rickbrain_events::Symbol;

use crate::failure::{Failure, Outcome};
use crate::options::LogOption;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    /// A trace id or the start of one, a caller's own id, a ticket, a position, or a time in UTC
    id: String,
    /// Tell only of this symbol
    #[arg(long)]
    symbol: Option<Symbol>,
    #[command(flatten)]
    log: LogOption,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let story = match explain(&options.log.open(), &options.log.log, &options.id, options.symbol) {
        Err(error @ TraceError::NotFound(_)) => {
            return Err(Failure::run(format_args!("{error}. {}", TraceError::HINT)));
        }
        told => told?,
    };
    out.either(&story, story.to_string().trim_end())
}
