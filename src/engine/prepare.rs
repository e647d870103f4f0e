//! Reads, admits and compiles cases, so that a mistake in any shows before the first one runs.

use super::{Host, Observer, Progress, Stop, Target};
use crate::case::expr;
use crate::case::{Case, Edit, Folder, Selected, Source};
use crate::compile::{self, Builder};
use crate::engine::plan::{Plan, PlanError, Planner};
use crate::judge::Outcome;
use crate::model::diagnostic::{Diagnostic, suggestion};
use crate::model::machine::Machine;
use crate::model::protocol::architecture_number;
use crate::model::value::Value;
use crate::process::supervisor::interrupt;
use crate::store::record::KernelReport;
use std::sync::Mutex;

/// The oldest architecture that both NVRTC 12 and 13 compile for.
pub const USUAL_ARCHITECTURE: u32 = 75;
/// Each compiler process takes a few hundred MB.
const MOST_COMPILERS: usize = 8;

pub struct Prepared {
    pub case: Case,
    /// Empty where the case could not be compiled here.
    pub plan: Plan,
    /// Why it can get no verdict here, with the outcome that it gets instead.
    pub blocked_by: Option<(Outcome, String)>,
    /// It is `opt-in`, and was not named.
    pub is_passed_over: bool,
    /// One of its `requires` is false on this machine.
    pub is_ruled_out: bool,
}

/// A case as it reads for one architecture.
struct Reading {
    case: Case,
    machine: Machine,
    arch: String,
}

impl Host {
    /// With `--fetch-nvrtc`, installs the compilers that the station and these cases lack.
    pub fn fetch_compilers(&mut self, target: &mut Target, cases: &[Selected], observer: Observer) -> Result<(), Stop> {
        if !self.setup.fetch_nvrtc {
            return Ok(());
        }
        let fetch = |host: &Self, needs: compile::Needs| match host.compilers.choose(needs) {
            Ok(_) => Ok(()),
            Err(_) => compile::fetch(&host.scratch, needs, |version| observer(Progress::Fetching { version })),
        };
        let stopped = |why| if interrupt::happened() { Stop::Interrupted } else { Stop::Failed(why) };
        fetch(self, self.usual_needs(target)).map_err(stopped)?;
        self.compilers.add_fetched(&self.scratch);
        self.name_compiler(target);
        let builder = Builder::new(&self.scratch);
        for reading in cases.iter().filter_map(|selected| self.read(target, &selected.source).ok()) {
            for needs in self.planner(&builder, &reading).needs_of(&reading.case) {
                fetch(self, needs).map_err(stopped)?;
            }
        }
        self.compilers.add_fetched(&self.scratch);
        Ok(())
    }

    /// One result for each case, in order.
    pub fn prepare_each(
        &self,
        target: &Target,
        cases: &[Selected],
        observer: Observer,
    ) -> Vec<Result<Prepared, Vec<Diagnostic>>> {
        let builder = Builder::new(&self.scratch);
        let mut results: Vec<_> = cases.iter().map(|_| Err(Vec::new())).collect();
        let queue = Mutex::new(cases.iter().zip(&mut results));
        let next = || queue.lock().ok()?.next().filter(|_| !interrupt::happened());
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_COMPILERS).min(cases.len());
        std::thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| {
                    while let Some((selected, result)) = next() {
                        observer(Progress::Compiling { case: &selected.source.name });
                        *result = self.prepare(&builder, target, selected);
                    }
                });
            }
        });
        results
    }

    pub fn prepare_all(&self, target: &Target, cases: &[Selected], observer: Observer) -> Result<Vec<Prepared>, Stop> {
        let (mut prepared, mut mistakes) = (Vec::new(), Vec::new());
        for result in self.prepare_each(target, cases, observer) {
            result.map_or_else(|found| mistakes.extend(found), |case| prepared.push(case));
        }
        match mistakes.is_empty() {
            _ if interrupt::happened() => Err(Stop::Interrupted),
            true => Ok(prepared),
            false => Err(Stop::Invalid(mistakes)),
        }
    }

    fn planner<'a>(&'a self, builder: &'a Builder, reading: &'a Reading) -> Planner<'a> {
        Planner { builder, compilers: &self.compilers, machine: &reading.machine, arch: &reading.arch }
    }

    /// With no card and no `--arch`, for the oldest architecture that the case's `requires` allows.
    fn read(&self, target: &Target, source: &Source) -> Result<Reading, Vec<Diagnostic>> {
        let read_for = |arch: String| {
            let mut machine = target.machine.clone();
            machine.set_architecture(architecture_number(&arch).unwrap_or(USUAL_ARCHITECTURE));
            Ok(Reading { case: Case::read(source, &self.edits, &machine)?, machine, arch })
        };
        if let Some(arch) = target.architecture().map(|number| format!("sm_{number}")).or(self.setup.arch.clone()) {
            return read_for(arch);
        }
        let usual = read_for(format!("sm_{USUAL_ARCHITECTURE}"))?;
        let allows = |number: &&u32| {
            let mut machine = target.machine.clone();
            machine.set_architecture(**number);
            !is_ruled_out(&usual.case, &machine)
        };
        let known = self.compilers.choose(self.usual_needs(target)).map_or(&[][..], |compiler| &compiler.architectures);
        let (newer, older): (Vec<&u32>, Vec<&u32>) = known.iter().partition(|number| **number >= USUAL_ARCHITECTURE);
        match newer.into_iter().chain(older.into_iter().rev()).find(allows) {
            Some(number) if *number != USUAL_ARCHITECTURE => read_for(format!("sm_{number}")),
            _ => Ok(usual),
        }
    }

    fn prepare(&self, builder: &Builder, target: &Target, selected: &Selected) -> Result<Prepared, Vec<Diagnostic>> {
        let reading = self.read(target, &selected.source)?;
        let case = &reading.case;
        let is_ruled_out = is_ruled_out(case, &reading.machine);
        let planned = if is_ruled_out { Ok(Plan::default()) } else { self.planner(builder, &reading).plan(case) };
        let without_compiler = |why| (if self.setup.require_compiler { Outcome::Error } else { Outcome::Skipped }, why);
        let (plan, uncompiled) = match planned {
            Ok(plan) => (plan, None),
            Err(PlanError::Invalid(mistakes)) => return Err(mistakes),
            Err(PlanError::NoCompiler(why)) => (Plan::default(), Some(without_compiler(why))),
            Err(PlanError::Failed(why)) => (Plan::default(), Some((Outcome::Error, why))),
        };
        // The harness's own kernels need a compiler too.
        let needs_support = target.card.is_ok() && plan.jobs.iter().any(|job| job.calls_cuda());
        let unsupported =
            || self.compilers.choose(self.usual_needs(target)).err().filter(|_| needs_support).map(without_compiler);
        let is_passed_over = case.is_opt_in() && !selected.named;
        let skip = match &target.card {
            _ if is_passed_over => Some("it is opt-in, and runs only when named".into()),
            Err(why) if case.needs_gpu() && !is_ruled_out => Some(format!("no GPU: {why}")),
            Err(_) => unmet_requirement(case, &reading.machine),
            Ok(_) => unmet_requirement(case, &reading.machine).or_else(|| unknown_size(case)),
        };
        let driver_failure = target.card.as_ref().err().filter(|_| target.is_driver_broken && case.needs_gpu());
        let driver_failure = driver_failure.filter(|_| !is_passed_over && !is_ruled_out);
        let blocked_by = match (uncompiled.or_else(unsupported), skip) {
            _ if let Some(why) = driver_failure => Some((Outcome::Error, why.clone())),
            (Some((Outcome::Skipped, why)), Some(skip)) => Some((Outcome::Skipped, format!("{skip}; {why}"))),
            (uncompiled, skip) => uncompiled.or(skip.map(|why| (Outcome::Skipped, why))),
        };
        Ok(Prepared { case: reading.case, plan, blocked_by, is_passed_over, is_ruled_out })
    }
}

