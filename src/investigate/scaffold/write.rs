//! Writes all of a draft's files or none, and never over one that is there.

use super::CaseDraft;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

impl CaseDraft {
    pub fn write(&self) -> Result<(), String> {
        let mut made = Vec::new();
        let written = self.files.iter().try_for_each(|(path, bytes)| {
            create(path, bytes, &mut made).map_err(|error| {
                let is_taken = error.kind() == ErrorKind::AlreadyExists && path.symlink_metadata().is_ok();
                if is_taken { exists(path) } else { format!("cannot write {}: {error}", path.display()) }
            })
        });
        if written.is_err() {
            made.iter().rev().for_each(|path| _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir(path)));
        }
        written
    }
}

pub fn exists(path: &Path) -> String {
    format!("{} is already there, so nothing was written; choose another name", path.display())
}

/// Adds each folder and file that it makes to `made`.
fn create(path: &Path, bytes: &[u8], made: &mut Vec<PathBuf>) -> io::Result<()> {
    let folders: Vec<&Path> = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()).collect();
    for folder in folders.into_iter().rev().filter(|folder| !folder.exists()) {
        std::fs::create_dir(folder)?;
        made.push(folder.into());
    }
    let mut file = std::fs::File::create_new(path)?;
    made.push(path.into());
    file.write_all(bytes)
}
