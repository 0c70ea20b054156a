"""Random keys against PyTorch: values, strides, aliasing and refusals."""

import random

import numpy as np
import pytest
import torch

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ITEMS = [
    lambda m: 1,
    lambda m: -3,
    lambda m: slice(None),
    lambda m: slice(1, None, 2),
    lambda m: slice(-2, 9),
    lambda m: None,
    lambda m: True,
    lambda m: [2, 0],
    lambda m: np.array([[1], [-1]]),
    lambda m: m.tensor(2),
    lambda m: m.tensor([[0, 1], [2, -2]], dtype=m.int32).t(),
    lambda m: m.tensor([True, False, True]),
    lambda m: m.tensor([[False, True, False], [False] * 3, [True, False, False]]),
]


def outcome(m, seed):
    rng = random.Random(seed)
    x = m.arange(81.0).view(3, 3, 3, 3).permute(rng.sample(range(4), 4))
    key = [item(m) for item in rng.choices(ITEMS, k=rng.randint(0, 4))]
    if rng.random() < 0.3:
        key.insert(rng.randint(0, len(key)), ...)
    try:
        out = x[tuple(key)]
    except IndexError:
        return None
    strides = [stride for size, stride in zip(out.shape, out.stride()) if size > 1]
    read = tuple(out.shape), strides, out._is_view(), out.tolist()
    x[tuple(key)] = -out
    return read, x.tolist()


@pytest.mark.parametrize("start", range(0, 1000, 100))
def test_random_keys(start):
    for seed in range(start, start + 100):
        assert outcome(rushlight, seed) == outcome(torch, seed), f"seed {seed}"
