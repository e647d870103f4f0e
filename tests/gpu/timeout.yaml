title: A kernel that outlasts its deadline ends as a timeout, and the next process is unharmed
requires:
  - not gpu.watchdog

kernel: ../../kernels/small.cu
params: { kernel_ns: 1000 }
buffers:
  done: { type: u32, len: 1 }
steps:
  - { launch: spin, args: [kernel_ns, done] }
variants:
  too_long: { params: { kernel_ns: 3_000_000_000 }, timeout: 1.5 s }
  short: {}

symptom:
  - too_long.ending == timeout
  - short.ending == completed and short.done[0] == 1
expected: reproduced
