//! The temporary folder of one command.

use crate::protocol::Request;
use std::io;
use std::path::Path;
use std::process::{Child, Stdio};
use tempfile::TempDir;

pub struct Scratch {
    root: TempDir,
    /// Removes `root` should this process be killed.
    sweeper: Child,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let root = builder.prefix("gpu-repro-").tempdir()?;
        let sweeper = super::child::spawn(&Request::Sweep(root.path().into()), |command| {
            command.stdout(Stdio::null()).stderr(Stdio::null());
        })?;
        Ok(Self { root, sweeper })
    }

    pub fn path(&self) -> &Path {
        self.root.path()
    }

    /// A fresh folder inside, which goes when it is dropped.
    pub fn folder(&self) -> io::Result<TempDir> {
        tempfile::Builder::new().prefix("").tempdir_in(self.root.path())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes the sweeper's input first, which is its cue.
        _ = self.sweeper.wait();
    }
}
