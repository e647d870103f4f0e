"""A validation loop. With the argument `no_grad` it runs without autograd."""

import sys

import torch

BATCHES = 50
WIDTH = 1024

torch.manual_seed(0)
torch.set_grad_enabled("no_grad" not in sys.argv)
model = torch.nn.Sequential(torch.nn.Linear(WIDTH, WIDTH), torch.nn.ReLU()).cuda().eval()
total = torch.zeros((), device="cuda")
allocated: list[int] = []
for _ in range(BATCHES):
    batch = torch.randn(256, WIDTH, device="cuda")
    total += torch.nn.functional.mse_loss(model(batch), batch)
    allocated.append(torch.cuda.memory_allocated())

print(f"mean loss {total.item() / BATCHES:.4f}")
print(f"memory grew by {max(allocated[-1] - allocated[0], 0) // 2**20} MiB")
