//! `gpu-repro history`.

use super::compare::Format;
use crate::engine::Stop;
use crate::output::report::history::{document, page};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with runs anywhere under it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit with 1 where something got worse last night, or a card went missing
    #[arg(long)]
    check: bool,
}

/// Without `--check` it exits with 0 even for a change or a damaged run: the report is most needed after a failed night.
pub fn run(Args { folder, format, check }: Args) -> Result<u8, Stop> {
    if !folder.is_dir() {
        return Err(Stop::usage(format!("there is no folder at {}", folder.display())));
    }
    let history = crate::analysis::history::read(&folder);
    if history.runs == 0 && history.excluded_runs.is_empty() {
        return Err(Stop::usage(format!(
            "there is no run under {}; `gpu-repro run --out DIR` stores one",
            folder.display()
        )));
    }
    format.print(&history, document, page)?;
    if check && history.runs == 0 {
        return Ok(3);
    }
    Ok((check && history.machines.iter().any(|machine| !machine.last_night.regressions.is_empty())).into())
}
