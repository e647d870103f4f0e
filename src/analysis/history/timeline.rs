//! Groups runs by machine and turns them into time series. Each is reduced as it is read, so that years fit in memory.

use super::walk;
use crate::case::Expected;
use crate::judge::Outcome;
use crate::model::unit::Unit;
use crate::model::value::Value;
use crate::store::record::{CaseFingerprint, CaseSummary, Completion, Header, RunSummary, Standing};
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// nextest stores each case as a run. Runs of different cases that follow each other this closely are one batch.
const MAX_GAP_IN_BATCH: SignedDuration = SignedDuration::from_hours(2);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct MachineId {
    pub label: Option<String>,
    pub profile: Option<String>,
    /// `None` for runs that found no GPU.
    pub device: Option<usize>,
}

/// All runs of one machine, oldest first. Its series pair an index into `runs` with what that run found.
#[derive(Default)]
pub struct Timeline {
    pub runs: Vec<TimelineRun>,
    pub cases: IndexMap<String, CaseSeries>,
}

#[derive(Clone)]
pub struct TimelineRun {
    pub folder: PathBuf,
    pub started: Timestamp,
    pub header: Header,
    /// The index of the first run of its batch.
    pub batch: usize,
    /// False for a run without a GPU on a machine that has had one. Changes are not sought in its results.
    pub is_comparable: bool,
}

#[derive(Default)]
pub struct CaseSeries {
    pub results: Vec<(usize, CaseResult)>,
    pub figures: Vec<FigureSeries>,
}

pub struct CaseResult {
    pub expected: Expected,
    pub observed: Outcome,
    pub standing: Standing,
    /// Shared with the result read before it where they are equal, to save memory.
    fingerprint: Option<Rc<CaseFingerprint>>,
}

pub struct FigureSeries {
    pub name: String,
    pub unit: Unit,
    /// Whether any run recorded it as a number that varies.
    pub varies: bool,
    /// Only from comparable runs.
    pub points: Vec<(usize, Value)>,
}

/// Gives each machine's timeline and the number of runs read. `errors` gets the reason for each run left out.
pub fn read(root: &Path, errors: &mut Vec<String>) -> (BTreeMap<MachineId, Timeline>, usize) {
    let mut machines = BTreeMap::<MachineId, Timeline>::new();
    let (mut seen, mut without_gpu) = (HashSet::new(), Vec::new());
    for folder in walk::runs_under(root, errors) {
        let Ok((run, completion)) = open(folder).map_err(|why| errors.push(why)) else { continue };
        let header = &run.header;
        let id = MachineId { label: header.label.clone(), profile: header.profile.clone(), device: header.device };
        // A copy of a run must not count as a second sample.
        if !seen.insert((id.clone(), run.started, completion.seconds.to_bits(), header.planned.first().cloned())) {
            continue;
        }
        if run.had_gpu() {
            machines.entry(id).or_default().add(run, completion.cases);
        } else {
            without_gpu.push((id, run, completion.cases));
        }
    }
    for (id, run, cases) in without_gpu {
        for owner in owners(&machines, id, run.started) {
            machines.entry(owner).or_default().add(run.clone(), cases.clone());
        }
    }
    machines.values_mut().for_each(Timeline::finish);
    (machines, seen.len())
}

fn open(folder: PathBuf) -> Result<(TimelineRun, Completion), String> {
    let RunSummary { header, completion } = RunSummary::open(&folder)?;
    let invalid = |_| format!("{} started at `{}`, which is no time", folder.display(), header.started);
    let started = header.started.parse().map_err(invalid)?;
    Ok((TimelineRun { folder, started, header, batch: 0, is_comparable: true }, completion))
}

