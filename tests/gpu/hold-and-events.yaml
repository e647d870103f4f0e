title: A held stream keeps host delays out of a time, and events on another stream miss the work

kernel: ../../kernels/small.cu
buffers:
  counter: { type: u32, len: 1, fill: 0 }
  done:    { type: u32, len: 1 }
  ballast: { type: u8, len: 2 MiB, memory: pageable, fill: 0 }
  digest:  { type: u8, len: 32, memory: pageable }
steps:
  # The hash keeps the host busy for about a millisecond between the two events.
  - { steps: [{ sha256: ballast, to: digest }, { launch: increment, args: [counter] }], stream: work, as: loose }
  - { steps: [{ sha256: ballast, to: digest }, { launch: increment, args: [counter] }], stream: work, as: held, hold: true }
  - { launch: spin, args: [2_000_000, done], stream: work, as: timed }
  - { sync: work }
  - { launch: spin, args: [2_000_000, done], stream: work, as: missed, events_on: idle }

figures:
  loose_time: main.loose.time
  held_time: main.held.time
  kernel_time: main.timed.time
  time_on_other_stream: main.missed.time
valid:
  - main.counter[0] == 2
symptom:
  - loose_time > 5 * held_time
  - kernel_time > 5 * time_on_other_stream
expected: reproduced
