title: Values that YAML splits at a comma
kernel: scale.cu
params: { n: 1,000,000 }
buffers:
  data: { type: f32, len: max(n, 1024), fill: ramp }
steps:
  - { launch: scale<float, 4>, args: [data, n], as: scale }
figures: { tail: percentile(main.scale.time, 99) }
valid: [max_abs_diff(main.data, 0) > 0, main.error == none]
symptom:
  - tail > 2,5 ms
expected: absent
