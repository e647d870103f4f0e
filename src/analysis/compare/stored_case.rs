//! One case of one stored run, with its parsed source and its samples.

use crate::case::Case;
use crate::case::expr::Expr;
use crate::model::machine::Machine;
use crate::model::protocol::Process;
use crate::store::record::{CaseFingerprint, CaseRecord, Evidence, Scrubber, StoredRun};

pub struct StoredCase<'a> {
    pub record: &'a CaseRecord,
    pub machine: &'a Machine,
    /// `None` where it is missing or damaged.
    pub evidence: Option<Evidence>,
    /// `None` also where this release cannot parse what another wrote.
    pub case: Option<Case>,
}

impl<'a> StoredCase<'a> {
    pub fn open(stored: &'a StoredRun, record: &'a CaseRecord) -> Self {
        let (machine, evidence) = (&stored.run.header.machine, stored.evidence(&record.name).ok());
        let case = evidence.as_ref().and_then(|evidence| evidence.case(record, machine).ok());
        Self { record, machine, evidence, case }
    }

    pub fn formula(&self, figure: &str) -> Option<&Expr> {
        self.case.as_ref()?.figures.get(figure)
    }

    pub fn processes(&self) -> impl Iterator<Item = &Process> {
        self.evidence.iter().flat_map(|evidence| &evidence.rounds).flat_map(|round| round.processes.values())
    }

    /// How `other` differs as an experiment, one clause for each difference.
    pub fn differences(&self, other: &StoredCase) -> Vec<String> {
        let fingerprints = self.fingerprint().zip(other.fingerprint());
        let mut differences = fingerprints.map_or(Vec::new(), |(own, other)| own.differences(&other));
        if differences.is_empty() && self.buffer_lengths().zip(other.buffer_lengths()).any(|(a, b)| a != b) {
            differences.push("its sizes follow the machine, and differ".into());
        }
        differences
    }

    fn fingerprint(&self) -> Option<CaseFingerprint> {
        Some(CaseFingerprint::of(self.record, self.evidence.as_ref()?, &Scrubber::default()))
    }

    fn buffer_lengths(&self) -> impl Iterator<Item = u64> {
        let jobs = self.evidence.iter().filter(|_| self.record.has_gpu_verdict()).flat_map(|evidence| &evidence.jobs);
        jobs.flat_map(|job| &job.buffers).map(|buffer| buffer.len)
    }
}
