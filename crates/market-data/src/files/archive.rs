//! The tables in a zip archive.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipError;

use crate::files::error::{FileError, shortened};
use crate::files::folder::is_clutter;
use crate::files::input::{WORKBOOK, too_large, unreadable};
use crate::files::limits::{FILES_MAX, unpacked_bytes_max};

/// Excel's and LibreOffice's workbooks are zip archives with one of these in them.
const WORKBOOK_PARTS: [&str; 2] = ["[Content_Types].xml", "META-INF/manifest.xml"];

pub(crate) struct Member {
    archive: ZipArchive<OpenedOnUse>,
    index: usize,
}

impl Member {
    /// Lends `read` the bytes, and says how many the archive promises.
    pub(crate) fn unpack<T>(
        &self,
        path: &Path,
        read: impl FnOnce(&mut dyn Read, u64) -> Result<T, FileError>,
    ) -> Result<T, FileError> {
        let mut archive = self.archive.clone();
        let mut bytes = archive.by_index(self.index).map_err(|error| damaged(path, &error))?;
        let size = bytes.size();
        read(&mut bytes, size)
    }
}

/// Sorted by name, and never empty.
pub(crate) fn members(path: &Path) -> Result<Vec<(PathBuf, Member)>, FileError> {
    let mut file = OpenedOnUse { path: path.into(), file: None };
    if stated_files(&mut file).map_err(|error| unreadable(path, &error))? > FILES_MAX as u64 {
        return Err(too_many(path));
    }
    let mut archive = ZipArchive::new(file).map_err(|error| damaged(path, &error))?;
    if WORKBOOK_PARTS.iter().any(|part| archive.index_for_name(part).is_some()) {
        return Err(FileError::new(path, WORKBOOK));
    }
    if archive.len() > FILES_MAX {
        return Err(too_many(path));
    }
    let (mut members, mut bytes) = (Vec::new(), 0_u64);
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(|error| damaged(path, &error))?;
        let name = entry.name().replace('\\', "/");
        if entry.is_dir() || name.split('/').any(is_clutter) {
            continue;
        }
        bytes = bytes.saturating_add(entry.size());
        drop(entry);
        let name = shortened(name.trim_start_matches('/'), 200);
        members.push((path.join(name), Member { archive: archive.clone(), index }));
    }
    let packed_bytes = path.metadata().map_err(|error| unreadable(path, &error))?.len();
    if bytes > unpacked_bytes_max(packed_bytes) {
        return Err(too_large(path));
    }
    if members.is_empty() {
        return Err(FileError::new(path, "the zip holds no table; download it again"));
    }
    members.sort_by(|one, other| one.0.cmp(&other.0));
    Ok(members)
}

/// The library holds the whole directory before it says how long that is. A zip of over 65,535 files
/// says so in a record near its end; any other counts as zero here.
fn stated_files(file: &mut OpenedOnUse) -> io::Result<u64> {
    // The last records, and the longest comment.
    const TAIL_BYTES: u64 = 66 << 10;
    let (length, mut tail) = (file.seek(SeekFrom::End(0))?, Vec::new());
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
    file.read_to_end(&mut tail)?;
    let count = memchr::memmem::rfind(&tail, b"PK\x06\x06").and_then(|start| {
        let record =
            tail.get(start..start + 60).filter(|record| record.ends_with(b"PK\x06\x07"))?;
        record[32..].first_chunk().copied()
    });
    Ok(count.map_or(0, u64::from_le_bytes))
}

fn too_many(path: &Path) -> FileError {
    let cause = format_args!("the zip holds more than {FILES_MAX} files; take fewer at a time");
    FileError::new(path, cause)
}

fn damaged(path: &Path, error: &ZipError) -> FileError {
    let advice = "download it again, or unpack it yourself";
    FileError::new(path, format_args!("the zip archive cannot be read ({error}); {advice}"))
}

/// A clone holds no open file until it is read, as a folder may have more archives than a process
/// may keep open.
struct OpenedOnUse {
    path: PathBuf,
    file: Option<File>,
}

impl OpenedOnUse {
    fn file(&mut self) -> io::Result<&mut File> {
        let file = self.file.take().map_or_else(|| File::open(&self.path), Ok)?;
        Ok(self.file.insert(file))
    }
}

impl Clone for OpenedOnUse {
    fn clone(&self) -> Self {
        Self { path: self.path.clone(), file: None }
    }
}

impl Read for OpenedOnUse {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file()?.read(buffer)
    }
}

impl Seek for OpenedOnUse {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file()?.seek(to)
    }
}
