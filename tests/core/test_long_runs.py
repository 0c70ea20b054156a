"""Training neither leaks nor is broken by Ctrl-C."""

import gc
import signal
import sys

import pytest

import rushlight as torch
from rushlight import nn
from rushlight.kernels.buffers import pool


def trainer():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(64, 256), nn.BatchNorm1d(256), nn.Tanh(), nn.Linear(256, 10))
    optimizer = torch.optim.AdamW(model.parameters())
    x, labels = torch.randn(64, 64), torch.arange(64) % 10

    def step():
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(x), labels)
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def test_ten_thousand_steps_do_not_grow_memory_without_the_collector():
    def held():
        return sys.getallocatedblocks(), pool.lent_bytes + pool.idle_bytes

    step = trainer()
    gc.collect()
    gc.disable()
    try:
        for _ in range(2500):  # fills the interpreter's free lists
            step()
        blocks, buffers = held()
        for _ in range(10_000):
            step()
        assert held()[0] - blocks < 500 and held()[1] == buffers
    finally:
        gc.enable()


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_at_any_moment_leaves_training_usable():
    step = trainer()
    first = step()
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for moment in range(1, 400):
            try:
                signal.setitimer(signal.ITIMER_REAL, moment * 7e-6)
                while signal.getitimer(signal.ITIMER_REAL)[0]:
                    step()
            except KeyboardInterrupt:
                pass
            assert torch.is_grad_enabled()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert step() < first
