//! Tells a difference from noise, by the spread measured between processes and between runs.
//!
//! Noise is relative, so shifts are natural logarithms of ratios: 0.05 is about 5%.

use crate::model::unit::Unit;
use crate::model::value::{mean, median, min_max};
use crate::store::record::{Resource, StepTimes};
use statrs::distribution::{ContinuousCDF, StudentsT};
use std::f64::consts::FRAC_PI_2;

/// The chance that normal noise passes for a change anywhere in one comparison, or in one night of one machine.
/// Bonferroni's correction divides it among the figures and steps.
const FAMILY_WISE_ERROR: f64 = 0.001;
/// The floor of a relative standard deviation. A quantised timer can repeat exactly, and so show no spread.
const MIN_SIGMA: f64 = 0.001;
/// Processes of one run share the machine's state, so beyond five in each of two runs they earn no more confidence.
const MAX_FREEDOM_WITHIN_RUNS: usize = 8;
/// Half of the 5% that should be found, so that missing one and inventing one are equally far off.
const MIN_DEVICE_SHIFT: f64 = 0.025;
/// The host, its link and the sensors follow other work and the room, which no run controls.
const MIN_SHARED_RATIO: f64 = 1.2;
/// Their levels over several runs can be told apart more finely.
const MIN_SHARED_LEVEL_SHIFT: f64 = 0.05;
/// In seconds. Two intervals have four events, and CUDA gives an event's resolution as about 0.5 µs.
const MIN_EVENT_SHIFT: f64 = 2e-6;
/// An outlier lies this many of the other values' standard deviations from the median.
const OUTLIER_SIGMAS: f64 = 10.0;
/// At most one value in this many is an outlier. More of them are a second mode.
const VALUES_PER_OUTLIER: usize = 5;
/// With fewer processes in a run, one that was disturbed can decide its median.
pub const ENOUGH_PROCESSES: usize = 3;

/// One run's value of a figure or step that varies.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    /// The standard error, in the value's unit. Zero for a single process.
    error: f64,
    pub processes: usize,
    /// See [`StepTimes::queueing`]; zero for a figure.
    pub queueing: f64,
}

impl Estimate {
    /// On the card a disturbed process is left out of the spread. Elsewhere it may be a second mode, and stays.
    pub fn new(value: f64, mut processes: Vec<f64>, resource: Option<Resource>) -> Self {
        processes.retain(|number| number.is_finite());
        let count = processes.len();
        if count < 2 {
            return Self { value, error: 0.0, processes: 1, queueing: 0.0 };
        }
        // A figure such as `max(…)` or `count(…)` can rest on one process, and is no surer than that one is typical.
        let off_center = median(&processes).map_or(0.0, |center| (value - center).abs());
        let scale = Scale::of(processes.iter().copied().chain([value]));
        let mut scaled = Vec::from_iter(processes.into_iter().map(|number| scale.apply(number)));
        if resource == Some(Resource::Device) {
            scaled = without_outliers(scaled, |number| *number);
        }
        // The variance of a median is π/2 times that of a mean.
        let error = (FRAC_PI_2 * variance(&scaled) / scaled.len() as f64).sqrt() * scale.unit_at(value);
        Self { value, error: error.max(off_center), processes: count, queueing: 0.0 }
    }

    pub fn of_step(times: &StepTimes) -> Option<Self> {
        let medians = Vec::from_iter(times.medians.iter().map(|seconds| f64::from(*seconds)));
        let queueing = times.queueing.unwrap_or_default().into();
        Some(Self { queueing, ..Self::new(median(&medians)?, medians, Some(times.resource)) })
    }
}

/// A scale on which 0.01 is one percent.
#[derive(Clone, Copy)]
pub enum Scale {
    Logarithmic,
    /// For values that are not all positive: in parts of the largest size.
    Linear(f64),
}

impl Scale {
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        match min_max(values) {
            Some([low, high]) if low <= 0.0 => Self::Linear(high.abs().max(-low).max(f64::MIN_POSITIVE)),
            Some(_) | None => Self::Logarithmic,
        }
    }

    pub fn apply(self, value: f64) -> f64 {
        if let Self::Linear(size) = self { value / size } else { value.ln() }
    }

    /// What a shift of 1 amounts to, near `value`.
    fn unit_at(self, value: f64) -> f64 {
        if let Self::Linear(size) = self { size } else { value }
    }
}

