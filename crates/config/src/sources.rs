//! A program's file with the local modules that it imports. They are found without running it, so
//! a muscle that has no Python arrives at the brain's hash.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use rickbrain_events::{SourceFile, StrategiesText, Strategy};
use sha2::{Digest, Sha256};

use crate::{Config, ConfigError, Roster, STRATEGIES_FILE, read_text};

const FILES_MAX: usize = 200;
/// All of them go into one record at each start.
const BYTES_MAX: usize = 2 << 20;
const PACKAGE_DEPTH_MAX: usize = 8;

pub fn is_python(program: &str) -> bool {
    Path::new(program).extension().is_some_and(|ending| ending.eq_ignore_ascii_case("py"))
}

/// None if the directory has no `strategies.yaml`.
pub fn read_strategies(directory: &Path) -> Result<Option<StrategiesText>, ConfigError> {
    let path = directory.join(STRATEGIES_FILE);
    if path.symlink_metadata().is_err() {
        return Ok(None);
    }
    let listing = read_text(&path)?;
    let roster = Roster::stated(&listing).and_then(|entries| Roster::of(entries, &listing));
    let roster =
        roster.map_err(|error| ConfigError { file: path.display().to_string(), ..error })?;
    let mut files = Vec::new();
    for program in roster.iter().filter_map(|listed| listed.program.as_ref()) {
        files.extend(read_program(&directory.join(program), program)?);
    }
    files.sort();
    files.dedup();
    Ok(Some(StrategiesText { listing, files }))
}

/// The program at `file`, recorded under the path `name`, and its imports beside that.
pub fn read_program(file: &Path, name: &str) -> Result<Vec<SourceFile>, ConfigError> {
    if !file.is_file() {
        return Err(ConfigError::new(file.display(), None, "the program is not there"));
    }
    if !is_python(name) {
        return Ok(vec![SourceFile { path: name.to_owned(), text: digest_of(file)? }]);
    }
    let (folder, main) = name.split_at(folder_of(name).len());
    let root = file.parent().unwrap_or(file);
    let (mut found, mut bytes) = (BTreeMap::new(), 0);
    let mut unread = vec![main.to_owned()];
    while let Some(path) = unread.pop() {
        if found.contains_key(&path) {
            continue;
        }
        let text = read_text(&if path == main { file.to_owned() } else { root.join(&path) })?;
        list_imports(root, &text, &mut unread);
        bytes += text.len();
        found.insert(path, text);
        if found.len() > FILES_MAX || bytes > BYTES_MAX {
            let cause = "with its local imports it may have 200 files and 2 MiB; install the rest";
            return Err(ConfigError::new(file.display(), None, cause));
        }
    }
    let source = |(path, text)| SourceFile { path: format!("{folder}{path}"), text };
    Ok(found.into_iter().map(source).collect())
}

/// Those of `files` that a directory of them would be read as.
pub(crate) fn used_by(roster: &Roster, files: &[SourceFile]) -> Vec<SourceFile> {
    let programs = roster.iter().filter_map(|listed| listed.program.as_deref());
    let used: BTreeSet<_> = programs.flat_map(|program| reached_by(program, files)).collect();
    used.into_iter().cloned().collect()
}

/// In the order of their paths. Of two files with one path, the first counts.
fn reached_by<'a>(program: &str, files: &'a [SourceFile]) -> Vec<&'a SourceFile> {
    let by_path: BTreeMap<_, _> =
        files.iter().rev().map(|file| (file.path.as_str(), file)).collect();
    let (mut reached, mut unread) =
        (BTreeSet::new(), Vec::from_iter(by_path.get(program).copied()));
    while let Some(file) = unread.pop() {
        if !reached.insert(file) {
            continue;
        }
        for module in imports(&file.text) {
            let stem = format!("{}{module}", folder_of(program));
            let is_of_it = |other: &&SourceFile| {
                other
                    .path
                    .strip_prefix(&stem)
                    .is_some_and(|rest| rest == ".py" || rest.starts_with('/'))
            };
            unread.extend(by_path.values().copied().filter(is_of_it));
        }
    }
    reached.into_iter().collect()
}

fn folder_of(program: &str) -> &str {
    &program[..program.rfind('/').map_or(0, |slash| slash + 1)]
}

/// The files under `root` that this text imports.
fn list_imports(root: &Path, text: &str, into: &mut Vec<String>) {
    for module in imports(text) {
        into.extend(Some(format!("{module}.py")).filter(|path| root.join(path).is_file()));
        list_package(root, module, into);
    }
}

impl Config {
    /// Files in `directory` that are none of this config's, and that its programs would import there.
    pub fn strays_in(&self, directory: &Path) -> BTreeSet<String> {
        let (files, mut strays) = (self.strategy_files(), BTreeSet::new());
        for program in self.programs().filter_map(|listed| listed.program.as_deref()) {
            let (root, mut found) = (directory.join(folder_of(program)), Vec::new());
            for file in reached_by(program, &files) {
                list_imports(&root, &file.text, &mut found);
            }
            strays.extend(found.into_iter().map(|path| format!("{}{path}", folder_of(program))));
        }
        strays.retain(|path| files.iter().all(|file| file.path != *path));
        strays
    }

    /// The program of this strategy, with its imports.
    pub fn sources_of(&self, strategy: Strategy) -> Vec<SourceFile> {
        let (files, listed) = (self.strategy_files(), self.listed(strategy));
        let program = listed.and_then(|listed| listed.program.as_deref());
        program.iter().flat_map(|program| reached_by(program, &files)).cloned().collect()
    }
}

/// What stands for a program that is not Python.
pub fn digest_of(file: &Path) -> Result<String, ConfigError> {
    let mut hasher = Sha256::new();
    (fs::File::open(file).and_then(|mut opened| std::io::copy(&mut opened, &mut hasher)))
        .map_err(|error| ConfigError::new(file.display(), None, error))?;
    Ok(format!("sha256:{:x}", hasher.finalize()))
}

/// The first part of each name that a statement imports. One that is no file of ours does no harm.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    let names = text.split(['\n', ';', ':']).filter_map(|statement| {
        let (keyword, names) = statement.trim_start().split_once([' ', '\t'])?;
        let count = match keyword {
            "import" => usize::MAX,
            "from" => 1,
            _ => return None,
        };
        Some(names.split(',').take(count))
    });
    let is_outside = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let first_parts = names.flatten().filter_map(move |name| name.trim().split(is_outside).next());
    first_parts.filter(|module| !["", "rickbrain"].contains(module))
}

/// All of a package counts, since its modules may import each other by any route.
fn list_package(root: &Path, package: &str, into: &mut Vec<String>) {
    if package.matches('/').count() >= PACKAGE_DEPTH_MAX {
        return;
    }
    let entries = fs::read_dir(root.join(package)).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    for name in names.filter(|name| !name.starts_with('.')) {
        let path = format!("{package}/{name}");
        if is_python(&name) { into.push(path) } else { list_package(root, &path, into) }
    }
}
