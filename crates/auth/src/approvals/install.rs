//! A promotion's effect: staged files take the place of those in production.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use rickbrain_events::{Digest, Manifest};
use rickbrain_journal::storage::patient;

use crate::approvals::EffectFailure;

pub const STAGING: &str = "staging";
/// A crash may leave such a file behind. Nothing reads one.
pub(crate) const DRAFT_PREFIX: &str = ".draft-";

/// Writes the manifest's results in order, each from its namesake in `staging/`, or removes them.
/// What is in place already is left alone, so this may be run again.
pub fn install_staged(manifest: &Manifest) -> Result<(), EffectFailure> {
    let directory = Path::new(&manifest.directory);
    for (path, signed) in &manifest.results {
        let failed =
            |cause: io::Error| EffectFailure::Passing(format!("cannot install {path}: {cause}"));
        let target = directory.join(path);
        if fs::read(&target).ok().map(Digest::of) == *signed {
            continue;
        }
        if signed.is_none() {
            patient::remove_file(&target).map_err(failed)?;
            continue;
        }
        let bytes = fs::read(directory.join(STAGING).join(path)).map_err(failed)?;
        if Some(Digest::of(&bytes)) != *signed {
            return Err(EffectFailure::Final(format!("{STAGING}/{path} has changed")));
        }
        write_atomically(&target, &bytes).map_err(failed)?;
    }
    Ok(())
}

/// The file has its old content or its new, whenever the power fails. It keeps its permissions.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = if path.is_symlink() { &fs::canonicalize(path)? } else { path };
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let create = |draft: &Path| File::create_new(draft);
    let mut draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, create)?;
    if path.exists() {
        draft.as_file().set_permissions(fs::metadata(path)?.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    patient::persist(draft, path)?;
    // Windows cannot sync a directory.
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
