//! Turns a case's jobs into one CUDA C++ program and a script, which need only nvcc. Pure.

mod arguments;
mod builds;
mod code;
mod description;
mod experiment;
mod helpers;
mod input;
mod memory;
mod names;
mod program;
mod script;
mod share;
mod steps;
mod text;

pub use input::ExportInput;

use builds::Builds;

/// One file of an export.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// Relative, with `/` between parts and no `..`.
    pub path: String,
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

/// `repro.cu`, `run.sh`, and under `files/` what they read. The same input gives the same bytes.
/// An error names the step or flag that the program cannot mirror.
pub fn export(input: &ExportInput) -> Result<Vec<File>, String> {
    if input.jobs.is_empty() {
        return Err("it was not compiled, so its steps are not known".into());
    }
    let builds = Builds::of(input)?;
    let mut files = vec![
        File { path: "repro.cu".into(), bytes: program::write(input, &builds)?.into(), is_executable: false },
        File { path: "run.sh".into(), bytes: script::write(input, &builds).into(), is_executable: true },
    ];
    if input.opens_files() || input.jobs.iter().any(|job| !input.include_folders(job).is_empty()) {
        files.extend(input.case.files.layout().map(|(path, bytes)| File {
            path: format!("files/{path}"),
            is_executable: bytes.starts_with(b"#!") || bytes.starts_with(b"\x7fELF"),
            bytes,
        }));
    }
    Ok(files)
}
