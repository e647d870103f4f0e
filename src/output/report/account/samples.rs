//! Picks the samples that are worth a plot.

use super::{Account, Side, Sighting};
use crate::case::Reading;
use crate::case::expr::{Expr, ReadingClass};
use crate::judge::{Bound, Round};
use crate::model::unit::Unit;
use indexmap::{IndexMap, IndexSet};

/// Series that share an axis.
pub struct Plot {
    pub unit: Unit,
    pub series: Vec<Series>,
}

pub struct Series {
    pub name: String,
    /// In the order in which they were taken, each with whether it counted.
    pub samples: Vec<(f64, bool)>,
    pub bounds: Vec<Bound>,
}

impl Account<'_> {
    pub fn plots(&self) -> Vec<Plot> {
        let mut plots: Vec<Plot> = Vec::new();
        for name in self.sides.iter().flat_map(|side| worth_plotting(side.lead)).collect::<IndexSet<_>>() {
            let unit = Reading::parse(&name).and_then(Reading::spec).map_or(Unit::SECONDS, |spec| spec.kind.unit());
            let series = self.sides.iter().map(|side| series(side, &name)).filter(|one| !one.samples.is_empty());
            match plots.iter_mut().find(|plot| plot.unit == unit) {
                Some(plot) => plot.series.extend(series),
                None => plots.push(Plot { unit, series: series.collect() }),
            }
        }
        plots.retain(|plot| !plot.series.is_empty());
        plots
    }
}

/// What the verdict reads of one variant, for every variant; and what figures read of any that is left.
fn worth_plotting(run: Sighting) -> Vec<String> {
    let Some(evidence) = run.evidence else { return Vec::new() };
    let series_in = |expr: &Expr| -> Vec<String> {
        let readings = expr.readings().filter(|(_, class)| *class == ReadingClass::Series);
        readings.map(|(name, _)| name.into()).collect()
    };
    let (judged, figured): (Vec<String>, Vec<String>) = match run.case() {
        Ok(case) => (case.verdict_exprs().flat_map(series_in).collect(), case.exprs().flat_map(series_in).collect()),
        Err(_) => (run.record.verdict.bounds.iter().map(|bound| bound.series.clone()).collect(), Vec::new()),
    };
    let mut by_variant: IndexMap<&str, Vec<String>> = IndexMap::new();
    let readings: IndexSet<&str> = judged.iter().filter_map(|name| Some(name.split_once('.')?.1)).collect();
    for variant in evidence.jobs.iter().map(|job| job.variant.as_str()) {
        let names = readings.iter().map(|reading| format!("{variant}.{reading}"));
        let is_sampled = |name: &String| run.rounds().iter().any(|round| !samples(round, name).is_empty());
        let own = by_variant.entry(variant).or_insert(names.filter(is_sampled).collect());
        if own.is_empty() {
            own.extend(figured.iter().filter(|name| name.split('.').next() == Some(variant)).cloned());
        }
    }
    // Like stands by like.
    let mut names: Vec<String> = by_variant.into_values().flatten().collect();
    names
        .sort_by_key(|name| name.split_once('.').and_then(|(_, own)| readings.get_index_of(own)).unwrap_or(usize::MAX));
    names
}

fn series(side: &Side, name: &str) -> Series {
    let rounds = side.runs.iter().flat_map(|run| run.rounds());
    let bounds = side.lead.record.verdict.bounds.iter().filter(|bound| bound.series == name);
    Series {
        name: side.tag(name),
        samples: rounds.flat_map(|round| samples(round, name)).collect(),
        bounds: bounds.cloned().collect(),
    }
}

fn samples(round: &Round, name: &str) -> Vec<(f64, bool)> {
    let Some(reading) = Reading::parse(name) else { return Vec::new() };
    let Some(process) = round.processes.get(reading.variant()) else { return Vec::new() };
    let counts = reading.withheld(process).is_none() && round.busy().is_none();
    reading.samples(process).unwrap_or_default().into_iter().map(|value| (value, counts)).collect()
}
