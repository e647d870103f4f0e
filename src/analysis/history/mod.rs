//! Many runs over time and machines: where each machine stands, and when what changed.

mod log;
mod news;
mod steps;
#[cfg(test)]
mod tests;
mod turns;
mod walk;

pub use news::{ChangeSet, FigureShift, GpuChange};

use crate::case::Expected;
use crate::judge::Outcome;
use crate::model::unit::Unit;
use crate::model::value::Value;
use crate::store::record::{FORMAT, Standing};
use jiff::{SignedDuration, Timestamp};
use log::{Identity, Log};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;

/// A night's runs start within this time of each other, and the night before does not.
const ONE_NIGHT: SignedDuration = SignedDuration::from_hours(18);

#[derive(Debug, Serialize)]
pub struct History {
    pub format: u32,
    pub runs: usize,
    /// Most recent first.
    #[serde(rename = "news")]
    pub changes: Vec<ChangeSet>,
    /// How many of `news` came to light in the newest night.
    #[serde(rename = "news_of_last_night")]
    pub changes_last_night: usize,
    pub machines: Vec<MachineHistory>,
    /// What is wrong with each run that is left out.
    #[serde(rename = "passed_over")]
    pub excluded_runs: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct MachineHistory {
    /// No two machines have the same.
    pub name: String,
    pub label: Option<String>,
    pub profile: Option<String>,
    pub device: Option<usize>,
    /// Card, driver and compiler in its last run.
    pub summary: String,
    /// Why its last run found no GPU.
    pub no_gpu: Option<String>,
    pub runs: usize,
    /// In RFC 3339, UTC.
    pub last_run: String,
    /// Whether it has a run in the newest night of any machine.
    pub ran_last_night: bool,
    pub cases: BTreeMap<String, CaseHistory>,
}

#[derive(Debug, Serialize)]
pub struct CaseHistory {
    pub expected: Expected,
    pub observed: Outcome,
    pub standing: Standing,
    /// False for a result that is older than the machine's last run.
    pub is_current: bool,
    pub figures: Vec<Trend>,
}

#[derive(Debug, Serialize)]
pub struct Trend {
    pub name: String,
    pub unit: Unit,
    pub latest: Value,
    /// Its finite numbers, each after its run's start in seconds since 1970.
    #[serde(skip)]
    pub points: Vec<(i64, f64)>,
}

pub fn read(root: &Path) -> History {
    let logs = log::read(root);
    let identities = Vec::from_iter(logs.machines.keys().cloned());
    let newest = logs.machines.values().filter_map(|log| Some(log.runs.last()?.started)).max().unwrap_or_default();
    let is_last_night =
        |started: &str| started.parse().is_ok_and(|own: Timestamp| newest.duration_since(own) < ONE_NIGHT);
    let (mut all_news, mut machines) = (Vec::new(), Vec::new());
    for (identity, log) in logs.machines {
        let name = name(&identity, &identities);
        all_news.extend(news::news(&name, &log));
        let Some(last) = log.runs.last() else { continue };
        let last_run = last.started.to_string();
        machines.push(MachineHistory {
            name,
            label: identity.label,
            profile: identity.profile,
            device: identity.device,
            summary: last.header.machine.summary(),
            no_gpu: last.header.no_gpu.clone(),
            runs: log.runs.len(),
            ran_last_night: is_last_night(&last_run),
            last_run,
            cases: cases(&log),
        });
    }
    all_news.sort_by(|one, other| other.detected_at().cmp(one.detected_at()));
    History {
        format: FORMAT,
        runs: logs.runs,
        changes_last_night: all_news.iter().take_while(|news| is_last_night(news.detected_at())).count(),
        changes: all_news,
        machines,
        excluded_runs: logs.excluded_runs,
    }
}

/// The label, or else the profile, and as much more as tells it from the others.
fn name(own: &Identity, all: &[Identity]) -> String {
    let namesakes = || all.iter().filter(|other| other.label == own.label);
    let needs_profile = own.label.is_none() || namesakes().any(|other| other.profile != own.profile);
    let needs_device = namesakes().any(|other| other.profile == own.profile && other.device != own.device);
    let parts = [
        own.label.clone(),
        needs_profile.then(|| own.profile.clone().unwrap_or("no GPU".into())),
        needs_device.then(|| own.device.map_or("no GPU".into(), |device| format!("device {device}"))),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

fn cases(log: &Log) -> BTreeMap<String, CaseHistory> {
    let (counts, last_visit) = (log.counts(), log.runs.last().map(|run| run.visit));
    let trend = |series: &log::Series| {
        let counted = || series.points.iter().filter(|(run, _)| counts(*run));
        let numbers = counted().filter_map(|(run, value)| Some((log.runs[*run].started.as_second(), value.as_f64()?)));
        let points = numbers.filter(|(_, number)| number.is_finite()).collect();
        Some(Trend { name: series.name.clone(), unit: series.unit, latest: counted().next_back()?.1.clone(), points })
    };
    let case = |(name, track): (&String, &log::Track)| {
        let (run, log::Judged { expected, observed, standing }) = *track.results.last()?;
        let (is_current, figures) = (Some(log.runs[run].visit) == last_visit, track.figures.iter().filter_map(trend));
        Some((name.clone(), CaseHistory { expected, observed, standing, is_current, figures: figures.collect() }))
    };
    log.cases.iter().filter_map(case).collect()
}
