//! A job's steps with every name resolved to an index, so that a timed region looks nothing up.

use super::driver::{Geometry, Pointer};
use super::host_memory::Allocation;
use crate::model::protocol::{Address, Argument, Job, Operation, Setting, Step};
use indexmap::IndexSet;
use std::cell::Cell;
use std::ffi::c_void;

pub struct Action<'a> {
    pub step: &'a Step,
    pub work: Work<'a>,
    /// Index 0 is the legacy stream.
    pub stream: usize,
    /// The stream of its events, if it is timed.
    pub events_on: Option<usize>,
    /// Its label and those of the groups around it.
    pub labels: Vec<&'a str>,
    pub needs_context: bool,
    pub has_run: Cell<bool>,
}

pub enum Work<'a> {
    Launch {
        kernel: usize,
        geometry: Geometry,
        arguments: ArgumentBlock,
    },
    Copy {
        from: BufferOffset,
        to: BufferOffset,
        bytes: u64,
    },
    SyncDevice,
    SyncStream,
    Alloc(usize),
    Free(usize),
    Load(usize),
    Set {
        setting: Setting,
        value: u64,
        kernel: usize,
    },
    Sha256 {
        from: BufferOffset,
        to: BufferOffset,
        bytes: u64,
        pieces: u64,
    },
    Group {
        actions: Vec<Action<'a>>,
        repeat: u64,
    },
    /// `slot` is where its captured form is kept.
    Graph {
        actions: Vec<Action<'a>>,
        repeat: u64,
        slot: usize,
    },
    Run(&'a [String]),
}

#[derive(Clone, Copy)]
pub struct BufferOffset {
    pub buffer: usize,
    /// In bytes.
    pub offset: i64,
}

impl BufferOffset {
    pub fn pointer(self, memory: &[Allocation]) -> Pointer {
        memory[self.buffer].at.wrapping_add_signed(self.offset)
    }
}

/// A launch's arguments as the driver takes them.
pub struct ArgumentBlock {
    bytes: Box<[Cell<u8>]>,
    /// Into `bytes`, one for each parameter.
    pub pointers: Vec<*const c_void>,
    /// Where in `bytes` the address of a buffer goes, and what stands there now.
    addresses: Vec<(usize, BufferOffset, Cell<Pointer>)>,
}

impl ArgumentBlock {
    /// Steps can allocate a buffer anew.
    pub fn refresh(&self, memory: &[Allocation]) {
        for (at, place, written) in &self.addresses {
            let pointer = place.pointer(memory);
            if written.replace(pointer) != pointer {
                self.bytes[*at..].iter().zip(pointer.to_le_bytes()).for_each(|(cell, byte)| cell.set(byte));
            }
        }
    }
}

pub struct Script<'a> {
    pub setup: Vec<Action<'a>>,
    pub pass: Vec<Action<'a>>,
    /// With the legacy stream.
    pub streams: usize,
    /// Those of the setup and one pass.
    pub events: u64,
}

impl<'a> Script<'a> {
    pub fn new(job: &'a Job) -> Self {
        let mut resolver = Resolver { job, streams: IndexSet::from([None]), graphs: 0, events: 0 };
        let [setup, pass] = [&job.setup, &job.pass].map(|steps| resolver.actions(steps, &[], 1));
        Self { setup, pass, streams: resolver.streams.len(), events: resolver.events }
    }
}

struct Resolver<'a> {
    job: &'a Job,
    streams: IndexSet<Option<&'a str>>,
    graphs: usize,
    events: u64,
}

