//! Files and folders that are removed when dropped, or by the sweeper if the command is killed.

use super::retry::retry_while_denied;
use super::watched::{PathRole, Sweeper, Watched};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::Path;
use tempfile::TempDir;

/// The temporary folder of one command.
pub struct Scratch {
    root: Temporary,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        // It runs until the last path that it watches is dropped.
        let _sweeper = Sweeper::start()?;
        let scratch = Self { root: Temporary::folder(&std::env::temp_dir(), "gpu-repro-")? };
        // A full disk often has room for a folder, and would later look like a broken driver or a missing compiler.
        std::fs::write(scratch.folder()?.path().join("free-space-probe"), [0; 16 << 10])?;
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        self.root.path()
    }

    /// A fresh folder inside, which is removed when it is dropped.
    pub fn folder(&self) -> io::Result<TempDir> {
        tempfile::Builder::new().prefix("").tempdir_in(self.root.path())
    }

    /// The message for a failure to write in it.
    pub fn unusable(cause: impl std::fmt::Display) -> String {
        format!("cannot use the temporary folder {}: {cause}", std::env::temp_dir().display())
    }
}

pub struct Temporary(Watched);

impl Temporary {
    /// Reserves a name without creating it, so that the sweeper knows of the path before it exists.
    fn reserve(parent: &Path, prefix: &str) -> io::Result<Self> {
        let path = std::path::absolute(parent.join(format!("{prefix}{:016x}", RandomState::new().hash_one(()))))?;
        Ok(Self(Watched::new(path, PathRole::Temporary)))
    }

    /// Only its owner can enter it.
    pub fn folder(parent: &Path, prefix: &str) -> io::Result<Self> {
        let (folder, builder) = (Self::reserve(parent, prefix)?, &mut std::fs::DirBuilder::new());
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
        builder.create(folder.path()).map(|()| folder)
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if remove(self.path()) {
            self.0.release();
        }
    }
}

/// Whether it is gone.
pub fn remove(path: &Path) -> bool {
    if path.is_dir() && std::fs::remove_dir_all(path).is_err() {
        make_writable(path);
        _ = std::fs::remove_dir_all(path);
    }
    std::fs::remove_file(path).is_ok() || !path.exists()
}

/// A case's program may leave folders that are read-only, as an unpacked archive can be.
fn make_writable(folder: &Path) {
    #[cfg(unix)]
    std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700)).ok();
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .for_each(|entry| make_writable(&entry.path()));
}

/// Replaces the file atomically, and creates its folder.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    std::fs::create_dir_all(folder)?;
    let unfinished = Temporary::reserve(folder, ".tmp")?;
    let mut file = std::fs::File::create_new(unfinished.path())?;
    file.write_all(bytes)?;
    file.sync_data()?;
    drop(file);
    rename(unfinished.path(), path)
}

/// Windows refuses while a virus scanner, an indexer or a viewer has either file open.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let rename = || std::fs::rename(from, to);
    if cfg!(windows) { retry_while_denied(rename) } else { rename() }
}
