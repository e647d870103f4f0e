//! What differs between two runs by more than one healthy process differs from the next.

mod band;
mod noise;
#[cfg(test)]
mod tests;
mod trial;

pub use trial::{Trial, edits};

use crate::case::Expected;
use crate::judge::Outcome;
use crate::model::machine::differences::{Difference, differences};
use crate::model::machine::pcie;
use crate::model::unit::Unit;
use crate::model::value::Value;
use crate::store::record::{FORMAT, Header, StoredRun};
use band::Band;
use serde::Serialize;
use std::collections::BTreeSet;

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
    /// Outcomes that differ and are no changed verdict: one run has none, or healthy hardware gives both.
    pub other_outcomes: Vec<OutcomePair>,
    /// Why a case's two results are not quite of one experiment.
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

/// What a figure rests on. A host's timings swing most and say least about a card, so they are ranked apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Device,
    Host,
    Exact,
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
        let positive = |value: &Value| value.as_f64().filter(|number| number.is_finite() && *number > 0.0);
        Self {
            ratio: positive(&values[1]).zip(positive(&values[0])).map(|(second, first)| second / first),
            values,
            unit,
        }
    }

    /// Sorts the largest first. Another word, or a number that was zero, is as large as a change gets.
    pub fn largest_first(&self, other: &Self) -> std::cmp::Ordering {
        let size = |shift: &Self| shift.ratio.map_or(f64::INFINITY, |ratio| ratio.ln().abs());
        size(other).total_cmp(&size(self))
    }
}

pub fn compare(runs: [&StoredRun; 2]) -> Comparison {
    let trials = runs.map(|stored| Vec::from_iter(stored.run.cases.iter().map(|record| Trial::open(stored, record))));
    let headers = runs.map(|stored| &stored.run.header);
    let links = [0, 1].map(|side| link(headers[side], &trials[side]));
    let mut comparison = Comparison {
        format: FORMAT,
        runs: [side(runs[0], runs[1]), side(runs[1], runs[0])],
        facts: facts(headers),
        verdicts: Vec::new(),
        figures: Vec::new(),
        figures_within_noise: 0,
        other_outcomes: Vec::new(),
        caveats: Vec::new(),
    };
    comparison.facts.extend(architectures(runs));
    let mut links_differ = false;
    if let [Some((first_rate, first)), Some((second_rate, second))] = links.clone() {
        links_differ = first_rate.max(second_rate) > 1.5 * first_rate.min(second_rate);
        if first != second {
            let after_the_card = comparison.facts.iter().take_while(|one| one.fact == "gpu.name").count();
            comparison.facts.insert(after_the_card, Difference { fact: "link".into(), values: vec![first, second] });
        }
    }
    for first in &trials[0] {
        if let Some(second) = trials[1].iter().find(|second| second.record.name == first.record.name) {
            comparison.add([first, second], links_differ);
        }
    }
    comparison.figures.sort_by(|one, other| one.basis.cmp(&other.basis).then(one.shift.largest_first(&other.shift)));
    comparison
}

/// The machine's facts that differ, and gpu-repro's own version.
pub fn facts(headers: [&Header; 2]) -> Vec<Difference> {
    let mut facts = differences(&headers.map(|header| &header.machine));
    if headers[0].version != headers[1].version {
        facts
            .push(Difference { fact: "gpu-repro".into(), values: headers.map(|header| header.version.clone()).into() });
    }
    facts
}

/// What the kernels of both runs were compiled for, where that differs. With `--arch`, no machine fact tells it.
fn architectures(runs: [&StoredRun; 2]) -> Option<Difference> {
    let mut built_for = [BTreeSet::new(), BTreeSet::new()];
    for case in &runs[0].run.cases {
        let others = runs[1].run.case(&case.name).map_or(&[][..], |other| &other.kernels);
        for own in &case.kernels {
            let twin = others.iter().find(|other| (&other.variant, &other.kernel) == (&own.variant, &own.kernel));
            if let Some(twin) = twin.filter(|twin| twin.arch != own.arch) {
                built_for[0].insert(own.arch.as_str());
                built_for[1].insert(twin.arch.as_str());
            }
        }
    }
    let values = built_for.map(|architectures| Vec::from_iter(architectures).join(", "));
    (!values[0].is_empty()).then(|| Difference { fact: "built for".into(), values: values.into() })
}

fn side(stored: &StoredRun, other: &StoredRun) -> ComparedRun {
    let (header, names) = (&stored.run.header, stored.run.cases.iter().map(|case| &case.name));
    ComparedRun {
        folder: stored.folder.display().to_string(),
        label: header.label.clone(),
        started: header.started.clone(),
        machine: header.machine.summary(),
        finished: stored.run.seconds.is_some(),
        only_here: names.filter(|name| other.run.case(name).is_none()).cloned().collect(),
    }
}

/// The fastest link that the card was seen on, since an idle card drops it; or else the best that its slot allows.
fn link(header: &Header, trials: &[Trial]) -> Option<(f64, String)> {
    trials.iter().flat_map(Trial::links).max_by(|one, other| one.0.total_cmp(&other.0)).or_else(|| {
        let [generation, width] = ["gpu.pcie_max_gen", "gpu.pcie_max_width"].map(|fact| header.machine.number(fact));
        Some((pcie::rate(generation?, width?)?, pcie::link(generation?, width?)))
    })
}

impl Comparison {
    fn add(&mut self, trials: [&Trial; 2], links_differ: bool) {
        let records = trials.map(|trial| trial.record);
        let (case, figures_before) = (&records[0].name, self.figures.len());
        for name in records[0].verdict.figures.keys() {
            self.add_figure(trials, name, links_differ);
        }
        let mut caveats = trials[0].edits(trials[1]);
        if !trials.iter().all(|trial| trial.is_readable()) {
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

    fn add_figure(&mut self, trials: [&Trial; 2], name: &str, links_differ: bool) -> Option<()> {
        let [first, second] = trials.map(|trial| trial.record.verdict.figures.get(name));
        let (first, second) = first.zip(second).filter(|(first, second)| first.unit == second.unit)?;
        let bands = [Band::of(trials[0], name, links_differ)?, Band::of(trials[1], name, links_differ)?];
        if bands[0].meets(&bands[1]) {
            self.figures_within_noise += 1;
            return None;
        }
        let shift = Shift::new([first.value.clone()?, second.value.clone()?], first.unit);
        let reach =
            |side: usize| bands[side].factor_towards(shift.values[side].as_f64()?, shift.values[1 - side].as_f64()?);
        self.figures.push(FigureChange {
            case: trials[0].record.name.clone(),
            figure: name.into(),
            basis: bands[0].basis.max(bands[1].basis),
            noise: reach(0).zip(reach(1)).map(|(first, second)| first * second),
            shift,
        });
        Some(())
    }
}
