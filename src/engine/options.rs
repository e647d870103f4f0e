//! The options of a run. The command line and, as variables, `cargo test` share them.

use crate::case::Edit;
use crate::model::machine::Machine;
use crate::model::protocol::architecture_number;
use crate::store::snapshot::{Snapshots, Update};
use clap::builder::FalseyValueParser;
use regex::Regex;
use std::path::PathBuf;

/// What cases are compiled with and for.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Setup {
    /// The card, by its index among those that CUDA sees, or `all` for one run on each
    #[arg(long, value_name = "N|all", env = "GPU_REPRO_DEVICE", value_parser = devices)]
    pub device: Option<Devices>,
    /// Change a param, `expected` or `rounds`, in one case or in all [env: GPU_REPRO_SET]
    #[arg(long = "set", value_name = "[CASE.]KEY=VALUE")]
    pub set: Vec<Edit>,
    /// Install NVIDIA's NVRTC wheel through pip into your cache, where no compiler suits
    #[arg(long, env = "GPU_REPRO_FETCH_NVRTC", value_parser = FalseyValueParser::new())]
    pub fetch_nvrtc: bool,
    /// The NVRTC library to use, or a toolkit or folder that holds it
    #[arg(long, value_name = "PATH", env = "GPU_REPRO_NVRTC")]
    pub nvrtc: Option<PathBuf>,
    /// The architecture to compile for where no card is used [default: sm_75, or the first that `requires` allows]
    #[arg(long, value_name = "sm_NN", env = "GPU_REPRO_ARCH", value_parser = architecture)]
    pub arch: Option<String>,
    /// Treat a missing compiler as an error, not as a reason to skip
    #[arg(long, env = "GPU_REPRO_REQUIRE_COMPILER", value_parser = FalseyValueParser::new())]
    pub require_compiler: bool,
    /// How long the driver may take to start and list its cards [default: 60]
    #[arg(long, value_name = "SECONDS", env = "GPU_REPRO_DRIVER_TIMEOUT", value_parser = clap::value_parser!(u32).range(1..))]
    pub driver_timeout: Option<u32>,
}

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
    /// Let cases start programs, and set variables that load code. There is no sandbox
    #[arg(long, env = "GPU_REPRO_ALLOW_RUN", value_parser = FalseyValueParser::new())]
    pub allow_run: bool,
    #[command(flatten)]
    pub setup: Setup,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Devices {
    One(usize),
    All,
}

fn devices(text: &str) -> Result<Devices, &'static str> {
    if text == "all" {
        Ok(Devices::All)
    } else {
        text.parse().map(Devices::One).or(Err("expected a number from 0, or `all`"))
    }
}

fn architecture(text: &str) -> Result<String, &'static str> {
    let arch = if text.starts_with(|c: char| c.is_ascii_digit()) {
        format!("sm_{}", text.replace('.', ""))
    } else {
        text.into()
    };
    architecture_number(&arch).map(|_| arch).ok_or("expected an architecture such as sm_80")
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

impl Setup {
    /// Those of `GPU_REPRO_SET` first, so that the command line wins.
    pub fn edits(&self) -> Result<Vec<Edit>, String> {
        let variable = std::env::var("GPU_REPRO_SET").unwrap_or_default();
        let parse = |item: &str| item.parse().map_err(|why| format!("`{item}` in GPU_REPRO_SET: {why}"));
        split_edits(&variable).into_iter().map(parse).chain(self.set.iter().cloned().map(Ok)).collect()
    }
}

/// Values may hold spaces and commas, so a new one starts only at a `KEY=`.
fn split_edits(text: &str) -> Vec<&str> {
    let start = Regex::new(r"[\s,;][\w.-]+=[^=]").expect("the pattern is fixed");
    let cuts: Vec<usize> =
        [0].into_iter().chain(start.find_iter(text).map(|found| found.start())).chain([text.len()]).collect();
    let items = cuts
        .windows(2)
        .map(|cut| text[cut[0]..cut[1]].trim_matches(|c: char| c.is_whitespace() || c == ',' || c == ';'));
    items.filter(|item| !item.is_empty()).collect()
}

/// Workflows pass a setting that nobody gave as an empty variable.
pub fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty = |arg: &clap::Arg| arg.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty());
    let command = command.mut_args(|arg| if is_empty(&arg) { arg.env(None) } else { arg.hide_env_values(true) });
    command.mut_subcommands(without_empty_variables)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_variable_holds_several_overrides() {
        let split = super::split_edits("rounds=3,size=32 MiB a-b.expected=any; grid=[1, 2]\n");
        assert_eq!(split, ["rounds=3", "size=32 MiB", "a-b.expected=any", "grid=[1, 2]"]);
    }
}
