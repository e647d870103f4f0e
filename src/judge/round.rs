//! A round, and the readings that expressions take from rounds.

use super::load::{self, Exposed, MAX_LIGHT_SHARE, Scenario, Typical};
use crate::case::expr::{self, Elements, Expr, ReadingClass, Scope};
use crate::case::{Case, Reading, StepReading};
use crate::model::machine::Machine;
use crate::model::protocol::{Ending, Job, Load, Obstacle, Position, Process, Stalls};
use crate::model::value::{Evaluated, NoValue, median};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Errors that a sound case can get only because another process takes memory or time.
const CONTENTION_ERRORS: [&str; 2] = ["CUDA_ERROR_OUT_OF_MEMORY", "CUDA_ERROR_LAUNCH_TIMEOUT"];

/// Each variant once, in a fresh process. A round that goes wrong ends early.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// By variant, in the order in which they ran.
    pub processes: IndexMap<String, Process>,
    /// The value of each reduction of the round's buffers, keyed by its expression.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reduced: BTreeMap<String, Evaluated>,
    /// The same for trials that left other buffers than the first, by [`Round::saved_key`].
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reduced_in_trials: BTreeMap<String, BTreeMap<String, Evaluated>>,
}

impl Round {
    /// What took the card or its link, where that was more than a light load.
    pub fn busy(&self) -> Option<String> {
        self.processes.values().find_map(|process| match (&process.obstacle, process.contention) {
            (Some(Obstacle::Busy(why)), _) => Some(why.clone()),
            (_, Some(share)) if share > MAX_LIGHT_SHARE => {
                let of_older_runs =
                    Load { card: Some(Stalls { share, shortest: 0.0, longest: 0.0 }), ..Load::default() };
                load::describe_heavy(process.load.unwrap_or(of_older_runs))
            }
            _ => None,
        })
    }

    /// What any of its processes saw: each probes only briefly.
    pub(super) fn load(&self) -> Load {
        self.processes.values().filter_map(|process| process.load).fold(Load::default(), |all, one| Load {
            card: Stalls::merge(all.card, one.card),
            host: Stalls::merge(all.host, one.host),
            link: all.link.into_iter().chain(one.link).reduce(f64::max),
        })
    }

    /// The number of the buffers that a variant saved for the trial at this position.
    pub fn saved(&self, variant: &str, at: Position) -> Option<usize> {
        self.processes.get(variant)?.trials.at(at).map_or(Some(0), |trial| trial.saved)
    }

    /// Those numbers for all variants, as text. `None` where they are the first trial's.
    pub fn saved_key(&self, at: Position) -> Option<String> {
        let numbers = |at| Vec::from_iter(self.processes.keys().map(|variant| self.saved(variant, at)));
        let words = numbers(at).into_iter().map(|number| number.map_or("none".into(), |number| number.to_string()));
        (numbers(at) != numbers(Position::FIRST)).then(|| Vec::from_iter(words).join(","))
    }

    /// Whether the driver kept a process off the card altogether.
    pub fn was_refused(&self) -> bool {
        self.processes.values().any(|process| matches!(process.obstacle, Some(Obstacle::Busy(_))))
    }

    /// Whether the process failed on a busy card, in a way that the other load can explain. An outside
    /// program does not say why it failed.
    pub(super) fn contention_explains(&self, process: &Process) -> bool {
        let was_starved = process.ending == Ending::Timeout
            || process.errors.first().is_some_and(|first| CONTENTION_ERRORS.contains(&first.error.as_str()))
            || process.programs.iter().any(|end| end.exit_code != 0);
        matches!(process.obstacle, Some(Obstacle::Busy(_))) || (was_starved && self.busy().is_some())
    }

    pub(super) fn failed_from_contention(&self) -> bool {
        self.processes.values().any(|process| self.contention_explains(process))
    }
}

/// Evaluates every reduction that the case applies to the buffers in `scope`, for [`Round::reduced`].
pub fn reduce(case: &Case, scope: &dyn Scope) -> BTreeMap<String, Evaluated> {
    let mut reduced = BTreeMap::new();
    let mut pending: Vec<&Expr> = case.exprs().collect();
    while let Some(expr) = pending.pop() {
        if expr.reduces_buffers() {
            reduced.entry(expr.to_string()).or_insert_with(|| expr::evaluate(expr, scope));
        } else {
            pending.extend(expr.children());
        }
    }
    reduced
}

/// Samples are pooled over `rounds`; any other reading is that of the first round, at `position`.
#[derive(Clone, Copy)]
pub struct Readings<'a> {
    pub machine: &'a Machine,
    pub jobs: &'a [Job],
    pub rounds: &'a [&'a Round],
    pub position: Position,
    scenario: Scenario<'a>,
    /// All that are judged, of which `rounds` may be one.
    judged: &'a [&'a Round],
}

fn unknown(why: impl Into<String>) -> NoValue {
    NoValue::Unknown(why.into())
}

fn process<'a>(round: Option<&&'a Round>, variant: &str) -> Evaluated<&'a Process> {
    round.and_then(|round| round.processes.get(variant)).ok_or_else(|| unknown(format!("`{variant}` did not run")))
}

