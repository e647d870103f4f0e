title: A faulting kernel is reported by the next sync, and the next process is unharmed

kernel: probes.cu
buffers:
  target: { type: u64, len: 1 }
steps:
  - { launch: store, args: [target, 5] }
variants:
  faulting:
    steps:
      - { launch: store, args: [null, 5] }
      - { sync: device, as: wait }
  sound: {}

symptom:
  - faulting.wait.error == CUDA_ERROR_ILLEGAL_ADDRESS
  - faulting.error == cudaErrorIllegalAddress
  - faulting.ending == completed
  - sound.error == none and sound.target[0] == 5
expected: reproduced
