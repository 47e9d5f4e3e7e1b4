"""Trains one layer with DistributedDataParallel, and checks that the ranks end with the same weights."""

import time

import torch
import torch.distributed as dist

WIDTH, STEPS = 512, 10

dist.init_process_group("gloo")
torch.manual_seed(dist.get_rank())
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(WIDTH, WIDTH))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
dist.barrier()
began = time.monotonic()
for _ in range(STEPS):
    optimizer.zero_grad()
    model(torch.randn(8, WIDTH)).square().mean().backward()
    optimizer.step()
seconds = time.monotonic() - began
first = model.module.weight.detach().clone()
dist.broadcast(first, 0)
assert torch.equal(first, model.module.weight), "the ranks' weights differ"
if dist.get_rank() == 0:
    print(f"Loop time of {seconds:.3f}")
dist.destroy_process_group()
