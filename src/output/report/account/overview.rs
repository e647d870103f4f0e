//! What is said of a run as a whole.

use super::{Block, Line, Span, code, setting, text};
use crate::judge::Outcome;
use crate::model::machine::facts;
use crate::output::report::text::summary;
use crate::store::record::{CaseRecord, Header, SnapshotState, Standing, StoredRun};

pub struct Overview<'a> {
    pub header: &'a Header,
    /// Such as `30 cases in 75.0 s: 28 passed, 2 skipped`.
    pub tally: String,
    /// That the run is unfinished or damaged, or had no GPU.
    pub notices: Vec<Block>,
    /// Those that failed come first.
    pub cases: Vec<&'a CaseRecord>,
    /// The cases that were planned and have no result.
    pub missing: Vec<&'a str>,
}

pub fn machine_of(header: &Header) -> String {
    let label = header.label.as_ref().map_or(String::new(), |label| format!(" ({label})"));
    header.machine.summary() + &label
}

impl<'a> Overview<'a> {
    pub fn of(StoredRun { folder, run, damage }: &'a StoredRun) -> Self {
        let summary = summary(run);
        let mut lines = summary.lines().filter(|line| !line.starts_with("Failed: ")).map(String::from);
        let tally = lines.next().unwrap_or_default();
        // A report is passed on, and where the run lies is nobody else's business.
        let prefix = folder.join("").display().to_string();
        let damage = damage.iter().map(|why| format!("This run is damaged: {}", why.replacen(&prefix, "", 1)));
        let mut cases: Vec<&CaseRecord> = run.cases.iter().collect();
        cases.sort_by_key(|case| case.standing() != Standing::Failed);
        let missing = run.header.planned.iter().map(String::as_str).filter(|name| run.case(name).is_none());
        let notices = lines.chain(damage).map(Block::Notice).collect();
        Self { header: &run.header, tally, notices, cases, missing: missing.collect() }
    }

    pub fn title(&self) -> String {
        machine_of(self.header)
    }

    pub fn provenance(&self) -> String {
        format!("Started {}, by gpu-repro {}", self.header.started, self.header.version)
    }

    /// A case's result as a test, in a few words.
    pub fn result(case: &CaseRecord) -> &'static str {
        match (case.standing(), &case.snapshot) {
            (Standing::Passed, _) => "passed",
            (Standing::Ignored, _) => "no verdict",
            (_, SnapshotState::Differs { .. } | SnapshotState::Failed(_))
                if case.is_as_expected() && case.verdict.observed != Outcome::Error =>
            {
                "FAILED (snapshot)"
            }
            _ => "FAILED",
        }
    }

    pub fn main_facts(&self) -> Block {
        let facts = setting::main_facts(&self.header.machine);
        Block::table(["fact", "value"], facts.into_iter().map(|(name, value)| vec![name, value]))
    }

    pub fn all_facts(&self) -> Block {
        let machine = &self.header.machine;
        let row = |(name, _)| -> Vec<Line> {
            let meaning = facts::find(name).map_or("inherited variable", |fact| fact.meaning);
            vec![[code(name), vec![Span::Aside(meaning.into())]].concat(), text(machine.display(name))]
        };
        Block::table(["fact", "value"], machine.iter().map(row))
    }
}
