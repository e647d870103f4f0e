//! The report of `compare`.

use super::counted;
use super::document::{Block, Document, Section};
use crate::analysis::compare::{Basis, ComparedRun, Comparison, OutcomePair, Shift};
use crate::model::unit::Unit;
use crate::model::value::Value;

const NAMES: [&str; 2] = ["A", "B"];

pub fn document(comparison: &Comparison) -> Document {
    let Comparison { runs, facts, verdicts, other_outcomes, caveats, .. } = comparison;
    let facts = facts.iter().map(|one| [vec![one.fact.clone()], one.values.clone()].concat());
    let caveats = caveats.iter().map(|caveat| vec![caveat.case.clone(), caveat.says.clone()]);
    let only_in = runs.iter().zip(NAMES).filter(|(run, _)| !run.only_here.is_empty());
    let only_in = only_in.map(|(run, name)| format!("{name}: {}", run.only_here.join(", ")));
    let sections = vec![
        Section::new("Facts that differ", [Block::text_table(["fact", "A", "B"], facts)]),
        outcomes("Changed verdicts", verdicts),
        figures("Figures beyond noise: the card and its link", comparison, Basis::Device),
        figures("Figures beyond noise: the host", comparison, Basis::Host),
        figures("Exact figures that differ", comparison, Basis::Exact),
        Section::new("Cases that are not alike in both runs", [Block::text_table(["case", "difference"], caveats)]),
        outcomes("Other outcomes that differ", other_outcomes),
        Section::new("Cases in one run only", only_in.map(Block::paragraph)),
    ];
    Document { intro: intro(comparison), sections }
}

fn intro(comparison: &Comparison) -> Section {
    let describe = |(run, name): (&ComparedRun, &str)| {
        let label = run.label.as_ref().map_or(String::new(), |label| format!("{label}, "));
        let unfinished = if run.finished { "" } else { ", unfinished or damaged" };
        format!("{name}: {label}{} ({}, {}{unfinished})", run.machine, run.folder, run.started)
    };
    let (differing, alike) = (comparison.figures.len(), comparison.figures_within_noise);
    let verdicts = match comparison.verdicts.len() {
        0 => "No verdict changed".into(),
        count => format!("{} changed", counted(count, "verdict")),
    };
    let figures = match (differing, alike) {
        (0, 0) => "the runs have no figure in common".into(),
        (0, _) => format!("no figure of {alike} differs beyond noise"),
        (1, _) => format!("1 figure of {} differs beyond noise", 1 + alike),
        _ => format!("{differing} figures of {} differ beyond noise", differing + alike),
    };
    let same_facts = comparison.facts.is_empty().then(|| "No fact of the machines differs.".into());
    let lines = comparison.runs.iter().zip(NAMES).map(describe).chain(same_facts);
    Section::new(format!("{verdicts}, and {figures}"), lines.map(Block::paragraph))
}

fn outcomes(heading: &str, outcomes: &[OutcomePair]) -> Section {
    let row = |one: &OutcomePair| {
        let [first, second] = one.observed.map(|outcome| outcome.to_string());
        vec![one.case.clone(), first, second, one.reason.clone().unwrap_or_default()]
    };
    let reason = if outcomes.iter().any(|one| one.reason.is_some()) { "reason" } else { "" };
    Section::new(heading, [Block::text_table(["case", "A", "B", reason], outcomes.iter().map(row))])
}

fn figures(heading: &str, comparison: &Comparison, basis: Basis) -> Section {
    let rows = comparison.figures.iter().filter(|change| change.basis == basis).map(|change| {
        let is_edited = comparison.caveats.iter().any(|caveat| caveat.case == change.case);
        let case = format!("{}{}", change.case, if is_edited { " (not alike)" } else { "" });
        let noise = change.noise.map_or(String::new(), |factor| format!("{}×", Unit::PLAIN.format(factor)));
        [vec![case, change.figure.clone()], shift(&change.shift).into(), vec![noise]].concat()
    });
    let noise = if basis == Basis::Exact { "" } else { "noise" };
    Section::new(heading, [Block::text_table(["case", "figure", "A", "B", "B is", noise], rows)])
}

/// Both values, and how far the second is from the first. Values that rounding would make alike keep every digit.
pub fn shift(shift: &Shift) -> [String; 3] {
    let [first, second] = shift.values.each_ref().map(|value| value.format(shift.unit));
    let factor = match shift.ratio {
        _ if first == second => {
            let [first, second] = shift.values.each_ref().map(Value::to_string);
            return [first, second, String::new()];
        }
        Some(ratio) if ratio >= 1.0 => format!("{}× higher", Unit::PLAIN.format(ratio)),
        Some(ratio) => format!("{}× lower", Unit::PLAIN.format(1.0 / ratio)),
        None => String::new(),
    };
    [first, second, factor]
}
