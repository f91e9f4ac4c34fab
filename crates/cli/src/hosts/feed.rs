//! The options that put a file or a synthetic market in the terminal's place.

use std::path::PathBuf;

use clap::Args;
use rickbrain_config::{Config, ConfigError};
use rickbrain_daemon::VenueSource;
use rickbrain_events::{Price, Span, Symbol, Timestamp, Zone};
use rickbrain_market_data::files::{Stamped, read_calendar};
use rickbrain_market_data::{BACKFILL, Source, Synthetic, Window};
use rickbrain_muscle::paper::PaperSetup;

use crate::failure::{Failure, Outcome};
use crate::inputs;

const SYNTHETIC: &str = "synthetic";
const SYNTHETIC_LENGTH: Span = Span::days(3_650);
const SPEED_MIN: f64 = 0.001;

#[derive(Args)]
#[group(id = "paper")]
pub(crate) struct Options {
    /// Trade this market file, or `synthetic`, on the simulated broker; may be repeated
    #[arg(long, value_name = "FILE")]
    feed: Vec<PathBuf>,
    /// The feed's symbol: once, or for each file
    #[arg(long, requires = "feed")]
    symbol: Vec<Symbol>,
    /// What the files' clock digits mean: an IANA zone, an offset or ny+7
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true, requires = "feed")]
    tz: Vec<Zone>,
    /// Whether a bar's time is its `start` or its `end`
    #[arg(long, value_name = "WHEN", requires = "feed")]
    stamped: Vec<Stamped>,
    /// How many times faster than real time, or `max`
    #[arg(long, value_name = "X", default_value = "1", value_parser = speed, requires = "feed")]
    speed: f64,
    /// Start trading here; up to 1,500 earlier hours are backfill
    #[arg(long, value_name = "TIME", requires = "feed")]
    from: Option<Timestamp>,
    /// End the feed, and stop the host, before this time
    #[arg(long, value_name = "TIME", requires = "feed")]
    to: Option<Timestamp>,
    /// A calendar of ForexFactory's or FTMO's, for news blackouts; may be repeated
    #[arg(long, value_name = "FILE", requires = "feed")]
    calendar: Vec<PathBuf>,
    /// Chooses the synthetic market
    #[arg(long, default_value_t = 1, requires = "feed")]
    seed: u64,
}

fn speed(text: &str) -> Result<f64, String> {
    let speed = if text == "max" { Some(f64::INFINITY) } else { text.parse().ok() };
    speed.filter(|&speed| speed >= SPEED_MIN).ok_or(format!("it is `max`, or {SPEED_MIN} or more"))
}

impl Options {
    pub(super) fn is_given(&self) -> bool {
        !self.feed.is_empty()
    }

    pub(super) fn symbols(&self) -> Vec<Symbol> {
        self.symbol.clone()
    }

    /// The files are read now, so that a bad one stops the start. A restored log reads them again.
    pub(super) fn market(&self, config: Config) -> Outcome<impl VenueSource> {
        let config = config.covering(self.symbol.iter().copied())?;
        let mut first = Some(self.paper_setup(&config)?);
        for source in first.iter().flat_map(|setup| &setup.sources) {
            if let Err(lack) = config.require_valuation(source.about.symbol, &self.symbol) {
                eprintln!("warning: {lack}. Until then it does not open");
            }
        }
        Ok(move || {
            let paper_setup = first.take().map_or_else(|| self.paper_setup(&config), Ok);
            paper_setup
                .map_err(|failure| ConfigError::new("--feed", None, failure.message()).into())
        })
    }

    fn paper_setup(&self, config: &Config) -> Outcome<PaperSetup> {
        let is_synthetic = self.feed == [PathBuf::from(SYNTHETIC)];
        let start = if is_synthetic { Synthetic::START } else { Timestamp::EPOCH };
        let (from, to) = (self.from.unwrap_or(start), self.to.unwrap_or(Timestamp::NEVER));
        let sources = if is_synthetic {
            self.synthetic(from)
        } else {
            let files =
                inputs::read_all(&self.feed, &self.symbol, &self.tz, &self.stamped, config)?;
            files.into_iter().map(|read| read.source).collect()
        };
        for Source { about, .. } in &sources {
            inputs::require_tradable(about, config.scientist_trades(about.symbol), config)?;
        }
        if from >= to || !sources.iter().any(|one| from <= one.about.last && one.about.first < to) {
            return Err(Failure::input("the feed has no prices between --from and --to"));
        }
        let mut symbols: Vec<_> = sources.iter().map(|one| one.about.symbol.to_string()).collect();
        symbols.dedup();
        let kind = if is_synthetic { crate::SYNTHETIC_MARKET } else { "files" };
        let label = format!("{} from {kind}, on the simulated broker", symbols.join(", "));
        let calendars = self.calendar.iter().map(|file| read_calendar(file, &config.rules));
        let calendars = calendars.collect::<Result<_, _>>()?;
        Ok(PaperSetup { sources, window: Window { from, to }, speed: self.speed, calendars, label })
    }

    fn synthetic(&self, from: Timestamp) -> Vec<Source> {
        let bitcoin = [Symbol::literal("BTCUSD")];
        let symbols = if self.symbol.is_empty() { &bitcoin } else { self.symbol.as_slice() };
        let source = |(&symbol, index)| {
            let seed = self.seed.wrapping_add(index);
            Synthetic::new(symbol, seed, from - BACKFILL, Price::new(60_000, 0))
                .until(from + SYNTHETIC_LENGTH)
        };
        symbols.iter().zip(0..).map(source).collect()
    }
}
