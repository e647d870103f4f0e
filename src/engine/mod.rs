//! The loop: check `requires`, prepare, run rounds until the judge is content, record.

mod buffers;
mod host;
mod options;
mod permission;
pub mod plan;
mod prepare;
mod rounds;

pub use host::{Host, Target};
pub use options::Devices;
pub use options::{Options, Setup, without_empty_variables};
pub use permission::guarded_acts;
pub use prepare::{Prepared, USUAL_ARCHITECTURE, unused_edits};
pub use rounds::Rounds;

/// What is going on, for the entry points to show.
pub enum Progress<'a> {
    Fetching { version: &'a str },
    Compiling { case: &'a str },
    WaitingForCard,
    Running { case: &'a str, variant: &'a str, round: usize },
}

pub type Observer<'a> = &'a (dyn Fn(Progress) + Sync);

/// Why a command stops short of a result.
#[derive(Debug)]
pub enum Stop {
    /// Bad usage or an invalid case.
    Invalid(Vec<crate::model::diagnostic::Diagnostic>),
    Failed(String),
    Interrupted,
}

impl Stop {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Invalid(vec![crate::model::diagnostic::Diagnostic::new(message)])
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Invalid(_) => 2,
            Self::Failed(_) => 3,
            Self::Interrupted => crate::process::supervisor::interrupt::EXIT_CODE,
        }
    }
}

impl std::fmt::Display for Stop {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let text = match self {
            Self::Invalid(mistakes) => mistakes.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n"),
            Self::Failed(why) => format!("error: {why}"),
            Self::Interrupted => "interrupted".into(),
        };
        out.write_str(&crate::model::text::printable(&text))
    }
}

impl Progress<'_> {
    pub fn is_a_long_wait(&self) -> bool {
        matches!(self, Self::Fetching { .. } | Self::WaitingForCard)
    }
}

impl std::fmt::Display for Progress<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Fetching { version } => write!(out, "fetching NVRTC {version} through pip"),
            Self::Compiling { case } => write!(out, "compiling {case}"),
            Self::WaitingForCard => write!(out, "waiting for the card, which another gpu-repro is using"),
            Self::Running { case, variant, round } => write!(out, "{case}: round {round}, {variant}"),
        }
    }
}
