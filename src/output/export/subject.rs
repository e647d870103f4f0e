//! What an export is made from: plain data, taken from a case and its jobs.

use crate::case::expr::{self, Expr, ExprNode, ReadingClass};
use crate::case::{Case, Condition, Description, Kernel, Variant};
use crate::compile::flags;
use crate::model::files::Files;
use crate::model::machine::Machine;
use crate::model::protocol::Job;
use crate::model::value::Value;
use indexmap::IndexMap;
use std::collections::BTreeSet;

pub struct Subject<'a> {
    pub name: &'a str,
    pub story: &'a Description,
    /// As written, like `valid`, `symptom` and `figures`.
    pub requires: Vec<&'a str>,
    pub valid: Vec<&'a str>,
    pub symptom: Vec<&'a str>,
    pub figures: Vec<(&'a str, &'a str)>,
    pub rounds: Option<u64>,
    /// All that conditions and figures read, such as `debug.blur.time`, `debug.blurred` and `debug.blurred[3]`.
    pub readings: BTreeSet<String>,
    /// The card that sizes were worked out for.
    pub card: Option<&'a str>,
    /// The facts that sizes needed and no card told, with the values that stood in.
    pub assumed: Vec<String>,
    pub variants: Vec<SubjectVariant<'a>>,
    pub files: &'a Files,
}

pub struct SubjectVariant<'a> {
    pub job: &'a Job,
    /// With their units.
    pub params: IndexMap<&'a str, String>,
    /// The params that are whole numbers, which lend their names to the program's numbers.
    pub numbers: IndexMap<&'a str, i128>,
    /// False where the code is for whichever card runs it.
    pub names_architecture: bool,
    /// Where the kernel's own headers are, among the case's files.
    pub include_folders: BTreeSet<String>,
}

impl<'a> Subject<'a> {
    /// `machine` is the one that the case was read for.
    pub fn of(case: &'a Case, jobs: &'a [Job], machine: &'a Machine) -> Self {
        let written = |conditions: &'a [Condition]| conditions.iter().map(|one| one.text.as_str()).collect();
        let figure = |(name, expr): (&'a String, &Expr)| {
            (name.as_str(), case.source.text.get(expr.span.start..expr.span.end).unwrap_or_default())
        };

        let mut readings = BTreeSet::new();
        case.exprs().for_each(|expr| collect_readings(expr, &mut readings));
        Self {
            name: case.name(),
            story: &case.description,
            requires: written(&case.requires),
            valid: written(&case.valid),
            symptom: written(&case.symptom),
            figures: case.figures.iter().map(figure).collect(),
            rounds: case.rounds,
            readings,
            card: machine.text("gpu.name"),
            assumed: case.assumed.iter().map(|(fact, stand_in)| format!("{fact} = {stand_in}")).collect(),
            variants: jobs.iter().map(|job| SubjectVariant::of(job, case.variant(&job.variant))).collect(),
            files: &case.files,
        }
    }

    /// What is read of this variant, without the variant's name.
    pub fn readings_of(&self, variant: &str) -> impl Iterator<Item = &str> {
        self.readings.iter().filter_map(move |name| name.strip_prefix(variant)?.strip_prefix('.'))
    }
}

impl<'a> SubjectVariant<'a> {
    fn of(job: &'a Job, variant: Option<&'a Variant>) -> Self {
        let params = || variant.into_iter().flat_map(|variant| &variant.params);
        let kernel = variant.and_then(|variant| variant.kernel.as_ref());
        let whole = |value: &Value| value.number()?.whole();
        Self {
            job,
            params: params().map(|(name, param)| (name.as_str(), param.value.format(param.kind.unit()))).collect(),
            numbers: params().filter_map(|(name, param)| Some((name.as_str(), whole(&param.value)?))).collect(),
            names_architecture: kernel.is_some_and(names_architecture),
            include_folders: kernel.map(include_folders).unwrap_or_default(),
        }
    }
}

fn names_architecture(kernel: &Kernel) -> bool {
    let words: Vec<&str> = kernel.flags.iter().map(|(flag, _)| flag.as_str()).collect();
    kernel.arch.is_some() || flags::translate(&words).is_ok_and(|flags| !flags.targets.is_empty())
}

fn include_folders(kernel: &Kernel) -> BTreeSet<String> {
    let beside = kernel.path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let folder = |(name, path): (&String, &String)| match crate::model::files::normalize(&format!("{beside}/{name}")) {
        joined if joined == *path => beside.into(),
        _ => path.strip_suffix(name.as_str()).unwrap_or(beside).into(),
    };
    kernel.headers.iter().map(folder).collect()
}

fn collect_readings(expr: &Expr, readings: &mut BTreeSet<String>) {
    if let ExprNode::Index(parts) = &expr.node
        && let ExprNode::Reading(name, ReadingClass::Buffer) = &parts[0].node
        && let Some(index) = expr::evaluate(&parts[1], &Machine::default()).ok().and_then(|at| at.number()?.whole())
    {
        readings.insert(format!("{name}[{index}]"));
    } else if let ExprNode::Reading(name, _) = &expr.node {
        readings.insert(name.clone());
    } else {
        expr.children().iter().for_each(|child| collect_readings(child, readings));
    }
}
