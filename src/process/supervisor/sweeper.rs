//! A process that outlives the command, however that ends, and removes the temporary files and locks that it left.

use super::{FileLock, child, family, interrupt, temporary};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

const FLAG: &str = "--gpu-repro-sweeper";
/// A dying worker can still be writing into a folder, so one try may not be enough.
const TRIES: u32 = 50;
const BETWEEN_TRIES: Duration = Duration::from_millis(100);

static RUNNING: Mutex<Weak<Sweeper>> = Mutex::new(Weak::new());

/// What a path is to this command.
#[derive(Serialize, Deserialize)]
pub enum Use {
    Temporary,
    /// Another command may hold it by the time of the sweep.
    Lock,
    Ended,
}

pub struct Sweeper(Mutex<Child>);

impl Sweeper {
    pub fn start() -> io::Result<Arc<Self>> {
        let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(sweeper) = running.upgrade() {
            return Ok(sweeper);
        }
        let mut command = child::command(FLAG)?;
        family::detach_from_console(command.stdout(Stdio::null()).stderr(Stdio::null()));
        let sweeper = Arc::new(Self(command.spawn()?.into()));
        *running = Arc::downgrade(&sweeper);
        Ok(sweeper)
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        // Waiting closes the sweeper's input first, which is its cue.
        _ = self.0.get_mut().map(Child::wait);
    }
}

/// A path that the sweeper removes unless it hears of its end.
pub struct Watched {
    pub path: PathBuf,
    /// A command that starts no workers has none.
    sweeper: Option<Arc<Sweeper>>,
}

impl Watched {
    /// Call it before making the path.
    pub fn new(path: PathBuf, used_as: Use) -> Self {
        let watched = Self { path, sweeper: RUNNING.lock().unwrap_or_else(PoisonError::into_inner).upgrade() };
        watched.tell(used_as);
        watched
    }

    pub fn end(&self) {
        self.tell(Use::Ended);
    }

    fn tell(&self, used_as: Use) {
        if let (Some(sweeper), Ok(line)) = (&self.sweeper, serde_json::to_string(&(self.path.as_os_str(), used_as))) {
            let mut sweeper = sweeper.0.lock().unwrap_or_else(PoisonError::into_inner);
            _ = sweeper.stdin.as_mut().map(|input| input.write_all((line + "\n").as_bytes()));
        }
    }
}

/// Sweeps and exits, if this process was started for that.
pub fn sweep_if_asked() {
    if std::env::args_os().nth(1).is_none_or(|first| first != FLAG) {
        return;
    }
    interrupt::ignore_all();
    let mut left = HashMap::<OsString, Use>::new();
    for (path, used_as) in io::stdin().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
        match used_as {
            Use::Ended => left.remove(&path),
            _ => left.insert(path, used_as),
        };
    }
    for _ in 0..TRIES {
        left.retain(|path, used_as| !sweep(path.as_ref(), used_as));
        if left.is_empty() {
            break;
        }
        std::thread::sleep(BETWEEN_TRIES);
    }
    std::process::exit(0);
}

/// False where it is worth another try. A dying process may close its pipe before it lets go of its locks.
fn sweep(path: &Path, used_as: &Use) -> bool {
    match used_as {
        Use::Lock => !path.exists() || !matches!(FileLock::try_at(path), Ok(None)),
        _ => temporary::remove(path),
    }
}
