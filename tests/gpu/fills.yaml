title: Every fill and element type gives the same contents on the card and on the host

params: { place: device, n: 1100001 } # over 1 MiB of any type, so that a kernel fills it
buffers:
  random_u8:  { type: u8, len: n, memory: $place, fill: random }
  random_u16: { type: u16, len: n, memory: $place, fill: random }
  random_u32: { type: u32, len: n, memory: $place, fill: random }
  random_u64: { type: u64, len: n, memory: $place, fill: random }
  random_i8:  { type: i8, len: n, memory: $place, fill: random }
  random_i16: { type: i16, len: n, memory: $place, fill: random }
  random_i32: { type: i32, len: n, memory: $place, fill: random }
  random_i64: { type: i64, len: n, memory: $place, fill: random }
  random_f16: { type: f16, len: n, memory: $place, fill: random }
  random_bf16: { type: bf16, len: n, memory: $place, fill: random }
  random_f32: { type: f32, len: n, memory: $place, fill: random }
  random_f64: { type: f64, len: n, memory: $place, fill: random }
  dice:      { type: i16, len: n, memory: $place, fill: { random: [-3, 3] } }
  reals:     { type: f32, len: n, memory: $place, fill: { random: [-2.5, 7] } }
  doubles:   { type: f64, len: n, memory: $place, fill: { random: [-2.5, 7] } }
  halves:    { type: f16, len: n, memory: $place, fill: { random: [-0.001, 0.001] } } # with subnormals
  bfloats:   { type: bf16, len: n, memory: $place, fill: { random: [-2.5, 7] } }
  half_ramp: { type: f16, len: n, memory: $place, fill: ramp }
  reseeded:  { type: f64, len: n, memory: $place, fill: { random: [-2.5, 7], seed: 5 } }
  byte_ramp: { type: u8, len: n, memory: $place, fill: ramp }
  real_ramp: { type: f64, len: n, memory: $place, fill: ramp }
  constant:  { type: i64, len: n, memory: $place, fill: -5000000000 }
  pattern:   { type: u16, len: n, memory: $place, fill: [7, 8, 9] }
  from_file: { type: u8, memory: $place, fill: { file: four-bytes.txt } }
steps:
  - sync: device
variants:
  on_card: {}
  on_host: { params: { place: pageable } }

symptom:
  - on_card.random_u8 == on_host.random_u8 and min(on_card.random_u8) < max(on_card.random_u8)
  - on_card.random_u16 == on_host.random_u16 and min(on_card.random_u16) < max(on_card.random_u16)
  - on_card.random_u32 == on_host.random_u32 and min(on_card.random_u32) < max(on_card.random_u32)
  - on_card.random_u64 == on_host.random_u64 and min(on_card.random_u64) < max(on_card.random_u64)
  - on_card.random_i8 == on_host.random_i8 and min(on_card.random_i8) < max(on_card.random_i8)
  - on_card.random_i16 == on_host.random_i16 and min(on_card.random_i16) < max(on_card.random_i16)
  - on_card.random_i32 == on_host.random_i32 and min(on_card.random_i32) < max(on_card.random_i32)
  - on_card.random_i64 == on_host.random_i64 and min(on_card.random_i64) < max(on_card.random_i64)
  - on_card.random_f16 == on_host.random_f16 and min(on_card.random_f16) < max(on_card.random_f16)
  - on_card.random_bf16 == on_host.random_bf16 and min(on_card.random_bf16) < max(on_card.random_bf16)
  - on_card.random_f32 == on_host.random_f32 and min(on_card.random_f32) < max(on_card.random_f32)
  - on_card.random_f64 == on_host.random_f64 and min(on_card.random_f64) < max(on_card.random_f64)
  - on_card.dice == on_host.dice and min(on_card.dice) == -3 and max(on_card.dice) == 3
  - on_card.reals == on_host.reals and min(on_card.reals) >= -2.5 and max(on_card.reals) < 7
  - on_card.doubles == on_host.doubles and abs(mean(on_card.doubles) - 2.25) < 0.1
  - on_card.halves == on_host.halves and min(on_card.halves) == -0.001
  - on_card.bfloats == on_host.bfloats and abs(mean(on_card.bfloats) - 2.25) < 0.1
  - on_card.half_ramp == on_host.half_ramp and on_card.half_ramp[2049] == 2048 and on_card.half_ramp[65519] == 65504
  - on_card.reseeded == on_host.reseeded and max_abs_diff(on_card.reseeded, on_card.doubles) > 1
  - on_card.byte_ramp == on_host.byte_ramp and on_card.byte_ramp[n - 1] == (n - 1) % 256
  - on_card.real_ramp == on_host.real_ramp and sum(on_card.real_ramp) == n * (n - 1) / 2
  - on_card.constant == -5000000000 and on_host.constant == -5000000000
  - on_card.pattern == on_host.pattern and on_card.pattern[n - 1] == 7 + (n - 1) % 3
  - on_card.from_file == [71, 80, 85, 33] and on_host.from_file == [71, 80, 85, 33]
expected: reproduced
