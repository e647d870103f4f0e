//! `gpu-repro bundle`.

use super::print;
use super::show::{open, warn_of};
use crate::bundle::{self, Bundle, Extract};
use crate::diagnostic::suggestion;
use crate::record::{StoredRun, write_whole};
use crate::report::printable;
use crate::runner::Stop;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  gpu-repro bundle slow-random-reads run --out report.zip
  gpu-repro bundle slow-random-reads slow-machine/run fast-machine/run --out report.zip";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The case's name in the runs
    case: String,
    /// The runs' folders, from one machine or several
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// The file to write
    #[arg(long, value_name = "FILE.zip")]
    out: PathBuf,
}

pub fn run(Args { case, runs, out }: Args) -> Result<u8, Stop> {
    if out.is_dir() || (out.exists() && !out.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"))) {
        return Err(Stop::usage(format!("{} is there already and is no .zip; choose another --out", out.display())));
    }
    let runs = runs.iter().map(|path| open(path)).collect::<Result<Vec<_>, _>>()?;
    let name = planned_name(&case, &runs)?;
    let (mut extracts, mut left_out) = (Vec::new(), 0);
    for stored in &runs {
        let folder = stored.folder.display();
        match extract(stored, name)? {
            Some(extract) if extracts.contains(&extract) => {
                warn_of(&[format!("{folder} repeats a run, and counts once")])
            }
            Some(extract) => extracts.push(extract),
            None => {
                warn_of(&[format!("{folder} has no result for {name}")]);
                left_out += 1;
            }
        }
    }
    let failed = |why: String| Stop::Failed(printable(&format!("cannot write {}: {why}", out.display())));
    let Bundle { archive, caveats } = bundle::bundle(extracts, left_out).map_err(failed)?;
    let bytes = archive.zipped().map_err(|error| failed(error.to_string()))?;
    write_whole(&out, &bytes).map_err(|error| failed(error.to_string()))?;
    warn_of(&caveats);
    print(&format!(
        "{} holds:\n{}Paste report.md and attach the zip. Read it first: it has the case's source and what the case printed.\n",
        printable(&out.display().to_string()),
        archive.manifest()
    ))?;
    Ok(0)
}

/// The case may also be named by its file, as `run` takes it.
fn planned_name<'a>(case: &str, runs: &'a [StoredRun]) -> Result<&'a str, Stop> {
    let planned = || runs.iter().flat_map(|stored| &stored.run.header.planned).map(String::as_str);
    let stem = Path::new(case).file_stem().and_then(|stem| stem.to_str());
    let found = planned().find(|name| *name == case).or_else(|| planned().find(|name| Some(*name) == stem));
    found.ok_or_else(|| {
        let help = suggestion(case, planned().collect::<indexmap::IndexSet<_>>());
        Stop::usage(printable(&format!(
            "no run has a case `{case}`{}",
            help.map_or(String::new(), |help| format!("; {help}"))
        )))
    })
}

/// A result whose evidence is lost is an error: leaving it out would change the incidence.
fn extract(stored: &StoredRun, name: &str) -> Result<Option<Extract>, Stop> {
    let Some(record) = stored.run.case(name) else { return Ok(None) };
    let evidence = stored.evidence(name).map_err(|why| Stop::Failed(printable(&why)))?;
    Ok(Some(Extract { header: stored.run.header.clone(), record: record.clone(), evidence }))
}
