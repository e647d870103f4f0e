title: Data passes through every kind of memory
requires:
  - gpu.memory_pools

kernel: probes.cu
buffers:
  pageable: { type: i32, fill: [1, -2, 3, -4], memory: pageable }
  on_card:  { type: i32, len: 4 }
  mapped:   { type: i32, len: 4, memory: mapped }
  pooled:   { type: i32, len: 4, memory: pool }
  scratch:  { type: i32, len: 4, memory: pool }
  pinned:   { type: i32, len: 4, memory: pinned }
steps:
  - stream: work
    steps:
      - { copy: pageable, to: on_card }
      - { launch: twice<int>, block: 4, args: [on_card, mapped] }
      - { alloc: scratch }
      - { launch: twice<int>, block: 4, args: [mapped, scratch] }
      - { launch: twice<int>, block: 4, args: [scratch, pooled] }
      - { free: scratch }
      - { copy: pooled, to: pinned }

symptom:
  - main.on_card == [1, -2, 3, -4]
  - main.mapped == [2, -4, 6, -8]
  - main.pooled == [8, -16, 24, -32]
  - main.pinned == [8, -16, 24, -32]
expected: reproduced