impl<'a> Readings<'a> {
    pub fn new(machine: &'a Machine, jobs: &'a [Job], rounds: &'a [&'a Round]) -> Self {
        Self { machine, jobs, rounds, position: Position::FIRST, scenario: Scenario::AsMeasured, judged: rounds }
    }

    pub(super) fn at(self, position: Position) -> Self {
        Self { position, ..self }
    }

    pub(super) fn assuming(self, scenario: Scenario<'a>) -> Self {
        Self { scenario, ..self }
    }

    /// One for each distinct result among the trials, as far as buffers tell them apart.
    pub fn per_saved_result(self, case: &Case) -> Vec<Self> {
        let buffers = Vec::from_iter(case.readings().filter(|reading| matches!(reading, Reading::Buffer(..))));
        super::views::views(self, &buffers).0.into_iter().map(|view| view.readings).collect()
    }

    /// Each round alone. With no rounds there is still one view, of the machine and the compiler.
    pub fn per_round(self) -> Vec<Self> {
        let views: Vec<Self> = self.rounds.chunks(1).map(|rounds| Self { rounds, ..self }).collect();
        if views.is_empty() { vec![self] } else { views }
    }

    pub fn job(&self, variant: &str) -> Option<&'a Job> {
        self.jobs.iter().find(|job| job.variant == variant)
    }

    pub(super) fn sample_count(&self, name: &str) -> usize {
        self.samples(name).map_or(0, |samples| samples.as_slice().len())
    }

    /// Given one round: a single sample says nothing of its own spread, so a second process must then agree.
    pub(super) fn min_rounds<'e>(&self, exprs: impl Iterator<Item = &'e Expr>) -> usize {
        let has_one_sample = |(name, class)| class == ReadingClass::Noisy || self.sample_count(name) == 1;
        if exprs.flat_map(Expr::readings).any(has_one_sample) { 2 } else { 1 }
    }

    pub fn samples(&self, name: &str) -> Evaluated<Vec<f64>> {
        let reading = Reading::parse(name).filter(|reading| reading.is_series());
        let reading = reading.ok_or_else(|| unknown(format!("{name} was not read")))?;

        let is_pooled = matches!(self.scenario, Scenario::Level | Scenario::WithoutOutliers);
        let overall = is_pooled.then(|| fastest_and_median(reading, self.judged)).flatten().unwrap_or_default();
        let mut pooled = Vec::new();
        for round in self.rounds {
            let process = process(Some(round), reading.variant())?;
            if let Some(why) = reading.withheld(process) {
                return Err(unknown(why));
            }
            pooled.extend(self.adjusted(reading, round, reading.samples(process)?, overall));
        }
        if pooled.is_empty() { Err(unknown(format!("{name} has no samples"))) } else { Ok(pooled) }
    }

    fn adjusted(&self, reading: Reading, round: &Round, samples: Vec<f64>, [fastest, all]: [f64; 2]) -> Vec<f64> {
        if matches!(self.scenario, Scenario::AsMeasured) {
            return samples;
        }
        let (name, seconds) = (reading.to_string(), seconds(reading, round));
        let typical = Typical { fastest, median: all, own_median: median(&seconds).unwrap_or_default() };
        let exposed = Exposed::of(reading, self.job(reading.variant()), round);
        let adjust = |(sample, measured): (f64, f64)| match exposed.seconds(self.scenario, &name, measured, typical) {
            seconds if seconds == measured => sample,
            seconds if matches!(reading, Reading::Step(_, _, StepReading::Rate)) => sample * measured / seconds,
            seconds => seconds,
        };
        samples.into_iter().zip(seconds).map(adjust).collect()
    }
}

/// A series' samples in one round or, for a rate, the times behind them.
fn seconds(reading: Reading, round: &Round) -> Vec<f64> {
    let timed = if let Reading::Step(variant, label, StepReading::Rate) = reading {
        Reading::Step(variant, label, StepReading::Time)
    } else {
        reading
    };
    round.processes.get(reading.variant()).and_then(|process| timed.samples(process).ok()).unwrap_or_default()
}

fn fastest_and_median(reading: Reading, rounds: &[&Round]) -> Option<[f64; 2]> {
    let seconds = Vec::from_iter(rounds.iter().flat_map(|round| seconds(reading, round)));
    Some([seconds.iter().copied().reduce(f64::min)?, median(&seconds)?])
}

impl Scope for Readings<'_> {
    fn value(&self, name: &str) -> Evaluated {
        if name == crate::case::UNDECIDED {
            return Err(unknown("a condition is still TODO"));
        }
        let Some(reading) = Reading::parse(name) else { return self.machine.read(name) };
        if reading.is_series() {
            // Sorting would put a NaN at one end, out of sight.
            let samples = self.samples(name)?;
            let median = median(&samples).filter(|_| !samples.iter().any(|sample| sample.is_nan()));
            return Ok(median.unwrap_or(f64::NAN).into());
        }
        reading.observe(self.job(reading.variant()), process(self.rounds.first(), reading.variant()), self.position)
    }

    fn elements(&self, name: &str) -> Evaluated<Rc<dyn Elements>> {
        Ok(Rc::new(self.samples(name)?))
    }

    fn reduced(&self, reduction: &Expr) -> Option<Evaluated> {
        let round = self.rounds.first()?;
        let reduced =
            round.saved_key(self.position).map_or(Some(&round.reduced), |key| round.reduced_in_trials.get(&key));
        reduced?.get(&reduction.to_string()).cloned()
    }
}
