//! A trader's own instructions. Each one may move money, so one bad row refuses the file.

use std::ops::ControlFlow;
use std::path::Path;

use rickbrain_events::{Directive, Factor, Lots, Price, Stated, Symbol, Timestamp, Zone};

use crate::files::decision_times::{DecisionTimes, settle};
use crate::files::error::{Fault, FileError};
use crate::files::header::Names;
use crate::files::input::Input;
use crate::files::layout::SYMBOL;
use crate::files::row::Row;
use crate::files::signals::read_symbol;
use crate::files::spelling::{INDEX, Spelling, TIME, TimeColumns};
use crate::files::stamp::StampReader;
use crate::files::table::{Table, Wanted};

const ACTION: Names = &["action"];
/// Columns for the reader's own eyes.
const REMARKS: Names = &["comment", "comments", "note", "notes", "reason", "remark", "remarks"];
const NEEDED: &str = "start the file with a header such as timestamp,symbol,action,stop,target";
const ORDERS: Wanted =
    Wanted { columns: &[TIME, SYMBOL, ACTION], needed: NEEDED, layout: |_| None };

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OrderRow {
    /// Where it is in the file, counting from one.
    pub line: u64,
    pub time: Timestamp,
    /// By an offset of zero, or as an epoch.
    pub says_utc: bool,
    pub symbol: Symbol,
    pub directive: Directive,
}

/// Sorted by time. Rows of one time keep their order, and an empty cell is a field left out.
/// A time without an offset is on its symbol's clock, and a bare date is that day's end.
pub fn read_orders(
    path: &Path,
    clocks: &dyn Fn(Symbol) -> Option<Zone>,
) -> Result<Vec<OrderRow>, FileError> {
    let input = Input::only_one_in(path)?;
    let table = Table::open(&input, &ORDERS)?;
    let refuse_header = |fault| table.refuse_header(&fault);
    let require = |names| table.header.require(names, NEEDED).map_err(refuse_header);
    let times = TimeColumns::find(&table.header, NEEDED).map_err(refuse_header)?;
    let (symbol, action) = (require(SYMBOL)?, require(ACTION)?);
    let fields = Stated::FIELDS.map(|name| table.header.find(&[&name.replace('_', "")]));
    let [stop, target, risk_pct, lots, limit, trigger, expires, tag, entropy, fraction] = fields;
    let columns: Vec<usize> =
        times.indexes().chain([symbol, action]).chain(fields.into_iter().flatten()).collect();
    let remarks = REMARKS.iter().filter_map(|name| table.header.find(&[name]));
    require_known(&table, &Vec::from_iter(remarks.chain(columns.clone())))
        .map_err(refuse_header)?;

    let numbers = [stop, target, risk_pct, lots, limit, trigger, entropy, fraction];
    let numbers: Vec<usize> = numbers.into_iter().flatten().collect();
    let Spelling { mark, order, .. } = Spelling::survey(&table, times, &numbers)?;
    let [mut stamps, mut expiry_stamps] = [(); 2].map(|()| StampReader::new(order));
    let mut decisions = DecisionTimes::new(clocks, table.header.title(times.time));
    let mut expiries = DecisionTimes::new(clocks, "expires");
    let (mut orders, mut readings) = (Vec::new(), Vec::new());
    let mut read_row = |row: &Row| {
        let stamp = times.read(&table, row, &mut stamps)?;
        let symbol = table.cell(row, symbol, read_symbol)?;
        let instants = decisions.read(stamp, symbol, row.number)?;
        // pandas writes what is missing as NaN or NaT, where it is asked to write anything.
        let is_missing =
            |text: &str| ["", "nan", "nat"].iter().any(|word| text.eq_ignore_ascii_case(word));
        let filled = |column: Option<usize>| column.filter(|&index| !is_missing(row.text(index)));
        let number = |column| {
            filled(column).map(|index| table.cell(row, index, |text| mark.read(text))).transpose()
        };
        let read_expiry =
            |text: &str| Ok(expiries.read(expiry_stamps.read(text)?, symbol, row.number)?.last);
        let stated = Stated {
            symbol,
            action: table.cell(row, action, |text| {
                text.parse().map_err(|_| Fault::of(text, "is not buy, sell, close, move or cancel"))
            })?,
            stop: number(stop)?.map(Price::from_raw),
            target: number(target)?.map(Price::from_raw),
            risk_pct: number(risk_pct)?.map(Factor::from_raw),
            lots: number(lots)?.map(Lots::from_raw),
            limit: number(limit)?.map(Price::from_raw),
            trigger: number(trigger)?.map(Price::from_raw),
            expires: filled(expires)
                .map(|index| table.cell(row, index, read_expiry))
                .transpose()?,
            tag: (filled(tag).map(|index| {
                table.cell(row, index, |text| {
                    text.parse().map_err(|_| {
                        Fault::of(text, "is not a tag of 1 to 31 printable characters")
                    })
                })
            }))
            .transpose()?,
            entropy: number(entropy)?.map(|raw| Factor::from_raw(raw).to_f64()),
            fraction: number(fraction)?.map(Factor::from_raw),
        };
        let directive =
            stated.directive().map_err(|wrong| Fault::new(wrong.problem).in_field(wrong.field))?;
        readings.push((symbol, instants));
        orders.push(OrderRow {
            line: row.number.into(),
            time: instants.last,
            says_utc: stamp.says_utc(),
            symbol,
            directive,
        });
        Ok(ControlFlow::Continue(()))
    };
    let checked_row = |row: &Row| {
        let (width, most) = (row.filled_width(), table.header.titles.len());
        if width > most {
            return Err(Fault::new(format!("it has {width} fields, and the header has {most}")));
        }
        read_row(row)
    };
    table.walk_to_hold(&columns, checked_row)?;
    decisions.check(&table)?;
    expiries.check(&table)?;
    orders.iter_mut().zip(settle(&readings)).for_each(|(order, time)| order.time = time);
    orders.sort_by_key(|order| (order.time, order.line));
    Ok(orders)
}

/// A misspelt `target` would otherwise trade without one.
fn require_known(table: &Table, known: &[usize]) -> Result<(), Fault> {
    let mut titles = table.header.titles.iter().enumerate();
    let index = table.header.find(INDEX);
    let unknown =
        titles.find(|&(at, title)| !known.contains(&at) && Some(at) != index && !title.is_empty());
    unknown.map_or(Ok(()), |(_, title)| {
        Err(Fault::of(
            title,
            format_args!("is given twice, or is none of {}", Stated::FIELDS.join(", ")),
        ))
    })
}
