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

/// The path and bytes of `repro.cu`, `run.sh`, and under `files/` what they read. The same input gives the same bytes.
/// An error names the step or flag that the program cannot mirror.
pub fn export(input: &ExportInput) -> Result<Vec<(String, Vec<u8>)>, String> {
    if input.jobs.is_empty() {
        return Err("it was not compiled, so its steps are not known".into());
    }
    let builds = Builds::of(input)?;
    let mut files = vec![
        ("repro.cu".into(), program::write(input, &builds)?.into()),
        ("run.sh".into(), script::write(input, &builds).into()),
    ];
    if input.opens_files() || input.jobs.iter().any(|job| !input.include_folders(job).is_empty()) {
        files.extend(input.case.files.layout().map(|(path, bytes)| (format!("files/{path}"), bytes)));
    }
    Ok(files)
}
