//! `gpu-repro show`.

use super::{print, warn};
use crate::record::StoredRun;
use crate::report::{self, text};
use crate::runner::Stop;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(clap::ValueEnum, Clone, Default)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Html,
}

/// A damaged run is shown as far as it goes, and then the exit code is 3.
pub fn run(Args { run, format }: Args) -> Result<u8, Stop> {
    let stored = open(&run)?;
    let mut lost = Vec::new();
    print(&match format {
        Format::Text => text::run(&stored.run, &stored.folder),
        Format::Json => report::json(&stored.run),
        Format::Markdown => report::markdown::run(&stored),
        Format::Html => report::html::run(&stored, |case| stored.evidence(case).map_err(|why| lost.push(why)).ok()),
    })?;
    warn_of(&lost);
    Ok(if stored.damage.is_empty() && lost.is_empty() { 0 } else { 3 })
}

/// Opens a run, and names what is damaged in it.
pub fn open(path: &Path) -> Result<StoredRun, Stop> {
    let stored = StoredRun::open(path).map_err(Stop::usage)?;
    warn_of(&stored.damage);
    Ok(stored)
}

pub fn warn_of(troubles: &[String]) {
    troubles.iter().for_each(|why| warn(&report::printable(&format!("warning: {why}"))));
}
