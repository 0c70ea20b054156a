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
    return value if isinstance(value, str) else pytest.approx(value, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("program", list(programs()))
def test_a_client_prints_what_it_does_on_pytorch(program, tmp_path):
    with ThreadPoolExecutor() as pool:
        theirs = pool.submit(answer, tmp_path / "pytorch", program)
        ours = answer(tmp_path / "rushlight", "-m", "rushlight", "run", program)
    expected = theirs.result()
    assert expected
    assert list(ours) == list(expected)
    for name, values in expected.items():
        assert ours[name] == list(map(roughly, values)), name
