//! The ways in which a noisy series changes: a lasting shift, a recent jump, a drift, and alternation.

use super::change_points::{ChangePoint, MIN_SEGMENT, change_points};
use crate::analysis::noise::{Estimate, Family, Quantity, Scale, shift, variance, without_outliers};
use crate::analysis::regression::{GROSS_RATIO, LARGE_RATIO, slowdown};
use crate::model::value::{mean, median, min_max};
use crate::store::record::Resource;
use serde::Serialize;

/// A jump is held against this many runs before it.
pub const BASELINE_RUNS: usize = 30;
/// After so many runs a jump is a change point, or too small to be one.
const MAX_JUMP_RUNS: usize = 2 * MIN_SEGMENT - 1;
/// The spans, in runs, over which a drift is sought. Each is at most 1.5 times the next, so one fits any drift.
const DRIFT_SPANS: [usize; 12] = [365, 256, 192, 128, 96, 64, 48, 32, 24, 16, 12, 8];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// To a level that lasted.
    Shift,
    /// The last few runs lie apart from those before them.
    Jump,
    /// Steady movement that still goes on.
    Drift,
    /// Every second run is at another level.
    Alternation,
}

impl Pattern {
    /// Otherwise it is abrupt.
    pub fn is_regular(self) -> bool {
        matches!(self, Self::Drift | Self::Alternation)
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub pattern: Pattern,
    /// The index at which it begins.
    pub since: usize,
    /// The indices of the values before and after. Neither is empty.
    pub sides: [Vec<usize>; 2],
    /// False for a jump that is large, but that the measured spread does not rule out.
    pub is_significant: bool,
    /// Whether it is about the last run. A shift is, if it took that run to find it.
    pub is_new: bool,
}

pub struct Series<'a> {
    /// Oldest first.
    pub runs: &'a [Estimate],
    pub quantity: Quantity,
    pub family: Family,
}

