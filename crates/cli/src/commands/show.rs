//! `rickbrain log show`

use clap::Args;
use clap::builder::PossibleValuesParser;
use rickbrain_audit::Timeline;
use rickbrain_events::{Event, RECEIVED, Record, Symbol};
use rickbrain_operations::archive::Trust;

use crate::commands::log::print_record;
use crate::commands::pack;
use crate::failure::Outcome;
use crate::options::{LogOption, PeriodOptions};
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogOption,
    /// Only records of these types; repeat it or separate them with commas
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(Event::NAMES.iter().copied().chain([RECEIVED])))]
    types: Vec<String>,
    /// Only records about this symbol
    #[arg(long)]
    symbol: Option<Symbol>,
    /// Only streams whose name starts so: muscle, brain, import, lab, or a whole name
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    stream: String,
    /// Only records whose trace id starts so
    #[arg(long, value_name = "ID")]
    trace: Option<String>,
    #[command(flatten)]
    period: PeriodOptions,
    /// Stop after this many records
    #[arg(long, value_name = "COUNT")]
    limit: Option<usize>,
}

impl Options {
    fn admits(&self, record: &Record) -> bool {
        let is_of_trace =
            |start: &String| record.trace.to_string().starts_with(&start.to_lowercase());
        (self.types.is_empty() || self.types.iter().any(|name| name == record.type_name()))
            && self.symbol.is_none_or(|symbol| record.event.symbol() == Some(symbol))
            && self.trace.as_ref().is_none_or(is_of_trace)
    }

    fn print(&self, records: impl Iterator<Item = Outcome<Record>>, out: &mut Output) -> Outcome {
        let admitted =
            records.filter(|record| record.as_ref().map_or(true, |one| self.admits(one)));
        admitted
            .take(self.limit.unwrap_or(usize::MAX))
            .try_for_each(|record| print_record(&record?, out))
    }
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let (from, to) = options.period.bounds()?;
    if options.log.log.is_file() {
        let pack = pack::read(&options.log.log)?;
        pack.verify(Trust::ChainOnly)?;
        let is_wanted = |record: &Record| {
            (from..to).contains(&record.at)
                && record.id.stream.to_string().starts_with(&options.stream)
        };
        let records = pack.records().filter(|record| record.as_ref().map_or(true, is_wanted));
        return options.print(records.map(|record| Ok(record?)), out);
    }
    let log = options.log.open();
    let mut streams = log.streams()?;
    // A branch repeats its stream up to the fork, so it is shown only when asked for by name.
    streams.retain(|name| match name.to_string() {
        text if name.branch().is_some() => text == options.stream,
        text => text.starts_with(&options.stream),
    });
    options.print(Timeline::open(&log, &streams, from, to)?.map(|record| Ok(record?)), out)
}
