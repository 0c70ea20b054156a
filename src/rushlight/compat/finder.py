"""The import hook that makes `torch`, `functorch` and `torchao` mean rushlight.

Every child process runs this file as it starts, without the package around it (see
Note [Child processes]). So it imports little, and nothing of rushlight until `torch` is asked for.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

TYPE_CHECKING = False  # importing `typing` would cost each child more than all the rest
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from importlib.metadata import Distribution, DistributionFinder
    from types import ModuleType
    from typing import Any

# The distributions that rushlight stands in for: their versions, and the packages they hold.
VERSIONS = {"torch": "2.13.0", "torchao": "0.18.0"}
PACKAGES = {"torch": ("torch", "functorch"), "torchao": ("torchao",)}
ROOTS = tuple(root for roots in PACKAGES.values() for root in roots)

# Note [Child processes]
# `install` puts the folder `startup/` first in PYTHONPATH, so that any Python started from here
# runs the `sitecustomize.py` in it, and names this environment in RUSHLIGHT_ALIAS. That file calls
# `install` again if it finds itself in the same environment, and otherwise only steps aside.
_HERE = os.path.dirname(os.path.abspath(__file__))
_STARTUP = os.path.join(_HERE, "startup")
_TORCHRUN = "torch.distributed.run"  # the one module that `python -m` can run
_ENVIRONMENT = f"{os.path.realpath(sys.prefix)}:{sys.hexversion}"


def install() -> None:
    """Make `torch`, `functorch` and `torchao` mean rushlight, here and in child processes.

    Only children that run this same Python environment are affected. Calling it again is harmless.
    """
    if AliasFinder not in sys.meta_path:
        for root in ROOTS:
            module = sys.modules.get(root)
            if module is not None and module is not sys.modules.get("rushlight"):
                raise RuntimeError(
                    f"rushlight.install(): `{root}` is already imported ({module!r}), and the two "
                    f"cannot share its name. Call install() before anything imports `{root}`, or "
                    "start the program with `rushlight run`."
                )
        sys.meta_path.insert(0, AliasFinder)

    os.environ["RUSHLIGHT_ALIAS"] = _ENVIRONMENT
    inherited = os.environ.get("PYTHONPATH")
    folders = inherited.split(os.pathsep) if inherited else []
    os.environ["PYTHONPATH"] = os.pathsep.join([_STARTUP, *(f for f in folders if f != _STARTUP)])


def take_over(root: str) -> ModuleType:
    """Put rushlight in the place of the package that `rushlight enable` wrote, on its import."""
    if AliasFinder not in sys.meta_path:
        AliasFinder.reports_distributions = False  # they are on disk
        sys.meta_path.insert(0, AliasFinder)
    module: ModuleType = _paths().load(root)
    sys.modules[root] = module
    _mirror_all(module)
    return module


class AliasFinder:
    """Answers for every module under PyTorch's names, so that a real PyTorch is never reached.

    `find_spec` runs under the global import lock, where importing anything could deadlock with
    another thread. It only looks, and leaves the importing to the loaders.
    """

    reports_distributions = True

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        root, dot, _ = name.partition(".")
        if root == "rushlight" and dot:
            spec = PathFinder.find_spec(name, path)
            if spec and type(spec.loader) is SourceFileLoader:
                spec.loader = _MirroringLoader(name, spec.loader.path)
            return spec
        if root not in ROOTS:
            return None
        if dot and not _paths().exists(name):
            # An import deserves the reason, but `importlib.util.find_spec` must answer None.
            if sys._getframe(2).f_code.co_name == "_find_and_load_unlocked":
                raise _paths().lacking(name)
            return None
        loader: Any = _AliasLoader()
        spec = ModuleSpec(name, loader, is_package=name != _TORCHRUN)
        if name == "torch":
            package = os.path.dirname(_HERE)
            spec.origin = os.path.join(package, "__init__.py")
            spec.submodule_search_locations = [package]
        return spec

    @staticmethod
    def find_distributions(context: DistributionFinder.Context) -> Iterator[Distribution]:
        """Report PyTorch's distributions to `importlib.metadata`."""
        # Installers ask what is really in a given folder.
        if context.path != sys.path or not AliasFinder.reports_distributions:
            return
        for name in VERSIONS:
            if context.name is None or context.name.lower() == name:
                yield _distribution(name)


class _AliasLoader:
    """Hands out rushlight's own module objects, so that no module is executed twice."""

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = _paths().load(spec.name)
        self._own_spec = module.__spec__
        return module

    def get_code(self, name: str) -> Any:
        source = "from rushlight.distributed.run import main; main()"
        return compile(source, name, "exec") if name == _TORCHRUN else None

    def exec_module(self, module: ModuleType) -> None:
        module.__spec__ = self._own_spec  # the import system has just replaced it with the alias's
        _mirror_all(module)


class _MirroringLoader(SourceFileLoader):
    """Loads a module of rushlight as usual, then lists it under PyTorch's name too."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if sys.modules.get("torch") is sys.modules["rushlight"]:
            _mirror(self.name)


def _mirror_all(module: ModuleType) -> None:
    for name in list(sys.modules) if module.__name__ == "rushlight" else ():
        _mirror(name)


def _mirror(name: str) -> None:
    """List the loaded module `rushlight.x` in `sys.modules` as `torch.x`.

    Programs look there. Besides, a first `import torch.x.y` would bind the module to the
    attribute `y`, over any function of that name which the package has since put there.
    """
    path, module = _paths().torch_path(name), sys.modules.get(name)
    if path and module:
        # Python asks a finder about `a.b`, and lets it word the error, only if `a` is a package.
        vars(module).setdefault("__path__", [])
        sys.modules.setdefault(path, module)


def _paths() -> Any:
    from rushlight.compat import paths

    return paths


def metadata_files(name: str) -> dict[str, str]:
    return {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {VERSIONS[name]}\n"
        f"Summary: rushlight, standing in for {name}\n",
        "top_level.txt": "\n".join(PACKAGES[name]),
    }


def _distribution(name: str) -> Distribution:
    from importlib.metadata import Distribution
    from pathlib import Path

    files = metadata_files(name)

    class StandIn(Distribution):
        def read_text(self, filename: str) -> str | None:
            return files.get(filename)

        def locate_file(self, path: str | os.PathLike[str]) -> Any:
            return Path(_HERE).parents[1] / path

    return StandIn()
