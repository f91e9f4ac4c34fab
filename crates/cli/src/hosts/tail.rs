//! `rickbrain log tail`

use std::time::Duration;

use clap::Args;
use clap::builder::PossibleValuesParser;
use rickbrain_api::{Filter, streamed};
use rickbrain_events::{Event, RECEIVED, Symbol};
use rickbrain_node::{Position, Tail};

use crate::commands::log::print_record;
use crate::failure::Outcome;
use crate::options::LogOption;
use crate::output::Output;

const POLL_PERIOD: Duration = Duration::from_millis(100);

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogOption,
    /// Keep printing records as they are committed
    #[arg(long, short)]
    follow: bool,
    /// Begin this many records before the end of each stream
    #[arg(long, short = 'n', value_name = "COUNT", default_value_t = 10)]
    lines: u64,
    /// Resume after the `position` of a record from --json, or from `start`
    #[arg(long, value_name = "POSITION", conflicts_with = "lines")]
    after: Option<Position>,
    /// Only records of these types; repeat it or separate them with commas
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(Event::NAMES.iter().copied().chain([RECEIVED])))]
    types: Vec<String>,
    /// Only records about this symbol
    #[arg(long)]
    symbol: Option<Symbol>,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let log = options.log.open();
    log.streams()?;
    let mut near_end = Position::end_of(&log)?;
    near_end.0.iter_mut().for_each(|end| end.seq = end.seq.saturating_sub(options.lines));
    let filter = Filter { types: options.types.clone(), symbol: options.symbol };
    let mut tail = Tail::new(log.clone(), options.after.clone().unwrap_or(near_end));
    loop {
        let end = Position::unbounded(&log)?;
        while let Some(record) = tail.next_record(&end)? {
            match filter.wants(&record) {
                true if out.json => out.json_line(&streamed(&record, tail.position()))?,
                true => print_record(&record, out)?,
                false => {}
            }
        }
        if !options.follow {
            return Ok(());
        }
        out.flush()?;
        std::thread::sleep(POLL_PERIOD);
    }
}
