//! The messages that a worker sends, and the record of one process that they add up to.

use super::words;
use crate::model::value::{Evaluated, Value};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Written to a worker's standard output, after all that its kernels printed in the first pass.
pub const FIRST_PASS_MARK: &str = "\0gpu-repro: end of the first pass\0";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Observation {
    /// Seconds that `cuInit` took.
    DriverInit(f64),
    /// Buffers and kernels are ready, and the case's own steps begin.
    Prepared,
    Sample(String, Sample),
    /// The step with this label has run at least once.
    Reached(String),
    /// The step's time cannot be trusted, for this reason.
    Withheld(String, String),
    Error(CallError),
    Program(ProgramEnd),
    Live {
        label: String,
        fact: String,
        value: Evaluated,
    },
    /// The share of the card's time that has gone to others so far, from 0 to 1.
    Contention(f64),
    /// The share of the link that others use.
    LinkContention(f64),
    State(IndexMap<String, Value>),
    GaveUp(Obstacle),
    Finished,
}

/// Times are in seconds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sample {
    pub wall: f64,
    pub time: Option<f64>,
    pub bytes: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallError {
    /// The step in a few words; `None` for the wait that ends a pass.
    pub step: Option<String>,
    /// The step's label and those of the groups around it.
    pub labels: Vec<String>,
    pub call: String,
    /// In the driver's spelling.
    pub error: String,
}

impl CallError {
    /// Whether the allocation of a buffer ran out of memory.
    pub fn is_failed_allocation(&self) -> bool {
        self.step.as_ref().is_some_and(|step| step.starts_with("alloc "))
            && self.error == super::cuda_error::name(super::cuda_error::OUT_OF_MEMORY)
    }
}

/// The end of a `run` step: its first pass, or else its first failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProgramEnd {
    pub step: String,
    pub label: Option<String>,
    /// 128 plus the signal's number for a program that was killed.
    pub exit_code: i32,
    pub stdout: Output,
    pub stderr: Output,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub text: String,
    /// More was printed than is kept.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

impl Output {
    pub const MAX_BYTES: u64 = 1 << 20;

    /// Reads to the end, so that the writer never blocks, and keeps the start.
    pub fn capture(mut stream: impl std::io::Read) -> Self {
        use std::io::Read;
        let mut kept = Vec::new();
        let failed = stream.by_ref().take(Self::MAX_BYTES).read_to_end(&mut kept).is_err();
        let dropped = std::io::copy(&mut stream, &mut std::io::sink());
        let text = String::from_utf8_lossy(&kept).replace("\r\n", "\n");
        Self { text, truncated: failed || !matches!(dropped, Ok(0)) }
    }

    /// The last few lines, for messages.
    pub fn tail(&self) -> &str {
        let text = self.text.trim_end();
        let start = text.rmatch_indices('\n').nth(9).map_or(0, |(newline, _)| newline + 1);
        &text[text.ceil_char_boundary(start.max(text.len().saturating_sub(2000)))..]
    }
}

/// Why a job could not be carried out. No condition can read these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    /// This machine cannot do it: too little memory, one NUMA node.
    Unsuited(String),
    Busy(String),
    Failed(String),
}

words! {
    #[derive(Default)]
    Ending { Completed = "completed", Timeout = "timeout", #[default] Crashed = "crashed" }
}

/// All that one worker process observed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub ending: Ending,
    /// The exit status of a process that crashed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<Obstacle>,
    /// The case's own steps began.
    pub prepared: bool,
    /// In seconds.
    pub driver_init: Option<f64>,
    pub steps: IndexMap<String, StepReadings>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<CallError>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<ProgramEnd>,
    /// Up to the end of the first pass.
    pub stdout: Output,
    pub stderr: Output,
    /// The share of the card's time that went to others, where it was measured.
    pub contention: Option<f64>,
    /// The link and the clocks straight after the last pass, as live facts by name, for a report's reader.
    /// Only a case's first process has them.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub state: IndexMap<String, Value>,
}

/// Samples are in seconds; `bytes` goes with `time`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepReadings {
    pub wall: Vec<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub time: Vec<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bytes: Vec<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<String>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub gpu: IndexMap<String, Evaluated<Value>>,
}

impl StepReadings {
    /// In bytes a second; infinite where the timer read zero.
    pub fn rates(&self) -> Vec<f64> {
        self.bytes.iter().zip(&self.time).map(|(bytes, time)| *bytes as f64 / time).collect()
    }
}

impl Process {
    pub fn absorb(&mut self, observation: Observation) {
        match observation {
            Observation::DriverInit(seconds) => self.driver_init = Some(seconds),
            Observation::Prepared => self.prepared = true,
            Observation::Sample(label, sample) => {
                let step = self.step(label);
                step.wall.push(sample.wall);
                step.time.extend(sample.time);
                step.bytes.extend(sample.time.and(sample.bytes));
            }
            Observation::Reached(label) => _ = self.step(label),
            Observation::Withheld(label, why) => self.step(label).withheld = Some(why),
            Observation::Error(error) => self.errors.push(error),
            Observation::Program(end) => self.programs.push(end),
            Observation::Live { label, fact, value } => _ = self.step(label).gpu.insert(fact, value),
            Observation::Contention(share) => self.contention = Some(share),
            Observation::LinkContention(share) => self.contention = Some(share.max(self.contention.unwrap_or(0.0))),
            Observation::State(state) => self.state = state,
            Observation::GaveUp(obstacle) => self.obstacle = Some(obstacle),
            Observation::Finished => {}
        }
    }

    /// The first error of the step with this label, or of a step inside it.
    pub fn error_of(&self, label: &str) -> Option<&CallError> {
        self.errors.iter().find(|error| error.labels.iter().any(|own| own == label))
    }

    fn step(&mut self, label: String) -> &mut StepReadings {
        self.steps.entry(label).or_default()
    }
}
