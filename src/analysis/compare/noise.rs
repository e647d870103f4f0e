//! The noise model: how much a reading varies from one healthy process to the next.
//!
//! Most cases end after one round, so a run seldom shows its own spread. Each factor below is the largest ratio
//! between two processes that counts as noise. They are empirical; docs/history.md says what they rest on.

use crate::case::expr::Scope;
use crate::case::{Reading, StepReading};
use crate::judge::Readings;
use crate::model::machine::facts;
use crate::model::protocol::{Address, Job, Memory, Site, Step};
use crate::model::unit::Unit;
use crate::model::value::median;

const DEVICE_FACTOR: f64 = 1.08;
/// Copies on a shared host vary this much. It stays under 2, so that a slot of half the speed shows.
const COPY_FACTOR: f64 = 1.95;
/// Between PCIe links that are known to differ, a slower copy is likely to be real.
const COPY_FACTOR_ACROSS_LINKS: f64 = 1.25;
const HOST_FACTOR: f64 = 2.2;
/// The cap for host calls of microseconds: on one H100, a launch took 5.7 µs in one process and 28 in another.
const MAX_HOST_FACTOR: f64 = 8.0;
/// The cap for the shortest device times, and the factor for a number of unknown origin.
pub const MAX_FACTOR: f64 = 4.0;

/// In seconds: the host latency that falls between two events, for each operation enqueued between them.
const ENQUEUE_JITTER: f64 = 3e-6;
/// The same for work that is enqueued before it can start: on a held stream, or in a graph.
const PRE_ENQUEUED_JITTER: f64 = 1e-6;
/// In seconds: what the scheduler, a cold cache or a hypervisor adds to a host call.
const HOST_JITTER: f64 = 1e-3;

/// Each run's half-width in standard deviations. About 3 / √2, so that two add up to 3 sigma of their difference.
const SIGMAS: f64 = 2.1;
/// Turns a median absolute deviation (MAD) into the standard deviation of normal data: 1 / Φ⁻¹(3/4) = 1.4826, rounded.
const SIGMA_PER_MAD: f64 = 1.48;
/// The standard error of a median over that of a mean, for normal data: √(π / 2).
const MEDIAN_ERROR_RATIO: f64 = 1.25;

/// The hardware that a reading depends on, least noisy first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoiseSource {
    Device,
    Link,
    Host,
}

/// How far noise may have moved one run's reading, either way. Each of two runs gets the square root of a factor.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    pub source: NoiseSource,
    factor: f64,
    /// In the reading's unit.
    absolute: f64,
}

impl Tolerance {
    /// The model's tolerance for the reading `name`, or the spread measured in the run if that is wider.
    pub fn of(name: &str, readings: Readings, links_differ: bool) -> Self {
        let model = match Reading::parse(name) {
            Some(Reading::Live(_, _, fact)) => of_sensor(fact),
            Some(Reading::Step(variant, label, what)) => of_step(readings, variant, label, what, links_differ),
            Some(Reading::Variant(..) | Reading::Buffer(..)) | None => None,
        };
        let model = model.unwrap_or(Self { source: NoiseSource::Host, factor: HOST_FACTOR.sqrt(), absolute: 0.0 });
        Self { factor: model.factor.max((SIGMAS * measured_sigma(name, readings)).exp()), ..model }
    }

    pub fn upper(self, value: f64) -> f64 {
        value * self.factor + self.absolute
    }

    pub fn lower(self, value: f64) -> f64 {
        (value / self.factor - self.absolute).max(0.0)
    }
}

fn of_sensor(fact: &str) -> Option<Tolerance> {
    let (factor, absolute): (f64, f64) = match facts::find_live(fact)?.kind.unit() {
        Unit::HERTZ => (1.1, 0.0),
        // NVML averages power over a second, which is longer than most steps.
        Unit::WATTS => (2.0, 0.0),
        // The PCIe counter covers 20 ms, and an idle link still carries some tens of MB/s.
        Unit::RATE => (2.5, 0.5e9),
        // Temperature, in °C: it follows the room, and what the card did before.
        _ => (1.0, 12.0),
    };
    Some(Tolerance { source: NoiseSource::Device, factor: factor.sqrt(), absolute })
}

