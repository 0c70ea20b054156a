"""`rushlight precompile`: a folder of a program's kernels, for machines that are not this one."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .core import native_engine, native_replay
from .jit import loader, pool, target


class Refusal(Exception):
    """Why nothing was written."""


def compile_the_common_parts() -> None:
    """What a longer run, or one on more cores, would come to need."""
    pool.entry_points()
    native_replay.compiled()
    native_engine.compiled()


def _levels(names: str | None) -> list[str]:
    levels = [] if names is None else list(dict.fromkeys(names.split(",")))
    try:
        for level in levels:
            target.check_level("--cpu", level)
        reason = loader.obstacle()
    except ValueError as error:
        raise Refusal(str(error)) from None
    if reason:
        raise Refusal(f"kernels cannot be compiled here ({reason})")
    return levels or [n for n in target.LEVELS if target.named(n).is_x86 == target.host().is_x86]


def _record(level: str, draft: Path, program: Sequence[str]) -> None:
    draft.mkdir()
    variables = os.environ | {"RUSHLIGHT_CPU": level, "_RUSHLIGHT_PRECOMPILING": str(draft)}
    common = f"import {__name__} as module; module.{compile_the_common_parts.__name__}()"
    for arguments in (["-m", "rushlight", "run", *program], ["-c", common]):
        if status := subprocess.call([sys.executable, *arguments], env=variables):
            raise Refusal(f"the program ended with status {status}, in its run for {level}")


def precompile(names: str | None, folder: str, program: Sequence[str]) -> None:
    """Run a program once for each CPU, and add its kernels to `folder` if every run succeeds."""
    levels, root = _levels(names), Path(folder).absolute()
    try:
        root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft", dir=root) as drafts:
            for level in levels:
                _record(level, Path(drafts, level), program)
            for level in levels:
                (root / level).mkdir(exist_ok=True)
                kernels = list(Path(drafts, level).glob("*.o"))
                for file in kernels:
                    file.replace(root / level / file.name)
                print(f"{level}: {len(kernels)} kernels")
    except OSError as error:
        raise Refusal(f"cannot write into {folder}: {error.strerror}") from None
    print(f"To use them, set RUSHLIGHT_PRECOMPILED={root}")
