"""`share_memory_` and `rushlight.multiprocessing`."""

import copy
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import processes
import pytest

import rushlight as torch
from rushlight import multiprocessing as mp
from rushlight import nn

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and reads /proc")
FORK = mp.get_context("fork")


@pytest.fixture(params=sorted(mp.get_all_sharing_strategies()))
def strategy(request):
    mp.set_sharing_strategy(request.param)
    yield mp.get_sharing_strategy()
    mp.set_sharing_strategy("file_descriptor")


def test_views_follow_their_storage_into_shared_memory():
    before = processes.segments_held()
    x = torch.arange(6.0)
    view = x[2:].view(2, 2).t()
    assert not x.is_shared()
    assert x.share_memory_() is x and view.is_shared() and x.untyped_storage().is_shared()
    address = x.data_ptr()
    view.mul_(2)
    assert x.tolist() == [0, 1, 4, 6, 8, 10] and x.share_memory_().data_ptr() == address
    assert not any(
        t.is_shared() for t in (x.clone(), copy.deepcopy(x), pickle.loads(pickle.dumps(x)))
    )
    array = view.numpy()
    del x, view
    assert array.tolist() == [[4, 8], [6, 10]]
    del array
    assert processes.segments_held() <= before


def test_what_cannot_be_shared_is_refused():
    assert torch.empty(0).share_memory_().is_shared()
    with pytest.raises(RuntimeError, match="only available on CPU"):
        torch.ones(2, device="meta").share_memory_()
    with pytest.raises(RuntimeError, match="not resizable"):
        torch.ones(2).share_memory_().resize_(9)
    with pytest.raises(RuntimeError, match="non-leaf"):
        mp.SimpleQueue().put(torch.ones(2, requires_grad=True) * 2)
    with pytest.raises(AssertionError, match="invalid sharing strategy"):
        mp.set_sharing_strategy("post")
    model = nn.Sequential(nn.Linear(2, 2), nn.LazyBatchNorm1d())
    with pytest.raises(RuntimeError, match="uninitialized"):
        model.share_memory()
    assert not model[0].weight.is_shared()


def test_a_module_shares_its_parameters_gradients_and_buffers():
    model = nn.BatchNorm1d(2)
    model(torch.rand(3, 2)).sum().backward()
    weight = model.weight
    assert model.share_memory() is model and model.weight is weight
    assert all(t.is_shared() for t in (*model.state_dict().values(), weight.grad))


def test_a_queue_carries_the_memory_and_not_a_copy(strategy):
    inbox, outbox = FORK.Queue(), FORK.Queue()
    child = FORK.Process(target=processes.add_one_to_each, args=(inbox, outbox), daemon=True)
    child.start()
    x, weight = torch.zeros(2, 3), nn.Parameter(torch.zeros(2, dtype=torch.bfloat16))
    for sent in (x.t()[1], weight, torch.empty(0, 2)):
        inbox.put([sent])
        (back,) = outbox.get(timeout=20)
        assert (type(back), back.requires_grad) == (type(sent), sent.requires_grad)
        assert (back.data_ptr(), back.stride()) == (sent.data_ptr(), sent.stride())
    inbox.put(None)
    child.join()
    assert x.tolist() == [[0, 1, 0], [0, 1, 0]] and weight.tolist() == [1, 1]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_tensor_from_a_process_that_has_exited(strategy, method):
    queue = mp.get_context(method).Queue()
    started = mp.start_processes(processes.send_and_exit, (queue,), 1, False, False, method)
    assert started.join()
    if strategy == "file_system":
        assert queue.get().tolist() == [0, 1, 2, 3, 4]
    else:
        with pytest.raises(OSError, match="the process that sent it has exited"):
            queue.get()
    assert not [f for pid in (os.getpid(), *started.pids()) for f in files_of(pid)]


def files_of(pid):
    return list(Path("/dev/shm").glob(f"rushlight_{pid}_*"))


def test_a_killed_process_leaves_no_file():
    program = (
        "import rushlight as torch\n"
        "torch.multiprocessing.set_sharing_strategy('file_system')\n"
        "x = torch.ones(3).share_memory_()\n"
        "input('ready\\n')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as child:
        child.stdout.readline()
        assert files_of(child.pid)
        child.kill()
    assert processes.eventually(lambda: not files_of(child.pid))


@pytest.mark.parametrize("method", ["fork", "forkserver"])
def test_new_processes_write_to_many_shared_tensors(method):
    tensors = [torch.zeros(2).share_memory_() for _ in range(300)]
    mp.start_processes(processes.fill_all, (tensors,), 2, start_method=method)
    assert all(t.tolist() == [1, 2] for t in tensors)


def test_hogwild_training_under_spawn():
    torch.manual_seed(0)
    inputs, truth = torch.randn(256, 4), torch.tensor([[1.0, -2.0, 3.0, 0.5]])
    model = nn.Linear(4, 1).share_memory()
    mp.spawn(processes.train, (model, inputs, inputs @ truth.T + 1), nprocs=2)
    assert (model.weight - truth).abs().max() < 0.01 and abs(model.bias.item() - 1) < 0.01


@pytest.mark.parametrize(
    ("fail", "kind", "phrase"),
    [
        (
            lambda: {}["x" * 10**5],
            mp.ProcessRaisedException,
            r"(?s)Process 1 .*Traceback.*KeyError",
        ),
        (lambda: sys.exit(3), mp.ProcessExitedException, "1 terminated with exit code 3"),
        (lambda: signal.raise_signal(signal.SIGKILL), mp.ProcessExitedException, "signal SIGKILL"),
    ],
)
def test_one_failure_is_raised_and_stops_the_others(fail, kind, phrase):
    def work(rank):
        return fail() if rank else time.sleep(60)

    started = mp.start_processes(work, nprocs=2, join=False, start_method="fork")
    with pytest.raises(kind, match=phrase) as caught:
        while not started.join():
            pass
    assert not any(map(processes.is_running, started.pids()))
    twin = pickle.loads(pickle.dumps(caught.value))
    assert (twin.error_index, twin.error_pid, str(twin)) == (1, started.pids()[1], twin.msg)


def test_join_can_time_out():
    go = FORK.Event()
    started = mp.start_processes(lambda rank: go.wait(20), join=False, start_method="fork")
    assert not started.join(timeout=0.01)
    go.set()
    assert started.join()
