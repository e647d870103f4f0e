title: One launch in fifty gives a wrong result
kernel: kernels.cu
samples: 2000
buffers: { out: { type: u32, len: 1 } }
steps: [{ launch: sometimes_wrong, args: [out, 50] }]
symptom: [main.out != 42]
expected: reproduced
