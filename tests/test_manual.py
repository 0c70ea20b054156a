"""The examples in the manual run as they stand, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rushlight.optim import formulas

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted(DOCS.glob("*.md"))]
#: Its examples are files of the source tree, and have a test of their own.
EXTENDING = DOCS / "extending.md"
#: What the page of each core system must show, in an example that runs.
SHOWN = {
    "optimizers": ["_foreach_add_", "class Lion"],
    "normalization": ["mask="],
    "transforms": ["vmap(grad(", "dims()"],
    "control-flow": ["scan(", "make_fx(", "FakeTensorMode(", "functionalize("],
    "subclasses": ["class Logged", "class Boxed", "custom_op(", "quantize_(", "class Ternary"],
}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def read(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"```python\n(.*?)```", read(page), re.DOTALL)


def prose(page):
    return re.sub(r"```.*?```", "", read(page), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings. It numbers one that repeats."""
    found = []
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        found.append(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-"))
    return {f"{a}-{found[:n].count(a)}" if a in found[:n] else a for n, a in enumerate(found)}


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if not re.match(r"\w+:", link):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(link)
    return broken


@each([page for page in PAGES if examples(page) and page != EXTENDING])
def test_a_pages_examples_run_in_order(page, tmp_path):
    (tmp_path / "examples.py").write_text("\n\n".join(examples(page)), encoding="utf-8")
    command = [sys.executable, "-m", "rushlight", "run", "examples.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name", SHOWN)
def test_a_core_system_has_its_examples(name):
    code = "".join(examples(DOCS / f"{name}.md"))
    assert [part for part in SHOWN[name] if part not in code] == []


def test_every_function_for_update_rules_is_listed():
    page = read(DOCS / "optimizers.md")
    assert [name for name in formulas.__all__ if f"`{name}`" not in page] == []


def test_the_op_that_the_guide_adds_passes_the_op_tests(tmp_path):
    """Follow the guide in a copy of the tree, whose table has no other row."""
    shutil.copytree(ROOT / "src" / "rushlight", tmp_path / "src" / "rushlight")
    shutil.copytree(
        ROOT / "tests" / "ops", tmp_path / "tests" / "ops", ignore=shutil.ignore_patterns("cases")
    )
    shutil.copy(ROOT / "tests" / "op_table.py", tmp_path / "tests")
    (tmp_path / "tests" / "ops" / "cases").mkdir()
    for example in examples(EXTENDING):
        path, _, code = example.removeprefix("# ").partition("\n")
        (tmp_path / path).write_text(code, encoding="utf-8")
    ops = tmp_path / "src" / "rushlight" / "ops" / "__init__.py"
    ops.write_text(f"{read(ops)}\nfrom . import energy\n", encoding="utf-8")

    paths = os.pathsep.join(str(tmp_path / folder) for folder in ("src", "tests"))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--quiet", "tests/ops", "-k", "energy"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": paths, "RUSHLIGHT_JIT": "1", "RUSHLIGHT_DEBUG": "kernels"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    # The row would pass on its spelled-out form too, so see that it reached the compiled kernel.
    assert "energy_rows" in done.stdout + done.stderr


@each(PAGES)
def test_relative_links_resolve(page):
    assert broken_links(page) == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# Under `vmap`\n## Limits\n## Limits\n```sh\n# comment\n```\n"
        "[a](#under-vmap) [b](page.md#limits-1) `f[0](x)` [c](gone.md) [`d`](#comment)\n"
    )
    assert broken_links(page) == ["gone.md", "#comment"]
