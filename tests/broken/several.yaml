title: Several mistakes, none of which hides or causes another
kernel: scael.cu
params:
  side: 1000
  area: side * sied
buffers:
  data: { type: float, len: area }
  result: { type: f32, len: area, fill: zeros }
steps:
  - launch: scale
    grid: side / 256
    args: [dta, side]
    as: scale
  - { copy: data, to: result, as: back }
  - { sync: device, as: wait }
variants:
  release: {}
  fast-math: { flags: [--use_fast_math] }
figures:
  slowdown: fast-math.scale.time / release.scale.time
requires:
  - gpu.compute_capabilty >= 8.0
valid:
  - release.error == cudaSucess
  - release.wait.time < 1 s
  - wait.wall < 1 s
symptom:
  - slowdown > 3
  - release.wait.wall > 1 ms && release.ending == completed
expected: reproduce
