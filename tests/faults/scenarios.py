"""Hard times, each for a process of its own: `python scenarios.py NAME`."""

import contextlib
import ctypes
import itertools
import mmap
import os
import resource
import signal
import sys
import threading
import time
import warnings

import numpy as np
import pytest

import rushlight as torch
from rushlight import nn
from rushlight.core import accumulate
from rushlight.jit import loader
from rushlight.kernels import twister

F = nn.functional


def train(seed, steps=12, compiled=False):
    """The losses of a model with a convolution, norms, attention and products, and its own data."""
    random = torch.Generator().manual_seed(seed)
    front = nn.Sequential(nn.Conv2d(3, 32, 3, padding=1), nn.BatchNorm2d(32), nn.GELU())
    model = nn.ModuleList([front, nn.LayerNorm(32), nn.Linear(32 * 64, 10)])
    for parameter in model.parameters():
        nn.init.normal_(parameter, std=0.1, generator=random)
    x, labels = torch.randn(16, 3, 8, 8, generator=random), torch.arange(16) % 10
    optimizer, losses = torch.optim.AdamW(model.parameters(), 1e-2), []

    def forward(x):
        tokens = model[1](front(x).flatten(2).mT)[:, None]
        return model[2](F.scaled_dot_product_attention(tokens, tokens, tokens).flatten(1))

    forward = torch.compile(forward, fullgraph=True) if compiled else forward
    for _ in range(steps):
        optimizer.zero_grad()
        (loss := F.cross_entropy(forward(x), labels)).backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def product_is_right(size=300):
    ones = torch.ones(size, size)
    return bool((ones @ ones == size).all())


def keep_multiplying():
    """Start a thread that is nearly always inside a kernel."""
    started = threading.Event()

    def work():
        while product_is_right(700):
            started.set()
        os._exit(3)

    threading.Thread(target=work, daemon=True).start()
    started.wait()


