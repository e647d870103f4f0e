//! Gives the case's buffers, streams and kernels names that C++ takes, and that hide nothing.

use super::{Subject, helpers};
use crate::model::protocol::Job;
use regex::{Captures, Regex};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

/// Keywords, macros in lower case, and the types that experiments name.
const TAKEN: &str = include_str!("templates/taken_names.txt");
/// Functions of the C library, which a kernel does not meet under NVRTC but does under nvcc.
const OF_THE_LIBRARY: &str = include_str!("templates/library_names.txt");
/// What experiments declare besides the case's own names.
const LOCALS: &str = "i j k turn pass step hold watch untimed is_sound context_ms capture graph ptx variant \
                      experiment run_variant Kernel puts fputs";
/// Families of macros in `signal.h`.
const TAKEN_STARTS: [&str; 6] = ["_", "cuda", "sa_", "si_", "sigev_", "graph_"];

static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(::\s*)?\b[A-Za-z_]\w*").expect("the pattern is fixed"));

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Buffer,
    Stream,
    PtxKernel,
    Experiment,
}

pub struct Names {
    given: BTreeMap<(Kind, String), String>,
    /// All that is declared between the experiments and the kernel's own names.
    declared: BTreeSet<String>,
}

pub fn is_ptx(job: &Job) -> bool {
    job.module.as_ref().is_some_and(|module| module.compiler.is_none())
}

pub fn is_of_the_library(name: &str) -> bool {
    OF_THE_LIBRARY.split_whitespace().any(|known| known == name)
}

impl Names {
    pub fn of(subject: &Subject) -> Self {
        let declared = helpers::names().chain(LOCALS.split_whitespace()).map(String::from).collect();
        let mut names = Self { given: BTreeMap::new(), declared };
        let jobs = || subject.variants.iter().map(|variant| variant.job);
        jobs().flat_map(|job| &job.buffers).for_each(|buffer| names.give(Kind::Buffer, &buffer.name, &buffer.name));
        for job in jobs() {
            let streams = job.all_steps().into_iter().flat_map(|step| step.stream.iter().chain(&step.events_on));
            streams.for_each(|stream| names.give(Kind::Stream, stream, stream));
            let kernels = job.module.iter().filter(|_| is_ptx(job)).flat_map(|module| module.kernels.keys());
            kernels.for_each(|kernel| names.give(Kind::PtxKernel, kernel, kernel));
            names.give(Kind::Experiment, &job.variant, &format!("{}_experiment", job.variant));
        }
        names
    }

    fn give(&mut self, kind: Kind, name: &str, wish: &str) {
        if !self.given.contains_key(&(kind, name.into())) {
            let free = self.free(wish, |_| false);
            self.declared.insert(free.clone());
            self.given.insert((kind, name.into()), free);
        }
    }

    /// The nearest name to `wish` that is not in use.
    pub fn free(&self, wish: &str, is_used: impl Fn(&str) -> bool) -> String {
        let mut name = wish.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let may_be_macro = name.len() > 1 && name.starts_with(char::is_uppercase);
        if may_be_macro
            || name.starts_with(char::is_numeric)
            || TAKEN_STARTS.iter().any(|start| name.starts_with(start))
        {
            name.insert_str(0, "the_");
        }
        let is_taken = |name: &str| TAKEN.split_whitespace().any(|taken| taken == name) || is_of_the_library(name);
        while self.declared.contains(&name) || is_taken(&name) || is_used(&name) {
            name.push('_');
        }
        name
    }

    pub fn get(&self, kind: Kind, name: &str) -> &str {
        self.given.get(&(kind, name.into())).map_or("", String::as_str)
    }

    /// A kernel or variable of the kernel's file, as an experiment must spell it.
    pub fn global(&self, expression: &str) -> String {
        let spelled = |word: &Captures| {
            let name = if is_of_the_library(expression) { format!("{expression}_") } else { word[0].into() };
            if self.declared.contains(&name) { format!("::{name}") } else { name }
        };
        WORD.replace_all(expression, spelled).into_owned()
    }
}
