//! `rickbrain features`

use std::path::PathBuf;

use clap::Args;
use rickbrain_data::m5_bars;
use rickbrain_events::{Event, Timeframe};
use rickbrain_indicators::{AllIndicators, Candle};
use rickbrain_market_data::{Row, walk};
use serde_json::{Map, Value, json};

use crate::failure::{Failure, Outcome};
use crate::inputs::{self, Reading};
use crate::options::ConfigOption;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    /// A bar or tick file; ticks and M1 bars become M5 bars
    #[arg(value_name = "FILE")]
    file: PathBuf,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    config: ConfigOption,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let config = options.config.load()?;
    let source =
        inputs::read(std::slice::from_ref(&options.file), options.reading, &config)?.source;
    let (mut bars, mut finer) = (Vec::new(), Vec::new());
    walk(std::slice::from_ref(&source), source.about.symbol, |row| match *row {
        Row::Bar(bar) if bar.timeframe != Timeframe::M1 => bars.push(bar),
        _ => finer.push(*row),
    })?;
    let event = |row: Row| match row {
        Row::Tick(tick) => (tick.time, Event::Tick(tick)),
        Row::Bar(bar) => (bar.end(), Event::Bar(bar)),
    };
    bars.extend(m5_bars(finer.into_iter().map(event)).map_err(Failure::run)?);
    if !out.json {
        out.line(format_args!("timestamp,{}", AllIndicators::COLUMNS.join(",")))?;
    }
    let mut indicators = AllIndicators::default();
    for bar in bars {
        let values = indicators.update(&Candle::from(&bar));
        if out.json {
            let named = AllIndicators::COLUMNS.into_iter().zip(values.map(Value::from));
            let row = [("timestamp", json!(bar.time))].into_iter().chain(named);
            out.json_line(
                &row.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>(),
            )?;
        } else {
            let cells =
                values.map(|value| value.map(|value| value.to_string()).unwrap_or_default());
            out.line(format_args!("{},{}", bar.time, cells.join(",")))?;
        }
    }
    Ok(())
}
