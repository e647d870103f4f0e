//! `gpu-repro print`.

use super::Selection;
use crate::case::{Case, Edit, Library, unused_edits};
use crate::engine::{Setup, Stop};
use crate::model::machine::Machine;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  gpu-repro print my-case.yaml --set debug.arch=sm_80 > on-ampere.yaml")]
pub struct Args {
    /// The case, by name or file. Its paths are printed as they are, so save the result in its folder
    #[arg(value_name = "CASE")]
    case: String,
    /// Change a param or any key first [env: GPU_REPRO_SET]
    #[arg(long, value_name = "[VARIANT.]KEY=VALUE")]
    set: Vec<Edit>,
}

pub fn run(Args { case, set }: Args) -> Result<u8, Stop> {
    let (library, selected) = (Library::here(), [Selection::select_one(&case)?]);
    let edits = library.resolve(Setup { set, ..Setup::default() }.edits()?, &selected);
    let case = Case::read(&selected[0].source, &edits, &Machine::default()).map_err(Stop::Invalid)?;
    let unused = unused_edits(&edits, &[&case], &library.names());
    if unused.is_empty() { super::print(&case.to_yaml()).map(|()| 0) } else { Err(Stop::Invalid(unused)) }
}
