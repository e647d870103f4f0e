title: One process in six runs twenty times slower
kernel: kernels.cu
rounds: 38
buffers: { slow: { type: u32, len: 1 } }
setup: [{ launch: pick_mood, args: [slow, 6] }]
steps: [{ launch: moody, args: [slow], as: k }]
symptom: [main.k.time > 1 ms]
expected: reproduced
