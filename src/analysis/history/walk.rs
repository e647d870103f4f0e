//! Finds the runs in a tree of folders.

use crate::store::record::{CASES_FOLDER, COMPLETION_FILE, EVIDENCE_FOLDER, StoredRun};
use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

/// A run's own folders, which hold only files and need no listing.
const PARTS: [&str; 2] = [CASES_FOLDER, EVIDENCE_FOLDER];

/// Follows symbolic links, and enters each folder once. Runs lie inside runs too, as under `earlier/`.
pub fn runs_under(root: &Path, errors: &mut Vec<String>) -> Vec<PathBuf> {
    let (mut runs, mut entered) = (Vec::new(), HashSet::new());
    let mut pending = VecDeque::from([root.to_path_buf()]);
    while let Some(folder) = pending.pop_front() {
        if !entered.insert(folder.canonicalize().unwrap_or_else(|_| folder.clone())) {
            continue;
        }
        let listed = std::fs::read_dir(&folder).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
        let Ok(entries) = listed.map_err(|why| errors.push(format!("cannot list {}: {why}", folder.display()))) else {
            continue;
        };
        // A run that has lost its header is still found, so that the report names it as damaged.
        let is_run = StoredRun::is_at(&folder) || entries.iter().any(|entry| entry.file_name() == COMPLETION_FILE);
        let is_part = |path: &Path| is_run && PARTS.iter().any(|part| path.ends_with(part)) && !StoredRun::is_at(path);
        let not_files = entries.iter().filter(|entry| !entry.file_type().is_ok_and(|kind| kind.is_file()));
        let mut subfolders: Vec<PathBuf> =
            not_files.map(|entry| entry.path()).filter(|path| !is_part(path) && path.is_dir()).collect();
        subfolders.sort();
        pending.extend(subfolders);
        runs.extend(is_run.then_some(folder));
    }
    runs
}
