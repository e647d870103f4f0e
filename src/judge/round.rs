//! A round, and the readings that expressions take from rounds.

use crate::case::expr::{self, Elements, Expr, ReadingClass, Scope};
use crate::case::{Case, Reading, StepReading, VariantReading};
use crate::model::machine::Machine;
use crate::model::protocol::{Ending, Job, Obstacle, Output, Process, Resources, StepReadings, Word, cuda_error};
use crate::model::value::{Evaluated, NoValue, Value, median};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::rc::Rc;

/// A desktop takes a few percent; a second compute process takes half.
const BUSY_SHARE: f64 = 0.2;
/// What a sound case can meet only because another process takes memory or time.
const ERRORS_OF_CROWDING: [&str; 2] = ["CUDA_ERROR_OUT_OF_MEMORY", "CUDA_ERROR_LAUNCH_TIMEOUT"];

/// Each variant once, in a fresh process. A round that goes wrong ends early.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// By variant, in the order in which they ran.
    pub processes: IndexMap<String, Process>,
    /// What expressions made of the round's buffers, by the expression.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reduced: BTreeMap<String, Evaluated>,
}

impl Round {
    /// Why this round's timing cannot be used, if it cannot.
    pub fn busy(&self) -> Option<String> {
        self.processes.values().find_map(|process| match (&process.obstacle, process.contention) {
            (Some(Obstacle::Busy(why)), _) => Some(why.clone()),
            (_, Some(share)) if share > BUSY_SHARE => {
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
    pub(super) fn crowded_out(&self, process: &Process) -> bool {
        let ran_short = process.ending == Ending::Timeout
            || process.errors.first().is_some_and(|first| ERRORS_OF_CROWDING.contains(&first.error.as_str()))
            || process.programs.iter().any(|end| end.exit_code != 0);
        matches!(process.obstacle, Some(Obstacle::Busy(_))) || (ran_short && self.busy().is_some())
    }

    pub(super) fn was_crowded_out(&self) -> bool {
        self.processes.values().any(|process| self.crowded_out(process))
    }
}

/// All that the case takes from the buffers in `scope`, for [`Round::reduced`].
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

fn step<'a>(process: &'a Process, label: &str) -> Evaluated<&'a StepReadings> {
    process.steps.get(label).ok_or_else(|| unknown(format!("`{label}` was not reached")))
}

fn text(output: &Output, name: &str) -> Evaluated {
    if output.truncated {
        return Err(unknown(format!("{name} is cut short, at {} MiB", Output::MAX_BYTES >> 20)));
    }
    Ok(output.text.as_str().into())
}

impl Readings<'_> {
    pub fn sample_count(&self, name: &str) -> usize {
        self.samples(name).map_or(0, |samples| samples.as_slice().len())
    }

    /// Whether a reading that varies has just one value here.
    pub(super) fn is_lone(&self, name: &str, class: ReadingClass) -> bool {
        class == ReadingClass::Noisy || self.sample_count(name) == 1
    }

    pub fn samples(&self, name: &str) -> Evaluated<Vec<f64>> {
        let reading = Reading::parse(name).filter(|reading| reading.is_series());
        let reading = reading.ok_or_else(|| unknown(format!("{name} was not read")))?;
        let mut pooled = Vec::new();
        for round in self.rounds {
            let process = process(Some(round), reading.variant())?;
            round.busy().map_or(Ok(()), |why| Err(unknown(why)))?;
            let Reading::Step(_, label, what) = reading else {
                pooled.extend(process.driver_init);
                continue;
            };
            let step = step(process, label)?;
            step.withheld.as_ref().map_or(Ok(()), |why| Err(unknown(why)))?;
            pooled.extend(what.samples(step));
        }
        if pooled.is_empty() { Err(unknown(format!("{name} has no samples"))) } else { Ok(pooled) }
    }

    fn resources(&self, variant: &str, label: &str) -> Option<Resources> {
        let job = self.jobs.iter().find(|job| job.variant == variant)?;
        let step = job.step(label)?;
        job.module.as_ref()?.kernels.get(step.kernel()?)?.resources
    }

    fn of_step(&self, variant: &str, label: &str, what: StepReading, name: &str) -> Evaluated {
        let resources =
            || self.resources(variant, label).ok_or_else(|| unknown(format!("the compiler did not report {name}")));
        let process = || process(self.rounds.first(), variant);
        // A pass that failed says more than the first one.
        let programs = || Ok(process()?.programs.iter().filter(|end| end.label.as_deref() == Some(label)));
        let unfinished = || unknown(format!("`{label}` did not end"));
        let program = || programs()?.find(|end| end.exit_code != 0).or(programs()?.next()).ok_or_else(unfinished);
        match what {
            StepReading::Registers => Ok(resources()?.registers.into()),
            StepReading::LocalBytes => Ok(resources()?.local_bytes.into()),
            StepReading::SpillBytes => Ok(resources()?.spill_bytes.into()),
            StepReading::ExitCode => Ok(program()?.exit_code.into()),
            StepReading::Stdout => text(&program()?.stdout, name),
            StepReading::Stderr => text(&program()?.stderr, name),
            _ => match process()?.errors.iter().find(|error| error.labels.iter().any(|own| own == label)) {
                Some(error) => Ok(error.error.as_str().into()),
                None => step(process()?, label).map(|_| cuda_error::NONE.into()),
            },
        }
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
            let middle = median(&samples).filter(|_| !samples.iter().any(|sample| sample.is_nan()));
            return Ok(middle.unwrap_or(f64::NAN).into());
        }
        let process = || process(self.rounds.first(), reading.variant());
        match reading {
            Reading::Step(variant, label, what) => self.of_step(variant, label, what, name),
            Reading::Live(_, label, fact) => step(process()?, label)?
                .gpu
                .get(fact)
                .cloned()
                .unwrap_or_else(|| Err(unknown(format!("{name} was not read")))),
            Reading::Variant(_, VariantReading::Stdout) => text(&process()?.stdout, name),
            Reading::Variant(_, VariantReading::Stderr) => text(&process()?.stderr, name),
            Reading::Variant(_, VariantReading::Ending) => Ok(process()?.ending.word().into()),
            Reading::Variant(_, VariantReading::Error) => {
                Ok(Value::from(process()?.errors.first().map_or(cuda_error::NONE, |first| &first.error)))
            }
            _ => Err(unknown(format!("{name} was not read"))),
        }
    }

    fn elements(&self, name: &str) -> Evaluated<Rc<dyn Elements>> {
        Ok(Rc::new(self.samples(name)?))
    }

    fn reduced(&self, reduction: &Expr) -> Option<Evaluated> {
        self.rounds.first()?.reduced.get(&reduction.to_string()).cloned()
    }
}
