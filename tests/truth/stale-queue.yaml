title: A work queue is over three times as fast as the same work done plainly
kernel: kernels.cu
buffers: { next: { type: u32, len: 1, fill: 0 }, out: { type: f32, len: 4096 * 256 } }
steps: [{ launch: work, grid: 4096, block: 256, args: [out, 20000], as: k }]
variants:
  plain: {}
  queue: { steps: [{ launch: work_from_queue, grid: 1056, block: 256, args: [next, out, 4096, 20000], as: k }] }
figures: { speedup: plain.k.time / queue.k.time }
valid: [plain.out == queue.out]
symptom: [speedup > 3]
expected: absent
