title: A matrix add is several times slower when neighbouring threads are a row apart
source: https://forums.developer.nvidia.com/t/why-am-i-getting-better-performance-with-per-column-vs-per-row-for-matrix-addition/48774
reported: The speed of a matrix add depended on whether threads took rows or columns
cause: Memory moves in sectors of 32 bytes. Threads a row apart each fetch a sector and use 4 bytes of it.
fix: Let threadIdx.x run along a row.
tags: [kernels]

kernel: matrix.cu
params: { function: add_along_rows, side: 4096 }
buffers:
  a:         { type: f32, len: side * side, fill: random }
  b:         { type: f32, len: side * side, fill: random }
  total:     { type: f32, len: side * side }
  last_rows: { type: f32, len: side * 64 } # the part that is compared
steps:
  - launch: $function
    grid: [side / 256, side]
    block: 256
    args: [a, b, total, side]
    bytes: 3 * side * side * 4
    as: add
  - { copy: total + side * (side - 64), to: last_rows }
variants:
  strided: { params: { function: add_down_columns } }
  contiguous: {}

figures:
  strided_rate: strided.add.rate
  contiguous_rate: contiguous.add.rate
  slowdown: contiguous_rate / strided_rate
valid:
  - strided.last_rows == contiguous.last_rows
symptom:
  - slowdown > 2
expected: reproduced
