//! Searches all of a machine's noisy figures and step times, and weighs last night's findings together.

use super::change_points::MIN_SEGMENT;
use super::patterns::{BASELINE_RUNS, Finding, Pattern, Series};
use super::timeline::{CaseSeries, FigureSeries, Timeline};
use crate::analysis::noise::{ENOUGH_PROCESSES, Estimate, Family, shift};
use crate::analysis::regression::{GROSS_RATIO, LARGE_RATIO, Movement, Witnesses, direction, regressions};
use crate::model::value::median;
use crate::store::record::Resource;
use std::collections::BTreeSet;

/// In runs: a past this long has had the time to show a second mode, if there is one.
const LONG_PAST: usize = 10;

pub struct NoisyChange<'a> {
    pub case: &'a str,
    pub series: &'a FigureSeries,
    pub pattern: Pattern,
    pub levels: [f64; 2],
    /// The runs on either side of its beginning, and the last run of the series.
    pub runs: [usize; 2],
    pub last_run: usize,
    /// Whether it is about the last run of the series.
    pub is_new: bool,
    /// Whether enough runs show it.
    pub is_confirmed: bool,
    /// False for a jump that chance or the host's other work may explain.
    pub is_decided: bool,
    /// The levels between which it got worse. Only in the machine's last batch.
    pub worse: Option<[f64; 2]>,
}

/// `fact_changes` has, for each run, how often the machine's facts have changed up to it.
pub fn changes<'a>(timeline: &'a Timeline, fact_changes: &[usize]) -> Vec<NoisyChange<'a>> {
    let cases = timeline.cases.iter();
    let all = cases.flat_map(|(name, case)| case.figures.iter().map(move |series| (name.as_str(), case, series)));
    let all = Vec::from_iter(all.filter(|(.., series)| series.varies && !series.estimates.is_empty()));
    let is_current = |series: &FigureSeries| series.estimates.last().is_some_and(|(run, _)| timeline.is_latest(*run));
    let current = || all.iter().filter(|(.., series)| is_current(series));
    let family = Family(current().count());
    let spiky = current().filter(|(.., series)| has_spike(series)).map(|(.., series)| series.quantity().resource);
    let spiky = BTreeSet::from_iter(spiky);
    let mut witnesses = Witnesses::default();
    for (name, _, series) in current() {
        witnesses.add(name, series.quantity(), series.estimates[series.estimates.len() - 1].1.value);
    }

    let (mut changes, mut indices, mut movements) = (Vec::new(), Vec::new(), Vec::new());
    for &(name, case, series) in &all {
        let (runs, estimates): (Vec<usize>, Vec<Estimate>) = series.estimates.iter().copied().unzip();
        let facts_changed = |at: usize| fact_changes[runs[at]] != fact_changes[runs[at - 1]];
        let searched = Series { runs: &estimates, quantity: series.quantity(), family };
        let findings = searched.findings(facts_changed);
        for (nth, finding) in findings.iter().enumerate() {
            let (levels, since) = (searched.levels(finding), finding.since);
            let around = [runs[since.saturating_sub(1)], runs[since]];
            if finding.is_new && is_current(series) {
                let has_cause = !finding.pattern.is_regular() && (facts_changed(since) || case.was_edited(around));
                indices.push(changes.len());
                let whole = searched.with_steps_before(finding, &findings[..nth]);
                let movement = movement((name, case, series), &whole, searched.levels(&whole), &spiky);
                movements.push(Movement { has_cause, ..movement });
            }
            changes.push(NoisyChange {
                case: name,
                series,
                pattern: finding.pattern,
                levels,
                runs: around,
                last_run: runs[runs.len() - 1],
                is_new: finding.is_new,
                is_confirmed: finding.pattern != Pattern::Jump || finding.sides[1].len() >= MIN_SEGMENT,
                is_decided: match finding.pattern {
                    Pattern::Shift | Pattern::Drift => true,
                    Pattern::Alternation => searched.quantity.resource == Resource::Device || is_long(finding),
                    Pattern::Jump => searched.quantity.resource == Resource::Device && finding.is_significant,
                },
                worse: None,
            });
        }
    }
    for ((index, is_worse), movement) in indices.into_iter().zip(regressions(&movements, &witnesses)).zip(&movements) {
        changes[index].worse = is_worse.then_some(movement.values);
        changes[index].is_decided |= is_worse;
    }
    changes
}

