"""`rushlight check`, `info` and `clear-cache`, and the limits of the cache."""

import os
import sys

import pytest

from rushlight import cli
from rushlight.jit import cache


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
