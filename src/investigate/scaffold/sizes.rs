//! Guesses sizes at which a typical kernel stays inside its buffers: every size is `n`, the threads
//! cover `n` along each axis, and a buffer has room for `n` to the power of the data's dimensions.

use super::launch::LaunchGuess;
use super::types::{CppType, Variable};
use regex::regex;

/// For kernels that read a neighbour, or several channels or items a thread.
const HEADROOM: u64 = 4;
/// About a million items, as a power of two.
const ITEMS_LOG2: u32 = 20;

pub fn is_size(parameter: &Variable) -> bool {
    let size = regex!(
        r"(?i)^(?:[nmkwh]?|n[xyz]|n_\w+|num\w*|ld[a-z]?)$|size|len|count|elem|total|width|height|depth|rows|cols|columns|dim|batch|channels|pitch|bins|side"
    );
    let not_a_size = regex!(r"(?i)iter|repeat|steps|rounds|offset|kernel|filter|mask");
    let is_wide = matches!(parameter.ty, CppType::Scalar(element) if !element.is_float() && element.size() >= 4);
    is_wide && size.is_match(&parameter.name) && !not_a_size.is_match(&parameter.name)
}

/// How many dimensions the data has. Leading dimensions and pitches repeat another size.
/// Matrices passed side by side share theirs.
fn dimensions(parameters: &[Variable]) -> usize {
    let repeats = |name: &str| name.starts_with("ld") || name.contains("pitch");
    let own = parameters.iter().filter(|one| is_size(one) && !repeats(&one.name)).count();
    let inside = |one: &Variable| dimensions(one.ty.parts());
    own + parameters.iter().map(inside).max().unwrap_or(0)
}

pub struct Sizes {
    pub n: u64,
    /// The items of a buffer, in terms of `n`.
    pub items: String,
}

impl Sizes {
    pub fn for_all(launches: &[LaunchGuess]) -> Self {
        let of = |LaunchGuess { parameters, hints, .. }: &LaunchGuess| {
            dimensions(parameters).max(hints.axes()).max(1 + usize::from(hints.is_two_dimensional))
        };
        let dimensions = launches.iter().map(of).max().unwrap_or(1).min(10);
        Self { n: 1 << (ITEMS_LOG2 / dimensions as u32), items: format!("{HEADROOM}{}", " * n".repeat(dimensions)) }
    }
}
