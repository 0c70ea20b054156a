"""The kernel language, its cache and its thread pool."""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import rushlight as torch
from rushlight import settings
from rushlight.jit import maths
from rushlight.jit.builder import KernelError
from rushlight.jit.language import Sum, Variable, kernel, lanes, loop, parallel, when
from rushlight.kernels import buffers


@kernel
def row_norms(x, out, eps):
    rows, width = x.shape
    for r in parallel(rows, rows * width):
        energy = Sum(x.type, copies=2)
        for c in lanes(width, unroll=2):
            energy += x[r, c] * x[r, c]
        out[r] = maths.sqrt(energy.result() + eps)


@kernel
def convert(x, out):
    for i in lanes(x.shape[0]):
        out[i] = x[i]


@pytest.mark.parametrize("width", [0, 1, 3, 15, 16, 17, 32, 49, 100])
@pytest.mark.parametrize("step", [1, 3])
def test_tails_and_strides(width, step):
    x = np.random.default_rng(0).standard_normal((5, width * step), np.float32)[:, ::step]
    out = np.empty(5, np.float32)
    row_norms(x, out, 0.5)
    np.testing.assert_allclose(out, np.sqrt((x * x).sum(1) + 0.5), rtol=1e-6)


def test_a_tail_writes_nothing_past_its_end():
    room = np.zeros(64, np.float32)
    convert(np.ones(19, np.float32), room[:19])
    assert room.tolist() == [1] * 19 + [0] * 45


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_half_types_convert_exactly_as_numpy_does(dtype):
    halves = np.arange(2**16, dtype=np.uint16).view(dtype._numpy)
    wide = np.empty(2**16, np.float32)
    convert(halves, wide)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(wide, halves.astype(np.float32))
        bits = np.random.default_rng(0).integers(0, 2**32, 2**16, np.uint32)
        ties = wide[:-1] / 2 + wide[1:] / 2
        floats = np.concatenate([bits.view(np.float32), ties])
        narrow = np.empty(floats.size, halves.dtype)
        convert(floats, narrow)
        np.testing.assert_array_equal(narrow.astype("f"), floats.astype(halves.dtype).astype("f"))


def test_scalars_go_in_and_come_out():
    @kernel
    def count_multiples(limit, divisor):
        count = Variable(0)
        for n in loop(limit):
            with when(n % divisor == 0):
                count.set(count.get() + 1)
        return count.get()

    assert count_multiples(100, 7) == 15
    with pytest.raises(OverflowError):
        count_multiples(2**70, 7)


def test_misuse_is_an_error_and_not_a_wrong_result():
    @kernel
    def carries_without_a_variable(limit):
        total = 0
        for n in loop(limit):
            total = total + n
        return total

    @kernel
    def branches_in_python(limit):
        return limit if limit > 0 else -limit

    with pytest.raises(KernelError, match="carry it in a Variable"):
        carries_without_a_variable(3)
    with pytest.raises(KernelError, match="not known while tracing"):
        branches_in_python(3)


def test_results_do_not_depend_on_the_thread_count(set_threads):
    x = torch.tensor(np.random.default_rng(0).standard_normal((700, 1001), np.float32))
    results = []
    for count in (1, 2, 7):
        set_threads(count)
        assert torch.get_num_threads() == count
        results.append([t.tolist() for t in (x.sum(), x.sum(0), x.sum(1), x.tanh().sum())])
    assert results[0] == results[1] == results[2]


