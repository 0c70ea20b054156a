import contextlib
import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from processes import Computed, Counting, Shards, eventually, is_running, segments_held

import rushlight as torch
from rushlight.utils import data

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="forks, and reads /proc"),
    pytest.mark.filterwarnings("ignore:This DataLoader will create"),
]


def forked(dataset, batch_size=1, num_workers=2, **options):
    options["multiprocessing_context"] = "fork"
    return data.DataLoader(dataset, batch_size, num_workers=num_workers, **options)


def values(batches):
    return [batch.tolist() for batch in batches]


@pytest.fixture(autouse=True)
def nothing_outlives_the_test():
    before = set(multiprocessing.active_children()), segments_held()
    yield

    def is_clean():
        return set(multiprocessing.active_children()) <= before[0] and segments_held() <= before[1]

    if not is_clean():
        gc.collect()  # `pytest.raises` makes cycles
    assert is_clean()


def test_every_start_method_gives_the_same_batches_and_random_numbers():
    def run(method):
        counter = multiprocessing.get_context(method).Value("i", 0)
        torch.manual_seed(0)
        options = {"num_workers": 2, "multiprocessing_context": method, "persistent_workers": True}
        loader = data.DataLoader(Counting(counter), 3, True, **options)
        batches = [values(batch) for _ in range(2) for batch in loader]
        assert counter.value == 16
        return batches

    batches = run("fork")
    assert batches == run("spawn") == run("forkserver")
    for source in (1, 2, 3):
        assert len({number for batch in batches for number in batch[source]}) == 16


def test_a_worker_knows_itself():
    def describe(index):
        info = data.get_worker_info()
        seeded = info.seed == torch.initial_seed()
        return [info.id, info.num_workers, info.dataset.mark, seeded, torch.get_num_threads()]

    def mark(worker_id):
        data.get_worker_info().dataset.mark = 10 + worker_id

    loader = forked(Computed(describe, 2), None, worker_init_fn=mark)
    assert list(loader) == [[0, 2, 10, True, 1], [1, 2, 11, True, 1]]
    assert data.get_worker_info() is None


@pytest.mark.parametrize("persistent", [False, True])
def test_streams_of_unequal_length_take_turns(persistent):
    loader = forked(Shards(5, 0, 2), 2, 3, persistent_workers=persistent)
    for _ in range(2):
        assert values(loader) == [[0, 1], [200, 201], [2, 3], [4]]


def test_persistent_workers_stay_and_forget_an_abandoned_epoch():
    loader = forked(Computed(lambda i: torch.tensor([i, os.getpid()]), 9), persistent_workers=True)
    epoch = values(loader)
    for _ in range(20):
        assert next(iter(loader)).tolist() == epoch[0]
    assert values(loader) == epoch


def test_prefetch_takes_just_so_many_indices_ahead():
    indices = iter(range(20))
    batches = iter(forked(range(20), sampler=indices, prefetch_factor=3))
    next(batches)
    assert next(indices) == 7


def test_a_slow_batch_is_overtaken_if_order_is_waived():
    go = multiprocessing.get_context("fork").Event()
    dataset = Computed(lambda i: i if i or go.wait(20) else None, 8)
    batches = iter(forked(dataset, None, prefetch_factor=1, in_order=False))
    assert [next(batches) for _ in range(7)] == [1, 2, 3, 4, 5, 6, 7]
    go.set()
    assert list(batches) == [0]


def test_huge_tasks_and_answers_do_not_block_each_other():
    batches = [list(range(start, start + 150_000)) for start in range(4)]
    assert list(forked(range(10**6), batch_sampler=batches, collate_fn=list)) == batches


