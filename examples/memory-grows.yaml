title: GPU memory grows with every batch of a PyTorch validation loop
cause: The running total keeps each batch's autograd graph alive, with the tensors that it saved. eval() does not turn autograd off.
fix: Validate under torch.no_grad().

files: [validate.py]
params: { mode: grad }
steps:
  - run: [python3, validate.py, $mode]
    as: script
variants:
  trigger: {}
  control: { params: { mode: no_grad } }

figures:
  trigger_growth: number(trigger.script.stdout, 'grew by (\d+)') * 1 MiB
  control_growth: number(control.script.stdout, 'grew by (\d+)') * 1 MiB
valid:
  - number(trigger.script.stdout, 'loss (\S+)') == number(control.script.stdout, 'loss (\S+)')
  - control_growth < 4 MiB
symptom:
  - trigger_growth > 40 MiB
expected: reproduced
