title: saxpy is many times slower when launched as <<<n, 1>>>
cause: A block of one thread leaves 31 lanes of its warp idle, and each block has to be scheduled.
fix: Launch blocks of 128 to 1024 threads.

kernel: saxpy.cu
params: { n: 1048576, items: n, block: 256 }
buffers:
  x: { type: f32, len: items, fill: random }
  y: { type: f32, len: items, fill: random }
steps:
  - launch: saxpy
    grid: n / block
    block: block
    args: [n, 1.0, x, y] # n, a, x, y
    as: saxpy
variants:
  trigger: { params: { block: 1 } }
  control: {}

figures:
  trigger_time: trigger.saxpy.time
  control_time: control.saxpy.time
  slowdown: trigger_time / control_time
valid:
  - trigger.y == control.y
symptom:
  - slowdown > 3
expected: reproduced