fn of_step(readings: Readings, variant: &str, label: &str, what: StepReading, links_differ: bool) -> Option<Tolerance> {
    let job = readings.job(variant)?;
    let step = job.step(label)?;
    let (clock, source) =
        if what == StepReading::Wall { (what, NoiseSource::Host) } else { (StepReading::Time, source_of(step, job)) };
    let seconds = readings.value(&Reading::Step(variant, label, clock).to_string()).ok()?.as_f64()?;
    let (factor, jitter, cap) = match source {
        NoiseSource::Device => (DEVICE_FACTOR, enqueue_jitter(step), MAX_FACTOR),
        NoiseSource::Link if links_differ => (COPY_FACTOR_ACROSS_LINKS, enqueue_jitter(step), MAX_FACTOR),
        NoiseSource::Link => (COPY_FACTOR, enqueue_jitter(step), MAX_FACTOR),
        NoiseSource::Host => (HOST_FACTOR, HOST_JITTER, MAX_HOST_FACTOR),
    };
    Some(Tolerance { source, factor: (factor.sqrt() * (1.0 + jitter / seconds)).min(cap.sqrt()), absolute: 0.0 })
}

/// The noisiest hardware that the step touches.
fn source_of(step: &Step, job: &Job) -> NoiseSource {
    let of_memory = |address: &Address| match job.buffer(&address.buffer).map(|buffer| buffer.memory) {
        Some(Memory::Device | Memory::Pool | Memory::Symbol) => NoiseSource::Device,
        Some(Memory::Pinned | Memory::Mapped) => NoiseSource::Link,
        // The host stages pageable memory, and serves the page faults of managed memory.
        Some(Memory::Pageable | Memory::Managed) | None => NoiseSource::Host,
    };
    let of_children = step.children().iter().map(|child| source_of(child, job));
    let sources = step.addresses().into_iter().map(of_memory).chain(of_children);
    match step.behavior().site {
        Site::Device => sources.max().unwrap_or(NoiseSource::Device),
        Site::Wait => NoiseSource::Device,
        Site::Host => NoiseSource::Host,
    }
}

fn enqueue_jitter(step: &Step) -> f64 {
    match step.children() {
        _ if step.hold => PRE_ENQUEUED_JITTER,
        _ if step.is_graph() => ENQUEUE_JITTER + PRE_ENQUEUED_JITTER,
        [] => ENQUEUE_JITTER,
        steps => step.repeat() as f64 * steps.iter().map(enqueue_jitter).sum::<f64>(),
    }
}

/// Of the reading's logarithm: the larger of its standard deviation across processes and its median's standard error.
fn measured_sigma(name: &str, readings: Readings) -> f64 {
    let logs = |values: Vec<f64>| Vec::from_iter(values.into_iter().map(f64::ln).filter(|log| log.is_finite()));
    let processes = logs(readings.per_round().iter().filter_map(|round| round.value(name).ok()?.as_f64()).collect());
    let samples = logs(readings.samples(name).unwrap_or_default());
    let standard_error = robust_sigma(&samples).map(|sigma| MEDIAN_ERROR_RATIO * sigma / (samples.len() as f64).sqrt());
    robust_sigma(&processes).into_iter().chain(standard_error).fold(0.0, f64::max)
}

/// Estimates the standard deviation from the MAD, which outliers barely affect.
fn robust_sigma(values: &[f64]) -> Option<f64> {
    let center = median(values)?;
    Some(SIGMA_PER_MAD * median(&Vec::from_iter(values.iter().map(|value| (value - center).abs())))?)
}
