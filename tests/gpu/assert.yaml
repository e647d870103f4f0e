title: The message of a failed device assert is captured

kernel: assert.cu
steps:
  - { launch: insist, args: [-1] }
  - { sync: device, as: wait }

symptom:
  - main.wait.error == cudaErrorAssert
  - matches(main.stderr, "a positive value") == 1
expected: reproduced
