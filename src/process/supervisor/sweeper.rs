//! A process that outlives the command, however that ends, and removes the temporary files and locks that it left.

use super::lock::FileLock;
use super::retry::poll;
use super::watched::{PathRole, SWEEPER_FLAG};
use super::{interrupt, temporary};
use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::Duration;

/// A dying worker can still be writing into a folder, so one try may not be enough.
const SWEEP_TIMEOUT: Duration = Duration::from_secs(5);

/// Sweeps and exits, if this process was started for that.
pub fn sweep_if_asked() {
    if std::env::args_os().nth(1).is_none_or(|first| first != SWEEPER_FLAG) {
        return;
    }
    interrupt::ignore_all();
    let mut left = HashMap::<OsString, PathRole>::new();
    for (path, role) in io::stdin().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
        match role {
            Some(role) => left.insert(path, role),
            None => left.remove(&path),
        };
    }
    poll(SWEEP_TIMEOUT, || {
        left.retain(|path, role| !sweep(path.as_ref(), role));
        left.is_empty().then_some(())
    });
    std::process::exit(0);
}

/// False where it is worth another try. A dying process may close its pipe before it releases its locks.
fn sweep(path: &Path, role: &PathRole) -> bool {
    match role {
        PathRole::Lock => !path.exists() || !matches!(FileLock::try_at(path), Ok(None)),
        PathRole::Temporary => temporary::remove(path),
    }
}
