//! A round, and the readings that expressions take from rounds.

use crate::case::expr::{self, Elements, Expr, ReadingClass, Scope};
use crate::case::{Case, Reading};
use crate::model::machine::Machine;
use crate::model::protocol::{Ending, Job, Obstacle, Process};
use crate::model::value::{Evaluated, NoValue, median};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The share of the card's time that others may take. A desktop takes a few percent; a second compute process, half.
const MAX_CONTENTION: f64 = 0.2;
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
}

impl Round {
    /// Why this round's timing cannot be used, if it cannot.
    pub fn busy(&self) -> Option<String> {
        self.processes.values().find_map(|process| match (&process.obstacle, process.contention) {
            (Some(Obstacle::Busy(why)), _) => Some(why.clone()),
            (_, Some(share)) if share > MAX_CONTENTION => {
                Some(format!("the card was busy: something else took {:.0}% of it", 100.0 * share))
            }
            _ => None,
        })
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

/// Samples are pooled over `rounds`; a reading with one value a process is that of the first.
#[derive(Clone, Copy)]
pub struct Readings<'a> {
    pub machine: &'a Machine,
    pub jobs: &'a [Job],
    pub rounds: &'a [&'a Round],
}

fn unknown(why: impl Into<String>) -> NoValue {
    NoValue::Unknown(why.into())
}

fn process<'a>(round: Option<&&'a Round>, variant: &str) -> Evaluated<&'a Process> {
    round.and_then(|round| round.processes.get(variant)).ok_or_else(|| unknown(format!("`{variant}` did not run")))
}

impl<'a> Readings<'a> {
    pub fn new(machine: &'a Machine, jobs: &'a [Job], rounds: &'a [&'a Round]) -> Self {
        Self { machine, jobs, rounds }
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
        let mut pooled = Vec::new();
        for round in self.rounds {
            let process = process(Some(round), reading.variant())?;
            if let Some(why) = round.busy().as_deref().or(reading.withheld(process)) {
                return Err(unknown(why));
            }
            pooled.extend(reading.samples(process)?);
        }
        if pooled.is_empty() { Err(unknown(format!("{name} has no samples"))) } else { Ok(pooled) }
    }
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
        reading.observe(self.job(reading.variant()), process(self.rounds.first(), reading.variant()))
    }

    fn elements(&self, name: &str) -> Evaluated<Rc<dyn Elements>> {
        Ok(Rc::new(self.samples(name)?))
    }

    fn reduced(&self, reduction: &Expr) -> Option<Evaluated> {
        self.rounds.first()?.reduced.get(&reduction.to_string()).cloned()
    }
}
