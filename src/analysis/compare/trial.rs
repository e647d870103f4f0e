//! One case of one stored run, with the text and the samples behind it.

use crate::case::Case;
use crate::case::expr::Expr;
use crate::model::machine::{Machine, pcie};
use crate::store::record::{CaseFingerprint, CaseRecord, Evidence, Scrubber, StoredRun};
use std::collections::BTreeSet;

pub struct Trial<'a> {
    pub record: &'a CaseRecord,
    pub machine: &'a Machine,
    /// `None` where it is missing or damaged.
    pub evidence: Option<Evidence>,
    /// `None` also where this release cannot read what another wrote.
    case: Option<Case>,
}

impl<'a> Trial<'a> {
    pub fn open(stored: &'a StoredRun, record: &'a CaseRecord) -> Self {
        let (machine, evidence) = (&stored.run.header.machine, stored.evidence(&record.name).ok());
        let read = |evidence: &Evidence| evidence.case(record, machine).ok();
        Self { record, machine, case: evidence.as_ref().and_then(read), evidence }
    }

    pub fn is_readable(&self) -> bool {
        self.case.is_some()
    }

    pub fn formula(&self, figure: &str) -> Option<&Expr> {
        self.case.as_ref()?.figures.get(figure)
    }

    /// Whether the figure can change from one healthy process to the next, if that is known.
    pub fn varies(&self, figure: &str) -> Option<bool> {
        self.formula(figure).map(Expr::varies)
    }

    /// The links that the card was seen on straight after its work: the rate, and the name.
    pub fn links(&self) -> impl Iterator<Item = (f64, String)> {
        let rounds = self.evidence.iter().flat_map(|evidence| &evidence.rounds);
        rounds.flat_map(|round| round.processes.values()).filter_map(|process| {
            let [generation, width] = ["pcie_gen", "pcie_width"].map(|fact| process.state.get(fact)?.as_f64());
            Some((pcie::rate(generation?, width?)?, pcie::link(generation?, width?)))
        })
    }

    /// How `other` is another experiment than this, a clause each.
    pub fn edits(&self, other: &Trial) -> Vec<String> {
        let fingerprint =
            |trial: &Trial| Some(CaseFingerprint::of(trial.record, trial.evidence.as_ref()?, &Scrubber::default()));
        let mut edits =
            fingerprint(self).zip(fingerprint(other)).map_or(Vec::new(), |(own, others)| edits([&own, &others]));
        if edits.is_empty() && self.sizes().zip(other.sizes()).any(|(own, others)| own != others) {
            edits.push("its sizes follow the machine, and differ".into());
        }
        edits
    }

    fn sizes(&self) -> impl Iterator<Item = u64> {
        let jobs = self.evidence.iter().filter(|_| self.record.has_gpu_verdict()).flat_map(|evidence| &evidence.jobs);
        jobs.flat_map(|job| &job.buffers).map(|buffer| buffer.len)
    }
}

/// How a case was changed between two runs, a clause each.
pub fn edits([own, others]: [&CaseFingerprint; 2]) -> Vec<String> {
    let text = (own.text != others.text).then(|| "the case's text differs".into());
    let paths: BTreeSet<&String> = own.files.keys().chain(others.files.keys()).collect();
    let files = paths.into_iter().filter(|path| own.files.get(*path) != others.files.get(*path));
    let files = files.map(|path| format!("{} differs", path.rsplit('/').next().unwrap_or(path)));
    let [own, others] = [own, others].map(|one| match Vec::from_iter(one.settings.iter().cloned()).join(" ") {
        settings if settings.is_empty() => "none".into(),
        settings => settings,
    });
    let settings = (own != others).then(|| format!("--set differs: {own} against {others}"));
    text.into_iter().chain(files).chain(settings).collect()
}
