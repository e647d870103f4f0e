title: Misspelt keys, at every level
author: someone
kernal: scale.cu
param: { n: 1024 }
buffer:
  data: { type: f32, length: n, memroy: pinned }
steps:
  - launch: scale
    grid: n / 256
    threads: 256
    args: [data, n]
    name: scale
  - snyc: device
variant:
  release: {}
  debug: { flag: [-G] }
symptoms:
  - debug.data[0] != release.data[0]
expect: reproduced
