//! Parquet's typed values, written as the text that a CSV file would have.

use std::fmt::Display;
use std::io::Write;

use chrono::DateTime;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::schema::types::ColumnDescriptor;

use crate::files::limits::LINE_BYTES_MAX;
use crate::files::row::{Row, lossy};

const DAY_MILLIS: i64 = 86_400_000;

/// The older types say nothing, as writers used them for any clock's digits.
pub(crate) fn is_flagged_utc(kind: &ColumnDescriptor) -> bool {
    matches!(kind.logical_type_ref(), Some(LogicalType::Timestamp(time)) if time.is_adjusted_to_u_t_c)
}

pub(crate) fn read_batch(
    column: &mut ColumnReader,
    kind: &ColumnDescriptor,
    count: usize,
    cells: &mut Row,
) -> ParquetResult<()> {
    let meaning = Meaning::of(kind);
    let batch = Batch { present_level: kind.max_def_level(), count, cells };
    match column {
        ColumnReader::BoolColumnReader(from) => batch.read(from, |value, to| show(value, to)),
        ColumnReader::FloatColumnReader(from) => batch.read(from, |value, to| show(value, to)),
        ColumnReader::DoubleColumnReader(from) => batch.read(from, |value, to| show(value, to)),
        ColumnReader::Int32ColumnReader(from) => {
            batch.read(from, |&value, to| meaning.show_integer(value.into(), to))
        }
        ColumnReader::Int64ColumnReader(from) => {
            batch.read(from, |&value, to| meaning.show_integer(value, to))
        }
        ColumnReader::Int96ColumnReader(from) => {
            batch.read(from, |value, to| show_time(value.to_millis(), to))
        }
        ColumnReader::ByteArrayColumnReader(from) => {
            batch.read(from, |value, to| meaning.show_bytes(value.data(), to))
        }
        ColumnReader::FixedLenByteArrayColumnReader(from) => {
            batch.read(from, |value, to| meaning.show_bytes(value.data(), to))
        }
    }
}

struct Batch<'a> {
    present_level: i16,
    count: usize,
    cells: &'a mut Row,
}

impl Batch<'_> {
    /// A null becomes an empty cell.
    fn read<T: DataType>(
        self,
        column: &mut ColumnReaderImpl<T>,
        show: impl Fn(&T::T, &mut Vec<u8>),
    ) -> ParquetResult<()> {
        let (mut levels, mut values, mut text) = (Vec::new(), Vec::new(), Vec::new());
        let (rows, ..) = column.read_records(self.count, Some(&mut levels), None, &mut values)?;
        if rows != self.count {
            return Err(ParquetError::General("a column ends early".to_owned()));
        }
        let mut values = values.iter();
        self.cells.clear();
        for index in 0..rows {
            text.clear();
            let is_present = levels.get(index).is_none_or(|&level| level == self.present_level);
            if is_present && let Some(value) = values.next() {
                show(value, &mut text);
            }
            if text.len() > LINE_BYTES_MAX {
                return Err(ParquetError::General("a value is too long".to_owned()));
            }
            self.cells.push(&lossy(&text));
        }
        Ok(())
    }
}

/// What a column's stored values stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Themselves,
    Days,
    Instants { units_per_millisecond: i64, are_utc: bool },
    TimesOfDay { units_per_millisecond: i64 },
    Decimals { scale: i32 },
}

impl Meaning {
    fn of(kind: &ColumnDescriptor) -> Self {
        let are_utc = is_flagged_utc(kind);
        let instants = |units_per_millisecond| Self::Instants { units_per_millisecond, are_utc };
        let times_of_day = |units_per_millisecond| Self::TimesOfDay { units_per_millisecond };
        let per_millisecond = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1_000_000,
        };
        match (kind.logical_type_ref(), kind.converted_type()) {
            (Some(LogicalType::Timestamp(time)), _) => instants(per_millisecond(&time.unit)),
            (Some(LogicalType::Time(time)), _) => times_of_day(per_millisecond(&time.unit)),
            (_, ConvertedType::TIME_MILLIS) => times_of_day(1),
            (_, ConvertedType::TIME_MICROS) => times_of_day(1_000),
            (_, ConvertedType::TIMESTAMP_MILLIS) => instants(1),
            (_, ConvertedType::TIMESTAMP_MICROS) => instants(1_000),
            (_, ConvertedType::DATE) => Self::Days,
            (_, ConvertedType::DECIMAL) => Self::Decimals { scale: kind.type_scale() },
            _ => Self::Themselves,
        }
    }

    fn show_integer(self, value: i64, to: &mut Vec<u8>) {
        match self {
            Self::Themselves => show(value, to),
            Self::Days => match DateTime::from_timestamp_millis(value.saturating_mul(DAY_MILLIS)) {
                Some(day) => show(day.date_naive(), to),
                None => show(value, to),
            },
            Self::Instants { units_per_millisecond, are_utc } => {
                show_time(value / units_per_millisecond, to);
                if are_utc {
                    to.extend_from_slice(b"+00:00");
                }
            }
            Self::TimesOfDay { units_per_millisecond } => {
                let millis = Some(value / units_per_millisecond);
                let millis = millis.filter(|millis| (0..DAY_MILLIS).contains(millis));
                match millis.and_then(DateTime::from_timestamp_millis) {
                    Some(time) => show(time.time(), to),
                    None => show(format_args!("{value} is no time of day"), to),
                }
            }
            Self::Decimals { scale } => show(format_args!("{value}e-{scale}"), to),
        }
    }

    fn show_bytes(self, bytes: &[u8], to: &mut Vec<u8>) {
        match (self, bytes) {
            (Self::Decimals { scale }, [first, rest @ ..]) if rest.len() < 16 => {
                let start = i128::from(first.cast_signed());
                let value = rest.iter().fold(start, |value, &byte| value << 8 | i128::from(byte));
                show(format_args!("{value}e-{scale}"), to);
            }
            _ => to.extend_from_slice(bytes),
        }
    }
}

fn show_time(millis: i64, to: &mut Vec<u8>) {
    match DateTime::from_timestamp_millis(millis) {
        Some(time) => show(time.naive_utc(), to),
        None => show(millis, to),
    }
}

fn show(value: impl Display, to: &mut Vec<u8>) {
    // Writing to a vector cannot fail.
    let _ = write!(to, "{value}");
}
