//! What the parent asks of a worker process.

use super::{Buffer, CompileRequest, KernelInfo, Memory, Operation, Step, words};
use crate::model::machine::Machine;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// Stands for the variant's private folder in a job's variables and command lines.
pub const TMP: &str = "$tmp";

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answered with a [`ProbeResult`], or with how a driver that had started then failed.
    Probe,
    /// Answered with the version of this NVRTC library and the architectures it supports.
    InspectCompiler(PathBuf),
    /// Answered with [`super::Compiled`], or the compiler's log.
    Compile(CompileRequest),
    /// Answered with a stream of [`super::Observation`].
    Execute(Box<Task>),
    /// Runs a tool, with its temporary files in this folder. A failure is answered with what it printed.
    Program { words: Vec<String>, tmp_dir: PathBuf },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ProbeResult {
    Found(Probed),
    /// Why this machine has no card to use.
    NoGpu(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Probed {
    pub cards: Vec<Card>,
    /// Facts of the driver.
    pub facts: Machine,
}

/// One CUDA device. Only its `facts` may be recorded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Card {
    /// As `CUDA_VISIBLE_DEVICES` spells it.
    pub uuid: String,
    pub bus_id: Option<String>,
    pub serial: Option<String>,
    pub facts: Machine,
}

/// A job with what ties it to this machine and this moment, which is never recorded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub job: Job,
    pub card: Card,
    /// Whether to read the link and the clocks after the last pass, which costs starting NVML.
    pub reads_state: bool,
    /// The compiled code of `job.module`.
    pub image: Option<PathBuf>,
    /// The compiled [`super::SUPPORT_SOURCE`]; a job that only starts programs can do without.
    pub support_image: Option<PathBuf>,
    /// A copy of the case's folder: fills are read and programs start here.
    pub case_dir: PathBuf,
    pub tmp_dir: PathBuf,
    /// Kept buffers go here: each in a file named by its index in the job, each part at its own offset.
    pub buffer_dir: PathBuf,
}

/// One variant, in plain numbers. It says nothing of what is expected.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub variant: String,
    pub module: Option<Module>,
    pub buffers: Vec<Buffer>,
    pub setup: Vec<Step>,
    pub pass: Vec<Step>,
    pub warmup: u64,
    pub samples: u64,
    /// For the whole process, in seconds.
    pub timeout: f64,
    pub env: BTreeMap<String, String>,
    pub affinity: Option<Affinity>,
    /// Every variant asks for `near`, so no comparison rests on it, and the job also runs where it cannot be had.
    #[serde(rename = "affinity_is_a_wish")]
    pub affinity_optional: bool,
    /// The labels of the steps that get events.
    pub timed: BTreeSet<String>,
    /// By label, the live facts to read while that step keeps the card busy.
    pub watched: BTreeMap<String, BTreeSet<String>>,
    /// The parts of buffers to save after the first pass.
    pub kept: Vec<Kept>,
    /// Whether to measure how much of the card others take.
    pub measure_contention: bool,
}

impl Job {
    pub fn all_steps(&self) -> Vec<&Step> {
        [Step::flatten(&self.setup), Step::flatten(&self.pass)].concat()
    }

    pub fn step(&self, label: &str) -> Option<&Step> {
        self.all_steps().into_iter().find(|step| step.label.as_deref() == Some(label))
    }

    pub fn buffer(&self, name: &str) -> Option<&Buffer> {
        self.buffers.iter().find(|buffer| buffer.name == name)
    }

    /// Whether the step runs between events.
    pub fn is_timed(&self, step: &Step) -> bool {
        step.label.as_ref().is_some_and(|label| self.timed.contains(label))
    }

    /// The first step that needs the CUDA context creates it, unless a buffer or kernel has needed it before.
    pub fn needs_context(&self, step: &Step) -> bool {
        let allocated = step.allocation().and_then(|name| self.buffer(name));
        let is_malloc = allocated.is_some_and(|buffer| buffer.memory == Memory::Pageable);
        let has_queued_work = step.is_graph() || self.is_timed(step) || step.hold || step.flush_l2;
        (step.behavior().needs_context && !is_malloc) || has_queued_work
    }

    /// False for a job that only starts programs.
    pub fn calls_cuda(&self) -> bool {
        !self.buffers.is_empty() || self.all_steps().iter().any(|step| self.needs_context(step))
    }

    pub fn runs_programs(&self) -> bool {
        self.all_steps().iter().any(|step| step.program().is_some())
    }

    /// Whether a step allocates the buffer, which is then untouched until that step.
    pub fn allocates(&self, buffer: &str) -> bool {
        self.all_steps().iter().any(|step| matches!(&step.operation, Operation::Alloc(name) if name == buffer))
    }

    /// The same for a kernel and a `load` step.
    pub fn loads(&self, kernel: &str) -> bool {
        self.all_steps().iter().any(|step| matches!(&step.operation, Operation::Load(name) if name == kernel))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Module {
    /// The `.cu` or `.ptx` file, relative to the case's folder.
    pub source: String,
    /// In a spelling that both NVRTC and nvcc take, without the architecture.
    pub flags: Vec<String>,
    /// `sm_90` for machine code, `compute_90` for PTX.
    pub arch: String,
    /// The NVRTC version; `None` for a `.ptx` file.
    pub compiler: Option<String>,
    /// By the name that steps use.
    pub kernels: IndexMap<String, KernelInfo>,
    /// From a variable's name to its name in the compiled code.
    pub symbols: IndexMap<String, String>,
    /// What the compiler printed.
    pub log: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Kept {
    pub buffer: String,
    /// In bytes.
    pub start: u64,
    pub end: u64,
}

words! {
    /// The NUMA node to run on, relative to the card.
    Affinity { Near = "near", Far = "far" }
}
