//! Tells the sweeper process which paths to remove if this command is killed.

use super::process_group;
use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex, PoisonError, Weak};

pub const SWEEPER_FLAG: &str = "--gpu-repro-sweeper";

static RUNNING: Mutex<Weak<Sweeper>> = Mutex::new(Weak::new());

#[derive(Serialize, Deserialize)]
pub enum PathRole {
    Temporary,
    /// Another command may hold it by the time of the sweep.
    Lock,
}

pub struct Sweeper(Mutex<Child>);

impl Sweeper {
    pub fn start() -> io::Result<Arc<Self>> {
        let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(sweeper) = running.upgrade() {
            return Ok(sweeper);
        }
        let mut command = process_group::own_executable(SWEEPER_FLAG)?;
        process_group::detach_from_console(command.stdout(Stdio::null()).stderr(Stdio::null()));
        let sweeper = Arc::new(Self(command.spawn()?.into()));
        *running = Arc::downgrade(&sweeper);
        Ok(sweeper)
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        // `wait` first closes the sweeper's stdin, which makes it sweep and exit.
        _ = self.0.get_mut().map(Child::wait);
    }
}

/// A path that the sweeper removes unless it is released first.
pub struct Watched {
    pub path: PathBuf,
    /// A command that starts no workers has none.
    sweeper: Option<Arc<Sweeper>>,
}

impl Watched {
    /// Call it before making the path.
    pub fn new(path: PathBuf, role: PathRole) -> Self {
        let watched = Self { path, sweeper: RUNNING.lock().unwrap_or_else(PoisonError::into_inner).upgrade() };
        watched.send(Some(role));
        watched
    }

    pub fn release(&self) {
        self.send(None);
    }

    fn send(&self, role: Option<PathRole>) {
        if let (Some(sweeper), Ok(line)) = (&self.sweeper, serde_json::to_string(&(self.path.as_os_str(), role))) {
            let mut sweeper = sweeper.0.lock().unwrap_or_else(PoisonError::into_inner);
            _ = sweeper.stdin.as_mut().map(|input| input.write_all((line + "\n").as_bytes()));
        }
    }
}
