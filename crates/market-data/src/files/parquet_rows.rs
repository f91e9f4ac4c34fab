//! Parquet as rows of text cells, so that one set of rules judges every kind of file.

use std::cell::Cell;
use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use chrono::DateTime;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use crate::files::error::{FileError, shortened};
use crate::files::limits::{COLUMNS_MAX, LINE_BYTES_MAX, ROWS_MAX, TEXT_BYTES_MAX};
use crate::files::parquet_pages::CheckedPages;
use crate::files::row::{Row, lossy};
use crate::files::table::Step;
use crate::files::text;

const BATCH_ROWS: usize = 1_024;

pub(crate) fn titles(path: &Path) -> Result<Vec<String>, FileError> {
    let reader = open(path)?;
    let columns = reader.metadata().file_metadata().schema_descr().columns();
    Ok(columns.iter().map(|column| column.path().string()).collect())
}

/// Decodes only the `wanted` columns; the other cells are empty.
pub(crate) fn walk(
    path: &Path,
    wanted: &[usize],
    mut visit: impl FnMut(&Row) -> Step,
) -> Result<(), FileError> {
    let reader = open(path)?;
    let schema = reader.metadata().file_metadata().schema_descr();
    let mut batches: Vec<Row> = schema.columns().iter().map(|_| Row::default()).collect();
    let mut row = Row::default();
    for (group_index, group) in reader.metadata().row_groups().iter().enumerate() {
        let mut columns = guarded(path, || {
            let group = reader.get_row_group(group_index)?;
            let indexes = (0..batches.len()).filter(|index| wanted.contains(index));
            let columns = indexes.map(|index| {
                let pages = CheckedPages(group.get_column_page_reader(index)?);
                Ok((index, get_column_reader(schema.column(index), Box::new(pages))))
            });
            columns.collect::<ParquetResult<Vec<_>>>()
        })?;
        let mut rows_left = usize::try_from(group.num_rows()).unwrap_or(0);
        while rows_left > 0 {
            let count = rows_left.min(BATCH_ROWS);
            rows_left -= count;
            for (index, column) in &mut columns {
                let (kind, cells) = (schema.column(*index), &mut batches[*index]);
                guarded(path, || read_batch(column, &kind, count, cells))?;
            }
            for index in 0..count {
                row.number += 1;
                row.clear();
                batches.iter().for_each(|cells| row.push(cells.text(index)));
                if visit(&row)?.is_break() {
                    return Ok(());
                }
            }
        }
    }
    Ok(())
}

fn open(path: &Path) -> Result<SerializedFileReader<File>, FileError> {
    let (file, _) = text::open(path)?;
    let reader = guarded(path, || {
        let file_bytes = file.metadata()?.len();
        let reader = SerializedFileReader::new(file)?;
        // The decoder sets memory aside on the word of these sizes.
        let mut chunks = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
        if chunks.any(|chunk| chunk.compressed_size().cast_unsigned() > file_bytes) {
            return Err(ParquetError::General("a column is larger than the file".to_owned()));
        }
        Ok(reader)
    })?;
    let (mut rows, mut bytes) = (0_u64, 0_u64);
    for group in reader.metadata().row_groups() {
        rows = rows.saturating_add(group.num_rows().cast_unsigned());
        bytes = bytes.saturating_add(group.total_byte_size().cast_unsigned());
    }
    let file = reader.metadata().file_metadata();
    let columns = file.schema_descr().num_columns();
    if rows != file.num_rows().cast_unsigned() {
        return Err(damaged(path, "its row counts disagree"));
    }
    if rows > ROWS_MAX.into() || bytes > TEXT_BYTES_MAX || columns > COLUMNS_MAX {
        let limits =
            format!("{ROWS_MAX} rows, {COLUMNS_MAX} columns or {} GiB", TEXT_BYTES_MAX >> 30);
        return Err(FileError::new(
            path,
            format_args!("the file has more than {limits}; split it"),
        ));
    }
    Ok(reader)
}

fn damaged(path: &Path, detail: &str) -> FileError {
    let detail = shortened(detail, 200);
    let advice = "copy it again, or save it again with Snappy, Zstandard, gzip or LZ4";
    FileError::new(
        path,
        format_args!("the Parquet file is damaged or unreadable ({detail}); {advice}"),
    )
}

/// The decoder panics on some damaged files. That is bad input, so it becomes an error, and the
/// panic's own report is held back. Panics anywhere else are reported as before.
fn guarded<T>(path: &Path, decode: impl FnOnce() -> ParquetResult<T>) -> Result<T, FileError> {
    thread_local!(static DECODING: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !DECODING.get() {
                report(panic);
            }
        }));
    });
    DECODING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    DECODING.set(false);
    let outcome = outcome.map_err(|_| damaged(path, "its data contradicts its layout"))?;
    outcome.map_err(|error| damaged(path, &error.to_string()))
}

fn read_batch(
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
    Instants { units_per_millisecond: i64 },
    Decimals { scale: i32 },
}

impl Meaning {
    fn of(kind: &ColumnDescriptor) -> Self {
        let instants = |units_per_millisecond| Self::Instants { units_per_millisecond };
        match (kind.logical_type_ref(), kind.converted_type()) {
            (Some(LogicalType::Timestamp(timestamp)), _) => match timestamp.unit {
                TimeUnit::MILLIS => instants(1),
                TimeUnit::MICROS => instants(1_000),
                TimeUnit::NANOS => instants(1_000_000),
            },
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
            Self::Days => show_time(value.saturating_mul(86_400_000), to),
            Self::Instants { units_per_millisecond } => {
                show_time(value / units_per_millisecond, to)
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
