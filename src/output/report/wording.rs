//! Phrases and commands that several reports share.

use crate::judge::ConditionResult;
pub use crate::model::text::counted;
use crate::model::text::shell_word;
use crate::store::record::{CaseRecord, Header};

/// The first `limit` items, and then `and N more` for any others.
pub fn abridged(mut items: Vec<String>, limit: usize) -> Vec<String> {
    if items.len() > limit {
        let more = items.split_off(limit).len();
        items.push(format!("and {more} more"));
    }
    items
}

pub fn truth(condition: &ConditionResult) -> String {
    condition.holds.map_or("undecided".into(), |holds| holds.to_string())
}

pub fn discarded_rounds(count: usize) -> Option<String> {
    (count > 0).then(|| format!("{} thrown away, since the card was busy", counted(count, "round")))
}

/// `gpu-repro run TARGET`, with a `--set` for each edit.
pub fn run_command(target: &str, edits: impl Iterator<Item = String>) -> String {
    let options: String = edits.map(|edit| format!(" --set {}", shell_word(&edit))).collect();
    format!("gpu-repro run {}{options}", shell_word(target))
}

/// The command that runs the case again on the same card.
pub fn rerun_command(case: &CaseRecord, header: &Header) -> String {
    let mut command = run_command(&case.target, case.edits.iter().map(ToString::to_string));
    if let Some(device) = header.device.filter(|device| *device > 0) {
        command += &format!(" --device {device}");
    }
    command + if case.needs_allow_run { " --allow-run" } else { "" }
}
