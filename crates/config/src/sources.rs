//! A program's file with the local modules that it imports. They are found without running it, so
//! a muscle that has no Python arrives at the brain's hash.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rickbrain_events::{SourceFile, StrategiesText};
use sha2::{Digest, Sha256};

use crate::{ConfigError, Roster, STRATEGIES_FILE, read_text};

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
    let (folder, main) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
    let root = file.parent().unwrap_or(file);
    let (mut found, mut bytes) = (BTreeMap::new(), 0);
    let mut unread = vec![main.to_owned()];
    while let Some(path) = unread.pop() {
        if found.contains_key(&path) {
            continue;
        }
        let text = read_text(&if path == main { file.to_owned() } else { root.join(&path) })?;
        for module in imports(&text).filter(|&module| module != "rickbrain") {
            unread.extend(Some(format!("{module}.py")).filter(|path| root.join(path).is_file()));
            list_package(root, module, &mut unread);
        }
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
    first_parts.filter(|module| !module.is_empty())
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
