//! Finds the runs in a tree of folders.

use crate::store::record::{CASES_FOLDER, COMPLETION_FILE, EVIDENCE_FOLDER, StoredRun};
use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

/// A run's own folders, which hold only files.
const PARTS: [&str; 2] = [CASES_FOLDER, EVIDENCE_FOLDER];

#[derive(Default)]
pub struct Found {
    pub runs: Vec<PathBuf>,
    /// Each folder that could not be listed, and why.
    pub unreadable: Vec<String>,
}

/// Follows links, and enters each folder once. Runs lie inside runs too, as under `earlier/`.
pub fn runs_under(root: &Path) -> Found {
    let (mut found, mut entered) = (Found::default(), HashSet::new());
    let mut pending = VecDeque::from([root.to_path_buf()]);
    while let Some(folder) = pending.pop_front() {
        if !entered.insert(folder.canonicalize().unwrap_or_else(|_| folder.clone())) {
            continue;
        }
        let listed = std::fs::read_dir(&folder).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
        let Ok(entries) =
            listed.map_err(|why| found.unreadable.push(format!("cannot list {}: {why}", folder.display())))
        else {
            continue;
        };
        // A folder with the last file was a run, whatever else is left of it.
        let is_run = StoredRun::is_at(&folder) || entries.iter().any(|entry| entry.file_name() == COMPLETION_FILE);
        let is_part = |path: &Path| is_run && PARTS.iter().any(|part| path.ends_with(part)) && !StoredRun::is_at(path);
        let may_be_folders = entries.iter().filter(|entry| !entry.file_type().is_ok_and(|kind| kind.is_file()));
        let mut inner: Vec<PathBuf> =
            may_be_folders.map(|entry| entry.path()).filter(|path| !is_part(path) && path.is_dir()).collect();
        inner.sort();
        pending.extend(inner);
        found.runs.extend(is_run.then_some(folder));
    }
    found
}
