"""The notebook, and the examples that fetch a model. They are here for the clients' packages."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
DOWNLOADS = "RUSHLIGHT_TEST_DOWNLOADS"
on_request = pytest.mark.skipif(not os.environ.get(DOWNLOADS), reason=f"set {DOWNLOADS}=1")

RUN_CELLS = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell

shell = InteractiveShell.instance()
for source in json.load(sys.stdin):
    shell.run_cell(source).raise_error()
"""


def output_of(*arguments, **options):
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=900, **options
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


def test_the_notebook_runs_on_rushlight(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    cells = json.loads((EXAMPLES / "tour.ipynb").read_text())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    printed = output_of("-c", RUN_CELLS, input=json.dumps(sources))
    assert "+rushlight" in printed
    assert printed.endswith("['weather', 'cooking']\n")


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("embed_sentences", [], "Knead the dough"),
        pytest.param(
            "generate_text", ["What is the capital of France?"], "Paris", marks=on_request
        ),
        pytest.param("classify_image", [], "clock", marks=on_request),
        pytest.param("fine_tune", [], "praise", marks=on_request),
        pytest.param(
            "quantize_language_model", ["The capital of France is"], "Paris", marks=on_request
        ),
    ],
)
def test_an_example_gives_a_sensible_answer(name, arguments, expected):
    lines = output_of("-m", "rushlight", "run", EXAMPLES / f"{name}.py", *arguments).splitlines()
    telling = {"fine_tune": -2, "quantize_language_model": -1}.get(name, 0)
    assert expected in lines[telling]
