title: Fills, offsets, copies and readings work past 4 GiB
requires:
  - gpu.memory > 6 GiB

kernel: probes.cu
params: { past: 4 GiB / 8 B }
buffers:
  large:  { type: u64, len: past + 1024, fill: ramp }
  copied: { type: u64, len: 2 }
steps:
  - { launch: store, args: [large + past + 1, 7] }
  - { copy: large + past, to: copied, len: 2 }

symptom:
  - main.large[1] == 1 # where an offset cut to 32 bits would have written
  - main.large[past + 1] == 7
  - main.large[past + 1023] == past + 1023
  - main.copied == [past, 7]
expected: reproduced
