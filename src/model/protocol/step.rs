//! The steps of a job. `A` is a launch's arguments: as the author wrote them until the plan has
//! seen the kernel's signature, typed and laid out after.

use super::{Element, words};
use crate::model::value::Number;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step<A = Vec<Argument>> {
    /// Names the step's readings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub operation: Operation<A>,
    /// `None` is the legacy stream. A group's stream is already passed down to its steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stream: Option<String>,
    /// Where the events go; the step's own stream unless the case says otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub events_on: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hold: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub flush_l2: bool,
    /// The numerator of `.rate`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation<A = Vec<Argument>> {
    Launch(Launch<A>),
    Copy {
        from: Address,
        to: Address,
        bytes: u64,
    },
    SyncDevice,
    /// Waits for the step's stream.
    SyncStream,
    Alloc(String),
    Free(String),
    Load(String),
    Set {
        setting: Setting,
        value: u64,
        kernel: Option<String>,
    },
    /// Hashes `pieces` runs of `bytes` each, one after another, to as many digests.
    Sha256 {
        from: Address,
        to: Address,
        bytes: u64,
        pieces: u64,
    },
    /// A group with an `index` is written out, and has a `repeat` of 1.
    Group {
        steps: Vec<Step<A>>,
        repeat: u64,
        graph: bool,
    },
    Run(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch<A> {
    pub kernel: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Dynamic shared memory, in bytes.
    pub shared: u32,
    pub args: A,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub buffer: String,
    /// In bytes.
    pub offset: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Argument {
    Scalar(Element, Number),
    Pointer(Address),
    Null,
    /// A vector, array or struct of `size` bytes; each field with its offset in bytes.
    Fields {
        size: u64,
        fields: Vec<(u64, Argument)>,
    },
}

words! {
    Setting {
        StackSize = "stack_size",
        PrintfFifoSize = "printf_fifo_size",
        MallocHeapSize = "malloc_heap_size",
        PoolReleaseThreshold = "pool_release_threshold",
        MaxDynamicSharedSize = "max_dynamic_shared_size",
    }
}

impl<A> Step<A> {
    pub fn children(&self) -> &[Self] {
        match &self.operation {
            Operation::Group { steps, .. } => steps,
            _ => &[],
        }
    }

    /// Every step of a list, each group before its contents.
    pub fn flatten(steps: &[Self]) -> Vec<&Self> {
        steps.iter().flat_map(|step| std::iter::once(step).chain(Self::flatten(step.children()))).collect()
    }

    pub fn kernel(&self) -> Option<&str> {
        match &self.operation {
            Operation::Launch(Launch { kernel, .. }) | Operation::Load(kernel) => Some(kernel),
            Operation::Set { kernel, .. } => kernel.as_deref(),
            _ => None,
        }
    }

    /// The step in a few words, for messages.
    pub fn describe(&self) -> String {
        match &self.operation {
            Operation::Launch(launch) => format!("launch {}", launch.kernel),
            Operation::Copy { from, to, .. } => format!("copy {} to {}", from.buffer, to.buffer),
            Operation::SyncDevice => "sync device".into(),
            Operation::SyncStream => format!("sync {}", self.stream.as_deref().unwrap_or("default")),
            Operation::Alloc(buffer) => format!("alloc {buffer}"),
            Operation::Free(buffer) => format!("free {buffer}"),
            Operation::Load(kernel) => format!("load {kernel}"),
            Operation::Set { setting, .. } => format!("set {setting}"),
            Operation::Sha256 { from, .. } => format!("sha256 {}", from.buffer),
            Operation::Group { graph, .. } => if *graph { "graph" } else { "group" }.into(),
            Operation::Run(argv) => format!("run {}", argv.join(" ")),
        }
    }

    /// The same step with the arguments of each launch replaced.
    pub fn map_args<B>(&self, convert: &mut impl FnMut(&Launch<A>) -> B) -> Step<B> {
        use Operation::*;
        let operation = match &self.operation {
            Launch(launch) => {
                let self::Launch { grid, block, shared, .. } = *launch;
                Launch(self::Launch { kernel: launch.kernel.clone(), grid, block, shared, args: convert(launch) })
            }
            Group { steps, repeat, graph } => {
                let steps = steps.iter().map(|step| step.map_args(convert)).collect();
                Group { steps, repeat: *repeat, graph: *graph }
            }
            Copy { from, to, bytes } => Copy { from: from.clone(), to: to.clone(), bytes: *bytes },
            Sha256 { from, to, bytes, pieces } => {
                Sha256 { from: from.clone(), to: to.clone(), bytes: *bytes, pieces: *pieces }
            }
            Set { setting, value, kernel } => Set { setting: *setting, value: *value, kernel: kernel.clone() },
            SyncDevice => SyncDevice,
            SyncStream => SyncStream,
            Alloc(buffer) => Alloc(buffer.clone()),
            Free(buffer) => Free(buffer.clone()),
            Load(kernel) => Load(kernel.clone()),
            Run(argv) => Run(argv.clone()),
        };
        Step {
            label: self.label.clone(),
            operation,
            stream: self.stream.clone(),
            events_on: self.events_on.clone(),
            hold: self.hold,
            flush_l2: self.flush_l2,
            bytes: self.bytes,
        }
    }
}