def test_batches_keep_their_class_layout_and_aliasing():
    def sample(index):
        x, frozen = torch.arange(6.0).view(2, 3), np.frombuffer(b"abc", np.uint8)
        weight = torch.nn.Parameter(torch.ones(2, dtype=torch.bfloat16))
        rest = [torch.from_numpy(frozen), torch.empty(0, 2), torch.ones(2, device="meta")]
        return x, x.t(), weight, np.arange(3), *rest

    ((x, flipped, weight, array, thawed, empty, meta),) = forked(
        Computed(sample, 1), None, collate_fn=tuple
    )
    x += 1
    assert x.is_shared() and flipped.stride() == (1, 3) and flipped[0].tolist() == [1, 4]
    assert type(weight) is torch.nn.Parameter and weight.requires_grad
    assert array.tolist() == [0, 1, 2] and thawed.add_(1).tolist() == [98, 99, 100]
    assert empty.shape == (0, 2) and meta.is_meta


def test_a_row_does_not_bring_its_dataset_along():
    x = torch.arange(4000.0).view(1000, 4)
    (row,) = next(iter(forked(data.TensorDataset(x), None)))
    assert row.tolist() == [0, 1, 2, 3] and row.untyped_storage().nbytes() == 16


def test_memory_is_reused_but_never_under_a_batch_that_is_kept():
    def sample(i):
        return torch.full((1 + i * 997 % 5000,), i)

    kept, most, before = {}, 0, segments_held()
    for i, batch in enumerate(forked(Computed(sample, 300), None)):
        if i % 3 == 0:
            kept[i] = batch[1:].numpy() if i % 2 else batch
        if i % 20 == 0:
            most = max(most, segments_held() - before)
    assert all((batch == i).all() for i, batch in kept.items())
    assert most <= 2 * 2 * 16  # a descriptor and a mapping, for each of two workers' slabs


@pytest.mark.parametrize("through", ["fork", "pipe"])
def test_a_batch_that_another_process_has_is_not_overwritten(through):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def look_later(batch):
        batch = theirs.recv() if batch is None else batch
        theirs.recv()
        theirs.send(batch.tolist())

    batches = iter(forked(range(40), 1, 1))
    child = context.Process(target=look_later, args=[next(batches) if through == "fork" else None])
    child.start()
    if through == "pipe":
        ours.send(next(batches))
    assert sum(map(int, batches)) == sum(range(40))
    ours.send("now")
    assert ours.recv() == [0]
    child.join()


class Picky(Exception):
    def __init__(self, code, place):
        super().__init__(code, place)


def local_error():
    class Local(Exception):
        pass

    return Local("hidden")


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (ValueError("bad"), ValueError),
        (KeyError("label"), KeyError),
        (Picky(1, "here"), Picky),
        (local_error(), RuntimeError),
    ],
)
def test_an_exception_arrives_in_its_turn_with_its_traceback(error, kind):
    def broken_sample(index):
        if index == 1:
            raise error
        return index

    batches = iter(forked(Computed(broken_sample, 3), None))
    assert next(batches) == 0
    with pytest.raises(kind, match=r"(?s)worker process 1\.\nOriginal Traceback.*broken_sample"):
        next(batches)
    assert list(batches) == [2]


@pytest.mark.parametrize(
    ("dataset", "options", "phrase"),
    [
        (range(2), {"worker_init_fn": lambda _: 1 / 0}, "division by zero"),
        (Shards(), {}, "index out of range"),
        (range(2), {"collate_fn": lambda _: lambda: 0}, "local object|pickle"),
        (range(2), {"collate_fn": lambda _: torch.ones(1, requires_grad=True) * 2}, "non-leaf"),
        (range(2), {"collate_fn": lambda _: sys.exit(3)}, "exit code was 3"),
        (range(2), {"collate_fn": lambda _: time.sleep(60), "timeout": 0.1}, "timed out after 0.1"),
        (range(2), {"sampler": [0, lambda: 0]}, "pickle"),
    ],
)
def test_other_failures_are_errors_and_not_hangs(dataset, options, phrase):
    with pytest.raises(Exception, match=phrase):
        list(forked(dataset, **options))


