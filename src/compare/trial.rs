//! One case of one stored run, with the text and the samples behind it.

use crate::case::Case;
use crate::expr::Expr;
use crate::machine::{Machine, pcie};
use crate::record::{CaseRecord, Evidence, StoredRun};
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
        let read = |evidence: &Evidence| Case::read(&evidence.source(&record.name), &record.overrides, machine).ok();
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
        self.formula(figure).map(super::band::varies)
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
        let mut edits = Vec::new();
        if let Some((own, others)) = self.evidence.as_ref().zip(other.evidence.as_ref()) {
            // A checkout on Windows has other line ends.
            let are_alike = |own: &str, others: &str| own.lines().eq(others.lines());
            if !are_alike(&own.text, &others.text) {
                edits.push("the case's text differs".into());
            }
            for path in own.files.paths().chain(others.files.paths()).collect::<BTreeSet<_>>() {
                let texts = own.files.text(path).zip(others.files.text(path));
                let same_bytes = || own.files.bytes(path) == others.files.bytes(path);
                if !texts.map_or_else(same_bytes, |(own, others)| are_alike(own, others)) {
                    edits.push(format!("{} differs", path.rsplit('/').next().unwrap_or(path)));
                }
            }
        }
        let (own, others) = (self.settings(), other.settings());
        if own != others {
            edits.push(format!("--set differs: {own} against {others}"));
        }
        if edits.is_empty() && self.sizes().zip(other.sizes()).any(|(own, others)| own != others) {
            edits.push("its sizes follow the machine, and differ".into());
        }
        edits
    }

    fn settings(&self) -> String {
        let settings = self.record.overrides.iter().map(|one| format!("{}={}", one.key, one.value));
        let settings = Vec::from_iter(settings.collect::<BTreeSet<_>>());
        if settings.is_empty() { "none".into() } else { settings.join(" ") }
    }

    fn sizes(&self) -> impl Iterator<Item = u64> {
        let jobs = self.evidence.iter().filter(|_| self.record.has_gpu_verdict()).flat_map(|evidence| &evidence.jobs);
        jobs.flat_map(|job| &job.buffers).map(|buffer| buffer.len)
    }
}
