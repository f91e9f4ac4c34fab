//! What a release wrote is never rewritten. `released.sha256` lists every such file.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rickbrain_events::{Digest, LOG_FORMAT};

use crate::{is_updating, path};

/// Each file's digest, by its path from the project's root.
fn listed() -> BTreeMap<String, String> {
    let entry = |line: &str| line.split_once("  ").map(|(sum, file)| (file.into(), sum.into()));
    include_str!("../../released.sha256").lines().map(|line| entry(line).unwrap()).collect()
}

/// The `N` of a path through `fixtures/vN/`.
fn format_of(file: &str) -> Option<u32> {
    file.split_once("fixtures/v")?.1.split_once('/')?.0.parse().ok()
}

fn last_released_format() -> u32 {
    listed().keys().filter_map(|file| format_of(file)).max().unwrap()
}

pub(crate) fn may_rewrite_current() -> bool {
    is_updating() && LOG_FORMAT > last_released_format()
}

fn files_under(folder: &Path, name: &str, found: &mut Vec<String>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{name}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            files_under(&entry.path(), &name, found)
        } else {
            found.push(name)
        }
    }
}

#[test]
fn no_released_fixture_is_changed_added_or_removed() {
    let (root, released, mut files) = (path(".."), last_released_format(), Vec::new());
    for top in ["crates", "projections", "replay", "schemas"] {
        files_under(&root.join(top), top, &mut files);
    }
    files.retain(|file| format_of(file).is_some_and(|format| format <= released));
    let mut listed = listed();
    for file in files {
        let digest = Digest::of(fs::read(root.join(&file)).unwrap()).to_string();
        assert_eq!(listed.remove(&file), Some(digest), "{file} is released; restore it from Git");
    }
    assert_eq!(listed, BTreeMap::new(), "these are released; restore them from Git");
}
