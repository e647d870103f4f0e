title: A graph keeps its streams apart, and can be held, flushed and timed as one step

kernel: ../../kernels/small.cu
params: { kernel_time: 2 ms }
buffers:
  done: { type: u32, len: 8 }
steps:
  - { graph: true, repeat: 4, index: i, as: chain, steps: [{ launch: spin, args: [kernel_time / 1 ns, done + i] }] }
  - graph: true
    repeat: 4
    index: i
    hold: true
    flush_l2: true
    as: branches
    steps:
      - { launch: spin, args: [kernel_time / 1 ns, done + 4 + i], stream: s$i }

figures:
  chain_time: main.chain.time
  branches_time: main.branches.time
valid:
  - main.done == 1
symptom:
  - chain_time > 1.25 * branches_time
expected: reproduced
