"""`load`: tells a file's format from its content, and reads it."""

from __future__ import annotations

import os
import pickle
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from .._utils import _device_for
from . import _foreign
from ._archive import Archive
from ._limits import Refused
from ._locations import LocationError, Locations
from ._old_format import OldFile, is_old_format
from ._safetensors import is_safetensors, read_safetensors
from ._source import CheckpointError, Source, is_path, opened, quoted
from ._unpicklers import SafeUnpickler, Survey, trusting_unpickler
from ._zip_format import LOCAL_SIGNATURE

File = str | os.PathLike[str] | IO[bytes]


class _Empty(CheckpointError, EOFError):
    """PyTorch raises EOFError for this."""


def load(
    f: File,
    map_location: Any = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    verify_checksums: bool | None = None,
    **pickle_load_args: Any,
) -> Any:
    """Read what `save` wrote, here or in PyTorch, or a safetensors file.

    `map_location` is a device, a dict from saved devices to others, or a function of a storage and
    its saved device. Unless `weights_only` is False, only tensors, plain containers and what
    `safe_globals` allows are built. With `mmap`, tensors are read when they are first touched.
    Checksums are verified unless `verify_checksums` is False; those of mapped tensors only if it is
    True.
    """
    safely = _is_weights_only(weights_only, pickle_module)
    if mmap and not is_path(f):
        raise ValueError("f must be a file path in order to use the mmap argument")
    if safely and (unknown := pickle_load_args.keys() - {"encoding", "errors", "fix_imports"}):
        raise TypeError(f"load() got an unexpected keyword argument {min(unknown)!r}")
    locations, options = Locations(map_location), {"encoding": "utf-8", **pickle_load_args}
    unpickler_class = SafeUnpickler if safely else trusting_unpickler(pickle_module or pickle)

    def unpickle(source: Source, file: Any, persistent_load: Any) -> Any:
        unpickler: Any = unpickler_class(file, **options)
        if persistent_load:
            unpickler.persistent_load = persistent_load
        token = _device_for.set(locations.device)
        try:
            with _explained(source, safely):
                return unpickler.load()
        finally:
            _device_for.reset(token)

    with opened(f, bool(mmap)) as source:
        format = _format(source)
        if format == "safetensors":
            return read_safetensors(source, locations, bool(mmap), safely)
        if format == "zip":
            archive = Archive(source, locations, bool(mmap), verify_checksums)
            return unpickle(source, archive.pickle(), archive.persistent_load)
        if mmap:
            raise source.error(
                "mmap can only be used with files saved in the zip format. Load this one without "
                "it, and save it again."
            )
        return OldFile(source, locations).read(partial(unpickle, source))


def get_unsafe_globals_in_checkpoint(f: File) -> list[str]:
    """The names in a checkpoint that a `weights_only` load would now refuse. Nothing is run."""
    with opened(f) as source:
        format = _format(source)
        if format == "safetensors":
            return []
        if format == "zip":
            files = [Archive(source, Locations(None), False, None).pickle()]
        else:
            source.file.seek(source.start)
            files = [source.file] * 5
        refused: set[str] = set()
        for file in files:
            survey = Survey(file)
            with _explained(source, True):
                survey.load()
            refused |= survey.refused
    return sorted(refused)


def _format(source: Source) -> str:
    head = source.read(0, min(source.size, _foreign.HEAD_SIZE))
    if head.startswith(LOCAL_SIGNATURE):
        return "zip"
    if is_old_format(head):
        return "old"
    if is_safetensors(head):
        return "safetensors"
    if head:
        raise source.error(_foreign.describe(head))
    why = "it has been read to its end: call `seek(0)` first" if source.start else "it is empty"
    raise _Empty(*source.error(f"{why}.").args)


def _is_weights_only(wanted: bool | None, pickle_module: Any) -> bool:
    always, never = (
        os.environ.get(f"TORCH_FORCE_{what}_LOAD", "").lower() in ("1", "y", "yes", "true")
        for what in ("WEIGHTS_ONLY", "NO_WEIGHTS_ONLY")
    )
    if always and never:
        raise RuntimeError(
            "Only one of TORCH_FORCE_WEIGHTS_ONLY_LOAD and TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD may be "
            "set"
        )
    if never and wanted is None:
        warnings.warn(
            "Environment variable TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD is set, so this load may run "
            "any code that the file names.",
            stacklevel=3,
        )
        return False
    safely = always or (pickle_module is None if wanted is None else bool(wanted))
    if safely and pickle_module is not None:
        raise RuntimeError("Can not safely load weights when explicit pickle_module is specified")
    return safely


@contextmanager
def _explained(source: Source, safely: bool) -> Iterator[None]:
    """Turn the many ways in which a bad pickle fails into one error that says so."""
    try:
        yield
    except (CheckpointError, LocationError, NotImplementedError, OSError, MemoryError):
        raise
    except Refused as refusal:
        raise source.error(
            f"Weights only load failed: {refusal}. Passing `weights_only=False` lifts these "
            "checks, but lets the file run any code."
        ) from None
    except EOFError:
        raise source.error("it is truncated or damaged: its pickle ends too soon.") from None
    except UnicodeDecodeError as error:
        raise source.error(
            "it has text that does not decode. If Python 2 wrote it, pass `encoding='latin1'`."
        ) from error
    except Exception as error:
        if not safely:  # the fault may be in any of the code that it ran
            raise
        raise source.error(
            f"its pickle is damaged or invalid ({type(error).__name__}: {quoted(str(error))})."
        ) from error
