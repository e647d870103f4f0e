title: Every kind of argument reaches the kernel intact

kernel: arguments.cu
buffers:
  ramp:     { type: u32, len: 8, fill: ramp }
  integers: { type: i64, len: 7 }
  reals:    { type: f64, len: 5 }
  vectors:  { type: f64, len: 7 }
  record:   { type: f64, len: 7 }
  products: { type: f32, len: 4, fill: 0 }
  largest:  { type: u64, len: 1 }
steps:
  - { launch: integers, args: [-128, 255, -32768, 65535, -2147483648, 4294967295, -9007199254740993, integers] }
  - { launch: reals, args: [1.5, 0.1, true, false, null, reals] }
  - { launch: vectors, args: [9, [1, 2, 3, 4], [-5, 6, -7], [0.25, 0.1], vectors] }
  - { launch: record, args: [[3, 0.1, [-1, 0, 2], [0.5, 8], ramp + 6], record] }
  - { launch: "nested::multiply<float, 3>", args: [1.5, products + 1] }
  - { launch: "nested::multiply<float, -2>", args: [1.5, products + 12 B] }
  - { launch: plain_c, args: [0xffffffffffffffff, largest] }

symptom:
  - main.integers == [-128, 255, -32768, 65535, -2147483648, 4294967295, -9007199254740993]
  - main.reals == [1.5, 0.1, 1, 0, 1]
  - main.vectors == [9, 1, 4, -5, -7, 0.25, 0.1]
  - main.record == [3, 0.1, -1, 2, 0.5, 8, 6]
  - main.products == [0, 4.5, 0, -3]
  - main.largest[0] == 0xffffffffffffffff
expected: reproduced
