"""Each program in tests/clients prints the same last line, of JSON, on PyTorch and on rushlight."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

CLIENTS = Path(__file__).parents[1] / "clients"
DOWNLOADS = "RUSHLIGHT_TEST_DOWNLOADS"
# PyPI's torchvision is built for CUDA, so its ops do not load beside a CPU build of PyTorch, which
# then refuses the rules that torchvision registers for these two. transformers imports it too.
ON_PYTORCH = """
import runpy, sys, torch
if torch.version.cuda is None:
    for op in ("nms", "qnms"):
        torch.library.define(f"torchvision::{op}", "(Tensor a, Tensor b, float c) -> Tensor")
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
WITH_COMPILE = {"einops_layers", "gpt_from_scratch"} | {
    path.stem for path in CLIENTS.glob("pretrained/*.py")
}
# Every outermost call of a module is compiled, and its work put off however little that saves.
COMPILED = """
import runpy, sys, torch
from rushlight.compiler import _deferral, _ledger

_deferral.SMALLEST, _ledger.OP = 256, 0
plain = torch.nn.Module.__call__
compiled = torch.compile(plain)
torch.nn.Module.__call__ = lambda *args, **kwargs: compiled(*args, **kwargs)
runpy.run_path(sys.argv.pop(), run_name="__main__")
assert "kernel, which stores" in torch.compiler.explain(compiled)
"""


def programs():
    """Those in `pretrained/` fetch hundreds of megabytes, so they run only on request."""
    on_request = pytest.mark.skipif(not os.environ.get(DOWNLOADS), reason=f"set {DOWNLOADS}=1")
    for path in sorted(CLIENTS.glob("*.py")):
        yield pytest.param(path, id=path.stem)
    for path in sorted(CLIENTS.glob("pretrained/*.py")):
        yield pytest.param(path, id=path.stem, marks=on_request)


def answer(folder, *arguments):
    folder.mkdir()
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env={**os.environ, "OMP_NUM_THREADS": "1"},  # the two sides run at once
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, f"{folder.name} failed:\n{done.stderr[-4000:]}"
    return json.loads(done.stdout.splitlines()[-1])


def roughly(value):
    if isinstance(value, list):
        return list(map(roughly, value))
    return value if isinstance(value, str) else pytest.approx(value, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("program", list(programs()))
def test_a_client_prints_what_it_does_on_pytorch(program, tmp_path):
    with ThreadPoolExecutor() as pool:
        theirs = pool.submit(answer, tmp_path / "pytorch", "-c", ON_PYTORCH, program)
        ours = answer(tmp_path / "rushlight", "-m", "rushlight", "run", program)
    expected = theirs.result()
    assert expected
    assert list(ours) == list(expected)
    for name, values in expected.items():
        assert ours[name] == roughly(values), name


@pytest.mark.parametrize("program", [each for each in programs() if each.id in WITH_COMPILE])
def test_a_client_prints_the_same_with_its_models_compiled(program, tmp_path):
    run = "-m", "rushlight", "run"
    expected = answer(tmp_path / "eager", *run, program)
    found = answer(tmp_path / "compiled", *run, "-c", COMPILED, program)
    assert found == {name: roughly(values) for name, values in expected.items()}
