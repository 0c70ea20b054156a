"""Runs a program in this process the way the `python` command would."""

import builtins
import contextlib
import os
import runpy
import sys
from importlib.machinery import BuiltinImporter, SourceFileLoader, SourcelessFileLoader
from pkgutil import get_importer
from types import ModuleType, TracebackType
from typing import Any

# The interpreter calls this very function for `python -m`. The public `run_module` differs: it
# takes `__main__` and `sys.argv` away again before threads and `atexit` handlers have finished.
_run_module_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]
_NOT_CACHED = {"__cached__": None} if sys.version_info < (3, 15) else {}


def run_module(name: str, arguments: list[str], /) -> None:
    """`python -m name arguments`"""
    _become_main(["-m", *arguments], search_first=os.getcwd())
    _run_module_as_main(name)


def run_code(source: str, arguments: list[str], /) -> None:
    """`python -c source arguments`"""
    namespace = _become_main(["-c", *arguments], search_first="")
    exec(compile(source, "<string>", "exec"), namespace)


def run_path(path: str, arguments: list[str], /) -> None:
    """`python path arguments`, for a script, a directory, a zip file or `-` (standard input)."""
    argv = [path, *arguments]
    if path == "-":
        namespace = _become_main(argv, search_first="")
        namespace.update(_NOT_CACHED, __file__="<stdin>")
        exec(compile(sys.stdin.buffer.read(), "<stdin>", "exec"), namespace)
        return

    # Python makes the path absolute, but does not normalise it.
    location = os.getcwd() if path in ("", ".") else os.path.join(os.getcwd(), path)
    if get_importer(location) is not None:
        _become_main(argv, search_first=None)
        sys.path.insert(0, location)  # even under -P, or its `__main__` could not be found
        _run_module_as_main("__main__", alter_argv=False)
        return

    try:
        with open(location, "rb") as file:
            source = file.read()
    except OSError as error:
        reason = f"[Errno {error.errno}] {error.strerror}"
        print(f"rushlight: can't open file {location!r}: {reason}", file=sys.stderr)
        raise SystemExit(2) from None
    namespace = _become_main(argv, search_first=os.path.dirname(os.path.realpath(location)))
    namespace.update(_NOT_CACHED, __file__=location)
    if path.endswith(".pyc"):
        loader = namespace["__loader__"] = SourcelessFileLoader("__main__", location)
        code: Any = loader.get_code("__main__")
    else:
        namespace["__loader__"] = SourceFileLoader("__main__", location)
        code = compile(source, location, "exec")
    exec(code, namespace)


def hide_launcher_frames(error: BaseException) -> None:
    """Have `error`, which is about to end the process, reported from the program's first frame.

    The interpreter still handles the exception itself, and so picks the exit status, dies of
    SIGINT after a KeyboardInterrupt, and honours `-i`.
    """
    frames = error.__traceback__ and error.__traceback__.tb_next  # the first is our caller's
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    programs_hook = sys.excepthook

    def report(kind: type[BaseException], value: BaseException, seen: TracebackType | None) -> None:
        sys.excepthook = programs_hook
        if value is error:
            seen = value.__traceback__ = sys.last_traceback = frames
        # Keeps the traceback after the program's output when the two share a pipe.
        with contextlib.suppress(AttributeError, OSError, ValueError):
            sys.stdout.flush()
        programs_hook(kind, value, seen)

    sys.excepthook = report


def _become_main(argv: list[str], search_first: str | None) -> dict[str, Any]:
    """Put the program in the launcher's place, and return its empty global namespace."""
    sys.argv[:] = argv
    if not sys.flags.safe_path:
        sys.path[:1] = [] if search_first is None else [search_first]
    main = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __loader__=BuiltinImporter)
    if sys.version_info < (3, 14):
        main.__annotations__ = {}
    sys.modules["__main__"] = main
    if "__mp_main__" in sys.modules:  # multiprocessing's second name for it
        sys.modules["__mp_main__"] = main
    return vars(main)
