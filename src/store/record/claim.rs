//! Locks a folder for a new run, and archives the run that is already there.

use super::{CASES_FOLDER, COMPLETION_FILE, EVIDENCE_FOLDER, HEADER_FILE, file_of};
use crate::process::supervisor::{FileLock, rename};
use indexmap::IndexSet;
use std::io;
use std::path::{Path, PathBuf};

pub const EARLIER_FOLDER: &str = "earlier";
const LOCK_FILE: &str = ".lock";

/// Gives `wanted`, or a folder inside it where the run that is there is still being written or cannot be moved.
pub fn claim(wanted: &Path, planned: &[String]) -> io::Result<(PathBuf, FileLock)> {
    let mut folder = wanted.to_path_buf();
    for attempt in 2.. {
        std::fs::create_dir_all(&folder)?;
        match FileLock::try_at(&folder.join(LOCK_FILE)) {
            Ok(Some(lock)) if archive(&folder, planned).is_ok() => return Ok((folder, lock)),
            // An inner folder may be another user's.
            Err(error) if folder == wanted || !folder.join(HEADER_FILE).exists() => return Err(error),
            _ => folder = wanted.join(format!("run-{attempt}")),
        }
    }
    Err(io::ErrorKind::ResourceBusy.into())
}

/// Moves the run in `folder` to `earlier/`, unless it is still being written or cannot be moved.
pub fn retire(folder: &Path, planned: &[String]) {
    if folder.join(HEADER_FILE).exists()
        && let Ok(Some(_lock)) = FileLock::try_at(&folder.join(LOCK_FILE))
    {
        _ = archive(folder, planned);
    }
}

/// Moves all of the run to `earlier/N`, or none of it. The header goes last, so the next run finishes a killed move.
fn archive(folder: &Path, planned: &[String]) -> io::Result<()> {
    let files = old_files(folder, planned);
    let is_free =
        |target: &PathBuf| !target.join(HEADER_FILE).exists() && files.iter().all(|file| !target.join(file).exists());
    let mut targets = (1..).map(|number| folder.join(EARLIER_FOLDER).join(number.to_string()));
    let target = targets.find(is_free).unwrap_or_default();
    for (moved, file) in files.iter().enumerate() {
        let to = target.join(file);
        let made = std::fs::create_dir_all(to.parent().unwrap_or(&target));
        if let Err(error) = made.and_then(|()| rename(&folder.join(file), &to)) {
            files[..moved].iter().for_each(|file| _ = rename(&target.join(file), &folder.join(file)));
            let empty = [target.join(CASES_FOLDER), target.join(EVIDENCE_FOLDER), target, folder.join(EARLIER_FOLDER)];
            empty.iter().for_each(|made| _ = std::fs::remove_dir(made));
            return Err(error);
        }
    }
    Ok(())
}

/// The old run's files, relative to `folder`, which may also hold the user's own `cases`. Files named after the new
/// run's cases always count: were the old header damaged, their results would pass for new ones.
fn old_files(folder: &Path, planned: &[String]) -> Vec<PathBuf> {
    let header = std::fs::read(folder.join(HEADER_FILE)).unwrap_or_default();
    let header: serde_json::Value = serde_json::from_slice(&header).unwrap_or_default();
    let old = header["planned"].as_array().into_iter().flatten().filter_map(|name| name.as_str());
    let names: IndexSet<&str> = old.chain(planned.iter().map(String::as_str)).collect();
    let of_cases = names.into_iter().flat_map(|name| [CASES_FOLDER, EVIDENCE_FOLDER].map(|part| file_of(part, name)));
    let files = [COMPLETION_FILE.into()].into_iter().chain(of_cases).chain([HEADER_FILE.into()]);
    files.filter(|file| folder.join(file).exists()).collect()
}
