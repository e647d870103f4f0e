//! How the kernels of a `.ptx` file might be launched. It has no names or pointer types to go by.

use super::launches::Launch;
use super::pattern;
use super::sizes::Habits;
use super::types::{Named, Type};
use crate::compile::ptx_entries;
use crate::model::protocol::{Element, KernelInfo, Shape};

pub fn is_ptx(text: &str) -> bool {
    let has = |directive| text.lines().any(|line| line.trim_start().starts_with(directive));
    has(".version") && has(".target") && !text.contains("__global__")
}

/// `None` where it has no kernel.
pub fn launches(text: &str, most: usize) -> Option<Vec<Launch>> {
    let launches: Vec<Launch> = ptx_entries(text).iter().take(most).map(|entry| launch(text, entry)).collect();
    (!launches.is_empty()).then_some(launches)
}

fn launch(text: &str, entry: &KernelInfo) -> Launch {
    let is_own = |part: &&str| part.trim_start().split(['(', ' ', '\n']).next() == Some(&entry.symbol);
    let body = text.split(".entry").find(is_own).unwrap_or_default();
    let uses = |register: &str| ["x", "y", "z"].map(|axis| body.contains(&format!("%{register}.{axis}")));
    let mut habits = Habits::new(uses("tid"), uses("ctaid"));
    let bounds = pattern(r"\.(?:max|req)ntid\s+(\d+)").captures(body);
    habits.most_threads = bounds.and_then(|found| found[1].parse().ok());
    habits.shares_by_launch = text.contains(".extern .shared");
    let stored = [(".f32", Element::F32), (".f64", Element::F64)].into_iter().find(|(word, _)| body.contains(word));
    let parameters = entry.parameters.iter().enumerate().map(|(at, parameter)| {
        let of = match parameter.shape {
            Shape::Word if parameter.size == 8 && !is_plain_number(body, &format!("{}_param_{at}", entry.symbol)) => {
                Type::Pointer(Type::Scalar(stored.map_or(Element::U32, |(_, element)| element)).into())
            }
            Shape::Word => Type::Scalar(Element::integer(parameter.size, false).unwrap_or(Element::U32)),
            Shape::Scalar(element) => Type::Scalar(element),
            _ => Type::Opaque(parameter.size),
        };
        Named::new("", of)
    });
    Launch { kernel: entry.symbol.clone(), parameters: parameters.collect(), habits }
}

/// Optimised code converts each pointer with `cvta`. In doubt, a buffer is the safer argument.
fn is_plain_number(body: &str, parameter: &str) -> bool {
    let load = pattern(&format!(r"ld\.param\.\w+\s+(%\w+),\s*\[{}\]", regex::escape(parameter)));
    let converted = || body.lines().filter(|line| line.contains("cvta.to.global"));
    let is_converted = |register: &str| converted().any(|line| line.contains(&format!("{register};")));
    converted().next().is_some() && load.captures(body).is_some_and(|found| !is_converted(&found[1]))
}
