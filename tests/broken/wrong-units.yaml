title: Units that are missing, misspelt or of the wrong kind
kernel: scale.cu
timeout: 30
buffers:
  data: { type: f32, len: 32 Mib }
  other: { type: f64, len: 100 B }
steps:
  - { launch: scale, args: [data, 5 ms] }
  - { launch: scale, bytes: 64 MiB, as: scale }
figures:
  speed: 1e6 / main.scale.time
symptom:
  - main.scale.time > 5
  - main.scale.rate < 6 GB
  - speed > 6 GB/s
  - main.scale.time / 5 µs > 3x
expected: absent
