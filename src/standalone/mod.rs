//! Turns a case's jobs into one CUDA C++ program and a script, which need only nvcc. Pure.

mod subject;

pub use subject::Subject;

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
    Err(Refusal(format!("no step of `{}` can be mirrored yet", subject.name)))
}