fn is_ruled_out(case: &Case, machine: &Machine) -> bool {
    case.requires.iter().any(|condition| expr::evaluate(&condition.expr, machine) == Ok(Value::Bool(false)))
}

fn unmet_requirement(case: &Case, machine: &Machine) -> Option<String> {
    case.requires.iter().find_map(|condition| {
        let facts: indexmap::IndexSet<String> =
            condition.expr.readings().map(|(name, _)| format!("{name} is {}", machine.display(name))).collect();
        let facts = if facts.is_empty() { "it is false".into() } else { Vec::from_iter(facts).join(", ") };
        (expr::evaluate(&condition.expr, machine) != Ok(Value::Bool(true)))
            .then(|| format!("requires `{}`, but {facts}", condition.text))
    })
}

fn unknown_size(case: &Case) -> Option<String> {
    case.assumed.first().map(|fact| format!("the case sizes itself from {fact}, which is unknown on this machine"))
}

impl Prepared {
    pub fn kernels(&self) -> Vec<KernelReport> {
        let kernels =
            self.plan.jobs.iter().filter_map(|job| Some((job, job.module.as_ref()?))).flat_map(|(job, module)| {
                module.kernels.iter().map(|(name, kernel)| KernelReport {
                    variant: job.variant.clone(),
                    kernel: name.clone(),
                    arch: module.arch.clone(),
                    resources: kernel.resources,
                })
            });
        kernels.collect()
    }

    /// What `gpu-repro run` takes to find the case again.
    pub fn argument(&self) -> String {
        let source = &self.case.source;
        let is_in_library = std::path::Path::new(&source.path).parent() == Some("cases".as_ref());
        if matches!(source.folder, Folder::BuiltIn) || is_in_library {
            source.name.clone()
        } else {
            source.path.clone()
        }
    }
}

/// An override that changes nothing is a mistake, unless it is for a known case that is not being run.
pub fn unused_edits(edits: &[Edit], cases: &[&Case], known: &[String]) -> Vec<Diagnostic> {
    let unused = edits.iter().filter(|change| cases.iter().all(|case| !case.edits.contains(change)));
    let mistakes = unused.filter_map(|change| {
        let concerned: Vec<&&Case> =
            cases.iter().filter(|case| change.case.as_deref().is_none_or(|name| name == case.name())).collect();
        let (why, help) = match &change.case {
            Some(name) if concerned.is_empty() && known.contains(name) => return None,
            Some(name) if concerned.is_empty() => (format!("there is no case `{name}`"), suggestion(name, known)),
            _ => {
                let params = concerned.iter().flat_map(|case| &case.variants).flat_map(|variant| variant.params.keys());
                let keys: indexmap::IndexSet<&str> = params.map(String::as_str).chain(["expected", "rounds"]).collect();
                (format!("no case that it applies to has a param `{}`", change.key), suggestion(&change.key, keys))
            }
        };
        Some(Diagnostic { help, ..Diagnostic::new(format!("--set {change} has no effect: {why}")) })
    });
    mistakes.collect()
}
