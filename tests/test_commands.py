"""`rushlight check`, `info`, `precompile` and `clear-cache`, and the limits of the cache."""

import os
import subprocess
import sys

import pytest

from rushlight import cli, settings
from rushlight.jit import cache, target


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["rushlight", *map(str, words)])
        return cli.main(), capsys.readouterr().out

    return run


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("RUSHLIGHT_CACHE_DIR", str(tmp_path))
    return tmp_path


def test_check_lists_what_is_lacking_without_running_it(command, tmp_path):
    (tmp_path / "fine.py").write_text("import torch.nn as nn\nnn.Linear.forward\nraise SystemExit")
    (tmp_path / "train.py").write_text("""import torch, torch.nn.functional as F
from torch.sparse import mm
from .torch import mine
F.relu(F.no_such_function(torch.ops.aten.add.Tensor, torch.float32.is_floating_point))
torch.onnx.export(F.no_such_function)
torch.backends.my_flag = True
""")
    status, text = command("check", tmp_path)
    assert status == 1 and [line.partition("train.py:")[2] for line in text.splitlines()[:-1]] == [
        "2: torch.sparse (sparse tensors)",
        "4: torch.nn.functional.no_such_function",
        "5: torch.onnx.export (it imports, but raises when used)",
    ]
    assert command("check", tmp_path / "fine.py")[0] == 0
    assert command("check", tmp_path / "absent.py")[0] == 2


def test_the_cache_is_shown_and_cleared_and_other_files_stay(command, folder):
    cache.write(cache.key("a"), b"code")
    (folder / "notes.o").write_text("mine")
    assert f"{folder} (1 kernels" in command("info")[1]
    assert command("clear-cache")[0] == 0 and os.listdir(folder) == ["notes.o"]


def test_the_cache_drops_what_was_used_longest_ago(folder):
    names = [cache.key(str(n)) for n in range(3)]
    for age, name in enumerate(names):
        cache.write(name, bytes(68))
        os.utime(folder / f"{name}.o", (age, age))
    cache.read(names[0])
    cache.trim(250)
    assert [cache.read(name) is not None for name in names] == [True, False, True]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_code_that_another_user_could_write_is_not_loaded(folder):
    cache.write(name := cache.key("a"), b"code")
    assert cache.read(name) == b"code"
    (folder / f"{name}.o").chmod(0o666)
    assert cache.read(name) is None


PROGRAM = """
import torch
x = torch.ones(300, 300, requires_grad=True)
for n in range(3000):  # enough to be replayed
    n < 20 and (x @ x).softmax(1).sum().backward()
    total = (x[0].detach() * 2).sum()
print(total.item())
"""
needs_kernels = pytest.mark.skipif(not settings.JIT, reason="there are no kernels")


def launched(*words, **variables):
    variables = {**os.environ, "RUSHLIGHT_CPU": "", **{k: str(v) for k, v in variables.items()}}
    command = [sys.executable, "-m", "rushlight", *words]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


@needs_kernels
def test_precompiled_kernels_spare_another_machine_all_compiling(tmp_path):
    ready, own = tmp_path / "ready", tmp_path / "own"
    ours, other = ("baseline", "neon") if target.host().is_x86 else ("neon", "baseline")
    short = PROGRAM.replace("3000", "2")
    done = launched("precompile", f"--cpu={ours},{other}", ready, "-c", short, OMP_NUM_THREADS=1)
    assert done.stdout.split()[:2] == ["600.0"] * 2, done.stderr
    assert sorted(os.listdir(ready)) == ["baseline", "neon"]
    before = {path: path.stat().st_mtime_ns for path in ready.rglob("*")}

    there = {"RUSHLIGHT_PRECOMPILED": ready, "RUSHLIGHT_CACHE_DIR": own}
    assert f", {ours}, " in launched("info", **there).stdout
    done = launched("run", "-c", PROGRAM, RUSHLIGHT_DEBUG="kernels", OMP_NUM_THREADS=2, **there)
    assert done.stdout == "600.0\n" and "loaded the thread pool" in done.stderr
    assert "compiled" not in done.stderr and not own.exists()
    launched("run", "-c", "import torch; torch.ones(10**5).erfc()", **there)
    assert os.listdir(own)  # what is missing goes to the user's cache
    assert before == {path: path.stat().st_mtime_ns for path in ready.rglob("*")}

    for path in ready.rglob("*.o") if os.name == "posix" else ():
        path.chmod(0o666)
    assert os.name != "posix" or "has no kernels for this CPU" in launched("info", **there).stderr


@needs_kernels
@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["--cpu", "z80", "{}", "-c", "pass"], "'z80' is not a CPU target"),
        (["{}", "-c", "import torch; torch.ones(10**5); exit(4)"], "ended with status 4"),
        (["{}", "--cpu", "avx2", "-c", "pass"], "--cpu goes before the folder"),
        (["{}"], "needs a folder, and then a script"),
    ],
)
def test_a_failed_precompile_says_why_and_writes_nothing(tmp_path, words, problem):
    done = launched("precompile", *(word.format(tmp_path) for word in words))
    assert done.returncode and problem in done.stderr and not os.listdir(tmp_path)
