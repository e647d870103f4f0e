//! The table of operations: how each kind of step is written, and how it behaves. The reader, the schema,
//! the manual and the analyses all follow it.

use super::words;

words! {
    StepKind: StepSpec {
        Launch = "launch" => StepSpec {
            subject: value("KERNEL", "Launches the kernel. A template takes its arguments, as in `copy<float4>`."),
            keys: &[
                key("grid", Takes::Values, "Blocks, as one to three sizes; by default 1."),
                key("block", Takes::Values, "Threads of a block, as one to three sizes; by default 1."),
                key("args", Takes::NestedLists, "Buffers and expressions, typed by the kernel's signature."),
                value("shared", "Dynamic shared memory, in bytes."),
                BYTES,
            ],
            behavior: QUEUED,
        },
        Copy = "copy" => StepSpec {
            subject: value("FROM", "Copies between any two buffers, asynchronously as far as the driver does."),
            keys: &[
                value("to", "The destination. Both ends take an offset, as in `table + 16`."),
                value("len", "Elements, or bytes with a unit; by default the rest of the source."),
            ],
            behavior: QUEUED,
        },
        Memset = "memset" => StepSpec {
            subject: value("BUFFER", "Sets every byte to one value, as `cudaMemsetAsync` does. It takes an offset."),
            keys: &[
                value("to", "The byte, from 0 to 255, whatever the buffer's type."),
                value("len", "Elements, or bytes with a unit; by default the rest of the buffer."),
            ],
            behavior: QUEUED,
        },
        Sync = "sync" => StepSpec {
            subject: value("device", "Waits for the card or, given a stream's name, for that stream."),
            keys: &[],
            behavior: Behavior { site: Site::Wait, can_be_captured: true, ..DRIVER_CALL },
        },
        Alloc = "alloc" => StepSpec {
            subject: value("BUFFER", "Allocates the buffer, which does not exist before this step."),
            keys: &[],
            behavior: ALLOCATOR_CALL,
        },
        Free = "free" => StepSpec {
            subject: value("BUFFER", "Frees the buffer."),
            keys: &[],
            behavior: ALLOCATOR_CALL,
        },
        Load = "load" => StepSpec {
            subject: value("KERNEL", "Loads the kernel here, and not ahead of the first step."),
            keys: &[],
            behavior: Behavior { is_repeatable: false, ..DRIVER_CALL },
        },
        Set = "set" => StepSpec {
            subject: key("LIMIT", Takes::Setting, "Sets one of the driver's limits. Do so before the first launch."),
            keys: &[value("to", "The new value, in bytes."), value("of", "The kernel, for `max_dynamic_shared_size`.")],
            behavior: DRIVER_CALL,
        },
        Sha256 = "sha256" => StepSpec {
            subject: value("BUFFER", "Hashes the buffer on the host. It does not wait for the card."),
            keys: &[
                value("to", "The buffer for the digests, 32 bytes each."),
                value("len", "The length of one piece, as elements or bytes with a unit."),
                value("pieces", "How many consecutive pieces to hash; by default 1."),
            ],
            behavior: Behavior { timer: Timer::HostClock, needs_context: false, ..DRIVER_CALL },
        },
        Group = "steps" => StepSpec {
            subject: key("[STEP…]", Takes::Steps, "A group of steps."),
            keys: &[
                value("repeat", "How many times the group runs."),
                value("index", "Names a param that counts the iterations from 0."),
                value("graph", "`true` captures the group once and launches it as a CUDA graph."),
                BYTES,
            ],
            behavior: Behavior { needs_context: false, ..QUEUED },
        },
        Run = "run" => StepSpec {
            subject: key("[PROGRAM, ARG…]", Takes::Command, "Starts a program with no shell, and waits for it."),
            keys: &[],
            behavior: Behavior { needs_context: false, is_repeatable: false, ..DRIVER_CALL },
        },
    }
}

pub const LABEL: Key = value("as", "Names the step's readings, as in `VARIANT.NAME.time`.");
/// The keys of every kind that `takes_stream`.
pub const STREAM_KEYS: &[Key] = &[
    value(
        "stream",
        "Any name makes a non-blocking stream; `default` is the legacy stream. A group's steps inherit it.",
    ),
    value("events_on", "Records the step's timing events on another stream."),
    value(
        "hold",
        "`true` blocks the stream until the whole step is queued, so that the host's delays stay out of `.time`. \
         By default only the delay of a timed step's first call does; `false` leaves that in too.",
    ),
    value("flush_l2", "`true` empties the L2 cache first, outside the step's time."),
];
const BYTES: Key = value("bytes", "The bytes that the step moves, which defines its `.rate`.");

const QUEUED: Behavior =
    Behavior { site: Site::Device, timer: Timer::Events, takes_stream: true, can_be_captured: true, ..DRIVER_CALL };
const ALLOCATOR_CALL: Behavior = Behavior { site: Site::Host, timer: Timer::EventsForPoolMemory, ..QUEUED };
const DRIVER_CALL: Behavior = Behavior {
    site: Site::Host,
    timer: Timer::None,
    takes_stream: false,
    can_be_captured: false,
    needs_context: true,
    is_repeatable: true,
};

pub struct StepSpec {
    /// The value of the kind's own key, named as the manual shows it.
    pub subject: Key,
    pub keys: &'static [Key],
    pub behavior: Behavior,
}

pub struct Behavior {
    pub site: Site,
    pub timer: Timer,
    pub takes_stream: bool,
    /// Into a CUDA graph.
    pub can_be_captured: bool,
    pub needs_context: bool,
    /// False where a pass that holds the step runs once by default.
    pub is_repeatable: bool,
}

/// Where a step spends its time.
#[derive(Clone, Copy, PartialEq)]
pub enum Site {
    Device,
    Host,
    /// In waiting for earlier steps.
    Wait,
}

/// What measures a step's `.time`.
#[derive(Clone, Copy, PartialEq)]
pub enum Timer {
    Events,
    /// Only pool memory is allocated in stream order.
    EventsForPoolMemory,
    HostClock,
    None,
}

pub struct Key {
    pub name: &'static str,
    pub takes: Takes,
    pub meaning: &'static str,
}

/// The YAML shape of a key's value.
pub enum Takes {
    Value,
    Values,
    NestedLists,
    Setting,
    Steps,
    Command,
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

const fn key(name: &'static str, takes: Takes, meaning: &'static str) -> Key {
    Key { name, takes, meaning }
}

const fn value(name: &'static str, meaning: &'static str) -> Key {
    key(name, Takes::Value, meaning)
}

impl StepKind {
    /// All that a step of this kind takes, besides the kind's own key.
    pub fn keys(self) -> impl Iterator<Item = &'static Key> {
        let StepSpec { keys, behavior, .. } = self.spec();
        [&LABEL].into_iter().chain(*keys).chain(if behavior.takes_stream { STREAM_KEYS } else { &[] })
    }
}
