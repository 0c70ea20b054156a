"""The alias: PyTorch's import paths, its metadata, and which child processes inherit it."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path
from textwrap import dedent

import pytest

import rushlight
from rushlight.compat import paths

PACKAGE = Path(rushlight.__file__).parent
WHO_IS_TORCH = "import torch; print(torch.__name__)"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(folder, files):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text))


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=240)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def plain(source):
    return output(sys.executable, "-c", dedent(source))


def aliased(source, python=sys.executable):
    Path("job.py").write_text(dedent(source))
    return output(python, "-m", "rushlight", "run", "job.py")


def child(source, python=sys.executable):
    """The source of a program that runs `source` in a child process."""
    command = [str(python), "-c", dedent(source)]
    return f"import subprocess; subprocess.run({command!r}, check=True)"


OTHER_TORCH = {
    "torch/__init__.py": "",
    "torch/only_theirs.py": "",
    "torchao/__init__.py": "",
    "torchao/only_theirs.py": "",
    "torch-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: torch\nVersion: 1.0\n",
}


@pytest.fixture
def other_torch(tmp_path, monkeypatch):
    """Puts another `torch` on the path, where an installed PyTorch would be found."""
    write(tmp_path / "other", OTHER_TORCH)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "other"))


def new_venv(folder):
    """An empty environment's Python, and its site-packages."""
    venv.create(folder, symlinks=True)
    return folder / "bin" / "python", next(folder.glob("lib/python*/site-packages"))


class TestInThisProcess:
    def test_modules_are_rushlights_own(self):
        source = """
            import sys
            import torch
            import torch.nn.functional as F
            from torch.nn import Linear
            import rushlight

            assert torch is rushlight and F is rushlight.nn.functional
            assert Linear is torch.nn.Linear is rushlight.nn.Linear
            assert sys.modules["torch.nn.init"] is rushlight.nn.init
            print(torch.__version__.partition("+")[0], F.__spec__.name)
        """
        assert aliased(source) == "2.13.0 rushlight.nn.functional"

    def test_metadata(self, other_torch):
        source = """
            from importlib import metadata
            import torchao

            assert "torch" in metadata.packages_distributions()["functorch"]
            assert [d.version for d in metadata.distributions(path=["other"])] == ["1.0"]
            print(metadata.version("Torch"), metadata.version("torchao"), torchao.__version__)
        """
        assert aliased(source) == "2.13.0 0.18.0 0.18.0"

    def test_find_spec_before_and_after_the_import(self):
        source = """
            import importlib
            from importlib.util import find_spec

            for name in ["torch", "torchao"]:
                assert find_spec(name)
                importlib.import_module(name)
                assert find_spec(name) and find_spec(name + ".absent") is None
            print(find_spec("torch").origin)
        """
        assert aliased(source) == rushlight.__file__

    @pytest.mark.parametrize(
        "name",
        ["torch.only_theirs", "torchao.only_theirs", "torch.cli", "torch.core", "torch.__main__"],
    )
    def test_a_missing_module_says_that_rushlight_lacks_it(self, name, other_torch):
        source = f"""
            try:
                import {name}
            except ModuleNotFoundError as error:
                print(error.name, error)
        """
        message = aliased(source)
        assert message.startswith(f"{name} No module named '{name}'")
        assert "rushlight lacks" in message

    def test_plain_import_aliases_nothing(self, other_torch):
        source = """
            import os
            before = dict(os.environ)
            import rushlight, rushlight.compat.paths, torch
            print(torch.__name__, before == os.environ)
        """
        assert plain(source) == "torch True"

    def test_install_from_code_twice(self, other_torch):
        source = f"""
            import os, sys, rushlight
            rushlight.install()
            before = dict(os.environ), list(sys.meta_path)
            import torch
            rushlight.install()
            assert torch is rushlight and before == (os.environ, sys.meta_path)
            {child(WHO_IS_TORCH)}
        """
        assert plain(source) == "rushlight"

    def test_install_refuses_after_another_torch_and_changes_nothing(self, other_torch):
        source = """
            import os, sys, torch
            from rushlight.compat import install
            before = dict(os.environ), list(sys.meta_path)
            try:
                install()
            except RuntimeError as error:
                print(error)
            assert before == (os.environ, sys.meta_path)
        """
        assert "`torch` is already imported" in plain(source)

    @pytest.mark.parametrize("path", paths.PATHS)
    def test_each_row_leads_somewhere(self, path):
        source = f"""
            import importlib
            from rushlight.compat.paths import PATHS
            module, row = importlib.import_module({path!r}), PATHS[{path!r}]
            if isinstance(row, str):
                names = vars(importlib.import_module(row))
                row = {{row: [name for name in names if not name.startswith("__")]}}
            for source, names in row.items():
                for name in names:
                    assert getattr(module, name) is getattr(importlib.import_module(source), name)
            print("checked")
        """
        assert aliased(source) == "checked"

    def test_no_row_is_hidden_by_a_module_of_its_name(self):
        for path in paths.PATHS:
            assert not paths._namesake(path)


