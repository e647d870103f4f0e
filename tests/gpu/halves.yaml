title: f16 and bf16 buffers hold what the card's own conversions give

requires: [gpu.sm >= 80]
kernel: halves.cu
params: { values: [0.1, -2.5, 1e-6, 2049, 65504] }
buffers:
  floats:         { type: f32, fill: values }
  halves:         { type: f16, fill: values }
  bfloats:        { type: bf16, fill: values }
  kernel_halves:  { type: f16, len: 5 }
  kernel_bfloats: { type: bf16, len: 5 }
  widened:        { type: f32, len: 10 }
steps:
  - { launch: narrow, block: 5, args: [floats, kernel_halves, kernel_bfloats] }
  - { launch: widen, block: 5, args: [halves, bfloats, widened] }

symptom:
  - main.halves == main.kernel_halves and max_ulp_diff(main.bfloats, main.kernel_bfloats) == 0
  - main.kernel_halves[0] == 0.1 and main.kernel_halves[3] == 2048 and main.kernel_bfloats[4] == 65536
  - main.widened[4] == main.halves[2] and main.widened[5] == main.bfloats[2]
expected: reproduced
