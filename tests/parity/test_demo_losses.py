"""With one seed, the demo's script takes the same steps on rushlight as on PyTorch."""

import json
import subprocess
import sys

import pytest

from rushlight.cli import DEMO

STEPS = 20

# Runs the script as it is, listening in on its loss, and stops it after enough steps.
RECORDER = f"""
import json, runpy, sys
import torch

losses, cross_entropy = [], torch.nn.functional.cross_entropy

def record(*args):
    loss = cross_entropy(*args)
    losses.append(loss.item())
    if len(losses) == {STEPS}:
        print(json.dumps([torch.__name__, losses]))
        sys.exit()
    return loss

torch.nn.functional.cross_entropy = record
runpy.run_path({DEMO!r}, run_name="__main__")
"""


def first_losses(launcher, expected_runtime, seed):
    command = [sys.executable, *launcher, "-c", RECORDER, "--seed", str(seed)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    runtime, losses = json.loads(done.stdout)
    assert runtime == expected_runtime
    return losses


@pytest.mark.parametrize("seed", [0, 1])
def test_the_first_losses_agree(seed):
    expected = first_losses([], "torch", seed)
    actual = first_losses(["-m", "rushlight", "run"], "rushlight", seed)
    assert expected[-1] < expected[0] / 2
    assert actual == pytest.approx(expected, abs=1e-3)
