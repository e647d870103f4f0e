//! `gpu-repro compare`.

use super::{print, show};
use crate::engine::Stop;
use crate::output::report::{comparison, outline};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A run's folder, called A in the report
    #[arg(value_name = "RUN")]
    first: PathBuf,
    /// The run to hold against it, called B
    #[arg(value_name = "OTHER_RUN")]
    second: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(clap::ValueEnum, Clone, Default)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Html,
}

impl Format {
    pub fn print<T: serde::Serialize>(
        self,
        report: &T,
        parts: fn(&T) -> Vec<outline::Part>,
        page: fn(&T) -> String,
    ) -> Result<(), Stop> {
        print(&match self {
            Self::Text => outline::text(&parts(report)),
            Self::Json => crate::output::report::json(report),
            Self::Markdown => outline::markdown(&parts(report)),
            Self::Html => page(report),
        })
    }
}

/// A difference is no failure. Damaged runs are compared as far as they go, and then the exit code is 3.
pub fn run(Args { first, second, format }: Args) -> Result<u8, Stop> {
    let runs = [&show::open(&first)?, &show::open(&second)?];
    format.print(&crate::analysis::compare::compare(runs), comparison::parts, comparison::page)?;
    Ok(if runs.iter().all(|stored| stored.damage.is_empty()) { 0 } else { 3 })
}
