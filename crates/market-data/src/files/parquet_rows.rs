//! Parquet as rows of text cells, so that one set of rules judges every kind of file.

use std::cell::Cell;
use std::fs::File;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use parquet::column::reader::get_column_reader;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::reader::{FileReader, SerializedFileReader};
use rickbrain_events::Zone;
use serde_json::Value;

use crate::files::error::{FileError, shortened};
use crate::files::input;
use crate::files::limits::{COLUMNS_MAX, ROWS_MAX, TEXT_BYTES_MAX};
use crate::files::parquet_pages::CheckedPages;
use crate::files::parquet_values::{is_flagged_utc, read_batch};
use crate::files::row::Row;
use crate::files::table::Step;

const BATCH_ROWS: usize = 1_024;

/// Each column's title and, if it is flagged as UTC instants, the zone in which they are shown.
pub(crate) fn columns(path: &Path) -> Result<Vec<(String, Option<Zone>)>, FileError> {
    let reader = open(path)?;
    let file = reader.metadata().file_metadata();
    let pandas = file.key_value_metadata().into_iter().flatten().find(|pair| pair.key == "pandas");
    let pandas = pandas.and_then(|pair| serde_json::from_str(pair.value.as_ref()?).ok());
    let pandas: Value = pandas.unwrap_or_default();
    let columns = file.schema_descr().columns().iter().map(|column| {
        let title = column.path().string();
        let zone =
            is_flagged_utc(column).then(|| pandas_zone(&pandas, &title).unwrap_or(Zone::UTC));
        (title, zone)
    });
    Ok(columns.collect())
}

/// pandas stores UTC, and notes the zone that the frame had. `None` for UTC by any name.
fn pandas_zone(pandas: &Value, title: &str) -> Option<Zone> {
    let column =
        pandas["columns"].as_array()?.iter().find(|column| column["field_name"] == title)?;
    let name = column["metadata"]["timezone"].as_str()?;
    name.parse().ok().filter(|_| !["Etc/UTC", "GMT", "Etc/GMT", "+00:00"].contains(&name))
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
    let file = input::open(path)?;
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
    let advice = "copy it again, or save it again with Snappy, Zstandard, gzip, Brotli or LZ4";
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
