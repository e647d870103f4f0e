title: Small copies reach a fraction of the rate of a large one
source: https://forums.developer.nvidia.com/t/device-to-device-cudamemcpy-performance/173184
reported: Copies of small buffers fell far short of the card's bandwidth
cause: Each copy costs a few microseconds whatever its size.
fix: Gather the pieces in one buffer and copy it once.
tags: [copies]

params: { size: 2 MiB, piece: 1 KiB }
buffers:
  on_host: { type: u32, len: size, memory: pinned, fill: ramp }
  on_card: { type: u32, len: size }
steps:
  - repeat: size / piece
    index: i
    steps:
      - { copy: on_host + i * piece, to: on_card + i * piece, len: piece }
    as: upload
variants:
  pieces: {}
  whole: { params: { piece: size } }

figures:
  pieces_rate: pieces.upload.rate
  whole_rate: whole.upload.rate
  time_for_each_piece: pieces.upload.time / (size / piece)
  slowdown: whole_rate / pieces_rate
valid:
  - pieces.on_card == whole.on_card
symptom:
  - slowdown > 2
expected: reproduced
