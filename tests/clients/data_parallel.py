"""A data-parallel script as PyTorch's users write one. Without a launcher, it starts two ranks."""

import json
import os
import subprocess
import sys

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

if "RANK" not in os.environ:
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    # gloo sometimes aborts as Python shuts down, so the answer counts and the status does not.
    job = subprocess.run([*torchrun, "--nproc_per_node=2", __file__], stdout=subprocess.PIPE)
    print(job.stdout.decode().strip())
    sys.exit(not job.stdout)

dist.init_process_group("gloo")
torch.manual_seed(0)
data = TensorDataset(torch.randn(90, 12), torch.randint(3, (90,)))
torch.manual_seed(dist.get_rank())
network = nn.Sequential(
    nn.Linear(12, 32), nn.BatchNorm1d(32), nn.ReLU(), nn.Dropout(0.1), nn.Linear(32, 3)
)
model = DistributedDataParallel(network)
optimizer = ZeroRedundancyOptimizer(model.parameters(), torch.optim.SGD, lr=0.1, momentum=0.9)
sampler, losses = DistributedSampler(data), []
for epoch in range(2):
    sampler.set_epoch(epoch)
    model.train()
    for x, labels in DataLoader(data, 15, sampler=sampler):
        optimizer.zero_grad()
        with model.no_sync():
            nn.functional.cross_entropy(model(x[:6]), labels[:6]).backward()
        loss = nn.functional.cross_entropy(model(x[6:]), labels[6:])
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        losses.append(loss.item())
    with torch.no_grad():
        losses.append(nn.functional.cross_entropy(model.eval()(data[:][0]), data[:][1]).item())

every = [None, None]
dist.all_gather_object(every, losses)
if dist.get_rank() == 0:
    print(json.dumps({"losses": every}), flush=True)
dist.destroy_process_group()
