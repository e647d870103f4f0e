//! Compares two runs: their machines, their verdicts, and the figures that differ by more than noise.

mod interval;
mod noise;
mod stored_case;
#[cfg(test)]
mod tests;

pub use interval::Basis;
pub use stored_case::StoredCase;

use crate::case::Expected;
use crate::judge::Outcome;
use crate::model::machine::differences::{Difference, differences};
use crate::model::machine::pcie;
use crate::model::unit::Unit;
use crate::model::value::Value;
use crate::store::record::{FORMAT, Header, StoredRun};
use interval::NoiseInterval;
use serde::Serialize;
use std::collections::BTreeSet;

/// Two PCIe links differ in speed where their rates are further apart than this. A generation doubles the rate.
const DISTINCT_LINK_RATIO: f64 = 1.5;

/// Every pair is in the order in which the runs were named.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pub format: u32,
    pub runs: [ComparedRun; 2],
    pub facts: Vec<Difference>,
    pub verdicts: Vec<OutcomePair>,
    /// By basis, and then largest first.
    pub figures: Vec<FigureChange>,
    /// How many other figures both runs have.
    pub figures_within_noise: usize,
    /// Differing outcomes that are not a changed verdict: one run has none, or healthy hardware gives both.
    pub other_outcomes: Vec<OutcomePair>,
    /// Ways in which a case was not the same experiment in both runs.
    pub caveats: Vec<Caveat>,
}