def test_python_threads_share_the_pool(set_threads):
    set_threads(3)
    wrong = []

    def work(value):
        x = torch.full((100_000,), float(value))
        wrong.extend(n for n in range(100) if (x + n).sum().item() != (value + n) * 100_000)

    threads = [threading.Thread(target=work, args=(n,)) for n in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_has_a_working_pool(set_threads):
    set_threads(2)
    x = torch.ones(2**20)
    assert (x + x).sum().item() == 2**21
    if (child := os.fork()) == 0:
        signal.alarm(20)
        os._exit((x + x).sum().item() != 2**21)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0


def run_sum(**environment):
    code = "import rushlight as t; print((t.ones(10**5) * 2).sum().item(), t.get_num_threads())"
    env = os.environ | {"RUSHLIGHT_DEBUG": "kernels", "RUSHLIGHT_JIT": "1"} | environment
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert done.stdout.startswith("200000.0 "), done.stderr
    return done


def test_the_cache_is_reused_and_survives_damage(tmp_path):
    cache = str(tmp_path / "cache")
    assert "loaded" not in run_sum(RUSHLIGHT_CACHE_DIR=cache).stderr
    assert "compiled" not in run_sum(RUSHLIGHT_CACHE_DIR=cache).stderr
    for number, path in enumerate((tmp_path / "cache").iterdir()):
        data = path.read_bytes()
        path.write_bytes(data[:100] if number % 2 else data[:-9] + b"corrupted")
    assert "loaded" not in run_sum(RUSHLIGHT_CACHE_DIR=cache).stderr


def test_a_cache_that_cannot_be_written_only_costs_a_compile(tmp_path):
    (tmp_path / "file").touch()
    assert "compiled" in run_sum(RUSHLIGHT_CACHE_DIR=str(tmp_path / "file" / "cache")).stderr


def test_settings():
    assert run_sum(RUSHLIGHT_JIT="0").stderr == ""
    assert run_sum(OMP_NUM_THREADS="3").stdout.split()[1] == "3"


def test_a_block_is_recycled_only_after_its_last_view_dies(monkeypatch):
    monkeypatch.setattr(buffers, "_SMALLEST_BLOCK", 64 << 10)  # as it is without guard pages
    array = buffers.empty((100_000,), np.dtype(np.float32))
    address, view = array.ctypes.data, array.reshape(100, -1)[3:].T
    assert address % 64 == 0
    del array
    other = buffers.empty((100_000,), np.dtype(np.float32))
    assert other.ctypes.data != address
    del view
    assert buffers.empty((100_000,), np.dtype(np.float32)).ctypes.data == address


@pytest.mark.parametrize("dims", [None, (0,), (1,), (2,), (0, 2), (1, 2)], ids=str)
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)], ids=str)
def test_large_sums_are_accurate_in_every_layout(dims, order):
    array = np.random.default_rng(0).uniform(0.5, 1, (300, 37, 170)).astype(np.float32)
    total = torch.tensor(array).permute(order).sum(dims)
    expected = array.transpose(order).sum(dims, np.float64)
    np.testing.assert_allclose(total.numpy(), expected, rtol=3e-7 if settings.JIT else 6e-7)


def test_more_may_lie_idle_while_much_is_in_use(monkeypatch):
    monkeypatch.setattr(buffers, "_MOST_IDLE", 2 << 20)
    pool, byte = buffers._Pool(), np.dtype(np.uint8)
    arrays = [pool.lend((1 << 20,), byte, 1 << 20) for _ in range(12)]
    del arrays[6:]
    assert pool.idle_bytes == 6 << 20
    arrays.clear()
    assert pool.idle_bytes <= 2 << 20


def test_workers_have_room_whatever_stack_size_the_program_chose():
    code = """
import platform, threading
import rushlight as torch
small = (128 if platform.machine() == "aarch64" else 64) << 10  # the least allowed there
threading.stack_size(small)
torch.set_num_threads(2)
a = torch.ones(300, 500, dtype=torch.float64)
assert all((a @ a.T == 500).all() for _ in range(50))
assert threading.stack_size() == small
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_largest_frames_fit_a_thread_with_half_a_megabyte_of_stack():
    code = """
import threading
import rushlight as torch
def work():
    a, images = torch.ones(300, 500).double(), torch.ones(2, 16, 20, 20).double()
    sums.extend([(a @ a.T)[0, 0], torch.conv2d(images, images[..., :3, :3])[0, 0, 0, 0]])
threading.stack_size(512 << 10)
sums, thread = [], threading.Thread(target=work)
thread.start()
thread.join()
assert sums == [500, 144]
"""
    subprocess.run([sys.executable, "-c", code], check=True)
