//! Many runs over time and machines: the current state of each machine, and what changed when.

mod change_points;
mod changes;
#[cfg(test)]
mod tests;
mod timeline;
mod transitions;
mod walk;

pub use changes::{ChangeSet, FigureShift, GpuChange};

use crate::case::Expected;
use crate::judge::Outcome;
use crate::model::unit::Unit;
use crate::model::value::Value;
use crate::store::record::{FORMAT, Standing};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;
use timeline::{CaseResult, CaseSeries, FigureSeries, MachineId, Timeline};

/// A night's runs start within this time of each other, and the night before does not.
const ONE_NIGHT: SignedDuration = SignedDuration::from_hours(18);

#[derive(Debug, Serialize)]
pub struct History {
    pub format: u32,
    pub runs: usize,
    /// Most recent first.
    #[serde(rename = "news")]
    pub changes: Vec<ChangeSet>,
    /// How many of `changes` were detected in the newest night.
    #[serde(rename = "news_of_last_night")]
    pub changes_last_night: usize,
    pub machines: Vec<MachineHistory>,
    /// For each run that is left out, the reason.
    #[serde(rename = "passed_over")]
    pub excluded_runs: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct MachineHistory {
    /// Unique among the machines.
    pub name: String,
    #[serde(flatten)]
    pub id: MachineId,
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
    /// The run's start as Unix time, and the value, for each finite value.
    #[serde(skip)]
    pub points: Vec<(i64, f64)>,
}

pub fn read(root: &Path) -> History {
    let mut excluded_runs = Vec::new();
    let (timelines, runs) = timeline::read(root, &mut excluded_runs);
    let newest = timelines.values().filter_map(|timeline| Some(timeline.runs.last()?.started)).max();
    let is_last_night = |started: Timestamp| newest.is_some_and(|newest| newest.duration_since(started) < ONE_NIGHT);
    let (mut changes, mut machines) = (Vec::new(), Vec::new());
    for (id, timeline) in &timelines {
        let Some(last) = timeline.runs.last() else { continue };
        let name = unique_name(id, timelines.keys());
        changes.extend(changes::detect(&name, timeline));
        machines.push(MachineHistory {
            name,
            id: id.clone(),
            summary: last.header.machine.summary(),
            no_gpu: last.header.no_gpu.clone(),
            runs: timeline.runs.len(),
            last_run: last.started.to_string(),
            ran_last_night: is_last_night(last.started),
            cases: cases(timeline, last.batch),
        });
    }
    changes.sort_by(|one, other| other.detected_at().cmp(one.detected_at()));
    let changes_last_night =
        changes.iter().take_while(|one| one.detected_at().parse().is_ok_and(is_last_night)).count();
    History { format: FORMAT, runs, changes, changes_last_night, machines, excluded_runs }
}

/// The label, or else the profile, and as much more as tells it from the others.
fn unique_name<'a>(own: &MachineId, all: impl Iterator<Item = &'a MachineId>) -> String {
    let same_label = Vec::from_iter(all.filter(|other| other.label == own.label));
    let needs_profile = own.label.is_none() || same_label.iter().any(|other| other.profile != own.profile);
    let needs_device = same_label.iter().any(|other| other.profile == own.profile && other.device != own.device);
    let parts = [
        own.label.clone(),
        needs_profile.then(|| own.profile.clone().unwrap_or("no GPU".into())),
        needs_device.then(|| own.device.map_or("no GPU".into(), |device| format!("device {device}"))),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

fn cases(timeline: &Timeline, last_batch: usize) -> BTreeMap<String, CaseHistory> {
    let trend = |series: &FigureSeries| {
        let points = series.finite_points().map(|(run, number)| (timeline.runs[run].started.as_second(), number));
        let latest = series.points.last()?.1.clone();
        Some(Trend { name: series.name.clone(), unit: series.unit, latest, points: points.collect() })
    };
    let case = |(name, case): (&String, &CaseSeries)| {
        let (run, CaseResult { expected, observed, standing, .. }) = *case.results.last()?;
        let (is_current, figures) = (timeline.runs[run].batch == last_batch, case.figures.iter().filter_map(trend));
        Some((name.clone(), CaseHistory { expected, observed, standing, is_current, figures: figures.collect() }))
    };
    timeline.cases.iter().filter_map(case).collect()
}
