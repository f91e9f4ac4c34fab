//! One table's bytes: a file, or a member of a zip archive, unpacked as it is read.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use crate::files::archive::{self, Member};
use crate::files::error::FileError;
use crate::files::limits::{PACKING_RATIO_MAX, TEXT_BYTES_MAX, unpacked_bytes_max};

pub(crate) const WORKBOOK: &str = "this is a workbook; save the sheet as CSV";

/// Goes by the first bytes, because names often lie or have no extension.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Container {
    Plain,
    Gzip,
    Zstd,
    Zip,
    Parquet,
    OldWorkbook,
}

impl Container {
    pub(crate) fn of(start: &[u8]) -> Self {
        match start {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [b'P', b'A', b'R', b'1', ..] => Self::Parquet,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::OldWorkbook,
            [0x1f, 0x8b, ..] => Self::Gzip,
            // The second is a skippable frame, with which `pzstd` starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            _ => Self::Plain,
        }
    }
}

pub(crate) struct Input {
    /// For a member, the archive's path and then its own, which is good for messages only.
    pub(crate) path: PathBuf,
    pub(crate) container: Container,
    member: Option<Member>,
}

impl Input {
    /// The file itself, or each table in it if it is a zip archive.
    pub(crate) fn all_in(path: &Path) -> Result<Vec<Self>, FileError> {
        let (mut file, mut start) = (open(path)?, Vec::new());
        file.by_ref().take(4).read_to_end(&mut start).map_err(|error| unreadable(path, &error))?;
        match Container::of(&start) {
            Container::OldWorkbook => Err(FileError::new(path, WORKBOOK)),
            container @ Container::Zip => {
                let input = |(path, member)| Self { path, container, member: Some(member) };
                Ok(archive::members(path)?.into_iter().map(input).collect())
            }
            container => Ok(vec![Self { path: path.into(), container, member: None }]),
        }
    }

    /// For readers that take one file.
    pub(crate) fn only_one_in(path: &Path) -> Result<Self, FileError> {
        let [input] = Self::all_in(path)?.try_into().map_err(|inputs: Vec<Self>| {
            let count = inputs.len();
            FileError::new(
                path,
                format_args!("the zip holds {count} files; unpack it and name one"),
            )
        })?;
        Ok(input)
    }

    /// Lends `read` the bytes from their start.
    pub(crate) fn unpack<T>(
        &self,
        read: impl FnOnce(&mut dyn Read) -> Result<T, FileError>,
    ) -> Result<T, FileError> {
        let limited = |bytes: &mut dyn Read, bytes_left| read(&mut Limited { bytes, bytes_left });
        if let Some(member) = &self.member {
            return member.unpack(&self.path, limited);
        }
        let mut file = open(&self.path)?;
        let file_bytes =
            file.seek(io::SeekFrom::End(0)).and_then(|end| file.rewind().map(|()| end));
        let file_bytes = file_bytes.map_err(|error| self.broken(&error))?;
        if file_bytes > TEXT_BYTES_MAX {
            return Err(too_large(&self.path));
        }
        let bytes_max = unpacked_bytes_max(file_bytes);
        match self.container {
            Container::Gzip => limited(&mut MultiGzDecoder::new(file), bytes_max),
            Container::Zstd => {
                let mut bytes = zstd::Decoder::new(file).map_err(|error| self.broken(&error))?;
                limited(&mut bytes, bytes_max)
            }
            _ => limited(&mut file, TEXT_BYTES_MAX),
        }
    }

    pub(crate) fn broken(&self, error: &io::Error) -> FileError {
        let cause = match self.container {
            _ if error.kind() == io::ErrorKind::FileTooLarge => return too_large(&self.path),
            Container::Gzip => "the gzip data is cut off or damaged",
            Container::Zstd => "the Zstandard data is cut off or damaged",
            Container::Zip => "the zip data is cut off or damaged",
            _ => "reading failed",
        };
        let advice = "copy or download the file again";
        FileError::new(&self.path, format_args!("{cause} ({error}); {advice}"))
    }
}

pub(crate) fn open(path: &Path) -> Result<File, FileError> {
    let metadata = path.metadata().map_err(|error| unreadable(path, &error))?;
    let cause = if metadata.is_dir() {
        "this is a directory; name a file in it"
    } else if !metadata.is_file() {
        "this is a pipe or a device, which cannot be read twice; save it to a file"
    } else {
        return File::open(path).map_err(|error| unreadable(path, &error));
    };
    Err(FileError::new(path, cause))
}

pub(crate) fn unreadable(path: &Path, error: &dyn std::error::Error) -> FileError {
    FileError::new(path, format_args!("cannot be read: {error}; check the path and its rights"))
}

pub(crate) fn too_large(path: &Path) -> FileError {
    let cause = format_args!(
        "it holds more than {} GiB of text, or unpacks to over {PACKING_RATIO_MAX} times its size; \
         unpack it or split it",
        TEXT_BYTES_MAX >> 30
    );
    FileError::new(path, cause)
}

/// Fails at its limit, where `Read::take` would pass for the file's end.
struct Limited<'a> {
    bytes: &'a mut dyn Read,
    bytes_left: u64,
}

impl Read for Limited<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        let left = self.bytes_left.checked_sub(count as u64);
        self.bytes_left = left.ok_or(io::ErrorKind::FileTooLarge)?;
        Ok(count)
    }
}
