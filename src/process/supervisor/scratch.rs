//! The temporary folder of one command.

use super::Temporary;
use super::sweeper::Sweeper;
use std::io;
use std::path::Path;
use tempfile::TempDir;

pub struct Scratch {
    root: Temporary,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        // It runs until the last path that it watches is dropped.
        let _sweeper = Sweeper::start()?;
        let scratch = Self { root: Temporary::folder(&std::env::temp_dir(), "gpu-repro-")? };
        // A full disk often still takes a folder, and would then pass for a broken driver or a missing compiler.
        std::fs::write(scratch.folder()?.path().join("room"), [0; 16 << 10])?;
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        self.root.path()
    }

    /// A fresh folder inside, which goes when it is dropped.
    pub fn folder(&self) -> io::Result<TempDir> {
        tempfile::Builder::new().prefix("").tempdir_in(self.root.path())
    }
}
