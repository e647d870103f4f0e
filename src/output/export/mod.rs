//! Turns a case's jobs into one CUDA C++ program and a script, which need only nvcc. Pure.

mod builds;
mod experiment;
mod helpers;
mod memory;
mod names;
mod program;
mod script;
mod share;
mod slots;
mod steps;
mod story;
mod subject;
mod text;
mod values;

pub use subject::{Subject, SubjectVariant};

use crate::model::protocol::{Fill, Operation};
use builds::Builds;

/// One file of an export.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// Relative, with `/` between parts and no `..`.
    pub path: String,
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

/// Why there is no export. It names the step or flag that the program cannot mirror.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal(String);

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

/// `repro.cu`, `run.sh`, and under `files/` what they read. The same subject gives the same bytes.
pub fn export(subject: &Subject) -> Result<Vec<File>, Refusal> {
    if subject.variants.is_empty() {
        return Err(Refusal("it was not compiled, so its steps are not known".into()));
    }
    let builds = Builds::of(subject)?;
    let mut files = vec![
        File { path: "repro.cu".into(), bytes: program::write(subject, &builds)?.into(), is_executable: false },
        File { path: "run.sh".into(), bytes: script::write(subject, &builds).into(), is_executable: true },
    ];
    if reads_files(subject) || subject.variants.iter().any(|variant| !variant.include_folders.is_empty()) {
        files.extend(subject.files.layout().map(|(path, bytes)| File {
            path: format!("files/{path}"),
            is_executable: bytes.starts_with(b"#!") || bytes.starts_with(b"\x7fELF"),
            bytes,
        }));
    }
    Ok(files)
}

/// Whether the running program, or one that it starts, may open the case's files.
fn reads_files(subject: &Subject) -> bool {
    let has_files = subject.files.paths().next().is_some();
    let mut jobs = subject.variants.iter().map(|variant| variant.job);
    has_files
        && jobs.any(|job| {
            job.buffers.iter().any(|buffer| matches!(buffer.fill, Fill::File(_)))
                || job.all_steps().iter().any(|step| matches!(step.operation, Operation::Run(_)))
                || job.env.values().any(|value| subject.files.paths().any(|path| value.contains(path)))
        })
}
