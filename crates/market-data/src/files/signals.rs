//! An outside strategy's signals. Each one may move money, so one bad row refuses the file.

use std::ops::ControlFlow;
use std::path::Path;

use rickbrain_events::{Symbol, Timestamp, Zone};

use crate::files::decision_times::{DecisionTimes, settle};
use crate::files::error::{Fault, FileError};
use crate::files::header::Names;
use crate::files::input::Input;
use crate::files::layout::SYMBOL;
use crate::files::number::DecimalMark;
use crate::files::row::Row;
use crate::files::spelling::{Spelling, TIME, TimeColumns};
use crate::files::stamp::StampReader;
use crate::files::table::{Table, Wanted};

const STATE: Names = &["state"];
const CONFIDENCE: Names = &["confidence"];
/// Ignoring one of these would test another strategy than the trader's.
#[rustfmt::skip]
const OF_ORDERS: Names = &[
    "stop", "stoploss", "stopprice", "stoplossprice", "sl", "slprice", "trailingstop", "target",
    "targetprice", "profittarget", "takeprofit", "takeprofitprice", "tp", "tp1", "tpprice", "lots",
    "lot", "lotsize", "size", "positionsize", "quantity", "qty", "riskpct", "riskpercent", "limit",
    "limitprice", "trigger", "expires",
];
const NEEDED: &str = "start the file with the header timestamp,symbol,state,confidence";
const SIGNALS: Wanted =
    Wanted { columns: &[TIME, SYMBOL, STATE, CONFIDENCE], needed: NEEDED, layout: |_| None };

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SignalRow {
    /// Where it is in the file, counting from one.
    pub line: u64,
    pub time: Timestamp,
    /// By an offset of zero, or as an epoch.
    pub says_utc: bool,
    pub symbol: Symbol,
    /// State 1; state 0 is flat.
    pub long: bool,
    /// From 0 to 1.
    pub confidence: f64,
}

/// Reads `timestamp,symbol,state,confidence`, sorted by time; rows of one time keep their order.
/// A time without an offset is on its symbol's clock, and a bare date is that day's end.
pub fn read_signals(
    path: &Path,
    clocks: &dyn Fn(Symbol) -> Option<Zone>,
) -> Result<Vec<SignalRow>, FileError> {
    let input = Input::only_one_in(path)?;
    let table = Table::open(&input, &SIGNALS)?;
    let refuse_header = |fault| table.refuse_header(&fault);
    if let Some(column) = table.header.find(OF_ORDERS) {
        let complaint = "is a column that signals cannot use, as they only say long or flat; give \
                         stops, targets and sizes with --orders, or remove the column";
        return Err(refuse_header(Fault::of(table.header.title(column), complaint)));
    }
    let require = |names| table.header.require(names, NEEDED).map_err(refuse_header);
    let times = TimeColumns::find(&table.header, NEEDED).map_err(refuse_header)?;
    let (symbol, state, confidence) = (require(SYMBOL)?, require(STATE)?, require(CONFIDENCE)?);
    let Spelling { mark, order, .. } = Spelling::survey(&table, times, &[state, confidence])?;
    let mut stamps = StampReader::new(order);
    let mut decisions = DecisionTimes::new(clocks, table.header.title(times.time));
    let (mut signals, mut readings) = (Vec::new(), Vec::new());
    let read_row = |row: &Row| {
        table.check_width(row)?;
        let stamp = times.read(&table, row, &mut stamps)?;
        let symbol = table.cell(row, symbol, read_symbol)?;
        let instants = decisions.read(stamp, symbol, row.number)?;
        readings.push((symbol, instants));
        signals.push(SignalRow {
            line: row.number.into(),
            time: instants.last,
            says_utc: stamp.says_utc(),
            symbol,
            long: table.cell(row, state, |text| read_state(text, mark))?,
            confidence: table.cell(row, confidence, |text| read_confidence(text, mark))?,
        });
        Ok(ControlFlow::Continue(()))
    };
    let columns: Vec<usize> = times.indexes().chain([symbol, state, confidence]).collect();
    table.walk_to_hold(&columns, read_row)?;
    decisions.check(&table)?;
    signals.iter_mut().zip(settle(&readings)).for_each(|(signal, time)| signal.time = time);
    signals.sort_by_key(|signal| (signal.time, signal.line));
    Ok(signals)
}

pub(crate) fn read_symbol(text: &str) -> Result<Symbol, Fault> {
    text.parse().map_err(|_| Fault::of(text, "is not a symbol of 1 to 31 printable characters"))
}

fn read_state(text: &str, mark: DecimalMark) -> Result<bool, Fault> {
    match mark.read_f64(text) {
        Ok(1.0) => Ok(true),
        Ok(0.0) => Ok(false),
        Ok(-1.0) => {
            Err(Fault::new("short_not_supported: state -1 would sell short; use 0 for flat"))
        }
        _ => Err(Fault::of(text, "is not a state; use 1 for long or 0 for flat")),
    }
}

fn read_confidence(text: &str, mark: DecimalMark) -> Result<f64, Fault> {
    let confidence = mark.read_f64(text).ok().filter(|value| (0.0..=1.0).contains(value));
    let example = if mark == DecimalMark::Point { "0.8" } else { "0,8" };
    confidence
        .ok_or_else(|| Fault::of(text, format_args!("is not from 0 to 1; write 80% as {example}")))
}