LAZY = """
def __getattr__(name):
    from rushlight.compat.paths import resolve_attribute
    return resolve_attribute(__name__, name)
"""

TOY = {
    "__init__.py": LAZY,
    "nn/__init__.py": "from . import init\nfrom .check import check",
    "nn/init.py": "print('init runs')",
    "nn/check.py": "def check(): pass",
    "nn/late.py": "",
    "nn/broken.py": "import a_missing_dependency",
    "func.py": "def vmap(): pass",
    "utils/__init__.py": LAZY,
    "core/__init__.py": "",
    "core/first.py": "a = 1\nb = 2",
    "core/second.py": "c = 3\nd = 4",
}

TOY_ROWS = {
    "functorch": "rushlight.func",
    "torch.utils._odd": "rushlight.core.first",
    "torch.outer": "rushlight.core.first",
    "torch.outer.middle.inner": "rushlight.core.second",
    "torch.chosen": {"rushlight.core.first": ("a",), "rushlight.core.second": ("d",)},
    "torch.unbuilt.leaf": "rushlight.core.absent",
}


class TestTheTableOfPaths:
    """The real `compat` inside a toy package, whose modules and rows cover each case."""

    @pytest.fixture(autouse=True)
    def toy(self, tmp_path, monkeypatch):
        package = tmp_path / "toy" / "rushlight"
        shutil.copytree(PACKAGE / "compat", package / "compat")
        for name in ["cli.py", "__main__.py", "ranks.py"]:
            shutil.copy(PACKAGE / name, package)
        write(package, TOY)
        with (package / "compat" / "paths.py").open("a") as file:
            file.write(f"\nPATHS = {TOY_ROWS!r}\n")
        monkeypatch.setenv("PYTHONPATH", str(package.parent))

    @pytest.mark.parametrize(
        "first", ["import torch.nn.init", "import rushlight.nn", "import torch; torch.nn"]
    )
    def test_a_module_runs_once_and_has_both_names(self, first):
        source = f"""
            {first}
            import sys, torch
            assert sys.modules["torch.nn.init"] is sys.modules["rushlight.nn.init"]
            import torch.nn.init, rushlight.nn.init, torch.nn.late
            from torch.nn import init
            print(init.__name__, torch.nn.late.__spec__.name, torch.nn.__spec__.name)
        """
        assert aliased(source) == "init runs\nrushlight.nn.init rushlight.nn.late rushlight.nn"

    def test_importing_a_module_spares_the_function_of_the_same_name(self):
        source = """
            import torch
            function = torch.nn.check
            from torch.nn.check import check
            print(torch.nn.check is function is check)
        """
        assert aliased(source).endswith("True")

    def test_rows_can_be_imported(self):
        source = """
            import functorch, torch.utils._odd, torch.outer.middle.inner as inner
            from torch.outer import b, middle
            from torch.chosen import *
            from rushlight import func
            from rushlight.core import first, second

            assert functorch is func and torch.utils._odd is first
            assert middle.inner is inner is second and not hasattr(first, "middle")
            print(a, b, d, "c" in globals())
        """
        assert aliased(source) == "1 2 4 False"

    @pytest.mark.parametrize(("run", "name"), [(aliased, "torch"), (plain, "rushlight")])
    def test_rows_are_attributes(self, run, name):
        source = f"""
            import sys
            import {name} as torch
            print(torch.utils._odd.a, torch.outer.b, torch.outer.middle.inner.c, torch.chosen.d)
            assert {{"a", "middle"}} <= set(dir(torch.outer))
            for owner, name in [
                (torch, "absent"), (torch, "unbuilt"), (torch, "nn.init"), (torch, "__wrapped__"),
                (torch.utils, "absent"), (torch.outer, "c"), (torch.chosen, "b"),
            ]:
                assert not hasattr(owner, name), name
            print("torch" in sys.modules)
        """
        assert run(source) == f"1 2 3 4\n{name == 'torch'}"

    @pytest.mark.parametrize(
        "name", ["torch.unbuilt", "torch.outer.absent", "torch.func.absent", "functorch.absent"]
    )
    def test_missing_modules_near_rows(self, name):
        source = f"""
            try:
                import {name}
            except ModuleNotFoundError as error:
                print(error)
        """
        assert "rushlight lacks" in aliased(source)

    def test_a_modules_own_import_error_is_not_disguised(self):
        source = """
            import sys
            try:
                import torch.nn.broken
            except ModuleNotFoundError as error:
                print(error.name, "torch.nn.broken" in sys.modules)
        """
        assert aliased(source).endswith("a_missing_dependency False")

    def test_threads_can_import_under_both_names_at_once(self):
        source = """
            from concurrent.futures import ThreadPoolExecutor
            from importlib import import_module
            with ThreadPoolExecutor(8) as pool:
                modules = list(pool.map(import_module, ["torch.nn", "rushlight.nn"] * 4))
            print(len(set(modules)), modules[0].__spec__.name)
        """
        assert aliased(child(source)) == "init runs\n1 rushlight.nn"


