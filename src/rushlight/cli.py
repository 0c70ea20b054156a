"""The `rushlight` command.

Arguments are read by hand: whatever follows the program is the program's, `--` and `-h` included.
"""

import os
import sys

from rushlight import compat, ranks
from rushlight.compat import launch

USAGE = """\
usage: rushlight run SCRIPT [ARG ...]      run a PyTorch program on rushlight
       rushlight run -m MODULE [ARG ...]   ... a module, as `python -m` does
       rushlight run -c CODE [ARG ...]     ... a string, as `python -c` does
       rushlight run --nproc N ...         ... any of those as N ranks, through mpiexec
       rushlight enable                    make `import torch` mean rushlight in this venv
       rushlight disable                   ... and undo that
       rushlight check PATH [PATH ...]     list the PyTorch names there that rushlight lacks
       rushlight info                      print the CPU target, threads, cache and versions
       rushlight clear-cache               delete the compiled kernels
       rushlight precompile [--cpu NAME,...] FOLDER SCRIPT [ARG ...]
                                           keep a program's kernels, for a container image
       rushlight demo [OPTION ...]         train a small network on handwritten digits
       rushlight --version"""

DEMO = os.path.join(os.path.dirname(__file__), "demo", "digits.py")


def main() -> int:
    match sys.argv[1:]:
        case ["-h" | "--help", *_] | ["run", "-h" | "--help", *_]:
            print(USAGE)
            return 0
        case ["--version"]:
            from importlib import metadata

            print("rushlight", metadata.version("rushlight"))
            return 0
        case ["run", *words]:
            return _run(words)
        case ["demo", *options]:
            return _run([DEMO, *options])
        case ["precompile", *words]:
            return _precompile(words)
        case ["check", *places]:
            from rushlight.compat.checking import check

            return check(places) if places else _refuse("check needs a script or a folder")
        case ["info" | "clear-cache" as command, *rest]:
            if rest:
                return _refuse(f"{command} takes no arguments")
            from rushlight import inspecting

            return inspecting.info() if command == "info" else inspecting.clear_cache()
        case ["enable" | "disable" as command, *rest]:
            return _refuse(f"{command} takes no arguments") if rest else _switch(command)
        case [command, *_]:
            return _refuse(f"unknown command {command!r}")
        case _:
            return _refuse("a command is required")


def _switch(command: str) -> int:
    from rushlight.compat import enabling

    try:
        print(enabling.enable() if command == "enable" else enabling.disable())
    except enabling.Refusal as refusal:
        print(f"rushlight {command}: {refusal}", file=sys.stderr)
        return 1
    return 0


def _precompile(words: list[str]) -> int:
    from rushlight import precompiling

    names: str | None = None
    match words:
        case [option, *rest] if option.startswith("--cpu="):
            names, words = option.removeprefix("--cpu="), rest
        case ["--cpu", chosen, *rest]:
            names, words = chosen, rest
    if len(words) < 2 or words[0].startswith("-") or words[1] == "-":
        return _refuse("precompile needs a folder, and then a script, -m MODULE or -c CODE")
    if words[1].startswith("--cpu"):
        return _refuse("--cpu goes before the folder")
    try:
        precompiling.precompile(names, words[0], words[1:])
    except precompiling.Refusal as refusal:
        print(f"rushlight precompile: {refusal}", file=sys.stderr)
        return 1
    return 0


def _run(words: list[str]) -> int:
    match words:
        case [] | ["--"]:
            return _refuse("run needs a script, -m MODULE or -c CODE")
        case [option, *rest] if option.startswith("--nproc="):
            return _run([*option.split("=", 1), *rest])
        case ["--nproc", _, "-", *_]:
            return _refuse("--nproc cannot take the program from stdin, which only one rank reads")
        case ["--nproc", count, *rest] if rest and not rest[0].startswith("--nproc"):
            from rushlight import launching

            return launching.launch(count, [sys.executable, "-u", "-m", "rushlight", "run", *rest])
        case ["--nproc", *_]:
            return _refuse("--nproc needs one number, and then a program")
        case ["-m" | "-c" as option]:
            return _refuse(f"{option} needs an argument")
        case ["-m", program, *arguments]:
            start = launch.run_module
        case ["-c", program, *arguments]:
            start = launch.run_code
        case ["--", program, *arguments]:
            start = launch.run_path
        case [option, *_] if option.startswith(("-m", "-c")):
            return _run([option[:2], option[2:], *words[1:]])
        case [option, *_] if option.startswith("-") and option != "-":
            return _refuse(
                f"unknown option {option!r}; "
                "Python's own options go first, as in `python -u -m rushlight run ...`"
            )
        case [program, *arguments]:
            start = launch.run_path
    compat.install()
    try:
        start(program, arguments)
    except SystemExit as stop:
        ranks.note_exit(stop.code)
        raise
    except BaseException as error:
        launch.hide_launcher_frames(error)
        raise
    return 0


def _refuse(problem: str) -> int:
    print(f"{USAGE}\nrushlight: {problem}", file=sys.stderr)
    return 2
