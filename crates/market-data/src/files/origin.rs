//! Which program wrote a market file, where its layout tells, and what that says about its rows.

use chrono::FixedOffset;
use rickbrain_events::Zone;

use crate::files::date::leading_digits;
use crate::files::error::FileError;
use crate::files::headerless;
use crate::files::spelling::TimeColumns;
use crate::files::table::Table;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Unknown,
    Mt5Export,
    /// MT4's history, MT5's saved chart, or a frame of MT5's Python package.
    Terminal,
    HistData,
    StooqMinutes,
    StooqHours,
    /// Its `<TIME>` is zero, and means nothing.
    StooqDays,
    TradeStation,
    /// Its time of day is the session's close.
    TradeStationDays,
    /// Without `pretty_px`, its prices are whole billionths.
    DatabentoRaw,
}

impl Origin {
    pub(crate) fn of_header(table: &Table, times: TimeColumns) -> Result<Self, FileError> {
        let header = &table.header;
        let has = |names: &[&str]| names.iter().all(|&name| header.find(&[name]).is_some());
        let is_time = |name| header.find(&[name]) == Some(times.time);
        let after_close = |names: [&str; 2]| {
            let places = |close| [Some(close + 1), Some(close + 2)];
            header.find(&["close"]).map(places) == Some(names.map(|name| header.find(&[name])))
        };
        let has_tags = header.titles.iter().any(|title| title.eq_ignore_ascii_case("<DATE>"));
        let column = |name| table.sample(header.find(&[name]).as_slice()).map(|rows| rows.concat());
        Ok(if has_tags && has(&["ticker", "per", "openint"]) {
            match column("per")?.first().map(|period| period.parse::<u32>()) {
                Some(Ok(60)) => Self::StooqHours,
                Some(Ok(_)) => Self::StooqMinutes,
                _ => Self::StooqDays,
            }
        } else if has_tags && !has(&["ticker"]) && !has(&["per"]) {
            Self::Mt5Export
        } else if (is_time("time") && has(&["tickvolume", "spread"]))
            || (is_time("timemsc") && has(&["flags"]))
        {
            Self::Terminal
        } else if has(&["date", "time"]) && after_close(["up", "down"]) {
            Self::TradeStation
        } else if has(&["date", "time"]) && after_close(["vol", "oi"]) {
            Self::TradeStationDays
        } else if is_time("tsevent") && has(&["publisherid"]) && are_billionths(&column("open")?) {
            Self::DatabentoRaw
        } else {
            Self::Unknown
        })
    }

    /// For a file without a header.
    pub(crate) fn of_rows(table: &Table, sample: &[Vec<String>]) -> Self {
        let name = table.path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        let is_named =
            ["DAT_ASCII_", "DAT_MT_", "DAT_NT_"].iter().any(|start| name.starts_with(start));
        let histdata_rows = sample.iter().filter(|row| is_histdata(row)).count();
        if is_named || histdata_rows * 10 > sample.len() * 9 {
            Self::HistData
        } else if table.header.find(&["open"]).is_some() && headerless::has_terminal_dates(sample) {
            Self::Terminal
        } else {
            Self::Unknown
        }
    }

    pub(crate) fn is_terminal(self) -> bool {
        matches!(self, Self::Mt5Export | Self::Terminal)
    }

    pub(crate) fn vendor_zone(self) -> Option<Zone> {
        match self {
            Self::HistData => FixedOffset::west_opt(5 * 3_600).map(Zone::Fixed),
            Self::StooqMinutes | Self::StooqHours => "Europe/Warsaw".parse().ok(),
            _ => None,
        }
    }

    pub(crate) fn stamps_the_end(self) -> bool {
        matches!(self, Self::StooqHours | Self::TradeStation)
    }

    /// Whether a daily bar belongs to its date, whatever time of day stands beside that.
    pub(crate) fn dates_its_days(self) -> bool {
        matches!(self, Self::StooqDays | Self::TradeStation | Self::TradeStationDays)
    }
}

/// `20250313 143000` for bars, with milliseconds for ticks. NinjaTrader writes the same on another
/// clock, but only HistData has no volume.
fn is_histdata(row: &[String]) -> bool {
    let [time, .., volume] = row else { return false };
    let (date, rest) = leading_digits(time);
    let (clock, rest) = leading_digits(rest.trim_start());
    let is_shaped = matches!((date.len(), clock.len(), row.len()), (8, 6, 6) | (8, 9, 4));
    is_shaped && rest.is_empty() && volume == "0"
}

/// No exchange that Databento carries quotes millions.
fn are_billionths(prices: &[String]) -> bool {
    let is_huge =
        |price: &String| price.parse::<i64>().is_ok_and(|raw| raw.unsigned_abs() >= 1_000_000);
    prices.iter().filter(|price| is_huge(price)).count() * 2 > prices.len()
}
