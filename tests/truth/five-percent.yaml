title: Five percent more work takes longer
kernel: kernels.cu
params: { turns: 100000, threads: gpu.sm_count * 2048 }
buffers: { out: { type: f32, len: threads } }
steps: [{ launch: work, grid: threads / 256, block: 256, args: [out, turns], as: k }]
variants: { old: {}, new: { params: { turns: 105000 } } }
figures: { slowdown: new.k.time / old.k.time }
symptom: [slowdown > 1.025]
expected: reproduced
