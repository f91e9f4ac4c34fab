//! A JSON array of rows, as Freqtrade saves its bars. It is one long line, so it is streamed.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufReader, Read};
use std::ops::ControlFlow;

use serde::Deserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde_json::Value;

use crate::files::error::{Fault, FileError, Place, shortened};
use crate::files::input::Input;
use crate::files::limits::{LINE_BYTES_MAX, ROWS_MAX};
use crate::files::row::Row;
use crate::files::table::Step;
use crate::files::text::decoded;

const BUFFER_BYTES: usize = 4 << 10;

/// Whether text that starts so is JSON, and not a header such as `[Date],[Open]`.
pub(crate) fn is_json(start: &[u8]) -> bool {
    let mut marks = start.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'['), Some(b'[' | b']' | b'{')) | (Some(b'{'), Some(b'"'))
    )
}

pub(crate) fn walk(input: &Input, mut visit: impl FnMut(&Row) -> Step) -> Result<(), FileError> {
    input.unpack(|bytes| {
        let (row_bytes, mut row, mut stop) = (Cell::new(0), Row::default(), None);
        let bytes = Metered { bytes: decoded(bytes), row_bytes: &row_bytes };
        let mut json =
            serde_json::Deserializer::from_reader(BufReader::with_capacity(BUFFER_BYTES, bytes));
        let outcome = json.deserialize_seq(EachRow(|values: Vec<Value>| {
            row_bytes.set(0);
            row.number += 1;
            row.clear();
            for value in values {
                match value {
                    Value::Null => row.push(""),
                    Value::String(text) => row.push(&text),
                    value => row.push(&value.to_string()),
                }
            }
            stop = match visit(&row) {
                _ if row.number > ROWS_MAX => {
                    let cause = format_args!("the file has more than {ROWS_MAX} rows; split it");
                    Some(Err(FileError::new(&input.path, cause)))
                }
                Ok(ControlFlow::Continue(())) => None,
                step => Some(step.map(drop)),
            };
            stop.is_none()
        }));
        let outcome = outcome.and_then(|()| json.end());
        stop.unwrap_or_else(|| {
            outcome.map_err(|error| {
                let cause = if row_bytes.get() > LINE_BYTES_MAX {
                    format!("the row is longer than {} KiB", LINE_BYTES_MAX >> 10)
                } else if error.is_io() {
                    return input.broken(&error.into());
                } else {
                    shortened(&error.to_string(), 120)
                };
                let cause = format!("this is not a JSON array of rows ({cause}); save it as CSV");
                FileError::at(&input.path, Place::Row(row.number + 1), &Fault::new(cause))
            })
        })
    })
}

/// Hands over one row after another, until it is answered with `false`.
struct EachRow<F>(F);

impl<'de, F: FnMut(Vec<Value>) -> bool> Visitor<'de> for EachRow<F> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("[[time, open, high, low, close, volume], …]")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<(), A::Error> {
        while let Some(values) = rows.next_element()? {
            if !self.0(values) {
                return Err(A::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}

/// Keeps one endless row from filling the memory.
struct Metered<'a, R> {
    bytes: R,
    row_bytes: &'a Cell<usize>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.row_bytes.get() > LINE_BYTES_MAX {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let count = self.bytes.read(buffer)?;
        self.row_bytes.set(self.row_bytes.get() + count);
        Ok(count)
    }
}
