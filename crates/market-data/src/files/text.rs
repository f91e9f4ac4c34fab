//! A file as numbered lines of text, whatever its compression, encoding and line ends.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::files::error::{Fault, FileError, Place};
use crate::files::input::Input;
use crate::files::limits::{LINE_BYTES_MAX, ROWS_MAX};

/// UTF-8 without its byte-order mark, from that or UTF-16.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Up to `bytes_max` of the text.
pub(crate) fn start(input: &Input, bytes_max: u64) -> Result<Vec<u8>, FileError> {
    input.unpack(|bytes| {
        let mut start = Vec::new();
        let read = decoded(bytes).take(bytes_max).read_to_end(&mut start);
        read.map(|_| start).map_err(|error| input.broken(&error))
    })
}

pub(crate) struct Text<'a> {
    input: &'a Input,
    reader: BufReader<&'a mut dyn Read>,
    line: Vec<u8>,
    /// Of the buffer, by the last line.
    lent_bytes: usize,
    line_number: u32,
    after_carriage_return: bool,
}

impl Text<'_> {
    /// Lends `read` the text from its first line.
    pub(crate) fn read<T>(
        input: &Input,
        read: impl FnOnce(Text) -> Result<T, FileError>,
    ) -> Result<T, FileError> {
        input.unpack(|bytes| {
            read(Text {
                input,
                reader: BufReader::with_capacity(LINE_BYTES_MAX, &mut decoded(bytes)),
                line: Vec::new(),
                lent_bytes: 0,
                line_number: 0,
                after_carriage_return: false,
            })
        })
    }

    /// The next line that is not blank, with the number that an editor shows for it.
    #[inline]
    pub(crate) fn next_line(&mut self) -> Result<Option<(u32, &[u8])>, FileError> {
        self.reader.consume(std::mem::take(&mut self.lent_bytes));
        // A line that lies whole in the buffer is lent from there.
        let buffer = self.reader.buffer();
        let start = usize::from(self.after_carriage_return && buffer.first() == Some(&b'\n'));
        if let [first, ..] = buffer[start..]
            && !first.is_ascii_whitespace()
            && self.line_number < ROWS_MAX
            && let Some(length) = memchr::memchr2(b'\n', b'\r', &buffer[start..])
        {
            let end = start + length;
            (self.after_carriage_return, self.lent_bytes) = (buffer[end] == b'\r', end + 1);
            self.line_number += 1;
            return Ok(Some((self.line_number, &self.reader.buffer()[start..end])));
        }
        while self.read_line()? {
            if !self.line.trim_ascii().is_empty() {
                return Ok(Some((self.line_number, &self.line)));
            }
        }
        Ok(None)
    }

    fn read_line(&mut self) -> Result<bool, FileError> {
        self.line.clear();
        self.line_number += 1;
        loop {
            let buffer = self.reader.fill_buf();
            let buffer = buffer.map_err(|error| self.input.broken(&error))?;
            let Some(&first) = buffer.first() else { return Ok(!self.line.is_empty()) };
            if std::mem::take(&mut self.after_carriage_return) && first == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            self.line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            self.after_carriage_return = end.is_some_and(|end| buffer[end] == b'\r');
            let used_bytes = end.map_or(buffer.len(), |end| end + 1);
            self.reader.consume(used_bytes);
            self.check_limits()?;
            if end.is_some() {
                return Ok(true);
            }
        }
    }

    fn check_limits(&self) -> Result<(), FileError> {
        let cause = if self.line.len() > LINE_BYTES_MAX {
            format!("the line is longer than {} KiB; give a CSV file", LINE_BYTES_MAX >> 10)
        } else if self.line_number > ROWS_MAX {
            format!("the file has more than {ROWS_MAX} lines; split it")
        } else {
            return Ok(());
        };
        Err(FileError::at(&self.input.path, Place::Line(self.line_number), &Fault::new(cause)))
    }
}
