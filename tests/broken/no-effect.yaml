title: Keys that would do nothing where they stand
kernel: scale.cu
params: { threads: 256 }
buffers:
  data: { type: f32, len: 1024 }
  copied: { type: f32, len: 1024 }
steps:
  - launch: scale
    args: [data, 1024]
    repeat: 100
  - copy: data
    to: copied
    grid: 4
    events_on: other
  - sync: device
    stream: other
  - steps: [sync: device]
    index: i
variants:
  wide: {}
  narrow: { params: { treads: 32 } }
symptom: narrow.data != wide.data
expected: absent
