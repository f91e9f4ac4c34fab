//! The files that a request is about, exactly as they are.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;

use rickbrain_events::{Digest, FileKind, Manifest, ManifestFile};

use crate::approvals::install::DRAFT_PREFIX;
use crate::approvals::{Error, file_error};

/// Also ends a loop of links.
const DEPTH_MAX: usize = 8;
const FILES_MAX: usize = 100_000;
const FILE_BYTES_MAX: u64 = 1 << 30;

/// Hashes all that lies at or under `roots`. A root need not exist.
pub fn manifest(directory: &Path, roots: Vec<String>) -> Result<Manifest, Error> {
    let directory = whole_path(directory)?;
    let whole = Path::new(&directory);
    let mut files = Vec::new();
    for root in &roots {
        add(whole, root.clone(), &mut files)
            .map_err(|cause| file_error(whole.join(root), cause))?;
    }
    files.sort_by(|left, right| left.path.cmp(&right.path));
    Ok(Manifest { directory, roots, files, results: Vec::new() })
}

pub(crate) fn whole_path(path: &Path) -> Result<String, Error> {
    let whole = fs::canonicalize(path).map_err(|cause| file_error(path, cause))?;
    whole.into_os_string().into_string().map_err(|_| file_error(path, "its name is not UTF-8"))
}

fn add(directory: &Path, path: String, files: &mut Vec<ManifestFile>) -> io::Result<()> {
    if path.matches('/').count() > DEPTH_MAX || files.len() > FILES_MAX {
        let limits = format!("over {DEPTH_MAX} levels or {FILES_MAX} files");
        return Err(io::Error::other(limits));
    }
    let place = directory.join(&path);
    let about = match fs::metadata(&place) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
        found => found?,
    };
    let (kind, digest) = if about.is_dir() {
        for entry in fs::read_dir(&place)? {
            let name = entry?.file_name();
            let name = name.to_str().ok_or_else(|| io::Error::other("a name is not UTF-8"))?;
            if !name.starts_with(DRAFT_PREFIX) {
                add(directory, format!("{path}/{name}"), files)?;
            }
        }
        (FileKind::Directory, None)
    } else if about.is_file() && about.len() <= FILE_BYTES_MAX {
        (FileKind::File, Some(Digest::of(fs::read(&place)?)))
    } else {
        return Err(io::Error::other(format!("{path} is not a regular file of up to 1 GiB")));
    };
    let kind = if place.is_symlink() { FileKind::Link } else { kind };
    files.push(ManifestFile { path, kind, mode: mode(&about), digest });
    Ok(())
}

#[cfg(unix)]
fn mode(about: &Metadata) -> u32 {
    std::os::unix::fs::PermissionsExt::mode(&about.permissions()) & 0o7777
}

#[cfg(not(unix))]
fn mode(about: &Metadata) -> u32 {
    if about.permissions().readonly() { 0o444 } else { 0o666 }
}

/// The first path that is no longer as `signed` has it. Once the action may have begun, a path
/// that is as the action would leave it has not changed.
pub(crate) fn first_change(
    signed: &Manifest,
    may_have_begun: bool,
) -> Result<Option<String>, Error> {
    let now = manifest(Path::new(&signed.directory), signed.roots.clone())?;
    let is_result = |path: &str, found: Option<&ManifestFile>| {
        signed.results.iter().any(|(target, content)| match found {
            None => target == path && content.is_none(),
            Some(found) if found.digest.is_none() => Path::new(target).starts_with(path),
            Some(found) => target == path && found.digest == *content,
        })
    };
    let paths: BTreeSet<&str> =
        signed.files.iter().chain(&now.files).map(|file| file.path.as_str()).collect();
    let changed = paths.into_iter().find(|path| {
        let found = entry(&now, path);
        found != entry(signed, path) && !(may_have_begun && is_result(path, found))
    });
    Ok(changed.map(str::to_owned))
}

fn entry<'a>(manifest: &'a Manifest, path: &str) -> Option<&'a ManifestFile> {
    let index = manifest.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?;
    Some(&manifest.files[index])
}
