"""What the tests run in other processes, and how they look for leaks. Spawn imports this."""

import contextlib
import os
import random
import time
from pathlib import Path

import numpy as np

import rushlight as torch
from rushlight.utils import data


class Computed(data.Dataset):
    """Sample `i` is `function(i)`."""

    def __init__(self, function, length):
        self.function, self.length = function, length

    def __getitem__(self, index):
        return self.function(index)

    def __len__(self):
        return self.length


class Shards(data.IterableDataset):
    """Worker `w` yields `lengths[w]` numbers, from `100 * w`."""

    def __init__(self, *lengths):
        self.lengths = lengths

    def __iter__(self):
        worker = data.get_worker_info().id
        return iter(range(100 * worker, 100 * worker + self.lengths[worker]))


class Counting(data.Dataset):
    def __init__(self, counter):
        self.counter = counter

    def __getitem__(self, index):
        with self.counter.get_lock():
            self.counter.value += 1
        return torch.full((3,), index), random.random(), np.random.rand(), torch.rand(())

    def __len__(self):
        return 8


def add_one_to_each(inbox, outbox):
    while (item := inbox.get()) is not None:
        with torch.no_grad():
            item[0].add_(1)
        outbox.put(item)


def send_and_exit(rank, queue):
    queue.put(torch.arange(5))


def fill_all(rank, tensors):
    for t in tensors:
        t[rank] = rank + 1


def train(rank, model, inputs, targets):
    torch.manual_seed(rank)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
    dataset = data.TensorDataset(inputs, targets)
    sampler = data.DistributedSampler(dataset, num_replicas=2, rank=rank)
    for epoch in range(10):
        sampler.set_epoch(epoch)
        for x, y in data.DataLoader(dataset, 16, sampler=sampler):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(model(x), y).backward()
            optimizer.step()


def segments_held():
    """How many descriptors and mappings of shared segments this process has."""
    count = Path("/proc/self/maps").read_text().count("memfd:rushlight")
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += "memfd:rushlight" in os.readlink(descriptor)
    return count


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()