/// A run that found no GPU cannot name its card. It belongs to the cards that last ran under its label, if any did.
fn owners(machines: &BTreeMap<MachineId, Timeline>, own: MachineId, started: Timestamp) -> Vec<MachineId> {
    let is_named = own.label.is_some() || own.profile.is_some();
    let mut by_device = BTreeMap::new();
    for (id, timeline) in machines {
        let matches = id.label == own.label && (own.profile.is_none() || id.profile == own.profile);
        if is_named && matches && id.device.is_some() {
            let starts = timeline.runs.iter().filter(|run| run.had_gpu()).map(|run| run.started);
            let last = starts.filter(|start| *start <= started).max();
            let latest = by_device.entry(id.device).or_insert((last, id));
            *latest = (last, id).max(*latest);
        }
    }
    if by_device.is_empty() { vec![own] } else { by_device.into_values().map(|(_, id)| id.clone()).collect() }
}

impl Timeline {
    fn add(&mut self, run: TimelineRun, cases: Vec<CaseSummary>) {
        let index = self.runs.len();
        self.runs.push(run);
        for CaseSummary { name, expected, observed, standing, figures, fingerprint } in cases {
            let case = self.cases.entry(name).or_default();
            let previous = case.results.last().and_then(|(_, result)| result.fingerprint.clone());
            let fingerprint = fingerprint.map(|own| previous.filter(|old| **old == own).unwrap_or_else(|| own.into()));
            case.results.push((index, CaseResult { expected, observed, standing, fingerprint }));
            for (name, figure) in figures {
                let known = case.figures.iter().position(|series| series.name == name && series.unit == figure.unit);
                let at = known.unwrap_or_else(|| {
                    case.figures.push(FigureSeries { name, unit: figure.unit, varies: false, points: Vec::new() });
                    case.figures.len() - 1
                });
                case.figures[at].varies |= figure.varies();
                case.figures[at].points.extend(figure.value.map(|value| (index, value)));
            }
        }
    }

    /// Sorts the runs by time, joins them into batches, and drops the figures of those that are not comparable.
    fn finish(&mut self) {
        let ever_had_gpu = self.runs.iter().any(TimelineRun::had_gpu);
        let mut runs = Vec::from_iter(std::mem::take(&mut self.runs).into_iter().enumerate());
        runs.sort_by_key(|(_, run)| run.started);
        let mut new_index = vec![0; runs.len()];
        let (mut batch, mut cases_in_batch) = (0, HashSet::new());
        for (index, (old_index, run)) in runs.into_iter().enumerate() {
            let gap = self.runs.last().map(|last| run.started.duration_since(last.started));
            if gap > Some(MAX_GAP_IN_BATCH) || run.header.planned.iter().any(|case| cases_in_batch.contains(case)) {
                batch = index;
                cases_in_batch.clear();
            }
            cases_in_batch.extend(run.header.planned.iter().cloned());
            new_index[old_index] = index;
            self.runs.push(TimelineRun { batch, is_comparable: run.had_gpu() == ever_had_gpu, ..run });
        }
        for case in self.cases.values_mut() {
            renumber(&mut case.results, &new_index);
            for series in &mut case.figures {
                renumber(&mut series.points, &new_index);
                series.points.retain(|(run, _)| self.runs[*run].is_comparable);
            }
        }
    }
}

fn renumber<T>(points: &mut [(usize, T)], new_index: &[usize]) {
    points.iter_mut().for_each(|(run, _)| *run = new_index[*run]);
    points.sort_by_key(|(run, _)| *run);
}

impl TimelineRun {
    pub fn had_gpu(&self) -> bool {
        self.header.no_gpu.is_none()
    }
}

impl CaseSeries {
    pub fn fingerprint(&self, run: usize) -> Option<&CaseFingerprint> {
        let at = self.results.binary_search_by_key(&run, |(run, _)| *run).ok()?;
        self.results[at].1.fingerprint.as_deref()
    }
}

impl FigureSeries {
    pub fn finite_points(&self) -> impl Iterator<Item = (usize, f64)> {
        self.points.iter().filter_map(|(run, value)| Some((*run, value.finite()?)))
    }
}
