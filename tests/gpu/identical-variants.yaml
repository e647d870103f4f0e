title: Two identical variants do not differ

kernel: ../../kernels/mix_state.cu
params: { threads: gpu.sm_count * 2048 }
buffers:
  hashes: { type: u32, len: threads }
steps:
  - { launch: mix, grid: threads / 128, block: 128, args: [hashes, 128], as: mix }
variants:
  first: {}
  second: {}

figures:
  ratio: second.mix.time / first.mix.time
valid:
  - first.hashes[threads - 1] == second.hashes[threads - 1]
symptom:
  - ratio > 1.2
expected: absent
