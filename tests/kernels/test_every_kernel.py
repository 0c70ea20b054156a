"""Every kernel stays inside its buffers, and links on other systems. See `random_calls.py`."""

import subprocess
import sys
from pathlib import Path

import pytest

from rushlight import settings

SCRIPT = Path(__file__).with_name("random_calls.py")
pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not settings.JIT, reason="needs Linux, and kernels"
)


def output(*words):
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


def test_every_kernel_agrees_with_its_numpy_form_between_guard_pages():
    assert "every kernel ran" in output(SCRIPT, "0", "8")


@pytest.mark.parametrize(
    ("cpu", "system"), [("avx2", "windows-msvc needs"), ("neon-dotprod", "macosx11.0 needs")]
)
def test_kernels_for_another_cpu_are_right_and_link_on_other_systems(cpu, system, tmp_path):
    command = "-m", "rushlight", "precompile", "--cpu", cpu, tmp_path
    assert system in output(*command, SCRIPT, "0", "1", "--cross-compile")
