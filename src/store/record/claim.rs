//! Takes a folder for a new run, and loses nothing that is there.

use super::{CASES_FOLDER, COMPLETION_FILE, EVIDENCE_FOLDER, HEADER_FILE, file_of};
use crate::process::supervisor::{FileLock, rename};
use indexmap::IndexSet;
use std::io;
use std::path::{Path, PathBuf};

pub const EARLIER_FOLDER: &str = "earlier";

/// Gives `wanted`, or a folder inside it where the run that is there is still being written or cannot be moved.
pub fn claim(wanted: &Path, planned: &[String]) -> io::Result<(PathBuf, FileLock)> {
    let mut folder = wanted.to_path_buf();
    for attempt in 2.. {
        std::fs::create_dir_all(&folder)?;
        match FileLock::try_at(&folder.join(".lock")) {
            Ok(Some(lock)) if set_aside(&folder, planned).is_ok() => return Ok((folder, lock)),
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
        && let Ok(Some(_lock)) = FileLock::try_at(&folder.join(".lock"))
    {
        _ = set_aside(folder, planned);
    }
}

/// Moves all of the earlier run, or none of it. The header goes last, so the next run finishes a move that was killed.
fn set_aside(folder: &Path, planned: &[String]) -> io::Result<()> {
    let files = earlier_files(folder, planned);
    let is_free =
        |place: &PathBuf| !place.join(HEADER_FILE).exists() && files.iter().all(|file| !place.join(file).exists());
    let mut places = (1..).map(|number| folder.join(EARLIER_FOLDER).join(number.to_string()));
    let place = places.find(is_free).unwrap_or_default();
    for (moved, file) in files.iter().enumerate() {
        let to = place.join(file);
        let made = std::fs::create_dir_all(to.parent().unwrap_or(&place));
        if let Err(error) = made.and_then(|()| rename(&folder.join(file), &to)) {
            files[..moved].iter().for_each(|file| _ = rename(&place.join(file), &folder.join(file)));
            let empty = [place.join(CASES_FOLDER), place.join(EVIDENCE_FOLDER), place, folder.join(EARLIER_FOLDER)];
            empty.iter().for_each(|made| _ = std::fs::remove_dir(made));
            return Err(error);
        }
    }
    Ok(())
}

/// Relative to `folder`, which may also hold the user's own `cases`. Those with the names of the new run count
/// whatever the old header says: were that damaged, their results would pass for new ones.
fn earlier_files(folder: &Path, planned: &[String]) -> Vec<PathBuf> {
    let header = std::fs::read(folder.join(HEADER_FILE)).unwrap_or_default();
    let header: serde_json::Value = serde_json::from_slice(&header).unwrap_or_default();
    let old = header["planned"].as_array().into_iter().flatten().filter_map(|name| name.as_str());
    let names: IndexSet<&str> = old.chain(planned.iter().map(String::as_str)).collect();
    let of_cases = names.into_iter().flat_map(|name| [CASES_FOLDER, EVIDENCE_FOLDER].map(|part| file_of(part, name)));
    let files = [COMPLETION_FILE.into()].into_iter().chain(of_cases).chain([HEADER_FILE.into()]);
    files.filter(|file| folder.join(file).exists()).collect()
}
