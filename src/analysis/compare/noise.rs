//! How far a reading moves from one healthy process to the next, by what it measures.
//!
//! Most cases end after one round, so a run seldom shows its own spread. The factors are those between
//! two processes; docs/history.md gives the readings that they rest on.

use crate::case::expr::Scope;
use crate::case::{Reading, StepReading};
use crate::judge::Readings;
use crate::model::protocol::{Address, Job, Memory, Site, Step};
use crate::model::unit::Unit;
use crate::model::value::median;

const KERNEL: f64 = 1.08;
/// A shared host's copies swing this much. It stays under 2, so that a slot of half the speed shows.
const COPY: f64 = 1.95;
/// Between links that are known to differ, a slower copy needs no other explanation.
const COPY_OVER_ANOTHER_LINK: f64 = 1.25;
const HOST: f64 = 2.2;
/// Of the host's calls that take microseconds: on one H100, a launch took 5.7 µs in one process and 28 in another.
const SHORT_CALL: f64 = 8.0;
/// Of the shortest device times, and of a number about which nothing is known.
pub const WIDEST: f64 = 4.0;

/// In seconds: the host's delay that gets between two events, for each operation queued there.
const QUEUEING: f64 = 3e-6;
/// The same where the stream is held, or a graph is launched.
const QUEUEING_AHEAD: f64 = 1e-6;
/// In seconds: what the scheduler, a cold cache or a hypervisor adds to a call.
const HOST_DELAY: f64 = 1e-3;

/// Each of two runs reaches this many deviations, which keeps their difference within three of its own.
const DEVIATIONS: f64 = 2.1;

/// Where a reading's time goes, steadiest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Card,
    Link,
    Host,
}

/// One run's half of the noise: its reading could as well have been `value * factor + slack`, or the reverse.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    pub place: Place,
    factor: f64,
    slack: f64,
}

impl Reach {
    /// The model for the reading `name`, or the spread that the run holds if that is wider.
    pub fn of(name: &str, readings: Readings, links_differ: bool) -> Self {
        let model = match Reading::parse(name) {
            Some(Reading::Live(_, _, fact)) => of_sensor(fact),
            Some(Reading::Step(variant, label, what)) => of_step(readings, variant, label, what, links_differ),
            _ => None,
        };
        let model = model.unwrap_or(Self { place: Place::Host, factor: HOST.sqrt(), slack: 0.0 });
        Self { factor: model.factor.max((DEVIATIONS * held_spread(name, readings)).exp()), ..model }
    }

    pub fn raise(self, value: f64) -> f64 {
        value * self.factor + self.slack
    }

    pub fn lower(self, value: f64) -> f64 {
        (value / self.factor - self.slack).max(0.0)
    }
}

fn of_sensor(fact: &str) -> Option<Reach> {
    let (between_processes, slack): (f64, f64) = match crate::model::machine::facts::find_live(fact)?.kind.unit() {
        Unit::HERTZ => (1.1, 0.0),
        // NVML averages power over a second, which is longer than most steps.
        Unit::WATTS => (2.0, 0.0),
        // The counter covers 20 ms, and an idle link still carries some tens of MB/s.
        Unit::RATE => (2.5, 0.5e9),
        // In degrees: it follows the room, and what the card did before.
        _ => (1.0, 12.0),
    };
    Some(Reach { place: Place::Card, factor: between_processes.sqrt(), slack })
}

fn of_step(readings: Readings, variant: &str, label: &str, what: StepReading, links_differ: bool) -> Option<Reach> {
    let job = readings.jobs.iter().find(|job| job.variant == variant)?;
    let step = job.step(label)?;
    let (clock, place) = if what == StepReading::Wall { ("wall", Place::Host) } else { ("time", place_of(step, job)) };
    let seconds = readings.value(&format!("{variant}.{label}.{clock}")).ok()?.as_f64()?;
    let (between_processes, delay) = match place {
        Place::Card => (KERNEL, queueing(step)),
        Place::Link => (if links_differ { COPY_OVER_ANOTHER_LINK } else { COPY }, queueing(step)),
        Place::Host => (HOST, HOST_DELAY),
    };
    let widest = if place == Place::Host { SHORT_CALL } else { WIDEST };
    let factor = (between_processes.sqrt() * (1.0 + delay / seconds)).min(widest.sqrt());
    Some(Reach { place, factor, slack: 0.0 })
}

/// The least steady place that the step touches.
fn place_of(step: &Step, job: &Job) -> Place {
    let of_memory = |address: &Address| {
        match job.buffer(&address.buffer).map(|buffer| buffer.memory) {
            Some(Memory::Device | Memory::Pool | Memory::Symbol) => Place::Card,
            Some(Memory::Pinned | Memory::Mapped) => Place::Link,
            // The host stages pageable memory, and serves the faults of managed memory.
            Some(Memory::Pageable | Memory::Managed) | None => Place::Host,
        }
    };
    let own = step.addresses().into_iter().map(of_memory);
    match step.behavior().site {
        Site::Device => {
            own.chain(step.children().iter().map(|inner| place_of(inner, job))).max().unwrap_or(Place::Card)
        }
        Site::Wait => Place::Card,
        Site::Host => Place::Host,
    }
}

fn queueing(step: &Step) -> f64 {
    match step.children() {
        _ if step.hold => QUEUEING_AHEAD,
        _ if step.is_graph() => QUEUEING + QUEUEING_AHEAD,
        [] => QUEUEING,
        steps => step.repeat() as f64 * steps.iter().map(queueing).sum::<f64>(),
    }
}

/// The deviation of the reading's logarithm: between its processes, or of the median of its samples.
fn held_spread(name: &str, readings: Readings) -> f64 {
    /// How much less sure a median is than a mean.
    const OF_A_MEDIAN: f64 = 1.25;
    let logs = |values: Vec<f64>| Vec::from_iter(values.into_iter().map(f64::ln).filter(|log| log.is_finite()));
    let alone = |rounds| Readings { rounds, ..readings }.value(name).ok()?.as_f64();
    let processes = logs(readings.rounds.chunks(1).filter_map(alone).collect());
    let samples = logs(readings.samples(name).unwrap_or_default());
    let within = spread(&samples).map(|deviation| OF_A_MEDIAN * deviation / (samples.len() as f64).sqrt());
    spread(&processes).into_iter().chain(within).fold(0.0, f64::max)
}

/// A standard deviation that outliers do not move.
fn spread(values: &[f64]) -> Option<f64> {
    const PER_MEDIAN_DEVIATION: f64 = 1.48;
    let middle = median(values)?;
    Some(PER_MEDIAN_DEVIATION * median(&Vec::from_iter(values.iter().map(|value| (value - middle).abs())))?)
}
