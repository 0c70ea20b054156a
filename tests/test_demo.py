"""`rushlight demo`, run as a user runs it."""

import os
import re
import subprocess
import sys
from importlib import resources

import numpy as np
import pytest


def demo(folder, *options, **environment):
    command = [sys.executable, "-m", "rushlight", "demo", *options]
    return subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )


def accuracy(done):
    assert done.returncode == 0, done.stderr
    return float(re.search(r"^held-out accuracy: (\d+\.\d)%$", done.stdout, re.MULTILINE)[1])


def test_the_data_is_whole_and_credited():
    folder = resources.files("rushlight.demo")
    with np.load(folder / "digits.npz") as data:
        images, labels = data["images"], data["labels"]
    assert (images.shape, images.min(), images.max()) == ((1797, 8, 8), 0, 16)
    assert np.bincount(labels).tolist() == [178, 182, 177, 183, 181, 182, 181, 179, 174, 180]
    credit = (folder / "digits.txt").read_text()
    assert all(phrase in credit for phrase in ["Alpaydin", "Kaynak", "CC BY 4.0"])


def test_it_learns_and_saves_a_plot(tmp_path):
    pytest.importorskip("matplotlib")
    done = demo(tmp_path)
    assert accuracy(done) >= 97
    assert "on rushlight" in done.stdout
    assert "training: 100%" in done.stderr
    assert f"plot saved to {tmp_path / 'digits.png'}" in done.stdout
    assert (tmp_path / "digits.png").read_bytes().startswith(b"\x89PNG")


def test_it_survives_a_plot_that_cannot_be_written(tmp_path):
    pytest.importorskip("matplotlib")
    (tmp_path / "file").touch()
    done = demo(tmp_path, "--epochs", "1", "--seed", "1", "--plot", "file/digits.png")
    assert accuracy(done) > 50
    assert "could not save file/digits.png" in done.stderr


def test_it_runs_without_matplotlib(tmp_path):
    (tmp_path / "matplotlib.py").write_text("raise ModuleNotFoundError('matplotlib')")
    done = demo(tmp_path, "--epochs", "1", PYTHONPATH=str(tmp_path))
    assert accuracy(done) > 50
    assert "install matplotlib" in done.stdout
    assert not (tmp_path / "digits.png").exists()


@pytest.mark.parametrize("options", [["--epochs", "0"], ["--seed", "-1"], ["--colour"]], ids=str)
def test_a_bad_option_is_refused(tmp_path, options):
    done = demo(tmp_path, *options)
    assert done.returncode == 2
    assert options[0] in done.stderr.splitlines()[-1]