def test_a_timeout_loses_nothing():
    reader, writer = multiprocessing.Pipe(duplex=False)
    batches = iter(forked(Computed(lambda _: reader.recv(), 1), None, 1, timeout=0.05))
    with pytest.raises(RuntimeError, match="timed out"):
        next(batches)
    writer.send("at last")
    received = []
    deadline = time.monotonic() + 20
    while not received and time.monotonic() < deadline:
        with contextlib.suppress(RuntimeError):
            received.append(next(batches))
    assert received + list(batches) == ["at last"]


def test_a_killed_worker_is_an_error_and_the_next_epoch_has_new_ones():
    loader = forked(range(50), persistent_workers=True)
    batches = iter(loader)
    pids = [worker.pid for worker in batches._workers]
    os.kill(pids[1], signal.SIGKILL)
    for _ in range(2):  # and the epoch never seems to have ended well
        with pytest.raises(RuntimeError, match=rf"{pids[1]}\) exited unexpectedly.*SIGKILL"):
            list(batches)
    assert not any(map(is_running, pids))
    assert len(list(loader)) == 50


def test_a_death_is_noticed_while_the_workers_own_child_holds_its_socket():
    reader, writer = os.pipe()

    def fork_and_die(index):
        os.close(writer)
        if not os.fork():
            os.read(reader, 1)
        os._exit(1)

    try:
        with pytest.raises(RuntimeError, match="exited unexpectedly"):
            list(forked(Computed(fork_and_die, 1), 1, 1))
    finally:
        os.close(reader)
        os.close(writer)


def test_workers_and_segments_end_with_their_iterator():
    before = segments_held()
    batches = iter(forked(range(50)))
    pids = [worker.pid for worker in batches._workers]
    next(batches)
    assert segments_held() > before
    del batches
    assert not any(map(is_running, pids)) and segments_held() == before


ORPHANING = """
import sys, threading, time
from rushlight.utils.data import DataLoader

def stall(samples):
    return samples if samples < [2] else time.sleep(60)

def load():
    global batches
    options = dict(num_workers=2, collate_fn=stall, multiprocessing_context=sys.argv[1])
    batches = iter(DataLoader(range(9), **options))

if __name__ == "__main__":
    thread = threading.Thread(target=load)
    (thread.start(), thread.join()) if sys.argv[2] == "thread" else load()
    next(batches), next(batches)
    print(*[worker.pid for worker in batches._workers], flush=True)
    time.sleep(60)
"""


@pytest.mark.parametrize("how", ["fork main", "fork thread", "forkserver main"])
def test_busy_workers_die_with_a_killed_parent(tmp_path, how):
    (script := tmp_path / "load.py").write_text(ORPHANING)
    command = [sys.executable, "-Wignore", script, *how.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        pids = list(map(int, parent.stdout.readline().split()))
        running = list(map(is_running, pids))
        parent.kill()
    assert running == [True, True]
    assert eventually(lambda: not any(map(is_running, pids)))


def test_a_script_without_a_main_guard_fails_under_spawn(tmp_path):
    (script := tmp_path / "load.py").write_text(
        "from rushlight.utils.data import DataLoader\n"
        "list(DataLoader(list(range(10**5)), num_workers=1, multiprocessing_context='spawn'))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert "__main__" in done.stderr and "exited unexpectedly" in done.stderr


@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize("replacement", [False, True])
def test_a_loader_runs_inside_transforms_and_traces(workers, replacement):
    from rushlight.fx.proxy_tensor import make_fx

    rows = Computed(lambda index: torch.ones(2) * index, 5)
    loader = data.DataLoader(rows, 2, sampler=data.RandomSampler(rows, replacement))
    loader.num_workers, loader.prefetch_factor = workers, 2 if workers else None
    loader.multiprocessing_context = "fork" if workers else None

    def loss(w):
        torch.manual_seed(0)
        return sum((n + 1) * (batch * w).sum() for n, batch in enumerate(loader))

    w = torch.ones(2)
    want = loss(w).item()
    assert torch.func.grad(loss)(w).sum().item() == want
    assert torch.vmap(loss)(torch.stack([w, 2 * w])).tolist() == [want, 2 * want]
    assert make_fx(loss)(w)(2 * w).item() == 2 * want
