title: A memset sets bytes, and is timed and captured like any other work on a stream

buffers:
  words:    { type: u32, len: 4, fill: 7 }
  captured: { type: u8, len: 4, memory: pinned, fill: 0 }
  large:    { type: u8, len: 64 MiB }
steps:
  - { memset: words + 1, to: 1, len: 8 B, stream: side }
  - { graph: true, repeat: 4, index: i, steps: [{ memset: captured + i, to: 10 * i, len: 1 }] }
  - { memset: large, to: 255, as: whole }
  - { memset: words, to: 0, len: 1 GiB, as: overrun }

figures:
  rate: main.whole.rate
symptom:
  - main.words == [7, 0x01010101, 0x01010101, 7]
  - main.captured == [0, 10, 20, 30]
  - main.large[0] == 255 and main.large[64 MiB / 1 B - 1] == 255
  - rate > 1 GB/s
  - main.overrun.error == CUDA_ERROR_INVALID_VALUE
expected: reproduced
