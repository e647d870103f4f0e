//! The options of a run. The command line and, as variables, `cargo test` share them.

use crate::engine::Setup;
use crate::model::machine::Machine;
use crate::store::snapshot::{Snapshots, Update};
use clap::builder::FalseyValueParser;
use std::path::PathBuf;

#[derive(clap::Args, Clone, Debug, Default)]
pub struct Options {
    /// Where the run is stored; one that is already there moves to DIR/earlier [default: gpu-repro-runs/<time>]
    #[arg(long, value_name = "DIR", env = "GPU_REPRO_OUT")]
    pub out: Option<PathBuf>,
    /// Hold each verdict against its snapshot in DIR/<profile>, and write those that are missing
    #[arg(long, value_name = "DIR", env = "GPU_REPRO_SNAPSHOTS")]
    pub snapshots: Option<PathBuf>,
    /// Replace snapshots that differ
    #[arg(long, env = "GPU_REPRO_ACCEPT", value_parser = FalseyValueParser::new())]
    pub accept: bool,
    /// The snapshots' folder for this machine [default: the GPU's model]
    #[arg(long, value_name = "NAME", env = "GPU_REPRO_PROFILE", value_parser = folder_name)]
    pub profile: Option<String>,
    /// Your name for this machine, in reports and history
    #[arg(long, value_name = "NAME", env = "GPU_REPRO_LABEL")]
    pub label: Option<String>,
    /// Exit with 3 if no case gets a verdict from a GPU, or one that has a snapshot gets none
    #[arg(long, env = "GPU_REPRO_REQUIRE_GPU", value_parser = FalseyValueParser::new())]
    pub require_gpu: bool,
    /// Give each case whose readings vary at least this many rounds, so that `compare` and `history` know its noise
    #[arg(long, value_name = "N", env = "GPU_REPRO_MIN_ROUNDS", value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub min_rounds: Option<u16>,
    /// Let cases start programs, and set variables that load code. There is no sandbox
    #[arg(long, env = "GPU_REPRO_ALLOW_RUN", value_parser = FalseyValueParser::new())]
    pub allow_run: bool,
    #[command(flatten)]
    pub setup: Setup,
}

fn folder_name(text: &str) -> Result<String, &'static str> {
    let is_plain = !text.contains(['/', '\\', ':']) && !text.starts_with('.') && text != "runs" && !text.is_empty();
    is_plain.then(|| text.into()).ok_or("expected a folder's name: no `/` or `:`, no leading `.`, and not `runs`")
}

impl Options {
    pub fn profile_of(&self, machine: &Machine) -> Option<String> {
        self.profile.clone().or(machine.profile())
    }

    pub fn snapshots_of(&self, machine: &Machine) -> Option<Snapshots> {
        let folder = self.snapshots.as_ref()?.join(self.profile_of(machine)?);
        Some(Snapshots { folder, update: Update::chosen(self.accept) })
    }
}

/// Workflows pass a setting that nobody gave as an empty variable.
pub fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty = |arg: &clap::Arg| arg.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty());
    let command = command.mut_args(|arg| if is_empty(&arg) { arg.env(None) } else { arg.hide_env_values(true) });
    command.mut_subcommands(without_empty_variables)
}
