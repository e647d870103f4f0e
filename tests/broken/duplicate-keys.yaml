title: The same key twice
kernel: scale.cu
buffers:
  data: { type: f32, len: 1024, len: 2048 }
steps:
  - launch: scale
    args: [data, 1024]
    as: first
    launch: scale
symptom: main.first.time > 1 ms
symptom: main.first.time > 2 ms
expected: absent