impl Series<'_> {
    /// `facts_changed` tells whether a machine fact changed just before the run at an index.
    pub fn findings(&self, facts_changed: impl Fn(usize) -> bool) -> Vec<Finding> {
        let values = Vec::from_iter(self.runs.iter().map(|run| run.value));
        let mut found = self.shifts(&values, facts_changed);
        let ongoing = self.alternation(&values).or_else(|| self.drift(&values));
        let jump = self.jump(found.last().map_or(0, |shift| shift.since));
        let Some(ongoing) = ongoing else { return found.into_iter().chain(jump).collect() };
        // Change-point detection sees a drift as a staircase.
        found.retain(|shift| shift.since < ongoing.since);
        let rises = |finding: &Finding| shift(self.levels(finding)) > 0.0;
        let jump = jump.filter(|jump| ongoing.pattern == Pattern::Drift && rises(jump) != rises(&ongoing));
        found.into_iter().chain([ongoing]).chain(jump).collect()
    }

    /// The finding, from where the recent shifts in its direction began. A slowdown that comes in steps is judged whole.
    pub fn with_steps_before(&self, finding: &Finding, earlier: &[Finding]) -> Finding {
        let rises = |finding: &Finding| shift(self.levels(finding)) > 0.0;
        let is_step = |step: &&Finding| step.since + BASELINE_RUNS >= self.runs.len() && rises(step) == rises(finding);
        let first = earlier.iter().rev().take_while(is_step).last().unwrap_or(finding);
        Finding { sides: [first.sides[0].clone(), finding.sides[1].clone()], ..finding.clone() }
    }

    /// The medians before and after.
    pub fn levels(&self, finding: &Finding) -> [f64; 2] {
        finding.sides.each_ref().map(|side| self.level(side))
    }

    fn level(&self, indices: &[usize]) -> f64 {
        median(&Vec::from_iter(indices.iter().map(|at| self.runs[*at].value))).unwrap_or_default()
    }

    fn shifts(&self, values: &[f64], facts_changed: impl Fn(usize) -> bool) -> Vec<Finding> {
        let search = |values| {
            let mut found = change_points(values, &facts_changed);
            found.retain(|point| self.quantity.has_shifted(point.levels));
            found
        };
        let found = search(values);
        let known = if found.is_empty() { Vec::new() } else { search(&values[..values.len() - 1]) };
        let finding = |ChangePoint { start, at, end, .. }| Finding {
            pattern: Pattern::Shift,
            since: at,
            sides: [(start..at).collect(), (at..end).collect()],
            is_significant: true,
            is_new: !known.iter().any(|earlier| earlier.at.abs_diff(at) < MIN_SEGMENT),
        };
        found.into_iter().map(finding).collect()
    }

    /// The longest significant jump of the runs from `start` on, or else the longest large one.
    fn jump(&self, start: usize) -> Option<Finding> {
        let len = self.runs.len();
        let starts = len.saturating_sub(MAX_JUMP_RUNS).max(start + 1)..len;
        let jumps = starts.filter_map(|since| self.jump_at(since.saturating_sub(BASELINE_RUNS).max(start), since));
        jumps.min_by_key(|jump| !jump.is_significant)
    }

    fn jump_at(&self, start: usize, since: usize) -> Option<Finding> {
        let (all, recent) = (Vec::from_iter(start..since), &self.runs[since..]);
        let level = self.level(&all);
        let rises = |run: &Estimate| run.value > level;
        if !recent.iter().all(|run| self.quantity.differs([level, run.value]) && rises(run) == rises(&recent[0])) {
            return None;
        }
        let scale = Scale::of(self.runs[start..].iter().map(|run| run.value));
        let usual = without_outliers(all.clone(), |at| scale.apply(self.runs[*at].value));
        let range = min_max(usual.iter().map(|at| self.runs[*at].value))?;
        // One bad night must not blind the card's test for a month. Elsewhere it may be a second mode, and stays.
        let baseline = if self.quantity.resource == Resource::Device { usual } else { all };
        let earlier = Vec::from_iter(baseline.iter().map(|at| self.runs[*at]));
        let is_beyond_noise = |run: &Estimate| self.family.test(&earlier, run).is_some_and(|test| test.is_significant);
        let is_significant = recent.iter().all(is_beyond_noise);
        let sides = [baseline, (since..self.runs.len()).collect()];
        (is_significant || recent.iter().all(|run| self.is_far_off(run.value, level, range))).then_some(Finding {
            pattern: Pattern::Jump,
            since,
            sides,
            is_significant,
            is_new: true,
        })
    }

    /// Whether a value is too far from the earlier ones to be passed over, however little is known of their spread.
    fn is_far_off(&self, value: f64, level: f64, [low, high]: [f64; 2]) -> bool {
        let edge = value.clamp(low, high);
        let (from_level, from_range) = (shift([level, value]).abs(), shift([edge, value]).abs());
        from_range >= LARGE_RATIO.ln()
            || match self.quantity.resource {
                Resource::Device => {
                    from_level >= LARGE_RATIO.ln()
                        || (from_range > shift([low, high]) && self.quantity.differs([edge, value]))
                }
                Resource::Link | Resource::Host => from_level >= GROSS_RATIO.ln(),
                Resource::Sensor => false,
            }
    }

    /// The longest tail whose odd and even runs lie apart, by a two-sample t-test.
    fn alternation(&self, values: &[f64]) -> Option<Finding> {
        let len = values.len();
        let zigzags = values.array_windows().rev().take_while(|[a, b, c]| (b - a) * (c - b) < 0.0).count();
        (len.checked_sub(zigzags + 2)?..=len.checked_sub(2 * MIN_SEGMENT)?).find_map(|since| {
            let mut sides = [since, since + 1].map(|first| Vec::from_iter((first..len).step_by(2)));
            let scale = Scale::of(values[since..].iter().copied());
            let [even, odd] =
                sides.each_ref().map(|side| Vec::from_iter(side.iter().map(|at| scale.apply(values[*at]))));
            let [[even_low, even_high], [odd_low, odd_high]] =
                [min_max(even.iter().copied())?, min_max(odd.iter().copied())?];
            let levels = sides.each_ref().map(|side| self.level(side));
            let gap = (mean(&even) - mean(&odd)).abs();
            // The bands must lie well apart, or the tail would reach back into the runs before the alternation.
            if (odd_low - even_high).max(even_low - odd_high) < gap / 3.0 || !self.quantity.differs(levels) {
                return None;
            }
            let error = (variance(&even) / even.len() as f64 + variance(&odd) / odd.len() as f64).sqrt();
            if gap <= error * self.family.critical_value(len - since - 2)? {
                return None;
            }
            // The better level counts as the normal one, unless the runs before were all at the other.
            if slowdown(self.quantity.unit, levels).is_none() {
                sides.reverse();
            }
            let [better, worse] = sides.each_ref().map(|side| self.level(side));
            let is_at_worse = |value: &f64| shift([worse, *value]).abs() < shift([better, *value]).abs();
            if since >= MIN_SEGMENT && values[since - MIN_SEGMENT..since].iter().all(is_at_worse) {
                sides.reverse();
            }
            Some(Finding { pattern: Pattern::Alternation, since, sides, is_significant: true, is_new: true })
        })
    }

    fn drift(&self, values: &[f64]) -> Option<Finding> {
        let len = values.len();
        let logs = Vec::from_iter(values.iter().map(|value| value.ln()));
        let mut spans = Vec::from_iter(DRIFT_SPANS.map(|span| span.min(len)));
        spans.dedup();
        let is_drift = |span: &usize| *span >= DRIFT_SPANS[DRIFT_SPANS.len() - 1] && self.drifts(&logs[len - span..]);
        let span = spans.into_iter().find(is_drift)?;
        let (since, end) = (len - span, span / 8);
        let sides = [(since..since + end).collect(), (len - end..len).collect()];
        Some(Finding { pattern: Pattern::Drift, since, sides, is_significant: true, is_new: true })
    }

    /// Whether the least-squares slope is significant, and the series follows that line from end to end.
    fn drifts(&self, logs: &[f64]) -> bool {
        let (len, center, (slope, error)) = (logs.len(), mean(logs), fit_line(logs));
        let total = slope * (len - 1) as f64;
        // Each half must move by as much as a jump would have to.
        if !total.is_finite() || !self.quantity.differs([center, center + total / 2.0].map(f64::exp)) {
            return false;
        }
        // A line gains a quarter of the total from each quarter to the next. One or two shifts leave a gain out.
        let quarters = [0, 1, 2, 3].map(|nth| median(&logs[nth * len / 4..(nth + 1) * len / 4]).unwrap_or_default());
        let is_gradual = quarters.array_windows().all(|[before, after]| (after - before) / total >= 1.0 / 8.0);
        let (last_slope, last_error) = fit_line(&logs[len - (len / 4).max(MIN_SEGMENT)..]);
        let goes_on = last_slope * slope.signum() + last_error >= slope.abs() / 4.0;
        let is_significant = |critical: f64| slope.abs() > critical * error;
        is_gradual && goes_on && self.family.critical_value(len - 2).is_some_and(is_significant)
    }
}

/// The least-squares slope per run, and its standard error. It takes three values or more.
fn fit_line(values: &[f64]) -> (f64, f64) {
    let (len, center) = (values.len(), mean(values));
    let offset = |at: usize| at as f64 - (len - 1) as f64 / 2.0;
    let spread: f64 = (0..len).map(|at| offset(at).powi(2)).sum();
    let slope = values.iter().enumerate().map(|(at, value)| offset(at) * (value - center)).sum::<f64>() / spread;
    let residuals = Vec::from_iter(values.iter().enumerate().map(|(at, value)| value - center - slope * offset(at)));
    (slope, (variance(&residuals) * (len - 1) as f64 / (len - 2) as f64 / spread).sqrt())
}