#[derive(Debug, Serialize)]
pub struct ComparedRun {
    pub folder: String,
    pub label: Option<String>,
    pub started: String,
    pub machine: String,
    pub finished: bool,
    /// The cases that the other run lacks.
    pub only_here: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct OutcomePair {
    pub case: String,
    pub observed: [Outcome; 2],
    pub reason: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct FigureChange {
    pub case: String,
    pub figure: String,
    pub basis: Basis,
    #[serde(flatten)]
    pub shift: Shift,
    /// The largest factor between the two that would have passed as noise.
    pub noise: Option<f64>,
}

/// Two values of one figure.
#[derive(Clone, Debug, Serialize)]
pub struct Shift {
    pub values: [Value; 2],
    pub unit: Unit,
    /// The second over the first, where both are above zero.
    pub ratio: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Caveat {
    pub case: String,
    pub says: String,
}

impl Shift {
    pub fn new(values: [Value; 2], unit: Unit) -> Self {
        let positive = |value: &Value| value.finite().filter(|number| *number > 0.0);
        Self {
            ratio: positive(&values[1]).zip(positive(&values[0])).map(|(second, first)| second / first),
            values,
            unit,
        }
    }

    /// Sorts the largest first. A change with no ratio, as of text or from zero, counts as infinite.
    pub fn largest_first(&self, other: &Self) -> std::cmp::Ordering {
        let size = |shift: &Self| shift.ratio.map_or(f64::INFINITY, |ratio| ratio.ln().abs());
        size(other).total_cmp(&size(self))
    }
}

pub fn compare(runs: [&StoredRun; 2]) -> Comparison {
    let cases = runs.map(|stored| Vec::from_iter(stored.run.cases.iter().map(|case| StoredCase::open(stored, case))));
    let headers = runs.map(|stored| &stored.run.header);
    let mut comparison = Comparison {
        format: FORMAT,
        runs: [ComparedRun::new(runs[0], runs[1]), ComparedRun::new(runs[1], runs[0])],
        facts: facts(headers),
        verdicts: Vec::new(),
        figures: Vec::new(),
        figures_within_noise: 0,
        other_outcomes: Vec::new(),
        caveats: Vec::new(),
    };
    comparison.facts.extend(architectures(runs));
    let mut links_differ = false;
    if let [Some((first_rate, first)), Some((second_rate, second))] = [0, 1].map(|at| link(headers[at], &cases[at])) {
        links_differ = first_rate.max(second_rate) > DISTINCT_LINK_RATIO * first_rate.min(second_rate);
        if first != second {
            let after_gpu_name = comparison.facts.iter().take_while(|one| one.fact == "gpu.name").count();
            comparison.facts.insert(after_gpu_name, Difference { fact: "link".into(), values: vec![first, second] });
        }
    }
    for first in &cases[0] {
        if let Some(second) = cases[1].iter().find(|second| second.record.name == first.record.name) {
            comparison.add_case([first, second], links_differ);
        }
    }
    comparison.figures.sort_by(|one, other| one.basis.cmp(&other.basis).then(one.shift.largest_first(&other.shift)));
    comparison
}

/// The machine's facts that differ, and gpu-repro's own version.
pub fn facts(headers: [&Header; 2]) -> Vec<Difference> {
    let mut facts = differences(&headers.map(|header| &header.machine));
    if headers[0].version != headers[1].version {
        let values = headers.map(|header| header.version.clone()).into();
        facts.push(Difference { fact: "gpu-repro".into(), values });
    }
    facts
}

/// What the kernels of both runs were compiled for, where that differs. With `--arch`, no machine fact tells it.
fn architectures(runs: [&StoredRun; 2]) -> Option<Difference> {
    let mut built_for = [BTreeSet::new(), BTreeSet::new()];
    for case in &runs[0].run.cases {
        let others = runs[1].run.case(&case.name).map_or(&[][..], |other| &other.kernels);
        for own in &case.kernels {
            let other = others.iter().find(|other| (&other.variant, &other.kernel) == (&own.variant, &own.kernel));
            if let Some(other) = other.filter(|other| other.arch != own.arch) {
                built_for[0].insert(own.arch.as_str());
                built_for[1].insert(other.arch.as_str());
            }
        }
    }
    let values = built_for.map(|architectures| Vec::from_iter(architectures).join(", "));
    (!values[0].is_empty()).then(|| Difference { fact: "built for".into(), values: values.into() })
}

/// The rate and name of the fastest PCIe link that any process saw, since an idle card downtrains its link.
/// Failing that, the best that the slot allows.
fn link(header: &Header, cases: &[StoredCase]) -> Option<(f64, String)> {
    let link = |[generation, width]: [Option<f64>; 2]| {
        Some((pcie::rate(generation?, width?)?, pcie::link(generation?, width?)))
    };
    let processes = cases.iter().flat_map(StoredCase::processes);
    let seen = processes.filter_map(|one| link(["pcie_gen", "pcie_width"].map(|fact| one.state.get(fact)?.as_f64())));
    let fastest = seen.max_by(|one, other| one.0.total_cmp(&other.0));
    fastest.or_else(|| link(["gpu.pcie_max_gen", "gpu.pcie_max_width"].map(|fact| header.machine.number(fact))))
}

impl ComparedRun {
    fn new(stored: &StoredRun, other: &StoredRun) -> Self {
        let (header, names) = (&stored.run.header, stored.run.cases.iter().map(|case| &case.name));
        Self {
            folder: stored.folder.display().to_string(),
            label: header.label.clone(),
            started: header.started.clone(),
            machine: header.machine.summary(),
            finished: stored.run.seconds.is_some(),
            only_here: names.filter(|name| other.run.case(name).is_none()).cloned().collect(),
        }
    }
}

impl Comparison {
    fn add_case(&mut self, pair: [&StoredCase; 2], links_differ: bool) {
        let records = pair.map(|one| one.record);
        let (case, figures_before) = (&records[0].name, self.figures.len());
        for name in records[0].verdict.figures.keys() {
            self.add_figure(pair, name, links_differ);
        }
        let mut caveats = pair[0].differences(pair[1]);
        if pair.iter().any(|one| one.case.is_none()) {
            caveats.push("its evidence cannot be read, so only its numbers are compared, and loosely".into());
        }
        self.caveats.extend(caveats.into_iter().map(|says| Caveat { case: case.clone(), says }));

        let observed = records.map(|record| record.verdict.observed);
        if observed[0] == observed[1] {
            return;
        }
        let reason = records.iter().rev().find_map(|record| record.verdict.reason.clone());
        let outcomes = OutcomePair { case: case.clone(), observed, reason };
        let may_be_chance =
            records.iter().any(|record| record.expected == Expected::Any) && self.figures.len() == figures_before;
        match observed.map(Outcome::is_verdict) {
            [true, true] if may_be_chance => {
                let reason = Some("healthy hardware gives either, and its figures are within noise".into());
                self.other_outcomes.push(OutcomePair { reason, ..outcomes })
            }
            [true, true] => self.verdicts.push(outcomes),
            _ if observed.contains(&Outcome::Error) => self.verdicts.push(outcomes),
            _ => self.other_outcomes.push(outcomes),
        }
    }

    fn add_figure(&mut self, pair: [&StoredCase; 2], name: &str, links_differ: bool) -> Option<()> {
        let [a, b] = pair.map(|one| one.record.verdict.figures.get(name));
        let (a, b) = a.zip(b).filter(|(a, b)| a.unit == b.unit)?;
        let (a_interval, a_basis) = NoiseInterval::of(pair[0], name, links_differ)?;
        let (b_interval, b_basis) = NoiseInterval::of(pair[1], name, links_differ)?;
        if a_interval.overlaps(&b_interval) {
            self.figures_within_noise += 1;
            return None;
        }
        let (unit, a, b) = (a.unit, a.value.clone()?, b.value.clone()?);
        self.figures.push(FigureChange {
            case: pair[0].record.name.clone(),
            figure: name.into(),
            basis: a_basis.max(b_basis),
            noise: a_interval.factor_towards(&a, &b).zip(b_interval.factor_towards(&b, &a)).map(|(a, b)| a * b),
            shift: Shift::new([a, b], unit),
        });
        Some(())
    }
}
