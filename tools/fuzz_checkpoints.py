"""Fuzzes `load` with atheris, guided by coverage and under a memory cap.

    pip install atheris
    python tools/fuzz_checkpoints.py CORPUS_FOLDER [--seconds 600]

It exits 1, leaving the input beside the corpus, on a crash, an error other than a clean refusal,
an input that takes over 10 s, memory past the cap, or a payload that runs. Runs that share a corpus
continue one another.
"""

import argparse
import resource
import sys
import tempfile
from pathlib import Path

import atheris

RESIDENT_MB = 1024
ADDRESS_SPACE = 4 << 30  # so that even memory that is never touched cannot be claimed freely
WATCHED = ["rushlight.serialization", "rushlight._utils", "rushlight._tensor", "pickle"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--seconds", type=int, default=600)
    args = parser.parse_args()

    import rushlight.nn  # noqa: F401 (first, so that only the loader is instrumented)

    sys.modules.pop("pickle", None)
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "serialization"))
    with atheris.instrument_imports(include=WATCHED):
        import fuzzing

    args.corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(fuzzing.seeds()):
        (args.corpus / f"seed-{number}").write_bytes(seed)
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    flags = {
        "max_total_time": args.seconds,
        "timeout": 10,
        "rss_limit_mb": RESIDENT_MB,
        "max_len": 8192,
        "error_exitcode": 1,
        "timeout_exitcode": 1,
        "artifact_prefix": f"{args.corpus}-",
        "print_final_stats": 1,
    }
    with tempfile.TemporaryDirectory() as folder:
        argv = [sys.argv[0], str(args.corpus), *(f"-{flag}={to}" for flag, to in flags.items())]
        atheris.Setup(argv, lambda data: fuzzing.exercise(data, Path(folder, "input")))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
