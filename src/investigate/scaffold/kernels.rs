//! The kernels that CUDA C++ declares, and how each might be launched.

use super::cpp::{self, Code};
use super::launches::Launch;
use super::pattern;
use super::sizes::Habits;
use super::types::Types;
use regex::Regex;
use std::sync::LazyLock;

/// A shorter array in shared memory is not indexed by thread.
const LEAST_TILE: u64 = 8;

static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| pattern(r"__\w+__\s*\((?:[^()]|\([^()]*\))*\)"));
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"([A-Za-z_][A-Za-z0-9_:]*)\s*\("));
static BOUNDS: LazyLock<Regex> = LazyLock::new(|| pattern(r"__launch_bounds__\s*\(([^,)]+)"));
static SHARED_EXTENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"__shared__[^;\[]*\[\s*(\w+)[^\]]*\]\s*(\[)?"));
static SHARED_BY_LAUNCH: LazyLock<Regex> = LazyLock::new(|| pattern(r"extern\s+(?:\w+\s+)?__shared__"));

pub struct Declared<'a> {
    /// With its namespace.
    pub name: String,
    /// The declarations of its template's parameters.
    template: Option<Vec<String>>,
    parameters: String,
    item: &'a cpp::Item,
}

/// In the order of the file, each name once.
pub fn declared(code: &Code) -> Vec<Declared<'_>> {
    let mut found = indexmap::IndexMap::new();
    for kernel in code.items.iter().filter_map(read) {
        found.entry(kernel.name.clone()).or_insert(kernel);
    }
    found.into_values().collect()
}

fn read(item: &cpp::Item) -> Option<Declared<'_>> {
    item.body.as_ref().filter(|_| item.head.contains("__global__"))?;
    let head = ATTRIBUTE.replace_all(&item.head, " ");
    let (mut rest, mut template) = (&*head, None);
    if let Some(open) = head.find('<').filter(|open| head[..*open].trim_end().ends_with("template")) {
        let close = cpp::closing(&head, open);
        template = Some(cpp::split(&head[open + 1..close], ',').into_iter().map(String::from).collect());
        rest = &head[close..];
    }
    let found = NAME.captures(rest)?;
    let open = found.get_match().end() - 1;
    let parameters = rest[open + 1..cpp::closing(rest, open)].into();
    Some(Declared { name: format!("{}{}", item.namespace, &found[1]), template, parameters, item })
}

impl Declared<'_> {
    /// The likeliest first. Only a template has several.
    pub fn launches(&self, code: &Code) -> Vec<Launch> {
        let mut launches: Vec<Launch> = ["float", "int"].iter().map(|of| self.launch(code, of)).collect();
        launches.dedup_by(|one, other| one.kernel == other.kernel);
        launches
    }

    fn launch(&self, code: &Code, type_argument: &str) -> Launch {
        let body = self.item.body.as_deref().unwrap_or_default();
        let uses = |variable: &str| ["x", "y", "z"].map(|axis| body.contains(&format!("{variable}.{axis}")));
        let mut habits = Habits::new(uses("threadIdx"), uses("blockIdx"));
        let (mut bound, mut given) = (Vec::new(), Vec::new());
        for declaration in self.template.iter().flatten() {
            let (declaration, default) =
                declaration.split_once('=').map_or((&**declaration, None), |(a, b)| (a, Some(b)));
            let name = declaration.split_whitespace().next_back().unwrap_or_default();
            let argument = template_argument(declaration, type_argument, &habits);
            given.extend(default.is_none().then(|| argument.clone()));
            bound.push((name.to_string(), default.map_or(argument, |default| default.trim().into())));
        }
        let types = Types::new(code, &bound);
        let parameters = types.parameters(&self.parameters);
        habits.most_threads = BOUNDS.captures(&self.item.head).and_then(|found| types.number(&found[1]));
        let extents = SHARED_EXTENT.captures_iter(body).filter(|found| found.get(2).is_some() || habits.axes() == 1);
        habits.tile = extents.filter_map(|found| types.number(&found[1])).filter(|len| *len >= LEAST_TILE).min();
        habits.shares_by_launch = SHARED_BY_LAUNCH.is_match(body);
        habits.is_two_dimensional = parameters.iter().any(|one| {
            let name = regex::escape(&one.name);
            let product = pattern(&format!(r"[\w)]\s*\*\s*{name}\b|\b{name}\s*\*"));
            let rows = pattern(&format!(r"\b{name}\[[^\]]*\]\["));
            !one.name.is_empty() && (rows.is_match(body) || (super::sizes::is_size(one) && product.is_match(body)))
        });
        let arguments = self.template.as_ref().map_or(String::new(), |_| format!("<{}>", given.join(", ")));
        Launch { kernel: format!("{}{arguments}", self.name), parameters, habits }
    }
}

fn template_argument(declaration: &str, type_argument: &str, habits: &Habits) -> String {
    let lower = declaration.to_lowercase();
    match declaration.split_whitespace().next() {
        Some("typename" | "class" | "typename...") if lower.contains("ind") || lower.contains("idx") => "int".into(),
        Some("typename" | "class" | "typename...") => type_argument.into(),
        Some("bool") => "true".into(),
        _ if ["block", "thread", "tile"].iter().any(|word| lower.contains(word)) => habits.usual_edge().to_string(),
        _ => "4".into(),
    }
}
