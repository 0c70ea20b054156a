"""The examples of docs/subclasses.md."""

import re
import subprocess
import sys
from pathlib import Path


def test_the_examples_run(tmp_path):
    text = (Path(__file__).parents[2] / "docs" / "subclasses.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert len(examples) == 3
    (tmp_path / "guide.py").write_text("\n".join(examples))
    command = [sys.executable, "-m", "rushlight", "run", "guide.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
