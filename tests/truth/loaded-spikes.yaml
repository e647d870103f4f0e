title: A steady kernel sometimes takes three times as long
kernel: kernels.cu
buffers: { out: { type: f32, len: 270336 } }
steps: [{ repeat: 20, steps: [{ launch: work, grid: 1056, block: 256, args: [out, 40000], as: k }] }]
symptom: [max(main.k.time) > 3 * main.k.time]
expected: absent
