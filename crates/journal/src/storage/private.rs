//! Files that only their owner and their group can reach.
//!
//! The umask still decides what the group may do. On Windows a file has its folder's rights.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

pub use self::system::{close, close_file, join_group_of_folder};

/// For writing, with rights that apply if the file is created.
pub fn options() -> OpenOptions {
    let mut options = File::options();
    options.write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o660);
    options
}

/// An empty file, in place of any that has this name.
pub fn create(path: &Path) -> io::Result<File> {
    options().create(true).truncate(true).open(path)
}

/// Succeeds if it exists. Missing directories above it are made as any other.
pub fn create_directory(path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o770);
    builder.recursive(true).create(path)
}

/// As [`close`], with all that is in it. It goes on after a failure, and gives the first.
pub fn close_all(path: &Path) -> io::Result<()> {
    // A link inside may lead anywhere.
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    let ours = entries.filter(|entry| entry.depth() == 0 || !entry.path_is_symlink());
    ours.map(|entry| close(entry.path())).fold(Ok(()), Result::and)
}

#[cfg(unix)]
mod system {
    use std::fs::{self, File, Metadata, Permissions};
    use std::io::{self, ErrorKind};
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::path::Path;

    use rustix::process::{getegid, geteuid, getgroups};

    const OTHERS: u32 = 0o007;
    const STICKY: u32 = 0o1000;
    const SET_GROUP: u32 = 0o2000;

    /// Takes away the rights of all but the owner and the group, and changes nothing else.
    pub fn close(path: &Path) -> io::Result<()> {
        let change = |found| closed(&found)?.map_or(Ok(()), |to| fs::set_permissions(path, to));
        match fs::metadata(path).and_then(change) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                Err(io::Error::new(cause.kind(), format!("{}: {cause}", path.display())))
            }
            _ => Ok(()),
        }
    }

    /// As [`close`], if it is a regular file.
    pub fn close_file(file: &File) -> io::Result<()> {
        let found = Some(file.metadata()?).filter(Metadata::is_file);
        let to = found.as_ref().map_or(Ok(None), closed)?;
        to.map_or(Ok(()), |to| file.set_permissions(to))
    }

    /// So that whoever reads a log through its group can read what root or an operator adds to it.
    pub fn join_group_of_folder(path: &Path) {
        if let Some(Ok(folder)) = path.parent().map(fs::metadata)
            && folder.gid() != getegid().as_raw()
            && folder.mode() & STICKY == 0
        {
            // Only root and the group's members may.
            let _ = std::os::unix::fs::lchown(path, None, Some(folder.gid()));
        }
    }

    /// None if there is nothing to change. A sticky directory, such as `/tmp`, is everybody's.
    fn closed(found: &Metadata) -> io::Result<Option<Permissions>> {
        let mode = found.mode();
        if mode & OTHERS == 0 || mode & STICKY != 0 {
            return Ok(None);
        }
        if mode & SET_GROUP != 0 && !acts_for(found.gid())? {
            // The system would drop that bit unasked, and the group could not read new files.
            return Err(io::Error::other("it is setgid, for a group that this user is not in"));
        }
        Ok(Some(Permissions::from_mode(mode & !OTHERS)))
    }

    fn acts_for(group: u32) -> io::Result<bool> {
        let mut groups = getgroups()?.into_iter().chain([getegid()]);
        Ok(geteuid().is_root() || groups.any(|one| one.as_raw() == group))
    }
}

#[cfg(not(unix))]
mod system {
    use super::{File, Path, io};

    pub fn close(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn close_file(_: &File) -> io::Result<()> {
        Ok(())
    }

    pub fn join_group_of_folder(_: &Path) {}
}
