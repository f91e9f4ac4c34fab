//! Settles how a file spells its times and numbers, before its rows are read.

use std::ops::ControlFlow;

use crate::files::cells::is_missing;
use crate::files::date::{DayOrder, NumericDate};
use crate::files::error::{Fault, FileError};
use crate::files::header::{Header, Names};
use crate::files::limits::SAMPLE_ROWS;
use crate::files::number::{DecimalMark, MarkVotes};
use crate::files::row::Row;
use crate::files::stamp::{Stamp, StampReader};
use crate::files::table::Table;

/// The most precise first.
#[rustfmt::skip]
pub(crate) const TIME: Names = &[
    "timemsc", "timestamp", "datetime", "opentime", "time", "unix", "unixtimestamp", "timeutc",
    "timestamputc", "datetimeutc", "utc", "gmttime", "localtime", "tsevent", "dt", "ts", "t",
    "date",
];
pub(crate) const DATE: Names = &["date", "dtyyyymmdd", "day"];
/// What pandas' index is called when it has no name: by pyarrow, by fastparquet, and in CSV.
pub(crate) const INDEX: Names = &["indexlevel0", "index", ""];

#[derive(Clone, Copy)]
pub(crate) struct TimeColumns {
    pub(crate) time: usize,
    /// Used where `time` holds only a time of day.
    pub(crate) date: Option<usize>,
}

impl TimeColumns {
    pub(crate) fn find(header: &Header, needed: &str) -> Result<Self, Fault> {
        // pandas' index is often the time.
        let index = || header.find(INDEX);
        let time =
            header.find(TIME).or_else(index).ok_or_else(|| header.missing("time", needed))?;
        Ok(Self { time, date: header.find(DATE).filter(|&date| date != time) })
    }

    pub(crate) fn indexes(self) -> impl Iterator<Item = usize> {
        self.date.into_iter().chain([self.time])
    }

    #[inline]
    pub(crate) fn read(
        self,
        table: &Table,
        row: &Row,
        stamps: &mut StampReader,
    ) -> Result<Stamp, Fault> {
        if let Some(date) = self.date
            && let Some(clock) = stamps.clock(row.text(self.time))
        {
            return table.cell(row, date, |text| stamps.read_with(text, clock));
        }
        table.cell(row, self.time, |text| stamps.read(text))
    }
}

pub(crate) struct Spelling {
    pub(crate) mark: DecimalMark,
    /// For slashed and dashed dates with the year last, if one of them proves it.
    pub(crate) order: Option<DayOrder>,
    /// The mark in such dates.
    pub(crate) date_mark: Option<char>,
    /// A value like `64.596` in the first column of numbers, and its row, where no other number
    /// tells whether that point is a decimal one.
    pub(crate) doubtful_point: Option<(u32, String)>,
}

impl Spelling {
    /// Reads past the sample only while day and month are in doubt. Later numbers that are spelt
    /// otherwise are unusable, never misread.
    pub(crate) fn survey(
        table: &Table,
        times: TimeColumns,
        numbers: &[usize],
    ) -> Result<Self, FileError> {
        let (mut votes, mut rows) = (MarkVotes::default(), 0);
        let (mut order, mut date_mark, mut pointed) = (None, None, None);
        let columns: Vec<usize> = times.indexes().chain(numbers.iter().copied()).collect();
        table.walk(&columns, |row| {
            let first = numbers.first().map(|&column| row.text(column));
            let is_whole = table.check_width(row).is_ok();
            // A gap shows no decimal mark, so it is no part of the sample.
            rows += usize::from(!is_whole || !first.is_some_and(is_missing));
            if rows <= SAMPLE_ROWS && is_whole {
                if let Some(text) = first.filter(|text| pointed.is_none() && text.contains('.')) {
                    pointed = Some((row.number, text.to_owned()));
                }
                for &column in numbers {
                    votes.add(row.text(column), row.number, table.header.title(column));
                }
            }
            for text in times.indexes().map(|column| row.text(column)) {
                let date = NumericDate::find(text);
                if let Some(date) = date.filter(|date| date.has_year_last() && date.mark != '.') {
                    date_mark = Some(date.mark);
                    order = order.or(date.proves());
                }
            }
            let is_settled = rows >= SAMPLE_ROWS && (date_mark.is_none() || order.is_some());
            Ok(if is_settled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        let doubtful_point = pointed.filter(|_| votes.point_is_unproven() && table.is_text());
        let mark = votes.decide().map_err(|(number, fault)| table.refuse(number, &fault))?;
        Ok(Self { mark, order, date_mark, doubtful_point })
    }
}
