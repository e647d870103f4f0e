//! Locks between processes, also those of different users. The system frees one when its holder dies.

use super::interrupt;
use super::retry::retry_while_denied;
use super::watched::{PathRole, Watched};
use sha2::{Digest, Sha256};
use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

const POLL: Duration = Duration::from_millis(20);

pub struct FileLock {
    _file: File,
    watched: Watched,
}

impl FileLock {
    /// Waits for the card, and calls `waiting` once if another run has it.
    pub fn card(uuid: &str, waiting: impl FnOnce()) -> io::Result<Self> {
        let path = shared_folder().join(format!("gpu-repro-{}.lock", hex::encode(&Sha256::digest(uuid)[..8])));
        let mut waiting = Some(waiting);
        loop {
            let with_path = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
            if let Some(lock) = Self::try_at(&path).map_err(with_path)? {
                return Ok(lock);
            }
            if interrupt::happened() {
                return Err(ErrorKind::Interrupted.into());
            }
            if let Some(waiting) = waiting.take() {
                waiting();
            }
            std::thread::sleep(POLL);
        }
    }

    /// `None` while another process holds it.
    pub fn try_at(path: &Path) -> io::Result<Option<Self>> {
        let (watched, held) = (Watched::new(path.into(), PathRole::Lock), acquire(path));
        if !matches!(held, Ok(Some(_))) {
            watched.release();
        }
        Ok(held?.map(|file| Self { _file: file, watched }))
    }
}

impl Drop for FileLock {
    /// Another user's file cannot be removed; unlocked, it does no harm.
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.watched.path);
        self.watched.release();
    }
}

fn acquire(path: &Path) -> io::Result<Option<File>> {
    loop {
        // Access is refused until another user's new file has its mode, and on Windows while a file is being removed.
        let file = match retry_while_denied(|| open(path)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && !path.is_symlink() => continue,
            opened => opened?,
        };
        match file.try_lock() {
            Ok(()) if is_still_at(&file, path) => return Ok(Some(file)),
            // The last holder removed the file between our opening and our locking it.
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) if has_no_locks(&error) => return Ok(Some(file)),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

/// A cluster's file system may be mounted without locks, and a run must still be saved there.
fn has_no_locks(error: &io::Error) -> bool {
    error.kind() == ErrorKind::Unsupported || (cfg!(unix) && error.raw_os_error() == Some(libc::ENOLCK))
}

/// Not `TMPDIR`, which differs between users and between jobs. In `ProgramData`, any user may make a file that all
/// can read, and reading is enough to lock it.
fn shared_folder() -> PathBuf {
    let shared =
        if cfg!(windows) { std::env::var_os("ProgramData").unwrap_or_default().into() } else { PathBuf::from("/tmp") };
    #[cfg(unix)]
    if rustix::fs::access(&shared, rustix::fs::Access::WRITE_OK).is_err() {
        return std::env::temp_dir();
    }
    if shared.is_dir() { shared } else { std::env::temp_dir() }
}

/// Linux refuses `O_CREAT` on another user's file in `/tmp`, and NFS locks only what is open for writing.
fn open(path: &Path) -> io::Result<File> {
    match File::options().read(true).write(true).open(path).or_else(|_| File::open(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let file = File::create_new(path)?;
            #[cfg(unix)]
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666)).ok();
            Ok(file)
        }
        opened => opened,
    }
}

fn is_still_at(file: &File, path: &Path) -> bool {
    let handles =
        file.try_clone().and_then(same_file::Handle::from_file).ok().zip(same_file::Handle::from_path(path).ok());
    handles.is_some_and(|(held, named)| held == named)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_has_one_holder_and_leaves_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let held = FileLock::try_at(&path).unwrap();
        assert!(held.is_some() && FileLock::try_at(&path).unwrap().is_none());
        drop(held);
        assert!(!path.exists());
        assert!(FileLock::try_at(&path).unwrap().is_some());
    }
}