class TestChildren:
    def test_children_and_grandchildren_inherit_it(self, other_torch):
        assert aliased(child(WHO_IS_TORCH)) == "rushlight"
        assert aliased(child(child(WHO_IS_TORCH))) == "rushlight"

    @pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
    def test_multiprocessing(self, method, other_torch):
        source = f"""
            import multiprocessing
            import torch

            class Answer(str):
                pass

            def ask():
                return Answer(torch.__name__)

            if __name__ == "__main__":
                with multiprocessing.get_context({method!r}).Pool(1) as pool:
                    answer = pool.apply_async(ask).get(timeout=120)
                print(answer, type(answer) is Answer)
        """
        assert aliased(source) == "rushlight True"

    def test_a_child_that_never_imports_torch_does_not_import_rushlight(self):
        source = """
            import sys
            from importlib import metadata, util
            metadata.entry_points()
            assert util.find_spec("torch")
            print(metadata.version("torch"), "rushlight" in sys.modules, "numpy" in sys.modules)
        """
        assert aliased(child(source)) == "2.13.0 False False"

    def test_a_childs_search_path_is_as_usual(self, other_torch):
        source = "import sys; print(sys.path, sys.modules.get('sitecustomize'))"
        assert aliased(child(source)) == plain(source)

    def test_an_existing_sitecustomize_still_runs_once(self, tmp_path, monkeypatch):
        write(
            tmp_path,
            {"site/sitecustomize.py": "import sys; sys.runs = [*getattr(sys, 'runs', []), 1]"},
        )
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
        source = "import sys, sitecustomize, torch; print(sitecustomize.sys.runs, torch.__name__)"
        assert aliased(child(source)) == "[1] rushlight"

    def test_a_launcher_inside_a_launcher(self):
        write(".", {"inner.py": child(WHO_IS_TORCH)})
        command = [sys.executable, "-m", "rushlight", "run", "inner.py"]
        assert aliased(f"import subprocess; subprocess.run({command!r})") == "rushlight"

    def test_another_environment_keeps_its_own_torch(self, tmp_path):
        python, site = new_venv(tmp_path / "venv")
        write(site, OTHER_TORCH | {"sitecustomize.py": "print('customised')"})
        source = f"""
            import sys, torch.only_theirs
            from importlib import metadata
            assert not any("rushlight" in name for name in sys.modules)
            print(torch.__name__, metadata.version("torch"), flush=True)
            {child(WHO_IS_TORCH)}
        """
        assert aliased(child(source, python)).splitlines() == [
            "customised",
            "torch 1.0",
            "rushlight",
        ]


def test_a_wheel_has_all_that_the_alias_and_the_demo_need(tmp_path):
    pytest.importorskip("setuptools", minversion="77")
    project = Path(__file__).parents[1]
    shutil.copytree(project / "src", "src", ignore=shutil.ignore_patterns("*.egg-info"))
    for name in ["pyproject.toml", "README.md", "LICENSE", "NOTICE"]:
        shutil.copy(project / name, name)
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], check=True, capture_output=True)

    python, site = new_venv(tmp_path / "venv")
    with zipfile.ZipFile(next(Path("dist").glob("*.whl"))) as wheel:
        wheel.extractall(site)
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib") + os.linesep)
    source = child("import torch; print(torch.__file__)", python)
    assert aliased(source, python) == str(site / "rushlight" / "__init__.py")
    for pattern in ["rushlight/demo/digits.npz", "rushlight/demo/digits.txt", "*/licenses/NOTICE"]:
        assert list(site.glob(pattern))
