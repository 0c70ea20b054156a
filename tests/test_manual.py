"""The examples in the manual run as they stand."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("page", ["compile", "control-flow", "dims", "tracing", "transforms"])
def test_a_pages_examples_run(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / f"{page}.md").read_text(), re.DOTALL)
    assert blocks
    script = tmp_path / "examples.py"
    script.write_text("\n".join(blocks))
    subprocess.run([sys.executable, "-m", "rushlight", "run", script], check=True)
