//! `gpu-repro schema`.

use crate::engine::Stop;

const EXAMPLES: &str = "\
Examples:
  gpu-repro schema > case.schema.json

An editor with the YAML language server uses it for a case that starts with this line:
  # yaml-language-server: $schema=case.schema.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run(Args {}: Args) -> Result<u8, Stop> {
    super::print(&format!("{:#}\n", crate::case::schema::of_a_case())).map(|()| 0)
}
