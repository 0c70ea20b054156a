"""`rushlight enable` and `rushlight disable`, in a venv of their own."""

import os
import subprocess
import venv
from pathlib import Path

import pytest

import rushlight

ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "RUSHLIGHT_ALIAS")}


class Venv:
    """It borrows rushlight, its dependencies and pip from the one that runs the tests."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder, self.site = folder, next(folder.glob("lib/*/site-packages"))
        borrowed = [Path(module.__file__).parents[1] for module in (rushlight, pytest)]
        (self.site / "borrowed.pth").write_text("\n".join(map(str, borrowed)))

    def run(self, *args):
        command = [self.folder / "bin" / "python", *args]
        return subprocess.run(
            command, capture_output=True, text=True, env=ENVIRONMENT, cwd=self.folder
        )

    def output(self, *args):
        done = self.run(*args)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}


@pytest.fixture
def place(tmp_path):
    return Venv(tmp_path / "venv")


PROGRAM = """
import functorch.dim, torch.nn.functional as F, torch, torchao.quantization, rushlight
from importlib import metadata
from torch.fx.experimental.proxy_tensor import make_fx
rushlight.install()
names = [d.metadata["Name"] for d in metadata.distributions()]
print(torch is rushlight, F.relu(-torch.ones(())), metadata.version("torch"), names.count("torch"))
"""


def test_every_program_gets_rushlight_until_it_is_undone(place):
    before = place.contents()
    for _ in range(2):
        assert "is now rushlight" in place.output("-m", "rushlight", "enable")
    assert place.output("-I", "-c", PROGRAM) == "True tensor(0.) 2.13.0 1\n"
    wanted = place.output("-m", "pip", "install", "--no-index", "torch>=2.4", "torchao")
    assert wanted.count("Requirement already satisfied") == 2
    assert "rushlight.nn import *" in (place.site / "torch/nn/__init__.pyi").read_text()
    assert b"--nproc-per-node" in subprocess.check_output([place.folder / "bin/torchrun", "-h"])
    assert "no longer" in place.output("-m", "rushlight", "disable")
    assert place.contents() == before
    assert "No module named 'torch'" in place.run("-c", "import torch").stderr
    assert "was not enabled" in place.output("-m", "rushlight", "disable")


def test_a_real_pytorch_is_left_alone(place):
    (place.site / "torch").mkdir()
    (place.site / "torch/__init__.py").write_text("")
    (place.site / "torch-2.13.0.dist-info").mkdir()
    (place.site / "torch-2.13.0.dist-info/INSTALLER").write_text("pip\n")
    before, refusal = place.contents(), place.run("-m", "rushlight", "enable")
    assert refusal.returncode == 1 and "a real `torch` is installed" in refusal.stderr
    place.output("-m", "rushlight", "disable")
    assert place.contents() == before


def test_the_notebook_extension_switches_the_alias_on(place):
    code = "import rushlight as r; r.load_ipython_extension(None); import torch; print(torch is r)"
    assert place.output("-c", code) == "True\n"
