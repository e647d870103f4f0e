title: A module's variables can be filled, left as initialised, copied and read

kernel: symbols.cu
buffers:
  weights:  { type: i32, memory: symbol, fill: [1, 2, 3, 4] }
  offsets:  { type: i32, memory: symbol, len: 4 }
  weighted: { type: i32, memory: symbol, len: 4 }
  patch:    { type: i32, len: 1, fill: -50 }
steps:
  - { copy: patch, to: weights + 3 }
  - { launch: weigh, block: 4 }

symptom:
  - main.offsets == [100, 200, 300, 400]
  - main.weighted == [102, 204, 306, 300]
expected: reproduced
