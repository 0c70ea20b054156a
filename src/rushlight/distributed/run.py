"""`torchrun`, for the ranks of one host."""

from __future__ import annotations

import argparse
import sys

from ..launching import launch

_UNUSED = """
    master-addr master-port node-rank rdzv-backend rdzv-endpoint rdzv-id rdzv-conf role
    monitor-interval start-method local-addr
"""
_EXECUTE = "import os, sys, rushlight; os.execvp(sys.argv[1], sys.argv[1:])"


def get_args_parser() -> argparse.ArgumentParser:
    """The parser of its command line."""
    parser = argparse.ArgumentParser("torchrun", description="Starts ranks through mpiexec.")

    def add(name: str, *flags: str, **options: object) -> None:
        spellings = dict.fromkeys([f"--{name}", f"--{name.replace('-', '_')}"])
        parser.add_argument(*spellings, *flags, **options)  # type: ignore[arg-type]

    add("nproc-per-node", default="1", help="a number, or `auto` or `cpu` for one on each core")
    add("nnodes", default="1", help="only 1: start ranks on several hosts with mpiexec or srun")
    add("max-restarts", type=int, default=0)
    add("module", "-m", action="store_true", help="run a module, as `python -m` does")
    add("no-python", action="store_true", help="run a program that is not a Python script")
    add("standalone", action="store_true", help="not used")
    for name in _UNUSED.split():
        add(name, help="not used: MPI finds the ranks")
    parser.add_argument("training_script")
    parser.add_argument("training_script_args", nargs=argparse.REMAINDER)
    return parser


def run(args: argparse.Namespace) -> None:
    """Start the ranks, and exit with their status if they fail."""
    if args.nnodes not in ("1", "1:1"):
        sys.exit(
            "torchrun: --nnodes must be 1. For several hosts, run one command, such as "
            "`mpiexec -hosts a,b -ppn 2 python train.py` or `srun --mpi=pmi2 python train.py`."
        )
    python = [sys.executable, "-u", "-m", "rushlight", "run", "-m" if args.module else "--"]
    if args.no_python:  # importing rushlight sets RANK and the rest
        python = [sys.executable, "-c", _EXECUTE]
    command = [*python, args.training_script, *args.training_script_args]
    status = 1
    for attempt in range(args.max_restarts + 1):
        status = launch(
            str(args.nproc_per_node), command, {"TORCHELASTIC_RESTART_COUNT": str(attempt)}
        )
        if not status:
            return
    sys.exit(status)


def main(args: list[str] | None = None) -> None:
    run(get_args_parser().parse_args(args))


if __name__ == "__main__":
    main()
