title: A kernel written in PTX runs, with its arguments typed from its entry

kernel: store.ptx
buffers:
  result: { type: f32, len: 1 }
steps:
  - { launch: store_sum, args: [result, 40, 2.5] }

symptom:
  - main.result[0] == 42.5
expected: reproduced
