//! A guess at how to launch one kernel.

use super::types::{self, Variable};
use crate::model::protocol::Parameter;
use indexmap::IndexSet;

#[derive(Clone)]
pub struct LaunchGuess {
    /// With its namespace, and a template's arguments.
    pub kernel: String,
    pub parameters: Vec<Variable>,
    pub hints: LaunchHints,
}

impl LaunchGuess {
    /// With the parameter types that the compiler reported.
    pub fn corrected(self, compiled: &[Parameter]) -> Self {
        Self { parameters: types::corrected(&self.parameters, compiled), ..self }
    }

    /// A name for its step that no other has.
    pub fn label(&self, taken: &IndexSet<String>) -> String {
        let plain = self.kernel.split('<').next().and_then(|name| name.rsplit(':').next()).unwrap_or_default();
        let is_fit = crate::case::expr::is_name(plain) && !plain.starts_with("_Z") && !taken.contains(plain);
        if is_fit { plain.into() } else { format!("kernel_{}", taken.len() + 1) }
    }
}

/// What a kernel's code shows of the launch that it expects.
#[derive(Clone, Debug, Default)]
pub struct LaunchHints {
    /// Along x, y and z: whether it reads its thread's index, and its block's.
    threads: [bool; 3],
    blocks: [bool; 3],
    /// From `__launch_bounds__`, `.maxntid` or `.reqntid`.
    pub max_threads: Option<u64>,
    /// The extent of its arrays in shared memory.
    pub tile: Option<u64>,
    pub has_dynamic_shared: bool,
    /// It indexes as in `a[row * n]` or `a[row][column]`, whatever the count of its sizes.
    pub is_two_dimensional: bool,
}

impl LaunchHints {
    /// `indexes` names the thread's index and the block's, as the kernel's language spells them.
    pub fn of(body: &str, indexes: [&str; 2]) -> Self {
        let reads = |index: &str| ["x", "y", "z"].map(|axis| body.contains(&format!("{index}.{axis}")));
        let [mut threads, mut blocks] = indexes.map(reads);
        // A kernel that reads no index itself calls a function that does.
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
    pub fn default_block_edge(&self) -> u64 {
        [256, 16, 8][self.thread_axes() as usize - 1]
    }

    /// A power of two, so that it divides `n`.
    pub fn block_edge(&self, n: u64) -> u64 {
        let most = self.max_threads.unwrap_or(1024).clamp(1, 1024).ilog2() / self.thread_axes();
        1 << self.tile.unwrap_or(self.default_block_edge()).clamp(1, n).ilog2().min(most)
    }

    /// The grid and the block, where `edge` is the expression for the block's edge.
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
