//! `rickbrain state`

use clap::Args;
use rickbrain_audit::{moment, printable};
use rickbrain_events::Timestamp;
use rickbrain_node::snapshot::Build;
use rickbrain_replay::{Beliefs, Statement};
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::options::LogOption;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    /// The moment, in UTC unless it has an offset [default: the end of the log]
    #[arg(long, value_name = "TIME", value_parser = moment)]
    at: Option<Timestamp>,
    #[command(flatten)]
    log: LogOption,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let time = options.at.unwrap_or(Timestamp::NEVER);
    let beliefs = Beliefs::at(&options.log.open(), time, Build::of_this_program().ok())?;
    let (muscle, brain) = (beliefs.muscle(), beliefs.brain());
    if muscle.is_none() && brain.is_none() {
        return Err(Failure::input("the log has no record of a host by then"));
    }
    if out.json {
        return out.json_line(&json!({ "at": options.at, "muscle": muscle, "brain": brain }));
    }
    for Statement { heading, rows, .. } in beliefs.in_words() {
        out.line(heading)?;
        for (label, value) in rows {
            out.line(printable(&format!("  {label:<15} {value}")))?;
        }
    }
    Ok(())
}
