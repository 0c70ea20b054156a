"""Native replay gives what the general route gives, and holds on to nothing."""

import gc
import sys
import threading
import weakref

import numpy as np
import pytest

import rushlight as torch
import rushlight.nn.functional as F
from rushlight import settings
from rushlight.core import replay
from rushlight.core.modes import TorchDispatchMode
from rushlight.core.state import local

pytestmark = pytest.mark.skipif(
    not (settings.JIT and settings.SHORTCUTS), reason="nothing is replayed"
)
REPEATS = 4  # a call is seen, then learnt, and then replayed


@pytest.fixture(autouse=True)
def switched_on():
    replay.switch_on()


def noise(*shape, seed=0):
    return torch.tensor(np.random.default_rng(seed).normal(size=shape), dtype=torch.float32)


def python_frames(call):
    names = []
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_name))
    try:
        call()
    finally:
        sys.setprofile(None)
    return names


def test_a_hot_view_runs_no_python_below_its_method():
    x = noise(3, 4)
    frames = [python_frames(lambda: x.transpose(0, 1)) for _ in range(REPEATS)]
    assert len(frames[-1]) <= 3
    assert "call" not in frames[-1]


def training_step(width):
    shapes = (70, width), (width, width), (width,), (width,), (9, width)
    leaves = x, w, b, scale, table = [
        noise(*shape, seed=n).requires_grad_() for n, shape in enumerate(shapes)
    ]
    h = F.layer_norm(F.linear(x, w, b).tanh(), (width,), scale, b)
    h = torch.addmm(b, h, w) * F.embedding(torch.arange(70) % 9, table)
    left, right = h.detach().chunk(2, 1)
    h = torch.cat([h[:, 1:], left * right], 1).t().pow(2) @ x[:, :1]
    (slope,) = torch.autograd.grad(h.mean(), x, create_graph=True)
    slope.square().sum().backward()
    return [t.detach().numpy().tobytes() for t in (h, slope, *(leaf.grad for leaf in leaves))]


@pytest.mark.parametrize("width", [4, 48])
def test_a_replayed_step_has_the_bits_of_the_first(width):
    first = training_step(width)
    for _ in range(REPEATS):
        assert training_step(width) == first


def test_a_replayed_node_notices_a_write_to_what_it_saved():
    for _ in range(REPEATS):
        a, b = noise(3).requires_grad_(), noise(3)
        product, bent = a * b, a.tanh()
        b.add_(1)
        bent.detach().add_(1)
        for result, role in ((product, "other"), (bent, "out")):
            with pytest.raises(RuntimeError, match=f"needs `{role}`"):
                result.sum().backward()


def test_a_stale_view_gets_its_new_history():
    for _ in range(REPEATS):
        leaf = torch.ones(4, requires_grad=True)
        base = leaf * 1
        view = base[1:]
        base.mul_(3)
        (view * view).sum().backward()
        assert leaf.grad.tolist() == [0, 18, 18, 18]


def test_hooks_and_modes_see_hot_calls():
    a, packed, seen = noise(3).requires_grad_(), [], []

    class Watcher(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            seen.append(str(func))
            return func(*args, **(kwargs or {}))

    for _ in range(REPEATS):
        a * a
    with torch.autograd.graph.saved_tensors_hooks(lambda t: packed.append(t) or t, lambda t: t):
        a * a
    with Watcher():
        a * a
    assert (len(packed), seen) == (2, ["aten.mul.Tensor"])


def test_a_kernel_may_still_refuse_values():
    table = noise(3, 2)
    for _ in range(REPEATS):
        F.embedding(torch.tensor([2]), table)
    with pytest.raises(IndexError):
        F.embedding(torch.tensor([3]), table)


def test_a_view_of_read_only_memory_is_read_only():
    for _ in range(REPEATS):
        noise(6).view(2, 3)
    array = np.ones(6, np.float32)
    array.flags.writeable = False
    with pytest.raises(RuntimeError, match="read-only"):
        torch.from_numpy(array).view(2, 3).add_(1)


@pytest.mark.parametrize("size", [[1] * 300, [2**70], [[6]], ["6"], [None]], ids=len)
def test_arguments_that_do_not_fit_a_key_fail_as_usual(size):
    def failure():
        with pytest.raises((RuntimeError, TypeError)) as caught:
            noise(6).view(size)
        return str(caught.value)

    assert len({failure() for _ in range(REPEATS)}) == 1


def test_a_list_that_contains_itself_is_refused():
    size = []
    size.append(size)
    with pytest.raises(TypeError):
        noise(6).view(size)


def test_replay_leaks_no_reference():
    x = noise(4, 6).requires_grad_()

    def step():
        y = (x.view(6, 4).tanh() * x.t()).sum(0)
        return y, *x.detach().split(3, 1), F.layer_norm(x, (6,))

    def counts():
        gc.collect()
        return [sys.getrefcount(t) for t in (x, x._rl_array, x.dtype, x.dtype._numpy, local.state)]

    for _ in range(REPEATS):
        step()
    before, results = counts(), [weakref.ref(t) for _ in range(50) for t in step()]
    assert counts() == before
    assert not any(result() is not None for result in results)


def test_threads_replay_with_their_own_grad_mode():
    x, wrong = noise(30_000).requires_grad_(), []

    def work(enabled):
        with torch.set_grad_enabled(enabled):
            wrong.extend(n for n in range(200) if (x * x).requires_grad != enabled)

    threads = [threading.Thread(target=work, args=(n % 2 == 0,)) for n in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong
