//! A file as numbered lines of text, whatever its compression, encoding and line ends.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::files::error::{Fault, FileError, Place};
use crate::files::limits::{LINE_BYTES_MAX, ROWS_MAX, TEXT_BYTES_MAX};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Container {
    Plain,
    Gzip,
    Parquet,
}

/// Goes by the first bytes, because names often lie or have no extension.
pub(crate) fn open(path: &Path) -> Result<(File, Container), FileError> {
    let refuse = |cause| Err(FileError::new(path, cause));
    let unreadable = |error: io::Error| {
        FileError::new(path, format_args!("cannot be read: {error}; check the path and its rights"))
    };
    let metadata = path.metadata().map_err(unreadable)?;
    if metadata.is_dir() {
        return refuse("this is a directory; name the files in it");
    }
    if !metadata.is_file() {
        return refuse("this is a pipe or a device, which cannot be read twice; save it to a file");
    }
    let mut file = File::open(path).map_err(unreadable)?;
    let mut magic = Vec::new();
    (&file).take(4).read_to_end(&mut magic).and_then(|_| file.rewind()).map_err(unreadable)?;
    match magic.as_slice() {
        b"PK\x03\x04" | b"\xd0\xcf\x11\xe0" => {
            refuse("this is a zip archive or a workbook; unpack it, or save the sheet as CSV")
        }
        b"PAR1" => Ok((file, Container::Parquet)),
        [0x1f, 0x8b, ..] => Ok((file, Container::Gzip)),
        _ => Ok((file, Container::Plain)),
    }
}

pub(crate) struct Text<'a> {
    path: &'a Path,
    container: Container,
    reader: BufReader<Box<dyn Read>>,
    line: Vec<u8>,
    line_number: u32,
    read_bytes: u64,
    after_carriage_return: bool,
}

impl<'a> Text<'a> {
    pub(crate) fn open(path: &'a Path) -> Result<Self, FileError> {
        let (file, container) = open(path)?;
        let bytes: Box<dyn Read> = match container {
            Container::Gzip => Box::new(MultiGzDecoder::new(file)),
            Container::Plain | Container::Parquet => Box::new(file),
        };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Self {
            path,
            container,
            reader: BufReader::with_capacity(LINE_BYTES_MAX, Box::new(text)),
            line: Vec::new(),
            line_number: 0,
            read_bytes: 0,
            after_carriage_return: false,
        })
    }

    /// Up to `bytes_max` of the text.
    pub(crate) fn start(mut self, bytes_max: u64) -> Result<Vec<u8>, FileError> {
        let read = self.reader.take(bytes_max).read_to_end(&mut self.line);
        read.map_err(|error| broken(self.path, self.container, &error))?;
        Ok(self.line)
    }

    /// The next line that is not blank, with the number that an editor shows for it.
    pub(crate) fn next_line(&mut self) -> Result<Option<(u32, &[u8])>, FileError> {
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
            let buffer = buffer.map_err(|error| broken(self.path, self.container, &error))?;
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
            self.read_bytes += used_bytes as u64;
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
        } else if self.read_bytes > TEXT_BYTES_MAX {
            format!("the file holds more than {} GiB of text; split it", TEXT_BYTES_MAX >> 30)
        } else {
            return Ok(());
        };
        Err(FileError::at(self.path, Place::Line(self.line_number), &Fault::new(cause)))
    }
}

fn broken(path: &Path, container: Container, error: &io::Error) -> FileError {
    let cause = match container {
        Container::Gzip => "the gzip data is cut off or damaged",
        Container::Plain | Container::Parquet => "reading failed",
    };
    FileError::new(path, format_args!("{cause} ({error}); copy or download the file again"))
}
