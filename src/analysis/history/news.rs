//! What changed on one machine, visit by visit.

use super::log::{Log, Series, Track};
use super::steps::{SHORTEST_STRETCH, Step, steps};
use super::turns::{Steadiness, turns};
use crate::analysis::compare::{self, Caveat, Shift, Trial};
use crate::case::Expected;
use crate::judge::Outcome;
use crate::model::machine::differences::Difference;
use crate::model::value::Value;
use crate::store::record::{Standing, StoredRun};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// What was first seen in one visit to one machine.
#[derive(Debug, Default, Serialize)]
pub struct ChangeSet {
    pub machine: String,
    /// In RFC 3339, UTC.
    pub started: String,
    pub folder: String,
    /// The start of the machine's latest run, if it took that run to tell a step from noise.
    #[serde(rename = "just_confirmed")]
    pub confirmed_at: Option<String>,
    pub gpu: Option<GpuChange>,
    pub verdicts: Vec<VerdictTransition>,
    /// Largest first.
    pub figures: Vec<FigureShift>,
    pub facts: Vec<Difference>,
    /// Changes to the cases themselves.
    pub caveats: Vec<Caveat>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GpuChange {
    /// With the reason.
    Lost(String),
    Back,
}

#[derive(Debug, Serialize)]
pub struct VerdictTransition {
    pub case: String,
    pub observed: [Outcome; 2],
    pub standing: Standing,
}

#[derive(Debug, Serialize)]
pub struct FigureShift {
    pub case: String,
    pub figure: String,
    #[serde(flatten)]
    pub shift: Shift,
    /// False for a noisy figure that jumped too lately to tell from an outlier.
    pub confirmed: bool,
}

impl ChangeSet {
    /// When a reader could first have heard of all of it, as far as that matters for the last night.
    pub fn detected_at(&self) -> &str {
        self.confirmed_at.as_ref().unwrap_or(&self.started)
    }
}

impl FigureShift {
    fn new(case: &str, series: &Series, values: [Value; 2], confirmed: bool) -> Self {
        Self { case: case.into(), figure: series.name.clone(), shift: Shift::new(values, series.unit), confirmed }
    }
}

#[derive(Default)]
struct Draft<'a> {
    news: ChangeSet,
    /// The runs between which the facts are compared: the widest pair of all its changes.
    span: Option<[usize; 2]>,
    /// For each case that changed, a run before and the run after.
    cases: BTreeMap<&'a str, [usize; 2]>,
}

struct Reporter<'a> {
    log: &'a Log,
    /// By visit.
    drafts: BTreeMap<usize, Draft<'a>>,
    /// For each run, how often the facts have changed up to it.
    eras: Vec<usize>,
}

/// Oldest first.
pub fn news(machine: &str, log: &Log) -> Vec<ChangeSet> {
    let mut reporter = Reporter { log, drafts: BTreeMap::new(), eras: Vec::new() };
    reporter.follow_the_machine();
    for (case, track) in &log.cases {
        reporter.follow_verdicts(case, track);
        for series in &track.figures {
            if series.varies {
                reporter.follow_noisy_figure(case, series);
            } else {
                reporter.follow_exact_figure(case, series);
            }
        }
    }
    let finish = |(visit, Draft { mut news, span, cases }): (usize, Draft)| {
        news.figures.sort_by(|one, other| one.shift.largest_first(&other.shift));
        ChangeSet {
            machine: machine.into(),
            started: log.runs[visit].started.to_string(),
            folder: log.runs[visit].folder.display().to_string(),
            facts: span.map_or(Vec::new(), |span| compare::facts(span.map(|run| &log.runs[run].header))),
            caveats: edits(log, &cases),
            ..news
        }
    };
    reporter.drafts.into_iter().map(finish).collect()
}

impl<'a> Reporter<'a> {
    /// The news of the later run's visit.
    fn between(&mut self, runs: [usize; 2], case: Option<&'a str>) -> &mut ChangeSet {
        let draft = self.drafts.entry(self.log.runs[runs[1]].visit).or_default();
        draft.span = Some(draft.span.map_or(runs, |span| [span[0].min(runs[0]), span[1].max(runs[1])]));
        draft.cases.extend(case.map(|case| (case, runs)));
        &mut draft.news
    }

    fn follow_the_machine(&mut self) {
        let (log, counts) = (self.log, self.log.counts());
        let (mut last_counted, mut era) = (None::<usize>, 0);
        for (run, entry) in log.runs.iter().enumerate() {
            if run > 0 && log.had_gpu(run) != log.had_gpu(run - 1) {
                let gpu = entry.header.no_gpu.clone().map_or(GpuChange::Back, GpuChange::Lost);
                self.drafts.entry(entry.visit).or_default().news.gpu = Some(gpu);
            }
            if counts(run) {
                let last = last_counted.replace(run);
                if let Some(last) =
                    last.filter(|last| !compare::facts([&log.runs[*last].header, &entry.header]).is_empty())
                {
                    era += 1;
                    self.between([last, run], None);
                }
            }
            self.eras.push(era);
        }
    }

