"""Nothing hangs, crashes or goes wrong in hard times. `scenarios.py` has what each process does."""

import os
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rushlight import settings
from rushlight.jit import loader
from rushlight.jit.builder import Function
from rushlight.jit.language import kernel, python_api
from rushlight.jit.threads import cgroup_quota

HERE = Path(__file__).parent
pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not settings.JIT, reason="needs Linux, and kernels"
)


def run(*words, status=0, **variables):
    variables = os.environ | {"PYTHONPATH": str(HERE.parent)} | variables
    variables.pop("OMP_NUM_THREADS", None)
    command = [sys.executable, HERE / "scenarios.py", *words]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=240)
    if done.returncode == 77:
        pytest.skip("this system cannot stage it")
    assert done.returncode == status, done.stderr
    return done.stdout


def losses(*words, **variables):
    return [float(word) for word in run(*words, **variables).split()]


@pytest.mark.parametrize(
    "scenario",
    [
        "eight_threads_train", "fork_during_a_kernel", "fork_during_an_import",
        "no_room_for_workers", "one_core_and_many_threads", "exit_with_live_workers",
        "idle_workers_sleep", "scattered_address_space", "small_programs_leave_llvm_alone",
        "exports_outlive_their_storage", "ctrl_c_in_a_long_op", "fork_during_a_trace",
        "fork_while_another_thread_nests_locks",
    ],
)  # fmt: skip
def test_scenario(scenario):
    run(scenario)


@pytest.mark.parametrize("scenario", ["fork_during_compiling", "out_of_memory"])
def test_scenario_with_a_cold_cache(scenario, tmp_path):
    run(scenario, RUSHLIGHT_CACHE_DIR=str(tmp_path))


@pytest.mark.parametrize("scenario", ["llvm_is_missing", "executable_memory_is_forbidden"])
def test_where_kernels_cannot_run_the_numpy_forms_do(scenario):
    assert losses(scenario) == pytest.approx(losses("plain_training"), rel=1e-3)


def test_processes_race_on_a_cold_cache_and_then_on_a_damaged_one(tmp_path):
    def train(_):
        return losses("plain_training", RUSHLIGHT_CACHE_DIR=str(tmp_path))

    expected, dice = losses("plain_training"), random.Random(0)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(train, range(3))) == [expected] * 3
        whole = {path: path.read_bytes() for path in sorted(tmp_path.iterdir())}
        for path, data in whole.items():
            cut = dice.randrange(len(data))
            flipped = data[:cut] + bytes([data[cut] ^ 1]) + data[cut + 1 :]
            path.write_bytes(
                dice.choice([b"", data[:cut], flipped, dice.choice([*whole.values()])])
            )
        assert list(pool.map(train, range(3))) == [expected] * 3
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == whole


def test_a_symbol_that_nothing_defines_is_an_error():
    with pytest.raises(RuntimeError, match="cannot link"):
        kernel(lambda n: python_api("rushlight_has_no_such_function", n))(1)

    def trace(builder):
        builder.imports["nowhere"] = 0
        with builder.scope(Function("i64 @entry()")):
            builder.do(f"ret i64 {python_api('nowhere').ref}")

    with pytest.raises(RuntimeError, match="nowhere has no address"):
        loader.load("a test", trace)


@pytest.mark.parametrize("index", ["-1", "1000"])
def test_guard_pages_catch_a_read_of_one_element_too_many(index):
    assert run("overrun", index, status=-signal.SIGSEGV) == "inside\n"


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "100000 100000"}, 1),
        ("0::/a/b", {"a/cpu.max": "150000 100000", "a/b/cpu.max": "max 100000"}, 1.5),
        (
            "3:cpu,cpuacct:/job",
            {"cpu/job/cpu.cfs_quota_us": "5", "cpu/job/cpu.cfs_period_us": "5"},
            1,
        ),
        (
            "3:cpu:/hidden",
            {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "5"},
            float("inf"),
        ),
        ("nonsense", {"cpu.max": ""}, float("inf")),
    ],
)
def test_the_tightest_cgroup_sets_the_quota(tmp_path, groups, files, cores):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {**files, "proc/self/cgroup": groups}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cgroup_quota(str(tmp_path)) == cores
