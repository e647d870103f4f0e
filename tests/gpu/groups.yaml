title: Groups repeat, count, nest and run as graphs

kernel: probes.cu
buffers:
  repeated: { type: u32, len: 1, fill: 0 }
  indexed:  { type: u32, len: 6, fill: 0 }
  graphed:  { type: u32, len: 3, fill: 0 }
  fetched:  { type: u32, len: 3, memory: pinned }
setup:
  - { launch: add_to, args: [repeated, 1000] }
samples: 3 # buffers are read after the first
steps:
  - { steps: [{ launch: add_to, args: [repeated, 3] }], repeat: 7 }
  - repeat: 2
    index: row
    steps:
      - { steps: [{ launch: add_to, args: [indexed + 3 * row + column, 10 * row + column] }], repeat: 3, index: column }
  - graph: true
    steps:
      - { steps: [{ launch: add_to, args: [graphed + i, i + 1] }], repeat: 3, index: i }
      - { steps: [{ launch: add_to, args: [graphed, 10] }], repeat: 4 }
      - { copy: graphed, to: fetched }

symptom:
  - main.repeated[0] == 1021
  - main.indexed == [0, 1, 2, 10, 11, 12]
  - main.fetched == [41, 2, 3]
expected: reproduced
