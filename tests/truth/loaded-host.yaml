title: A launch takes over 7 µs
kernel: kernels.cu
buffers: { out: { type: f32, len: 32 } }
steps: [{ as: all, steps: [{ repeat: 2000, steps: [{ launch: work, block: 32, args: [out, 1] }] }, { sync: device }] }]
symptom: [main.all.wall / 2000 > 7 us]
expected: absent
