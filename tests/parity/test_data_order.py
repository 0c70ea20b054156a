"""A seed gives PyTorch's batches, and leaves every generator where PyTorch leaves it."""

import itertools
import random
from collections import OrderedDict, UserDict, deque, namedtuple
from types import MappingProxyType

import numpy as np
import pytest
import torch
import torch.utils.data

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")
Point = namedtuple("Point", "x y")


def plain(value):
    """A batch in a form that compares across the two frameworks."""
    if isinstance(value, torch.Tensor | rushlight.Tensor):
        return str(value.dtype), tuple(value.shape), value.tolist()
    if isinstance(value, np.ndarray):
        return "array", value.tolist()
    if hasattr(value, "items"):
        return type(value), [(key, plain(item)) for key, item in value.items()]
    if isinstance(value, list | tuple | deque):
        return type(value), [plain(item) for item in value]
    return value


def eager_sampler(m, generator):
    class Eager(m.utils.data.Sampler):
        def __iter__(self):
            return iter(m.randperm(12, generator=generator).view(4, 3).tolist())

    return Eager()


ORDERS = {
    "sequential": lambda m, d, g: {"batch_size": 5},
    "shuffled": lambda m, d, g: {"batch_size": 5, "shuffle": True},
    "exact": lambda m, d, g: {"batch_size": 4, "shuffle": True},
    "drop_last": lambda m, d, g: {"batch_size": 5, "shuffle": True, "drop_last": True},
    "unbatched": lambda m, d, g: {"batch_size": None, "shuffle": True},
    "long": lambda m, d, g: {"sampler": d.RandomSampler(range(5), False, 13, g)},
    "replaced": lambda m, d, g: {
        "batch_size": 9,
        "sampler": d.RandomSampler(range(9), True, 70, g),
    },
    "subset": lambda m, d, g: {"sampler": d.SubsetRandomSampler(m.tensor([7, 1, 4, 9]), g)},
    "weighted": lambda m, d, g: {"sampler": d.WeightedRandomSampler([1, 5, 2, 0, 3], 9, True, g)},
    "distinct": lambda m, d, g: {"sampler": d.WeightedRandomSampler([1, 5, 2, 4], 3, False, g)},
    "distributed": lambda m, d, g: {"sampler": d.DistributedSampler(range(11), 3, 2, seed=4)},
    "eager": lambda m, d, g: {"batch_sampler": eager_sampler(m, g)},
}
WORKERS = {
    "none": {},
    "two": {"num_workers": 2},
    "persistent": {"num_workers": 2, "persistent_workers": True, "prefetch_factor": 1},
}


def history(m, order, workers, own_generator):
    m.manual_seed(3)
    generator = m.Generator().manual_seed(5) if own_generator else None
    dataset = m.utils.data.TensorDataset(m.arange(24.0).view(12, 2), m.arange(12))
    options = ORDERS[order](m, m.utils.data, generator) | WORKERS[workers]
    loader = m.utils.data.DataLoader(dataset, generator=generator, **options)
    seen = []
    for stop in (None, 1, None):
        for batch in itertools.islice(loader, stop):
            seen += [plain(batch), m.rand(1).item(), m.rand(1, generator=generator).item()]
    return [*seen, m.rand(1).item(), m.rand(1, generator=generator).item()]


@pytest.mark.parametrize("own_generator", [False, True])
@pytest.mark.parametrize(
    ("order", "workers"),
    [(order, "none") for order in ORDERS]
    + list(itertools.product(["shuffled", "unbatched", "eager"], ["two", "persistent"])),
)
def test_order_and_draws(order, workers, own_generator):
    arguments = (order, workers, own_generator)
    assert history(rushlight, *arguments) == history(torch, *arguments)


@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize("drop_last", [False, True])
def test_workers_seeds_and_turns(persistent, drop_last):
    def run(m):
        class Noise(m.utils.data.IterableDataset):
            def __iter__(self):
                info = m.utils.data.get_worker_info()
                for _ in range((7, 1, 4)[info.id]):
                    yield info.seed, random.random(), np.random.rand(), m.rand(2)

        m.manual_seed(1)
        options = {"num_workers": 3, "persistent_workers": persistent, "drop_last": drop_last}
        loader = m.utils.data.DataLoader(Noise(), 2, **options)
        return [plain(batch) for _ in range(2) for batch in loader]

    assert run(rushlight) == run(torch)


@pytest.mark.parametrize("lengths", [[10, 0, 13], [0.5, 0.5], [0.21, 0.33, 0.46], [1]])
def test_random_split(lengths):
    def run(m):
        m.manual_seed(2)
        return [part.indices for part in m.utils.data.random_split(range(23), lengths)]

    assert run(rushlight) == run(torch)


def test_distributed_sampler():
    def run(m, length, replicas, shuffle, drop_last):
        sampler = m.utils.data.DistributedSampler(
            range(length), replicas, replicas // 2, shuffle, 7, drop_last
        )
        sampler.set_epoch(3)
        return len(sampler), list(sampler)

    for case in itertools.product(range(9), (1, 3, 7), (False, True), (False, True)):
        assert run(rushlight, *case) == run(torch, *case), case


SAMPLES = [
    lambda m, i: i,
    lambda m, i: (1.5, 2)[i],
    lambda m, i: (1, 2.5)[i],
    lambda m, i: (True, b"x", "y", np.float32(i), np.bool_(i), np.float64(i), np.str_("z")),
    lambda m, i: [np.full((2, 3), i, np.uint8), np.array(i), np.empty((0, 2))],
    lambda m, i: (m.ones(2, dtype=(m.int32, m.float32)[i]), m.tensor(i)),
    lambda m, i: Point({"a": i}, OrderedDict(b=[i, 2.0])),
    lambda m, i: UserDict(a=np.ones(2), b=MappingProxyType({"c": i})),
    lambda m, i: (deque([i, 2]), range(i, i + 2), (), {}),
]


@pytest.mark.parametrize("sample", SAMPLES)
def test_collation(sample):
    def run(m):
        samples, data = [sample(m, 0), sample(m, 1)], m.utils.data
        return plain(data.default_collate(samples)), plain(data.default_convert(samples))

    assert run(rushlight) == run(torch)
