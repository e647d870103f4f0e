//! Runs sorted by machine and laid out as series. Each is taken apart as it is read, so that years of them fit.

use super::walk;
use crate::case::Expected;
use crate::judge::Outcome;
use crate::model::unit::Unit;
use crate::model::value::Value;
use crate::store::record::{CaseFingerprint, CaseSummary, Header, RunSummary, Standing};
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// nextest stores each case as a run. Those that follow each other this closely are one visit.
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_hours(2);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    pub label: Option<String>,
    pub profile: Option<String>,
    /// `None` for runs that found no GPU.
    pub device: Option<usize>,
}

pub struct Entry {
    pub folder: PathBuf,
    pub started: Timestamp,
    pub header: Header,
    /// The index of the first run of its visit.
    pub visit: usize,
}

/// All runs of one machine. A series is made of pairs: an index into `runs`, and what that run found.
#[derive(Default)]
pub struct Log {
    pub runs: Vec<Entry>,
    pub cases: IndexMap<String, Track>,
}

#[derive(Default)]
pub struct Track {
    pub results: Vec<(usize, Judged)>,
    pub figures: Vec<Series>,
    /// Runs that are read in a row share one, where it is the same.
    makeups: Vec<(usize, Rc<CaseFingerprint>)>,
}

impl Track {
    pub fn fingerprint(&self, run: usize) -> Option<&CaseFingerprint> {
        let at = self.makeups.binary_search_by_key(&run, |(run, _)| *run).ok()?;
        Some(&self.makeups[at].1)
    }
}

#[derive(Clone, Copy)]
pub struct Judged {
    pub expected: Expected,
    pub observed: Outcome,
    pub standing: Standing,
}

pub struct Series {
    pub name: String,
    pub unit: Unit,
    /// Some run says that it is not exact.
    pub varies: bool,
    pub points: Vec<(usize, Value)>,
}

pub struct Logs {
    pub machines: BTreeMap<Identity, Log>,
    pub runs: usize,
    /// What is wrong with each run that is left out.
    pub excluded_runs: Vec<String>,
}

pub fn read(root: &Path) -> Logs {
    let found = walk::runs_under(root);
    let mut logs = Logs { machines: BTreeMap::new(), runs: 0, excluded_runs: found.unreadable };
    let (mut met, mut without_gpu) = (HashSet::new(), Vec::new());
    for folder in found.runs {
        let Ok((started, RunSummary { header, completion })) =
            open(&folder).map_err(|why| logs.excluded_runs.push(why))
        else {
            continue;
        };
        let identity = Identity { label: header.label.clone(), profile: header.profile.clone(), device: header.device };
        // A copy of a run would count as a second witness.
        if !met.insert((identity.clone(), started, completion.seconds.to_bits(), header.planned.first().cloned())) {
            continue;
        }
        logs.runs += 1;
        if header.no_gpu.is_some() {
            without_gpu.push((identity, folder, started, header, completion.cases));
        } else {
            logs.machines.entry(identity).or_default().add(folder, started, header, completion.cases);
        }
    }
    for (identity, folder, started, header, cases) in without_gpu {
        let owners = logs.owners(&identity, started);
        for owner in if owners.is_empty() { vec![identity] } else { owners } {
            logs.machines.entry(owner).or_default().add(folder.clone(), started, header.clone(), cases.clone());
        }
    }
    logs.machines.values_mut().for_each(Log::sort);
    logs
}

fn open(folder: &Path) -> Result<(Timestamp, RunSummary), String> {
    let summary = RunSummary::open(folder)?;
    let started = &summary.header.started;
    let started =
        started.parse().map_err(|_| format!("{} started at `{started}`, which is no time", folder.display()))?;
    Ok((started, summary))
}

impl Logs {
    /// A run that found no GPU cannot name its card. It belongs to the cards that last ran under its name.
    fn owners(&self, nameless: &Identity, started: Timestamp) -> Vec<Identity> {
        let is_named = nameless.label.is_some() || nameless.profile.is_some();
        let mut by_device = BTreeMap::new();
        for (identity, log) in &self.machines {
            let fits = identity.label == nameless.label
                && (nameless.profile.is_none() || identity.profile == nameless.profile);
            if is_named && fits && identity.device.is_some() {
                let with_gpu = log.runs.iter().filter(|run| run.header.no_gpu.is_none());
                let last = with_gpu.map(|run| run.started).filter(|own| *own <= started).max();
                let latest = by_device.entry(identity.device).or_insert((last, identity));
                *latest = (last, identity).max(*latest);
            }
        }
        by_device.into_values().map(|(_, identity)| identity.clone()).collect()
    }
}

impl Log {
    fn add(&mut self, folder: PathBuf, started: Timestamp, header: Header, cases: Vec<CaseSummary>) {
        let run = self.runs.len();
        self.runs.push(Entry { folder, started, header, visit: 0 });
        for CaseSummary { name, expected, observed, standing, figures, fingerprint } in cases {
            let track = self.cases.entry(name).or_default();
            track.results.push((run, Judged { expected, observed, standing }));
            if let Some(fingerprint) = fingerprint {
                let shared = track.makeups.last().map(|(_, last)| last.clone()).filter(|last| **last == fingerprint);
                track.makeups.push((run, shared.unwrap_or_else(|| fingerprint.into())));
            }
            for (name, figure) in figures {
                let known = track.figures.iter().position(|series| series.name == name && series.unit == figure.unit);
                let index = known.unwrap_or_else(|| {
                    track.figures.push(Series { name, unit: figure.unit, varies: false, points: Vec::new() });
                    track.figures.len() - 1
                });
                track.figures[index].varies |= figure.varies();
                track.figures[index].points.extend(figure.value.map(|value| (run, value)));
            }
        }
    }

    /// Puts the runs in order of time, and joins them into visits.
    fn sort(&mut self) {
        let mut runs = Vec::from_iter(std::mem::take(&mut self.runs).into_iter().enumerate());
        runs.sort_by_key(|(_, run)| run.started);
        let mut new_index = vec![0; runs.len()];
        let mut planned = HashSet::new();
        for (old_index, mut run) in runs {
            let continues = |last: &&Entry| {
                run.started.duration_since(last.started) <= LONGEST_PAUSE
                    && !run.header.planned.iter().any(|case| planned.contains(case))
            };
            run.visit = self.runs.last().filter(continues).map_or(self.runs.len(), |last| last.visit);
            if run.visit == self.runs.len() {
                planned.clear();
            }
            planned.extend(run.header.planned.iter().cloned());
            new_index[old_index] = self.runs.len();
            self.runs.push(run);
        }
        for track in self.cases.values_mut() {
            renumber(&mut track.results, &new_index);
            renumber(&mut track.makeups, &new_index);
            track.figures.iter_mut().for_each(|series| renumber(&mut series.points, &new_index));
        }
    }

    pub fn had_gpu(&self, run: usize) -> bool {
        self.runs[run].header.no_gpu.is_none()
    }

    /// The runs that make the machine's series: those with a GPU, unless it never had one.
    pub fn counts(&self) -> impl Fn(usize) -> bool {
        let ever_had_gpu = (0..self.runs.len()).any(|run| self.had_gpu(run));
        move |run| self.had_gpu(run) == ever_had_gpu
    }
}

fn renumber<T>(points: &mut [(usize, T)], new_index: &[usize]) {
    points.iter_mut().for_each(|(run, _)| *run = new_index[*run]);
    points.sort_by_key(|(run, _)| *run);
}
