"""The stream's recorded values, and what generators promise. None of this needs PyTorch."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rushlight as torch


@pytest.mark.parametrize(
    "seed,draw,recorded",
    [
        (0, lambda: torch.randn(3), [1.5409961, -0.2934289, -2.1787894]),
        (1, lambda: torch.randperm(8), [5, 4, 2, 6, 7, 3, 1, 0]),
        (1, lambda: torch.empty(3).random_(), [12710843, 4685804, 6762196]),
        (1, lambda: torch.rand(2) * 2**24, [12710949, 4686059]),
    ],
)
def test_recorded_values(seed, draw, recorded):
    torch.manual_seed(seed)
    np.testing.assert_allclose(draw().tolist(), recorded, rtol=0, atol=1e-6)


def test_large_and_small_draws_share_one_stream():
    torch.manual_seed(4)
    drawn = torch.cat([torch.rand(n) for n in (5, 50_000, 3)]).numpy()
    words = np.random.RandomState(4).randint(2**32, size=drawn.size, dtype=np.uint32)
    np.testing.assert_array_equal(drawn, words % 2**24 / 2**24)


def test_a_pickle_keeps_the_place_and_the_spare_normal():
    generator = torch.Generator().manual_seed(-3)
    torch.randn(3, generator=generator)
    copy = pickle.loads(pickle.dumps(generator))
    assert copy.initial_seed() == 2**64 - 3
    assert torch.randn(4, generator=copy).tolist() == torch.randn(4, generator=generator).tolist()


@pytest.mark.parametrize(
    "call",
    [
        lambda: torch.empty(3).uniform_(2, 1),
        lambda: torch.empty(1).expand(3).normal_(),
        lambda: torch.bernoulli(torch.tensor([0.5, 2.0])),
        lambda: torch.multinomial(torch.tensor([[1.0, 1.0], [0.0, 0.0]]), 2, True),
        lambda: torch.randint(5, (3,), requires_grad=True),
        lambda: torch.dropout_(torch.ones(3, requires_grad=True), 0.5, True),
        lambda: torch.set_rng_state(torch.zeros(5056, dtype=torch.uint8)),
        lambda: torch.set_rng_state(torch.zeros(5, dtype=torch.uint8)),
    ],
)
def test_a_refused_call_draws_nothing(call):
    before = torch.get_rng_state().tolist()
    with pytest.raises(RuntimeError):
        call()
    assert torch.get_rng_state().tolist() == before


def test_meta_tensors_and_forked_blocks_leave_the_stream_alone():
    before = torch.get_rng_state().tolist()
    torch.dropout(torch.randn(30, device="meta").uniform_(), 0.5, True)
    with torch.random.fork_rng():
        torch.rand(3)
    assert torch.get_rng_state().tolist() == before


def test_threads_take_unbroken_runs():
    def draw(_):
        return torch.rand(40_000).numpy().tobytes()

    torch.manual_seed(0)
    in_turn = set(map(draw, range(8)))
    torch.manual_seed(0)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(draw, range(8))) == in_turn


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_numpy_random_loads_late_and_a_fork_continues_the_stream():
    script = """
import os, sys, rushlight as torch
assert "numpy.random" not in sys.modules
torch.rand(3)
child = os.fork()
if child:
    os.waitpid(child, 0)
print(torch.rand(2).tolist(), flush=True)
"""
    lines = subprocess.check_output([sys.executable, "-c", script], timeout=120).splitlines()
    assert len(lines) == 2 and lines[0] == lines[1]
