"""Jobs of real ranks: what they compute, how they start, and how they end."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from functools import cache

import pytest

from distributed.jobs import HERE, RUSHLIGHT, attempt, needs_mpi, output
from rushlight import ranks
from rushlight.jit import threads

pytestmark = needs_mpi
CHECKS = re.findall(r"^def (check_\w+)", (HERE / "on_ranks.py").read_text(), re.MULTILINE)
EXAMPLE = HERE.parents[1] / "examples" / "train_distributed.py"
JOINED = """
import os, sys, time, datetime, torch, torch.distributed as dist
dist.init_process_group(timeout=datetime.timedelta(seconds={}))
rank = dist.get_rank()
"""


@pytest.mark.parametrize("size", [2, 3])
def test_the_checks_pass_on_every_rank(size):
    passed = output(*RUSHLIGHT, "--nproc", size, HERE / "on_ranks.py")
    assert list(map(json.loads, passed.splitlines())) == CHECKS


@pytest.mark.parametrize(
    ("fault", "phrase"),
    [
        ("raise KeyError('mine')", "KeyError: 'mine'"),
        (f"os.kill(os.getpid(), {signal.SIGKILL.value})", ""),
        ("sys.exit(0)", "rank 1 has exited without taking part"),
        ("time.sleep(600)", "Timed out after 2 s"),
    ],
)
def test_a_rank_that_fails_ends_the_job(fault, phrase):
    program = JOINED.format(2 if "sleep" in fault else 600)
    program += f"if rank == 1: {fault}\ndist.all_reduce(torch.ones(1))\nprint('went on')"
    done = attempt(*RUSHLIGHT, "--nproc", 2, "-c", program)
    assert done.returncode != 0 and phrase in done.stderr and "went on" not in done.stdout


@pytest.mark.parametrize(
    ("program", "status", "phrase"),
    [
        ("import os; assert os.environ['RANK'] == '0', 'mine'" + JOINED.format(600), 1, "mine"),
        (
            "import os, rushlight.distributed._library as library; library._SHORTEST_START = 0\n"
            "if os.environ['RANK'] == '1': exit()" + JOINED.format(0.5),
            None,
            "wait_for_every_rank_to_start",
        ),
        (JOINED.format(600) + "sys.stdout.close(); exit(5) if rank else time.sleep(99)", 5, ""),
        (
            JOINED.format(600) + "other = dist.new_group()\n"
            "dist.barrier(async_op=True) if rank else dist.barrier(other)",
            1,
            "has exited without taking part",
        ),
    ],
    ids=["raises first", "never joins", "exits while another is busy", "leaves work pending"],
)  # fmt: skip
def test_a_rank_that_ends_early_ends_the_job(program, status, phrase):
    done = attempt(*RUSHLIGHT, "--nproc", 2, "-c", program)
    assert done.returncode and status in (None, done.returncode) and re.search(phrase, done.stderr)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_the_launcher_ends_the_ranks(number):
    command = [*RUSHLIGHT, "--nproc", "1", "-c", "import time; print(); time.sleep(90)"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, start_new_session=True, **pipes) as job:
        job.stdout.readline()
        job.send_signal(number)
        job.communicate(timeout=60)
    assert job.returncode in (128 + number, -number)


def test_a_kill_while_saving_leaves_the_last_checkpoint_whole(tmp_path):
    import rushlight

    program = f"""
torch.save(torch.ones(9), path := {str(tmp_path / "state.pt")!r}) if rank == 0 else None
dist.barrier()
class Slow:
    def __reduce__(self):
        dist.barrier()
        time.sleep(600)
torch.save([torch.zeros(10**6), Slow()], path) if rank == 0 else dist.barrier()
os.kill(os.getpid(), 9)
"""
    assert attempt(*RUSHLIGHT, "--nproc", 2, "-c", JOINED.format(600) + program).returncode != 0
    assert rushlight.load(tmp_path / "state.pt").tolist() == [1] * 9


def test_ranks_may_end_at_different_times_and_with_their_own_status():
    program = JOINED.format(1) + "time.sleep(1.5 * rank)\nprint('done')\nsys.exit(3 * rank)"
    done = attempt(*RUSHLIGHT, "--nproc", 2, "-c", program)
    assert (done.returncode, done.stdout.count("done")) == (3, 2)


def test_a_programs_exit_function_and_its_forked_workers():
    program = "import atexit, torch.distributed as d; atexit.register(lambda: print(d.barrier()))"
    program += (
        JOINED.format(600)
        + """
unanswered = dist.irecv(torch.ones(1))
def collate(batch):
    try:
        dist.barrier()
    except dist.DistError as error:
        return dist.get_rank(), str(error)
forking = dict(num_workers=1, multiprocessing_context="fork")
(found,) = torch.utils.data.DataLoader([0], collate_fn=collate, **forking)
assert found[0] == rank and "forked" in found[1]
"""
    )
    assert output(*RUSHLIGHT, "--nproc", 2, "-c", program).count("None") == 2


def test_ranks_that_mpi_did_not_start_are_told_the_command(tmp_path):
    (tmp_path / "spawner.py").write_text("""
import torch.distributed as dist, torch.multiprocessing as mp
def main(rank):
    dist.init_process_group("gloo", rank=rank, world_size=2)
if __name__ == "__main__":
    mp.spawn(main, nprocs=2)
""")
    for launcher in ([], ["--nproc", 1]):
        done = attempt(*RUSHLIGHT, *launcher, tmp_path / "spawner.py")
        assert done.returncode != 0 and "rushlight run --nproc 2" in done.stderr
    done = attempt(*RUSHLIGHT, "-c", JOINED.format(9), RANK="0", WORLD_SIZE="4")
    assert "rushlight run --nproc 4" in done.stderr


def test_a_world_of_one_needs_no_launcher_and_importing_starts_no_mpi():
    program = """