/// Whether its runs are too many for a second mode to have fallen into that pattern by chance.
fn is_long(finding: &Finding) -> bool {
    let [before, after] = &finding.sides;
    match finding.pattern {
        Pattern::Shift | Pattern::Jump => before.len() >= LONG_PAST,
        Pattern::Drift | Pattern::Alternation => {
            before.iter().chain(after).any(|at| at + 1 - finding.since >= LONG_PAST)
        }
    }
}

/// `spiky` holds the resources on which single runs have strayed lately. There, one or two more prove little.
fn movement<'a>(
    (name, case, series): (&'a str, &CaseSeries, &FigureSeries),
    finding: &Finding,
    values: [f64; 2],
    spiky: &BTreeSet<Resource>,
) -> Movement<'a> {
    let quantity = series.quantity();
    let sides = finding.sides.each_ref().map(|side| Vec::from_iter(side.iter().map(|at| series.estimates[*at])));
    let (is_calm, size, runs_after) = (!spiky.contains(&quantity.resource), shift(values).abs(), sides[1].len());
    let has_lasted = finding.pattern != Pattern::Jump
        || runs_after >= MIN_SEGMENT
        || (runs_after > 1 && (is_calm || size >= GROSS_RATIO.ln()));
    let is_replicated = has_lasted
        || sides[1].iter().all(|(_, run)| run.processes >= ENOUGH_PROCESSES)
        || (is_calm && is_long(finding) && size >= LARGE_RATIO.ln());
    let is_regular = finding.pattern.is_regular();
    // Copies have two speeds on a shared host, and it takes a few nights to know the usual one.
    let has_baseline = quantity.resource != Resource::Link || is_regular || sides[0].len() >= MIN_SEGMENT;
    let [queued_before, queued_after] =
        sides.each_ref().map(|side| median_of(side.iter().map(|(_, run)| run.queueing)));
    let step_shift = |step: &FigureSeries| {
        let level = |side: &Vec<(usize, Estimate)>| median_of(side.iter().filter_map(|(run, _)| step.value_in(*run)));
        Some(shift([level(&sides[0])?, level(&sides[1])?]).abs())
    };
    Movement {
        case: name,
        quantity,
        values,
        is_step: series.is_step,
        is_established: finding.is_significant && is_replicated && has_baseline,
        has_cause: false,
        breaks_long_past: has_lasted && is_long(finding),
        is_regular,
        added_queueing: queued_after.unwrap_or_default() - queued_before.unwrap_or_default(),
        largest_step_shift: case.figures.iter().filter(|one| one.is_step).filter_map(step_shift).fold(0.0, f64::max),
    }
}

fn median_of(values: impl Iterator<Item = f64>) -> Option<f64> {
    median(&Vec::from_iter(values))
}

/// Whether one of the recent runs of a time or rate lay far from both of its neighbours.
fn has_spike(series: &FigureSeries) -> bool {
    let is_spike = |[(_, before), (_, at), (_, after)]: &[(usize, Estimate); 3]| {
        let shifts = [before, after].map(|neighbour| shift([neighbour.value, at.value]));
        shifts[0] * shifts[1] > 0.0 && shifts.iter().all(|shift| shift.abs() >= LARGE_RATIO.ln())
    };
    direction(series.unit).is_some() && series.estimates.array_windows().rev().take(BASELINE_RUNS).any(is_spike)
}
