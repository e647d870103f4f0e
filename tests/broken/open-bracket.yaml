title: A bracket left open
kernel: scale.cu
steps:
  - launch: scale
    grid: [4, 4
    block: 256
symptom: main.error != none
expected: absent
