//! What the first release wrote is still read, and means the same. docs/testing.md says how its files were recorded.

mod cases;
mod json;
mod runs;

use crate::support::{Printed, Sandbox, tools};
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};

fn in_release(relative: &str) -> PathBuf {
    tools::in_repository("tests/fixtures/release-1").join(relative)
}

/// Copies these folders of the release into the sandbox, so that no command can change the fixtures.
fn with_copy_of(sandbox: Sandbox, folders: &[&str]) -> Sandbox {
    let mut cp = sandbox.other_command("cp");
    cp.arg("-R").args(folders.iter().map(|folder| in_release(folder))).arg(".");
    Printed::of("(cp)", cp.output().unwrap()).exits(0);
    sandbox
}

#[track_caller]
fn read_json(path: &Path) -> Value {
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()));
    serde_json::from_slice(&bytes).unwrap()
}

/// Relative to the folder, and sorted.
fn files_under(folder: &Path) -> Vec<String> {
    let paths = glob::glob(&format!("{}/**/*", glob::Pattern::escape(folder.to_str().unwrap()))).unwrap().flatten();
    let relative = |path: PathBuf| path.strip_prefix(folder).unwrap().to_str().unwrap().into();
    let mut files: Vec<String> = paths.filter(|path| path.is_file()).map(relative).collect();
    files.sort();
    files
}

#[test]
fn the_fixtures_are_as_they_were_recorded() {
    let sums = std::fs::read_to_string(in_release("SHA256SUMS")).unwrap();
    let mut files = files_under(&in_release(""));
    files.retain(|file| !["SHA256SUMS", ".ignore"].contains(&file.as_str()));
    for (file, line) in files.iter().zip(sums.lines()) {
        assert_eq!(format!("{}  {file}", hex::encode(Sha256::digest(std::fs::read(in_release(file)).unwrap()))), line);
    }
    assert_eq!(files.len(), sums.lines().count());
}