impl<'a> Resolver<'a> {
    fn actions(&mut self, steps: &'a [Step], outer: &[&'a str], times: u64) -> Vec<Action<'a>> {
        steps.iter().map(|step| self.action(step, outer, times)).collect()
    }

    fn action(&mut self, step: &'a Step, outer: &[&'a str], times: u64) -> Action<'a> {
        let labels: Vec<&str> = step.label.as_deref().into_iter().chain(outer.iter().copied()).collect();
        let work = self.work(step, &labels, times);
        let is_timed = self.job.is_timed(step);
        self.events += if is_timed { 2 * times } else { 0 };

        Action {
            step,
            work,
            stream: self.streams.insert_full(step.stream.as_deref()).0,
            events_on: is_timed.then(|| self.streams.insert_full(step.events_on.as_deref()).0),
            labels,
            needs_context: self.job.needs_context(step),
            has_run: Cell::new(false),
        }
    }

    fn work(&mut self, step: &'a Step, labels: &[&'a str], times: u64) -> Work<'a> {
        let kernels = self.job.module.as_ref().map(|module| &module.kernels);
        let kernel = step.kernel().and_then(|name| kernels?.get_index_of(name)).unwrap_or_default();
        match &step.operation {
            Operation::Launch(launch) => Work::Launch {
                kernel,
                geometry: Geometry { grid: launch.grid, block: launch.block, shared: launch.shared },
                arguments: self.arguments(&launch.args),
            },
            Operation::Copy { from, to, bytes } => {
                Work::Copy { from: self.place(from), to: self.place(to), bytes: *bytes }
            }
            Operation::SyncDevice => Work::SyncDevice,
            Operation::SyncStream => Work::SyncStream,
            Operation::Alloc(buffer) => Work::Alloc(self.buffer(buffer)),
            Operation::Free(buffer) => Work::Free(self.buffer(buffer)),
            Operation::Load(_) => Work::Load(kernel),
            Operation::Set { setting, value, .. } => Work::Set { setting: *setting, value: *value, kernel },
            Operation::Sha256 { from, to, bytes, pieces } => {
                Work::Sha256 { from: self.place(from), to: self.place(to), bytes: *bytes, pieces: *pieces }
            }
            Operation::Group { steps, repeat, graph, .. } => {
                let actions = self.actions(steps, labels, times.saturating_mul(*repeat));
                if !graph {
                    return Work::Group { actions, repeat: *repeat };
                }
                self.graphs += 1;
                Work::Graph { actions, repeat: *repeat, slot: self.graphs }
            }
            Operation::Run(argv) => Work::Run(argv),
        }
    }

    fn buffer(&self, name: &str) -> usize {
        self.job.buffers.iter().position(|buffer| buffer.name == name).expect("the case's reader checks names")
    }

    fn place(&self, address: &Address) -> BufferOffset {
        BufferOffset { buffer: self.buffer(&address.buffer), offset: address.offset }
    }

    fn arguments(&self, arguments: &[Argument]) -> ArgumentBlock {
        let (mut bytes, mut addresses, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        for argument in arguments {
            starts.push(bytes.len());
            self.encode(argument, &mut bytes, &mut addresses);
            bytes.resize(bytes.len().next_multiple_of(16), 0);
        }
        let bytes: Box<[Cell<u8>]> = bytes.into_iter().map(Cell::new).collect();
        let pointers = starts.into_iter().map(|start| bytes[start..].as_ptr().cast()).collect();
        ArgumentBlock { bytes, pointers, addresses }
    }

    fn encode(
        &self,
        argument: &Argument,
        bytes: &mut Vec<u8>,
        addresses: &mut Vec<(usize, BufferOffset, Cell<Pointer>)>,
    ) {
        let start = bytes.len();
        match argument {
            Argument::Scalar(element, number) => {
                bytes.extend(&element.bits(*number).to_le_bytes()[..element.size() as usize])
            }
            Argument::Null => bytes.extend([0; 8]),
            Argument::Pointer(address) => {
                addresses.push((start, self.place(address), Cell::new(0)));
                bytes.extend([0; 8]);
            }
            Argument::Fields { size, fields } => {
                for (offset, field) in fields {
                    bytes.resize(start + *offset as usize, 0);
                    self.encode(field, bytes, addresses);
                }
                bytes.resize(start + *size as usize, 0);
            }
        }
    }
}