/// From the first value to the second.
pub fn shift(values: [f64; 2]) -> f64 {
    let scale = Scale::of(values.into_iter());
    scale.apply(values[1]) - scale.apply(values[0])
}

/// What is measured, as far as that decides what counts as a change.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    pub resource: Resource,
    pub unit: Unit,
}

impl Quantity {
    /// Whether the values are far enough apart to be reported, if noise does not explain it.
    pub fn differs(self, values: [f64; 2]) -> bool {
        self.differs_by(
            if self.resource == Resource::Device { MIN_DEVICE_SHIFT } else { MIN_SHARED_RATIO.ln() },
            values,
        )
    }

    /// The same for two levels that have each lasted for several runs.
    pub fn has_shifted(self, values: [f64; 2]) -> bool {
        self.differs_by(
            if self.resource == Resource::Device { MIN_DEVICE_SHIFT } else { MIN_SHARED_LEVEL_SHIFT },
            values,
        )
    }

    fn differs_by(self, least: f64, values: [f64; 2]) -> bool {
        let is_event_time = self.unit == Unit::SECONDS && self.resource <= Resource::Link;
        shift(values).abs() >= least && !(is_event_time && (values[1] - values[0]).abs() < MIN_EVENT_SHIFT)
    }
}

pub struct Test {
    /// The largest shift that noise explains: half of the prediction interval.
    pub margin: f64,
    pub is_significant: bool,
}

/// How many figures and steps are tested together.
#[derive(Clone, Copy)]
pub struct Family(pub usize);

impl Family {
    /// Of Student's t, two-sided. `None` with no degree of freedom.
    pub fn critical_value(self, freedom: usize) -> Option<f64> {
        let significance = FAMILY_WISE_ERROR / self.0.max(1) as f64;
        Some(-StudentsT::new(0.0, 1.0, freedom as f64).ok()?.inverse_cdf(significance / 2.0))
    }

    /// Holds `later` against the prediction interval of the `earlier` runs. `None` where no spread was measured.
    ///
    /// A run varies by the spread between the earlier runs, and by at least what its own processes imply.
    pub fn test(self, earlier: &[Estimate], later: &Estimate) -> Option<Test> {
        let scale = Scale::of(earlier.iter().chain([later]).map(|run| run.value));
        let within = |run: &Estimate| (run.error / scale.unit_at(run.value)).powi(2);
        let values = Vec::from_iter(earlier.iter().map(|run| scale.apply(run.value)));
        let between = variance(&values);
        let of_earlier = between.max(median(&Vec::from_iter(earlier.iter().map(within)))?);
        let of_later = between.max(within(later));
        let processes = earlier.last()?.processes.min(later.processes);
        let freedom = (2 * (processes - 1)).min(MAX_FREEDOM_WITHIN_RUNS).max(earlier.len() - 1);
        let margin = self.critical_value(freedom)? * (of_earlier / earlier.len() as f64 + of_later).sqrt();
        Some(Test { margin, is_significant: (scale.apply(later.value) - mean(&values)).abs() > margin })
    }
}

/// Of values on a [`Scale`]; never below the floor.
pub fn variance(values: &[f64]) -> f64 {
    let center = mean(values);
    let squares: f64 = values.iter().map(|value| (value - center).powi(2)).sum();
    (squares / values.len().saturating_sub(1).max(1) as f64).max(MIN_SIGMA.powi(2))
}

/// Keeps their order. `scaled` gives an item's value on a [`Scale`].
pub fn without_outliers<T>(mut items: Vec<T>, scaled: impl Fn(&T) -> f64) -> Vec<T> {
    let mut values = Vec::from_iter(items.iter().map(&scaled));
    let center = median(&values).unwrap_or_default();
    let distance = |value: f64| (value - center).abs();
    values.sort_by(|one, other| distance(*one).total_cmp(&distance(*other)));
    // The most are tried first, since one outlier among the others would hide the next.
    let is_first_outlier = |at: &usize| distance(values[*at]) > OUTLIER_SIGMAS * variance(&values[..*at]).sqrt();
    if let Some(at) = (values.len() - values.len() / VALUES_PER_OUTLIER..values.len()).find(is_first_outlier) {
        items.retain(|item| distance(scaled(item)) < distance(values[at]));
    }
    items
}