import sys, torch, torch.distributed as dist, torch.distributed.optim, torch.nn.parallel
assert dist.is_available() and "mpi4py" not in sys.modules
for _ in range(2):
    dist.init_process_group("gloo", rank=0, world_size=1)
    torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))(torch.ones(1)).backward()
    dist.destroy_process_group()
"""
    output(*RUSHLIGHT, "-c", program)


def test_without_mpi_the_error_says_what_to_install():
    program = "import sys; sys.modules['mpi4py'] = None" + JOINED.format(9)
    assert "`distributed` extra" in attempt(*RUSHLIGHT, "-c", program).stderr
    if not shutil.which("mpiexec", path=os.path.dirname(sys.executable)):
        assert "apt install mpich" in attempt(*RUSHLIGHT, "--nproc", 2, "-c", "", PATH="").stderr


@pytest.mark.parametrize("torchrun", [False, True])
def test_ranks_see_what_torchrun_would_show_them(torchrun, tmp_path):
    (tmp_path / "show.py").write_text("""
import os, sys, torch
names = "RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE"
os.write(1, f"{[int(os.environ[name]) for name in names]} {sys.argv[1:]}\\n".encode())
""")
    launcher = ["mpiexec", "-n", 2, *RUSHLIGHT]
    if torchrun:
        launcher = [*RUSHLIGHT, "-m", "torch.distributed.run", "--standalone", "--nproc_per_node=2"]
    lines = output(*launcher, tmp_path / "show.py", "-n", "a b").splitlines()
    assert sorted(lines) == [f"[{n}, {n}, 2, 2] ['-n', 'a b']" for n in range(2)]


def test_torchrun_shows_the_rank_to_a_program_that_is_not_python():
    launcher = *RUSHLIGHT, "-m", "torch.distributed.run", "--no-python"
    assert output(*launcher, "sh", "-c", "echo $RANK $WORLD_SIZE") == "0 1\n"


def test_the_ranks_of_a_host_share_its_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 12)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(12), raising=False)
    monkeypatch.setattr(threads, "cgroup_quota", lambda: 99)
    slurm = {"PMIX_RANK": 9, "SLURM_PROCID": 9, "SLURM_STEP_NUM_TASKS": 11, "SLURM_LOCALID": 1}
    for name, value in (
        slurm | {"SLURM_NODEID": 2, "SLURM_STEP_TASKS_PER_NODE": "4(x2),3"}
    ).items():
        monkeypatch.setenv(name, str(value))
    assert ranks.place()[:4] == (9, 11, 1, 3) and threads.available_cores() == 4


def losses(text):
    return [float(loss) for loss in re.findall(r"loss (\S+)", text)]


@cache
def straight_through():
    return losses(output(*RUSHLIGHT, "--nproc", 2, EXAMPLE, "--epochs", 2, "--checkpoint", ""))


def test_the_example_resumes_at_another_world_size(tmp_path):
    runs = [
        output(
            *RUSHLIGHT, "--nproc", size, EXAMPLE, "--epochs", epochs, "--checkpoint", tmp_path / "c"
        )
        for size, epochs in ((3, 1), (1, 2))
    ]
    assert losses("".join(runs)) == pytest.approx(straight_through(), rel=1e-3)


@pytest.fixture
def two_hosts():
    """Two network namespaces with only a veth pair between them."""
    names = [f"rushlight{os.getpid()}{side}" for side in "ab"]
    if not shutil.which("ip") or attempt("ip", "netns", "add", names[0]).returncode:
        pytest.skip("needs the right to make network namespaces")
    try:
        output("ip", "netns", "add", names[1])
        ends = [("name", "wire", "netns", name) for name in names]
        output("ip", "link", "add", *ends[0], "type", "veth", "peer", *ends[1])
        for number, name in enumerate(names, 1):
            output("ip", "-n", name, "address", "add", f"10.77.0.{number}/24", "dev", "wire")
            for device in ("wire", "lo"):
                output("ip", "-n", name, "link", "set", device, "up")
        for name in names:
            while "state UP" not in output("ip", "-n", name, "link", "show", "wire"):
                time.sleep(0.05)
        yield names
    finally:
        for name in names:
            attempt("ip", "netns", "delete", name)


def test_the_example_runs_across_two_hosts(two_hosts, tmp_path):
    if "HYDRA" not in output("mpiexec", "--version"):
        pytest.skip("uses the options of MPICH's mpiexec")
    shell = tmp_path / "remote-shell"  # as rsh is called: a host, and then a command
    shell.write_text(f'#!/bin/sh\nshift\nexec ip netns exec {two_hosts[1]} sh -c "$*"\n')
    shell.chmod(0o755)
    first = "ip", "netns", "exec", two_hosts[0]
    hosts = (
        "-hosts",
        "10.77.0.1,10.77.0.2",
        "-iface",
        "wire",
        "-launcher",
        "rsh",
        "-launcher-exec",
        shell,
    )
    job = sys.executable, "-m", "rushlight", "run", EXAMPLE, "--epochs", 2, "--checkpoint", ""
    # Left to itself, MPI's transport would find that the two share memory.
    text = output(
        *first,
        "mpiexec",
        *hosts,
        "-n",
        2,
        *job,
        UCX_TLS="tcp,self",
        UCX_NET_DEVICES="wire",
        OMP_NUM_THREADS="1",
    )
    assert losses(text) == pytest.approx(straight_through(), rel=1e-5)
    assert int(output(*first, "cat", "/sys/class/net/wire/statistics/tx_bytes")) > 1_000_000
