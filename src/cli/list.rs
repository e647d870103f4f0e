//! `gpu-repro list`.

use super::{Selection, print, read_without_machine};
use crate::engine::Stop;
use crate::model::text::printable;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  gpu-repro list --long\n  gpu-repro list --tag copies")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Add each case's title and tags
    #[arg(long, short)]
    long: bool,
}

pub fn run(Args { selection, long }: Args) -> Result<u8, Stop> {
    let selected = selection.select()?;
    let width = selected.iter().map(|one| one.source.name.chars().count()).max().unwrap_or(0);
    let line = |one: &crate::case::Selected| match long.then(|| read_without_machine(one)) {
        None => format!("{}\n", one.source.name),
        Some(None) => format!("{:width$}  (invalid; see gpu-repro check)\n", one.source.name),
        Some(Some(case)) => {
            format!(
                "{:width$}  {} [{}]\n",
                case.name(),
                case.description.title.replace('\n', " "),
                case.tags.join(", ")
            )
        }
    };
    print(&printable(&selected.iter().map(line).collect::<String>())).map(|()| 0)
}
