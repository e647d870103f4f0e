//! A file or folder that is gone when dropped, or when the command is killed.

use super::sweeper::{Use, Watched};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(1);
const BETWEEN_TRIES: Duration = Duration::from_millis(20);
const ERROR_SHARING_VIOLATION: i32 = 32;

pub struct Temporary(Watched);

impl Temporary {
    /// Only the name, so that the sweeper knows of it before it exists.
    fn name(parent: &Path, prefix: &str) -> io::Result<Self> {
        let path = std::path::absolute(parent.join(format!("{prefix}{:016x}", RandomState::new().hash_one(()))))?;
        Ok(Self(Watched::new(path, Use::Temporary)))
    }

    /// Only its owner can enter it.
    pub fn folder(parent: &Path, prefix: &str) -> io::Result<Self> {
        let (folder, builder) = (Self::name(parent, prefix)?, &mut std::fs::DirBuilder::new());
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
            self.0.end();
        }
    }
}

/// Whether it is gone.
pub fn remove(path: &Path) -> bool {
    if path.is_dir() && std::fs::remove_dir_all(path).is_err() {
        open_up(path);
        _ = std::fs::remove_dir_all(path);
    }
    std::fs::remove_file(path).is_ok() || !path.exists()
}

/// A case's program may leave folders that are read-only, as an unpacked archive can be.
fn open_up(folder: &Path) {
    #[cfg(unix)]
    std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700)).ok();
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).for_each(|entry| open_up(&entry.path()));
}

/// Replaces the file in one step, and makes its folder.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    std::fs::create_dir_all(folder)?;
    let unfinished = Temporary::name(folder, ".tmp")?;
    let mut file = std::fs::File::create_new(unfinished.path())?;
    file.write_all(bytes)?;
    file.sync_data()?;
    drop(file);
    rename(unfinished.path(), path)
}

/// Windows refuses while a virus scanner, an indexer or a viewer has either file open.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let rename = || std::fs::rename(from, to);
    if cfg!(windows) { patiently(rename) } else { rename() }
}

/// Tries again for a while, as long as access is refused.
pub fn patiently<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let start = Instant::now();
    let is_refusal = |error: &io::Error| {
        error.kind() == ErrorKind::PermissionDenied
            || (cfg!(windows) && error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
    };
    loop {
        match attempt() {
            Err(error) if is_refusal(&error) && start.elapsed() < PATIENCE => std::thread::sleep(BETWEEN_TRIES),
            result => return result,
        }
    }
}
