//! `rickbrain features`

use std::path::PathBuf;

use clap::Args;
use rickbrain_data::m5_bars;

use rickbrain_events::{Event, Symbol, Timeframe, Zone};
use rickbrain_indicators::{AllIndicators, Candle};
use rickbrain_market_data::files::Rows;
use serde_json::{Map, Value, json};

use crate::failure::{Failure, Outcome};
use crate::inputs;
use crate::options::ConfigOption;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    /// A bar or tick file; ticks and M1 bars become M5 bars
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// The symbol, as your broker spells it
    #[arg(long)]
    symbol: Symbol,
    /// What the file's clock digits mean: an IANA zone, an offset or ny+7
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    tz: Option<Zone>,
    #[command(flatten)]
    config: ConfigOption,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let config = options.config.load()?;
    let bars = match inputs::read(
        std::slice::from_ref(&options.file),
        options.symbol,
        options.tz,
        &config,
    )?
    .rows
    {
        Rows::Ticks(ticks) => m5_bars(ticks.into_iter().map(|tick| (tick.time, Event::Tick(tick))))
            .map_err(Failure::run)?,
        Rows::Bars(bars) if bars.iter().all(|bar| bar.timeframe == Timeframe::M1) => {
            m5_bars(bars.into_iter().map(|bar| (bar.end(), Event::Bar(bar))))
                .map_err(Failure::run)?
        }
        Rows::Bars(bars) => bars,
    };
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
