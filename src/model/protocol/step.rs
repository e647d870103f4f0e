//! The steps of a job.

use super::step_kind::Behavior;
use super::{Element, Setting, StepKind};
use crate::model::unit::Unit;
use crate::model::value::Number;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Names the step's readings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub operation: Operation,
    /// `None` is the legacy stream. A group's stream is already passed down to its steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stream: Option<String>,
    /// Where the events go; the step's own stream unless the case says otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub events_on: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hold: bool,
    /// A brief hold, which lasts until the step's first call is queued. The planner takes it from steps that
    /// do not need it, and from those that it would change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lead_in: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub flush_l2: bool,
    /// The numerator of `.rate`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Launch(Launch),
    Copy {
        from: Address,
        to: Address,
        bytes: u64,
    },
    Memset {
        at: Address,
        byte: u8,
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
    /// A group with an `index` is unrolled, and has a `repeat` of 1.
    Group {
        steps: Vec<Step>,
        repeat: u64,
        graph: bool,
        /// How many iterations of equal length `steps` was unrolled from. Older runs lack it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        unrolled: Option<u64>,
    },
    Run(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Dynamic shared memory, in bytes.
    pub shared: u32,
    pub args: Vec<Argument>,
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

impl Argument {
    fn pointers(&self) -> Vec<&Address> {
        match self {
            Self::Pointer(address) => vec![address],
            Self::Fields { fields, .. } => fields.iter().flat_map(|(_, field)| field.pointers()).collect(),
            Self::Scalar(..) | Self::Null => Vec::new(),
        }
    }
}

impl Step {
    /// The buffer addresses that the step itself reads or writes, a source before its destination.
    pub fn addresses(&self) -> Vec<&Address> {
        use Operation::*;
        match &self.operation {
            Launch(launch) => launch.args.iter().flat_map(Argument::pointers).collect(),
            Copy { from, to, .. } | Sha256 { from, to, .. } => vec![from, to],
            Memset { at, .. } => vec![at],
            SyncDevice | SyncStream | Alloc(_) | Free(_) | Load(_) | Set { .. } | Group { .. } | Run(_) => Vec::new(),
        }
    }

    pub fn behavior(&self) -> &'static Behavior {
        let kind = match self.operation {
            Operation::Launch(_) => StepKind::Launch,
            Operation::Copy { .. } => StepKind::Copy,
            Operation::Memset { .. } => StepKind::Memset,
            Operation::SyncDevice | Operation::SyncStream => StepKind::Sync,
            Operation::Alloc(_) => StepKind::Alloc,
            Operation::Free(_) => StepKind::Free,
            Operation::Load(_) => StepKind::Load,
            Operation::Set { .. } => StepKind::Set,
            Operation::Sha256 { .. } => StepKind::Sha256,
            Operation::Group { .. } => StepKind::Group,
            Operation::Run(_) => StepKind::Run,
        };
        &kind.spec().behavior
    }

    pub fn children(&self) -> &[Self] {
        if let Operation::Group { steps, .. } = &self.operation { steps } else { &[] }
    }

    /// How many times the step runs its children.
    pub fn repeat(&self) -> u64 {
        if let Operation::Group { repeat, .. } = self.operation { repeat } else { 1 }
    }

    pub fn is_graph(&self) -> bool {
        matches!(self.operation, Operation::Group { graph: true, .. })
    }

    /// The command line of a `run` step.
    pub fn program(&self) -> Option<&[String]> {
        if let Operation::Run(argv) = &self.operation { Some(argv) } else { None }
    }

    /// The buffer that the step allocates or frees.
    pub fn allocation(&self) -> Option<&str> {
        if let Operation::Alloc(buffer) | Operation::Free(buffer) = &self.operation { Some(buffer) } else { None }
    }

    /// Every step of a list, each group before its contents.
    pub fn flatten(steps: &[Self]) -> Vec<&Self> {
        steps.iter().flat_map(|step| std::iter::once(step).chain(Self::flatten(step.children()))).collect()
    }

    pub fn with_descendants(&self) -> Vec<&Self> {
        Self::flatten(std::slice::from_ref(self))
    }

    /// Otherwise it is a group whose steps are queued one by one.
    pub fn is_one_call(&self) -> bool {
        self.children().is_empty() || self.is_graph()
    }

    pub fn is_launch(&self) -> bool {
        matches!(self.operation, Operation::Launch(_))
    }

    pub fn children_mut(&mut self) -> &mut [Self] {
        if let Operation::Group { steps, .. } = &mut self.operation { steps } else { &mut [] }
    }

    pub fn kernel(&self) -> Option<&str> {
        use Operation::*;
        match &self.operation {
            Launch(self::Launch { kernel, .. }) | Load(kernel) => Some(kernel),
            Set { kernel, .. } => kernel.as_deref(),
            Copy { .. } | Memset { .. } | SyncDevice | SyncStream | Alloc(_) | Free(_) => None,
            Sha256 { .. } | Group { .. } | Run(_) => None,
        }
    }

    /// A launch's grid and block, or a transfer's size, for reports.
    pub fn extent(&self) -> Option<String> {
        use Operation::*;
        let dimensions = |sizes: &[u32; 3]| {
            let used = sizes.iter().rposition(|size| *size != 1).unwrap_or(0);
            sizes[..=used].iter().map(u32::to_string).collect::<Vec<_>>().join("×")
        };
        match &self.operation {
            Launch(launch) => Some(format!("grid {}, block {}", dimensions(&launch.grid), dimensions(&launch.block))),
            Copy { bytes, .. } | Memset { bytes, .. } => Some(Unit::BYTES.format(*bytes as f64)),
            SyncDevice | SyncStream | Alloc(_) | Free(_) | Load(_) | Set { .. } => None,
            Sha256 { .. } | Group { .. } | Run(_) => None,
        }
    }

    /// The step in a few words, for messages.
    pub fn describe(&self) -> String {
        match &self.operation {
            Operation::Launch(launch) => format!("launch {}", launch.kernel),
            Operation::Copy { from, to, .. } => format!("copy {} to {}", from.buffer, to.buffer),
            Operation::Memset { at, .. } => format!("memset {}", at.buffer),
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

    /// Calls `visit` on each launch, in the order of [`Self::flatten`].
    pub fn visit_launches(&mut self, visit: &mut impl FnMut(&mut Launch)) {
        if let Operation::Launch(launch) = &mut self.operation {
            visit(launch);
        }
        self.children_mut().iter_mut().for_each(|step| step.visit_launches(visit));
    }
}
