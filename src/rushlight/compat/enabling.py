"""`rushlight enable` and `rushlight disable`: stand-ins for PyTorch's distributions, on disk.

A stand-in is an ordinary installed distribution, so installers count it, and can uninstall it. Its
packages switch the alias on when they are imported, and hold stubs for editors.
"""

from __future__ import annotations

import contextlib
import os
import shlex
import sys
import sysconfig
import tempfile
from importlib.machinery import PathFinder
from pathlib import Path

from rushlight.compat import paths
from rushlight.compat.finder import PACKAGES, VERSIONS, metadata_files

_INSTALLER = "rushlight\n"
_PACKAGE = '''"""Stands in for this package. `rushlight disable` or `pip uninstall` removes it."""

import functools

from rushlight.compat.finder import take_over

# A thread that imports it meanwhile may be handed this module, and not its replacement.
__getattr__ = functools.partial(getattr, take_over(__name__))
'''


_TORCHRUN = """#!/bin/sh
# Stands in for torchrun. `rushlight disable` removes it.
exec {} -m rushlight.distributed.run "$@"
"""


class Refusal(Exception):
    """Nothing was changed, for this reason."""


def _site() -> Path:
    return Path(sysconfig.get_path("purelib"))


def _torchrun() -> Path:
    return Path(sysconfig.get_path("scripts"), "torchrun")


def _info(name: str) -> str:
    return f"{name}-{VERSIONS[name]}.dist-info"


def _stand_ins(site: Path) -> list[Path]:
    """The metadata folders of those that are installed, by any release of rushlight."""
    found = (path for name in VERSIONS for path in site.glob(f"{name}-*.dist-info/INSTALLER"))
    return [path.parent for path in found if path.read_text(errors="replace") == _INSTALLER]


def _stubs() -> dict[str, str]:
    """For each of PyTorch's import paths, the text of a stub that leads an editor to our names."""
    package, texts = Path(__file__).parents[1], {}
    for file in package.rglob("*.py"):
        parts = file.relative_to(package.parent).with_suffix("").parts
        module = ".".join(parts).removesuffix(".__init__")
        if "._" not in module and (path := paths.torch_path(module)):
            texts[path] = f"from {module} import *\n"
    for path, row in paths.PATHS.items():
        sources = {row: ()} if isinstance(row, str) else row
        texts[path] = "".join(
            f"from {module} import {', '.join(f'{n} as {n}' for n in names) or '*'}\n"
            for module, names in sources.items()
        )
    for path in sorted(texts):
        while "." in path:
            parent, _, child = path.rpartition(".")
            text, line = texts.get(parent, ""), f"from . import {child} as {child}\n"
            texts[parent] = text if line in text else line + text  # a name of its own wins
            path = parent
    return texts


def _files(name: str) -> dict[str, str]:
    files = {f"{_info(name)}/{file}": text for file, text in metadata_files(name).items()}
    files[f"{_info(name)}/INSTALLER"] = _INSTALLER
    files[f"{_info(name)}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    for root in PACKAGES[name]:
        files |= {f"{root}/__init__.py": _PACKAGE, f"{root}/py.typed": ""}
    for path, text in _stubs().items():
        if path.partition(".")[0] in PACKAGES[name]:
            files[f"{path.replace('.', '/')}/__init__.pyi"] = text
    record = f"{_info(name)}/RECORD"
    scripts = [os.path.relpath(_torchrun(), _site())] * (name == "torch" and os.name == "posix")
    return files | {record: "".join(f"{file},,\n" for file in [*files, *scripts, record])}


def _check_room(site: Path) -> None:
    managed = Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED")
    if sys.prefix == sys.base_prefix and managed.exists():
        raise Refusal(f"{sys.prefix} belongs to the system's package manager. Use a venv.")
    ours = {info.name.partition("-")[0] for info in _stand_ins(site)}
    folders = [folder for folder in sys.path if Path(folder).resolve() != Path.cwd().resolve()]
    for name, roots in PACKAGES.items():
        found = [spec.origin for root in roots if (spec := PathFinder.find_spec(root, folders))]
        others = [origin for origin in found if origin]
        others += [
            str(path) for path in (*map(site.joinpath, roots), site / _info(name)) if path.exists()
        ]
        if name in ours:
            others = [path for path in others if not Path(path).is_relative_to(site)]
        if others:
            raise Refusal(
                f"a real `{name}` is installed ({others[0]}). Run `pip uninstall {name}` first, or "
                "use `rushlight run`, which works beside it."
            )


def enable() -> str:
    """Install the stand-ins, or renew them. Returns what to tell the user."""
    site = _site()
    _check_room(site)
    try:
        with tempfile.TemporaryDirectory(dir=site, prefix=".rushlight-") as staging:
            for file, text in (item for name in VERSIONS for item in _files(name).items()):
                Path(staging, file).parent.mkdir(parents=True, exist_ok=True)
                Path(staging, file).write_text(text, "utf-8")
            _remove(site)
            try:
                # The metadata goes first, so that whatever is in place can always be removed.
                for name in VERSIONS:
                    for entry in (_info(name), *PACKAGES[name]):
                        os.rename(Path(staging, entry), site / entry)
                if os.name == "posix" and not _torchrun().exists():
                    _torchrun().write_text(_TORCHRUN.format(shlex.quote(sys.executable)))
                    _torchrun().chmod(0o755)
            except BaseException:
                _remove(site)
                raise
    except OSError as error:
        raise Refusal(f"cannot write to {site}: {error.strerror}") from None
    return f"`import torch` is now rushlight in {sys.prefix}"


def disable() -> str:
    try:
        removed = _remove(_site())
    except OSError as error:
        raise Refusal(f"cannot write to {_site()}: {error.strerror}") from None
    return f"rushlight {'is no longer' if removed else 'was not'} enabled in {sys.prefix}"


def _remove(site: Path) -> bool:
    """Delete each stand-in's own files, and the folders that this leaves empty."""
    infos = _stand_ins(site)
    with contextlib.suppress(FileNotFoundError):
        if _torchrun().read_bytes().startswith(_TORCHRUN.partition("{")[0].encode()):
            _torchrun().unlink()
    for info in infos:
        roots = PACKAGES[info.name.partition("-")[0]]
        listed = [
            Path(line.partition(",")[0])
            for line in (info / "RECORD").read_text("utf-8").splitlines()
        ]
        files = [site / f for f in listed if f.parts[0] in roots and ".." not in f.parts]
        files += [
            file for root in roots for file in site.glob(f"{root}/__pycache__/__init__.*.pyc")
        ]
        files += sorted(info.iterdir(), key=lambda file: file.name in ("INSTALLER", "RECORD"))
        for file in files:
            file.unlink(missing_ok=True)
        folders = {parent for file in files for parent in file.parents if site in parent.parents}
        for folder in sorted(folders, reverse=True):
            with contextlib.suppress(OSError):
                folder.rmdir()
    return bool(infos)
