title: What a kernel prints in the first pass is captured

kernel: probes.cu
samples: 3
steps:
  - { launch: print_squares, block: 8, args: [0.5] }

symptom:
  - matches(main.stdout, "^square \d is") == 8
  - number(main.stdout, "square 7 is (\d+)") == 49
  - number(main.stdout, "half is ([\d.]+)") == 0.5
expected: reproduced
