//! `rickbrain trace`

use clap::Args;
use rickbrain_audit::explain;
use rickbrain_events::Symbol;

use crate::failure::Outcome;
use crate::options::LogOption;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    /// A trace id or the start of one, a caller's own id, a ticket, a position, or a bar's time
    id: String,
    /// With a time, whose bar is meant
    #[arg(long)]
    symbol: Option<Symbol>,
    #[command(flatten)]
    log: LogOption,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let story = explain(&options.log.open(), &options.log.log, &options.id, options.symbol)?;
    out.either(&story, story.to_string().trim_end())
}