    fn follow_verdicts(&mut self, case: &'a str, track: &Track) {
        let counts = self.log.counts();
        let (runs, results): (Vec<usize>, Vec<_>) =
            track.results.iter().filter(|(run, _)| counts(*run)).copied().unzip();
        let outcomes = Vec::from_iter(results.iter().map(|result| result.observed));
        let steadiness = |at: usize| {
            let near = &results[at.saturating_sub(1)..=at];
            let may_be_either =
                results[at].expected == Expected::Any && near.iter().all(|result| result.standing != Standing::Failed);
            if may_be_either { Steadiness::Either } else { Steadiness::Exact }
        };
        for [before, at] in turns(&outcomes, steadiness) {
            let observed = [outcomes[before], outcomes[at]];
            let step = VerdictTransition { case: case.into(), observed, standing: results[at].standing };
            self.between([runs[at - 1], runs[at]], Some(case)).verdicts.push(step);
        }
    }

    fn follow_noisy_figure(&mut self, case: &'a str, series: &Series) {
        let counts = self.log.counts();
        let numbers = series.points.iter().filter_map(|(run, value)| Some((*run, value.as_f64()?)));
        let (runs, numbers): (Vec<usize>, Vec<f64>) =
            numbers.filter(|(run, number)| counts(*run) && number.is_finite()).unzip();
        let find = |numbers: &[f64]| steps(numbers, |at| self.eras[runs[at]] != self.eras[runs[at - 1]]);
        let found = find(&numbers);
        let found_before = if found.is_empty() { Vec::new() } else { find(&numbers[..numbers.len() - 1]) };
        for step in found {
            let last_run = &self.log.runs[runs[runs.len() - 1]];
            let news = self.between([runs[step.at - 1], runs[step.at]], Some(case));
            news.figures.push(FigureShift::new(case, series, step.levels.map(Into::into), step.is_confirmed));
            let is_it = |earlier: &Step| earlier.is_confirmed && earlier.at.abs_diff(step.at) < SHORTEST_STRETCH;
            if step.is_confirmed && !found_before.iter().any(is_it) {
                news.confirmed_at = news.confirmed_at.take().max(Some(last_run.started.to_string()));
            }
        }
    }

    fn follow_exact_figure(&mut self, case: &'a str, series: &Series) {
        let counts = self.log.counts();
        let points = Vec::from_iter(series.points.iter().filter(|(run, _)| counts(*run)));
        let Some((last_run, last)) = points.last().filter(|last| points.iter().any(|(_, value)| *value != last.1))
        else {
            return;
        };
        let steadiness = match last.number() {
            Some(_) => Steadiness::Exact,
            None => steadiness_of_word(self.log, *last_run, case, &series.name),
        };
        // In words, so that NaN equals NaN.
        let words = Vec::from_iter(points.iter().map(|(_, value)| value.to_string()));
        for [before, at] in turns(&words, |_| steadiness) {
            let step = FigureShift::new(case, series, [before, at].map(|at| points[at].1.clone()), true);
            self.between([points[at - 1].0, points[at].0], Some(case)).figures.push(step);
        }
    }
}

/// A word may be made from noisy readings, as is the link that a measured rate needs. A whole run tells where its
/// brief does not.
fn steadiness_of_word(log: &Log, run: usize, case: &str, figure: &str) -> Steadiness {
    let varies = |stored: StoredRun| Trial::open(&stored, stored.run.case(case)?).varies(figure);
    let in_brief = log.cases[case].fingerprint(run).and_then(|fingerprint| fingerprint.varies.get(figure).copied());
    match in_brief.or_else(|| StoredRun::open(&log.runs[run].folder).ok().and_then(varies)) {
        Some(true) => Steadiness::Noisy,
        Some(false) => Steadiness::Exact,
        None => Steadiness::Either,
    }
}

/// Only now are whole runs opened, and only those around a change. They tell of sizes too, and of older runs.
fn edits(log: &Log, cases: &BTreeMap<&str, [usize; 2]>) -> Vec<Caveat> {
    let runs: BTreeSet<usize> = cases.values().flatten().copied().collect();
    let opened: HashMap<usize, StoredRun> =
        runs.into_iter().filter_map(|run| Some((run, StoredRun::open(&log.runs[run].folder).ok()?))).collect();
    let of_case = |(case, runs): (&&str, &[usize; 2])| {
        let [before, after] = runs.map(|run| log.cases[*case].fingerprint(run));
        let in_brief = before.zip(after).map(|(before, after)| compare::edits([before, after]));
        let says = in_brief.filter(|edits| !edits.is_empty()).or_else(|| {
            let [before, after] = runs.map(|run| Some(Trial::open(opened.get(&run)?, opened[&run].run.case(case)?)));
            Some(before?.edits(&after?))
        });
        Some(Vec::from_iter(says?.into_iter().map(|says| Caveat { case: case.to_string(), says })))
    };
    cases.iter().filter_map(of_case).flatten().collect()
}
