title: A flush empties the L2 cache

kernel: probes.cu
params: { words: 256 KiB / 4 B, stride: 512 B / 4 B }
buffers:
  table: { type: u32, len: words, fill: 0 }
  end:   { type: u32, len: 1 }
steps:
  - { launch: chase, args: [table, words, stride, end], as: cold, flush_l2: true }
  - { launch: chase, args: [table, words, stride, end], as: warm }

figures:
  cold_time: main.cold.time
  warm_time: main.warm.time
valid:
  - main.end[0] == words
symptom:
  - cold_time > 1.15 * warm_time
expected: reproduced
