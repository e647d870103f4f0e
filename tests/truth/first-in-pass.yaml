title: The first of two equal launches is slower
kernel: kernels.cu
buffers: { out: { type: f32, len: 270336 } }
steps:
  - { launch: work, grid: 1056, block: 256, args: [out, 1500], as: first }
  - { launch: work, grid: 1056, block: 256, args: [out, 500000] }
  - { launch: work, grid: 1056, block: 256, args: [out, 1500], as: second }
symptom: [main.first.time / main.second.time > 1.3]
expected: absent
