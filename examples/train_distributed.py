"""Trains a small network on any number of ranks, and resumes from its checkpoint on any other.

Run it with `rushlight run --nproc 2 examples/train_distributed.py`.
"""

import argparse
import os

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--epochs", type=int, default=5)
parser.add_argument("--batch", type=int, default=96, help="of all the ranks together")
parser.add_argument("--checkpoint", default="checkpoint.pt", help="a path that all ranks can read")
args = parser.parse_args()

dist.init_process_group("gloo")
rank, ranks = dist.get_rank(), dist.get_world_size()

# Ten patterns under noise. Every rank makes the same data, and the sampler gives each its share.
torch.manual_seed(0)
labels = torch.arange(1920) % 10
data = TensorDataset(torch.randn(10, 1, 8, 8)[labels] + 3 * torch.randn(1920, 1, 8, 8), labels)
sampler = DistributedSampler(data)
loader = DataLoader(data, args.batch // ranks, sampler=sampler)

network = nn.Sequential(
    nn.Conv2d(1, 16, 3, padding=1, bias=False),
    nn.SyncBatchNorm(16),
    nn.Tanh(),
    nn.Flatten(),
    nn.Linear(1024, 10),
)
model = DistributedDataParallel(network)
optimizer = ZeroRedundancyOptimizer(model.parameters(), torch.optim.AdamW, lr=1e-3)

first_epoch = 0
if os.path.exists(args.checkpoint):
    saved = torch.load(args.checkpoint)
    network.load_state_dict(saved["network"])
    optimizer.load_state_dict(saved["optimizer"])
    first_epoch = saved["epochs"]

for epoch in range(first_epoch, args.epochs):
    sampler.set_epoch(epoch)
    total = torch.zeros(())
    for images, targets in loader:
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(images), targets)
        loss.backward()
        optimizer.step()
        total += loss.detach()
    dist.all_reduce(total)
    optimizer.consolidate_state_dict(to=0)
    if rank == 0:
        print(f"epoch {epoch + 1}: loss {total / ranks / len(loader):.5f}")
    if rank == 0 and args.checkpoint:
        state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
        torch.save(state | {"epochs": epoch + 1}, args.checkpoint)

dist.destroy_process_group()
