//! A record in words. Pure: a stored run reads the same as a live one.

pub mod account;
pub mod ci;
pub mod comparison;
pub mod github;
pub mod history;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod outline;
pub mod text;

use crate::model::text::shell_word;
use crate::store::record::{CaseRecord, Header};

pub fn json(report: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(report).unwrap_or_default() + "\n"
}

/// The command that runs the case again, as it was run.
pub fn rerun_command(case: &CaseRecord, header: &Header) -> String {
    let mut command = format!("gpu-repro run {}", shell_word(&case.target));
    for change in &case.edits {
        command += &format!(" --set {}", shell_word(&change.to_string()));
    }
    if let Some(device) = header.device.filter(|device| *device > 0) {
        command += &format!(" --device {device}");
    }
    command + if case.needs_allow_run { " --allow-run" } else { "" }
}

/// `1 round`, `2 rounds`.
pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
