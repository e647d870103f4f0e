//! How the kernels of a `.ptx` file might be launched. It has no names or pointer types to go by.

use super::launch::{LaunchGuess, LaunchHints};
use super::types::{CppType, Variable};
use crate::compile::ptx_entries;
use crate::model::protocol::{Element, KernelInfo, Shape};
use regex::regex;

pub fn is_ptx(text: &str) -> bool {
    let has = |directive| text.lines().any(|line| line.trim_start().starts_with(directive));
    has(".version") && has(".target") && !text.contains("__global__")
}

/// `None` where it has no kernel.
pub fn launches(text: &str, limit: usize) -> Option<Vec<LaunchGuess>> {
    let launches: Vec<LaunchGuess> = ptx_entries(text).iter().take(limit).map(|entry| launch(text, entry)).collect();
    (!launches.is_empty()).then_some(launches)
}

#[expect(clippy::wildcard_enum_match_arm, reason = "PTX has only scalars and arrays of bytes")]
fn launch(text: &str, entry: &KernelInfo) -> LaunchGuess {
    let is_own = |part: &&str| part.trim_start().split(['(', ' ', '\n']).next() == Some(&entry.symbol);
    let body = text.split(".entry").find(is_own).unwrap_or_default();
    let mut hints = LaunchHints::of(body, ["%tid", "%ctaid"]);
    let bounds = regex!(r"\.(?:max|req)ntid\s+(\d+)").captures(body);
    hints.max_threads = bounds.and_then(|found| found[1].parse().ok());
    hints.has_dynamic_shared = text.contains(".extern .shared");
    let stored = [(".f32", Element::F32), (".f64", Element::F64)].into_iter().find(|(word, _)| body.contains(word));
    let parameters = entry.parameters.iter().enumerate().map(|(at, parameter)| {
        let ty = match parameter.shape {
            Shape::Word if parameter.size == 8 && !is_plain_number(body, &format!("{}_param_{at}", entry.symbol)) => {
                CppType::Pointer(CppType::Scalar(stored.map_or(Element::U32, |(_, element)| element)).into())
            }
            Shape::Word => CppType::Scalar(Element::integer(parameter.size, false).unwrap_or(Element::U32)),
            Shape::Scalar(element) => CppType::Scalar(element),
            _ => CppType::Opaque(parameter.size),
        };
        Variable::new("", ty)
    });
    LaunchGuess { kernel: entry.symbol.clone(), parameters: parameters.collect(), hints }
}

/// Optimised code converts each pointer with `cvta`. In doubt, a buffer is the safer argument.
fn is_plain_number(body: &str, parameter: &str) -> bool {
    let mut loads = regex!(r"ld\.param\.\w+\s+(%\w+),\s*\[([^\]]+)\]").captures_iter(body);
    let load = loads.find(|load| &load[2] == parameter);
    let converted = || body.lines().filter(|line| line.contains("cvta.to.global"));
    let is_converted = |register: &str| converted().any(|line| line.contains(&format!("{register};")));
    converted().next().is_some() && load.is_some_and(|load| !is_converted(&load[1]))
}
