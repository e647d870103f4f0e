//! `gpu-repro completions`.

use crate::engine::Stop;
use clap::CommandFactory;

const EXAMPLES: &str = "\
Examples:
  source <(gpu-repro completions bash)
  gpu-repro completions zsh > ~/.zfunc/_gpu-repro
  gpu-repro completions fish > ~/.config/fish/completions/gpu-repro.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

pub fn run(Args { shell }: Args) -> Result<u8, Stop> {
    // The generator panics where it cannot write, as into `head`.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::Cli::command(), "gpu-repro", &mut script);
    // For bash, clap_complete 4.6 spells a name's hyphen in two ways, and then matches no command's options.
    super::print(&String::from_utf8_lossy(&script).replace("gpu__subcmd__repro", "gpu__repro")).map(|()| 0)
}
