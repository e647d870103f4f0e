title: A key out of line with its step
kernel: scale.cu
steps:
  - launch: scale
   grid: 4
symptom: main.error != none
expected: absent
