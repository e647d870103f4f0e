title: A histogram loses most of its counts
cause: Threads that add to one bin with += read the same old value and overwrite each other's sums.
fix: Add with atomicAdd.

files: [histogram.cu, check_cuda.h]
params: { sm: gpu.sm, mode: plain }
setup:
  - run: [nvcc, -O3, -arch=sm_$sm, -o, $tmp/program, histogram.cu]
steps:
  - run: [$tmp/program, $mode]
    as: program
variants:
  trigger: {}
  control: { params: { mode: atomic } }

figures:
  values: number(control.program.stdout, 'of (\d+)')
  trigger_count: number(trigger.program.stdout, 'counted (\d+)')
  control_count: number(control.program.stdout, 'counted (\d+)')
valid:
  - control_count == values
symptom:
  - trigger_count < values / 2
expected: reproduced
