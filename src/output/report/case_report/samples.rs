//! Picks the samples that are worth a plot.

use super::{CaseReport, CaseRun, RunGroup};
use crate::case::Reading;
use crate::case::expr::{Expr, ReadingClass};
use crate::judge::Round;
use crate::model::unit::Unit;
use crate::output::report::document::Block;
use crate::output::report::plot::strips::{self, Strip, StripPlot};
use indexmap::{IndexMap, IndexSet};

impl CaseReport<'_> {
    pub fn plots(&self) -> Block {
        let mut plots: Vec<StripPlot> = Vec::new();
        for name in self.groups.iter().flat_map(|group| worth_plotting(group.primary)).collect::<IndexSet<_>>() {
            let unit = Reading::parse(&name).and_then(Reading::spec).map_or(Unit::SECONDS, |spec| spec.kind.unit());
            let strips = self.groups.iter().map(|group| strip(group, &name)).filter(|one| !one.samples.is_empty());
            match plots.iter_mut().find(|plot| plot.unit == unit) {
                Some(plot) => plot.strips.extend(strips),
                None => plots.push(StripPlot { unit, strips: strips.collect() }),
            }
        }
        plots.retain(|plot| !plot.strips.is_empty());
        Block::Plots(strips::plots(&plots))
    }
}

/// Any series that the verdict reads of one variant is plotted for all. A variant left with none gets those that
/// figures read of it.
fn worth_plotting(run: CaseRun) -> Vec<String> {
    let series_in = |expr: &Expr| -> Vec<String> {
        let readings = expr.readings().filter(|(_, class)| *class == ReadingClass::Series);
        readings.map(|(name, _)| name.into()).collect()
    };
    let (judged, in_figures): (Vec<String>, Vec<String>) = match run.case() {
        Ok(case) => (case.verdict_exprs().flat_map(series_in).collect(), case.exprs().flat_map(series_in).collect()),
        Err(_) => (run.record.verdict.bounds.iter().map(|bound| bound.series.clone()).collect(), Vec::new()),
    };
    let mut by_variant: IndexMap<&str, Vec<String>> = IndexMap::new();
    let readings: IndexSet<&str> = judged.iter().filter_map(|name| Some(name.split_once('.')?.1)).collect();
    for variant in run.jobs().iter().map(|job| job.variant.as_str()) {
        let names = readings.iter().map(|reading| format!("{variant}.{reading}"));
        let is_sampled = |name: &String| run.rounds().iter().any(|round| !samples(round, name, true).is_empty());
        let own = by_variant.entry(variant).or_insert(names.filter(is_sampled).collect());
        if own.is_empty() {
            own.extend(in_figures.iter().filter(|name| name.split('.').next() == Some(variant)).cloned());
        }
    }
    // The same reading of different variants goes on adjacent strips.
    let mut names: Vec<String> = by_variant.into_values().flatten().collect();
    names
        .sort_by_key(|name| name.split_once('.').and_then(|(_, own)| readings.get_index_of(own)).unwrap_or(usize::MAX));
    names
}

fn strip(group: &RunGroup, name: &str) -> Strip {
    let rounds = group.runs.iter().flat_map(|run| {
        run.rounds().iter().enumerate().map(|(number, round)| (round, run.record.verdict.counts(number, round)))
    });
    let bounds = group.primary.record.verdict.bounds.iter().filter(|bound| bound.series == name);
    Strip {
        name: group.tag(name),
        samples: rounds.flat_map(|(round, counts)| samples(round, name, counts)).collect(),
        bounds: bounds.cloned().collect(),
    }
}

fn samples(round: &Round, name: &str, counts: bool) -> Vec<(f64, bool)> {
    let Some(reading) = Reading::parse(name) else { return Vec::new() };
    let Some(process) = round.processes.get(reading.variant()) else { return Vec::new() };
    let is_kept = reading.withheld(process).is_none() && counts;
    reading.samples(process).unwrap_or_default().into_iter().map(|value| (value, is_kept)).collect()
}
