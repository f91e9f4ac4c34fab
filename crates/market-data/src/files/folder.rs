//! The tables that a folder stands for.

use std::path::Path;

use walkdir::WalkDir;

use crate::files::error::FileError;
use crate::files::input::{Input, unreadable};
use crate::files::limits::{FILES_MAX, FOLDER_DEPTH_MAX};

/// What macOS, Windows, Spark and Databento leave beside the data, in lower case.
#[rustfmt::skip]
const CLUTTER: [&str; 12] = [
    "__macosx", "thumbs.db", "desktop.ini", "_success", "_metadata", "_common_metadata",
    "_temporary", "condition.json", "manifest.json", "metadata.json", "symbology.json",
    "symbology.csv",
];
const CLUTTER_STARTS: [&str; 4] = ["readme", "license", "_started_", "_committed_"];
const CLUTTER_ENDS: [&str; 4] = [".checksum", ".crc", ".md5", ".sha256"];

/// Whether a file or folder of this name is known to hold no prices.
pub(crate) fn is_clutter(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_hidden = name.starts_with('.') && !matches!(name.as_str(), "." | "..");
    let is_histdata_report = name.starts_with("dat_") && name.ends_with(".txt");
    is_hidden
        || is_histdata_report
        || CLUTTER.contains(&name.as_str())
        || CLUTTER_STARTS.iter().any(|start| name.starts_with(start))
        || CLUTTER_ENDS.iter().any(|end| name.ends_with(end))
}

/// The tables in a file, or in a folder and those below it. Sorted by name, and never empty.
pub(crate) fn inputs(path: &Path) -> Result<Vec<Input>, FileError> {
    if !path.is_dir() {
        return Input::all_in(path);
    }
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| {
        entry.depth() == 0 || !is_clutter(&entry.file_name().to_string_lossy())
    });
    let mut inputs = Vec::new();
    for (count, entry) in entries.enumerate() {
        let entry = entry.map_err(|error| unreadable(path, &error))?;
        if entry.depth() > FOLDER_DEPTH_MAX {
            let cause =
                format!("it is more than {FOLDER_DEPTH_MAX} folders deep; name a nearer one");
            return Err(FileError::new(entry.path(), cause));
        }
        if !entry.file_type().is_dir() {
            inputs.extend(Input::all_in(entry.path())?);
        }
        if count.max(inputs.len()) > FILES_MAX {
            let cause =
                format!("the folder holds more than {FILES_MAX} files; take fewer at a time");
            return Err(FileError::new(path, cause));
        }
    }
    if inputs.is_empty() {
        return Err(FileError::new(path, "the folder holds no table; name one that has the files"));
    }
    Ok(inputs)
}
