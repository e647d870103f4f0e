//! Guesses sizes at which a typical kernel stays inside its buffers: every size is `n`, the threads
//! cover `n` along each axis, and a buffer has room for `n` to the power of the data's dimensions.

use super::launches::Launch;
use super::pattern;
use super::types::{Named, Type};
use regex::Regex;
use std::sync::LazyLock;

/// For kernels that read a neighbour, or several channels or items a thread.
const SPARE: u64 = 4;
/// About a million items, as a power of two.
const ITEMS_LOG2: u32 = 20;

static SIZE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:[nmkwh]?|n[xyz]|n_\w+|num\w*|ld[a-z]?)$|size|len|count|elem|total|width|height|depth|rows|cols|columns|dim|batch|channels|pitch|bins|side",
    )
});
static NOT_A_SIZE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)iter|repeat|steps|rounds|offset|kernel|filter|mask"));

/// What a kernel's code shows of the launch that it expects.
#[derive(Clone, Debug, Default)]
pub struct Habits {
    /// Along x, y and z: whether it reads its thread's index, and its block's.
    threads: [bool; 3],
    blocks: [bool; 3],
    pub most_threads: Option<u64>,
    /// The extent of its arrays in shared memory.
    pub tile: Option<u64>,
    pub shares_by_launch: bool,
    /// It indexes as in `a[row * n]` or `a[row][column]`, whatever the count of its sizes.
    pub is_two_dimensional: bool,
}

impl Habits {
    /// A kernel that reads no index itself has a function that does.
    pub fn new(mut threads: [bool; 3], mut blocks: [bool; 3]) -> Self {
        if threads == [false; 3] && blocks == [false; 3] {
            (threads[0], blocks[0]) = (true, true);
        }
        Self { threads, blocks, ..Self::default() }
    }

    pub fn axes(&self) -> usize {
        (0..3).rfind(|axis| self.threads[*axis] || self.blocks[*axis]).map_or(1, |last| last + 1)
    }

    fn thread_axes(&self) -> u32 {
        self.threads.iter().filter(|is_used| **is_used).count().max(1) as u32
    }

    /// Threads along each axis of a block.
    pub fn usual_edge(&self) -> u64 {
        [256, 16, 8][self.thread_axes() as usize - 1]
    }

    /// A power of two, so that it divides `n`.
    pub fn edge(&self, n: u64) -> u64 {
        let most = self.most_threads.unwrap_or(1024).clamp(1, 1024).ilog2() / self.thread_axes();
        1 << self.tile.unwrap_or(self.usual_edge()).clamp(1, n).ilog2().min(most)
    }

    /// The grid and the block, where `edge` is how the case spells that.
    pub fn geometry(&self, edge: &str) -> [String; 2] {
        let grid = |axis: usize| match (self.blocks[axis], self.threads[axis]) {
            (true, true) => format!("n / {edge}"),
            (true, false) => "n".into(),
            (false, _) => "1".into(),
        };
        let block = |axis: usize| if self.threads[axis] { edge.into() } else { "1".to_string() };
        let listed =
            |sizes: Vec<String>| if sizes.len() == 1 { sizes.concat() } else { format!("[{}]", sizes.join(", ")) };
        [listed((0..self.axes()).map(grid).collect()), listed((0..self.axes()).map(block).collect())]
    }
}

pub fn is_size(parameter: &Named) -> bool {
    let is_wide = matches!(parameter.of, Type::Scalar(element) if !element.is_float() && element.size() >= 4);
    is_wide && SIZE.is_match(&parameter.name) && !NOT_A_SIZE.is_match(&parameter.name)
}

/// Leading dimensions and pitches repeat another size. Matrices passed side by side share theirs.
fn dimensions(parameters: &[Named]) -> usize {
    let repeats = |name: &str| name.starts_with("ld") || name.contains("pitch");
    let own = parameters.iter().filter(|one| is_size(one) && !repeats(&one.name)).count();
    let inside = |one: &Named| match &one.of {
        Type::Parts(parts) => dimensions(parts),
        _ => 0,
    };
    own + parameters.iter().map(inside).max().unwrap_or(0)
}

pub struct Sizes {
    pub n: u64,
    /// The items of a buffer, in terms of `n`.
    pub items: String,
}

impl Sizes {
    pub fn for_all(launches: &[Launch]) -> Self {
        let of = |Launch { parameters, habits, .. }: &Launch| {
            dimensions(parameters).max(habits.axes()).max(1 + usize::from(habits.is_two_dimensional))
        };
        let dimensions = launches.iter().map(of).max().unwrap_or(1).min(10);
        Self { n: 1 << (ITEMS_LOG2 / dimensions as u32), items: format!("{SPARE}{}", " * n".repeat(dimensions)) }
    }
}
