title: Raised limits allow a deep stack, a large malloc and much printing

kernel: limits.cu
params: { depth: 12, lines: (gpu.sm_count + 16) * 512 }
buffers:
  total:   { type: i32, len: 1 }
  address: { type: u64, len: 1 }
setup:
  - { set: stack_size, to: 6 KiB }
  - { set: malloc_heap_size, to: 64 MiB }
  - { set: printf_fifo_size, to: 64 MiB }
steps:
  - { launch: recurse, args: [depth, total] }
  - { launch: allocate, args: [16 MiB, address] }
  - { launch: print_line, grid: lines / 256, block: 256 }
variants:
  raised: {}
  defaults: { setup: null, params: { depth: 0 } } # what an overflowing stack does is undefined

figures:
  lines_by_default: matches(defaults.stdout, "x")
symptom:
  - raised.total[0] == depth * (depth + 1) / 2
  - raised.address[0] != 0 and defaults.address[0] == 0
  - matches(raised.stdout, "x") == lines
  - lines_by_default < lines
expected: reproduced