def eight_threads_train():
    sys.setswitchinterval(1e-5)
    gate, results = threading.Barrier(8), {}

    def work(seed):
        gate.wait()  # so they also race to import, to compile, and to switch replay on
        results[seed] = train(seed, 40, compiled=seed > 5)

    threads = [threading.Thread(target=work, args=(seed,)) for seed in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {seed: train(seed, 40, compiled=seed > 5) for seed in range(8)}


def forks_succeed(count, check):
    warnings.simplefilter("ignore", DeprecationWarning)
    for _ in range(count):
        if (child := os.fork()) == 0:
            signal.alarm(60)
            try:
                os._exit(not check())
            finally:
                os._exit(2)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0


def fork_during_a_kernel():
    expected = train(0, 2)
    keep_multiplying()
    forks_succeed(15, lambda: train(0, 2) == expected)


def fork_during_compiling():
    threading.Thread(target=train, args=(0,), daemon=True).start()
    forks_succeed(8, lambda: product_is_right() and torch.rand(50_000).tanh().min() >= 0)


def fork_while_another_thread_nests_locks():
    def nest(outer, inner):
        with outer:
            inside.set()
            time.sleep(0.1)
            with inner:
                pass

    for locks in itertools.permutations([accumulate._lock, loader.LOCK, twister.LOCK], 2):
        inside = threading.Event()
        threading.Thread(target=nest, args=locks).start()
        inside.wait()
        forks_succeed(1, product_is_right)


def fork_during_a_trace():
    from rushlight.compiler import _function

    def trace_for_ever():
        with _function._tracing:
            inside.set()
            time.sleep(600)

    inside = threading.Event()
    threading.Thread(target=trace_for_ever, daemon=True).start()
    inside.wait()
    forks_succeed(1, lambda: torch.compile(torch.neg, fullgraph=True)(torch.ones(1)) == -1)


def fork_during_an_import():
    class Slow:
        def find_spec(self, name, *_):
            if name == "rushlight.linalg" and not begun.is_set():
                begun.set()
                time.sleep(0.3)

    begun = threading.Event()
    sys.meta_path.insert(0, Slow())
    threading.Thread(target=lambda: torch.linalg).start()
    begun.wait()
    forks_succeed(1, lambda: torch.linalg.det(torch.eye(2)) == 1)


def ctrl_c_in_a_long_op():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    big = torch.ones(2000, 2000)
    out = big @ big
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        while True:
            torch.mm(big, big, out=out)
    assert (out == 2000).all() and product_is_right()


def limit_memory(room):
    with open("/proc/self/statm") as file:
        used = int(file.read().split()[0]) * mmap.PAGESIZE
    resource.setrlimit(resource.RLIMIT_AS, (used + room, resource.RLIM_INFINITY))


def out_of_memory():
    expected, hoard = train(0), []
    weights = [torch.ones(4 << 20, requires_grad=True) for _ in range(4)]
    for weight in weights:
        weight.grad = torch.ones_like(weight)
    optimizer = torch.optim.AdamW(weights, amsgrad=True)
    limit_memory(400 << 20)
    with pytest.raises(RuntimeError, match="can't allocate memory"):
        while True:
            hoard.append(torch.ones(4 << 20))
    del hoard[:1]
    with pytest.raises(MemoryError, match="to compile a kernel"):
        hoard[0].erfc_()
    with pytest.raises(RuntimeError, match="can't allocate memory"):
        optimizer.step()
    del hoard[:12]  # room for the state, but not to compile its kernel
    with pytest.raises(MemoryError, match="to compile a kernel"):
        optimizer.step()
    assert all((t.detach().numpy() == 1).all() for t in [hoard[0], *weights])
    hoard.clear()
    optimizer.step()
    assert all(state["step"] == 1 for state in optimizer.state.values())
    assert train(0) == expected and weights[0].detach().erfc().max() < 0.2


def no_room_for_workers():
    torch.set_num_threads(1)
    assert product_is_right()
    limit_memory(160 << 20)
    torch.jit.pool.set_thread_count(200)
    assert product_is_right()


def one_core_and_many_threads():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    assert torch.get_num_threads() == 1
    expected = train(0)
    torch.set_num_threads(16)
    assert train(0) == expected


def exit_with_live_workers():
    torch.set_num_threads(4)
    keep_multiplying()
    keep_multiplying()


def idle_workers_sleep():
    def wakings():
        others = set(os.listdir("/proc/self/task")) - {str(os.getpid())}
        for thread in sorted(others):
            with open(f"/proc/self/task/{thread}/status") as file:
                yield [line for line in file if "ctxt_switches" in line or "State" in line]

    torch.set_num_threads(4)
    train(0, 2)
    while True:  # the caller's timeout ends a failure
        before = list(wakings())
        time.sleep(0.3)
        if list(wakings()) == before and all("sleeping" in lines[0] for lines in before):
            break
    assert len(before) >= 3 and product_is_right()


def scattered_address_space():
    """Leaves single free pages that are gigabytes apart, where a linker may put code and data."""
    x, kept, holes = torch.ones(100_000), [], []
    for _ in range(40):
        kept += [mmap.mmap(-1, 1) for _ in range(600)]
        kept.append(mmap.mmap(-1, 3 << 30, mmap.MAP_PRIVATE, 0))
        holes.append(mmap.mmap(-1, 1))
    kept += [mmap.mmap(-1, 1) for _ in range(600)]
    holes.clear()
    for name in ("exp", "tanh", "erf", "sigmoid", "erfc", "lgamma"):
        expected = getattr(x[:1].double(), name)().item()
        assert getattr(x, name)()[-1].item() == pytest.approx(expected, abs=1e-6)


def falls_back(reason):
    with pytest.warns(UserWarning, match=f"NumPy forms .*{reason}") as caught:
        losses = train(0, 3, compiled=True)
        for _ in range(50_000):  # enough to want replay
            torch.ones(1) + 1
    assert len(caught) == 1 and not loader.available()
    print(*losses)


def llvm_is_missing():
    sys.modules["llvmlite"] = None
    falls_back("llvmlite")


def executable_memory_is_forbidden():
    deny_write_execute, arguments = 65, map(ctypes.c_ulong, (1, 0, 0, 0))
    if ctypes.CDLL(None).prctl(deny_write_execute, *arguments):
        sys.exit(77)  # Linux has had it since 6.3
    falls_back("executable memory")


def plain_training():
    print(*train(0, 3))


def small_programs_leave_llvm_alone():
    torch.manual_seed(0)
    layer = nn.Linear(4, 3)
    F.cross_entropy(layer(torch.randn(5, 4)).tanh(), torch.arange(5) % 3).backward()
    assert layer.weight.grad.amax(0).sum().isfinite() and "llvmlite" not in sys.modules


def overrun():
    import guard_pages

    from rushlight.jit.language import kernel

    guard_pages.install()
    read = kernel(lambda array, index: array[index])
    arrays = [np.ones(1000, np.float32) for _ in range(64)]
    assert all(read(array, 0) == read(array, 999) == 1 for array in arrays)
    print("inside", flush=True)
    for array in arrays:
        read(array, int(sys.argv[2]))


def exports_outlive_their_storage():
    import guard_pages

    guard_pages.install()
    exports = [np.from_dlpack, torch.Tensor.numpy, np.asarray, torch.from_dlpack, torch.detach]
    changes = [
        lambda t: t.resize_(10**6), lambda t: t.set_(), lambda t: t.set_(torch.zeros(9)),
        lambda t: t.untyped_storage().resize_(0), lambda t: t.untyped_storage().resize_(10**7),
        lambda t: setattr(t, "data", torch.zeros(3)), torch.Tensor.share_memory_,
        lambda t: torch.zeros(10**6, out=t.resize_(0)).fill_(1),
    ]  # fmt: skip
    for export in exports:
        for change in changes:
            base = torch.ones(50_000)
            view, exported = base[7:].view(-1, 1), export(base[::2])
            with contextlib.suppress(RuntimeError):
                change(base)
            del base
            assert view.sum() == 49_993 and exported.sum() == 25_000


if __name__ == "__main__":
    globals()[sys.argv[1]]()
