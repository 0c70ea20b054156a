"""The command line."""

import argparse
import json
import re
import sys
import time
import warnings
from pathlib import Path

import torch

from . import report
from .case import Entry, Sampling
from .isolation import RunnerError, Worker
from .scope import in_scope
from .suites import SUITES


def _suites(text: str) -> list[str]:
    names = list(SUITES) if text == "all" else text.split(",")
    if unknown := set(names) - set(SUITES):
        raise argparse.ArgumentTypeError(f"unknown suite {', '.join(sorted(unknown))}")
    return names


def _regex(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError("want i/n with 1 <= i <= n")
    return int(match[1]), int(match[2])


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("want a positive integer")
    return int(text)


def _fraction(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("want a fraction from 0 to 1")
    return float(text)


def _new_file(text: str) -> Path:
    if Path(text).is_dir() or not Path(text).parent.is_dir():
        raise argparse.ArgumentTypeError("want a file in a folder that exists")
    return Path(text)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="conformance",
        description="Score a module against PyTorch's own test databases.",
    )
    add = parser.add_argument
    add("--module", default="rushlight", help="the module under test")
    add("--suite", type=_suites, action="extend", help=f"all or {','.join(SUITES)}")
    add("--only", type=_regex, default="", metavar="REGEX", help="entries to run")
    add("--shard", type=_shard, default=(1, 1), metavar="i/n", help="every n-th entry")
    add("--max-samples", type=_positive, metavar="N", help="per entry and dtype")
    add("--seed", type=int, default=0, metavar="N", help="changes the sample values")
    add("--deep", action="store_true", help="add reference and non-contiguous inputs")
    add("--timeout", type=_positive, default=60, metavar="SECONDS", help="per sample")
    add("--failures", action="store_true", help="list the failing entries")
    add("--json", type=_new_file, metavar="FILE", help="write every entry's result")
    add("--min-pass", type=_fraction, default=0, metavar="FRACTION", help="per suite")
    return parser.parse_args()


def _select(options: argparse.Namespace) -> list[tuple[str, Entry]]:
    index, count = options.shard
    selected = []
    for suite in dict.fromkeys(options.suite or SUITES):
        entries = [
            (suite, entry)
            for entry in SUITES[suite]()
            if in_scope(suite, entry.name) and re.search(options.only, entry.name)
        ]
        selected += entries[index - 1 :: count]
    return selected


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text[:79]}", end="", file=sys.stderr, flush=True)


def _run(options: argparse.Namespace) -> list[report.SuiteScore]:
    if torch.__name__ != "torch":
        raise RunnerError(f"the oracle must be the real PyTorch, but `torch` is {torch.__name__}")
    selected = _select(options)
    sampling = Sampling(options.seed, options.deep, options.max_samples)
    entries = [entry for _, entry in selected]
    worker = Worker(options.module, entries, sampling, options.timeout)
    scores: dict[str, report.SuiteScore] = {}
    try:
        for index, (suite, entry) in enumerate(selected):
            _show_progress(f"{index + 1}/{len(selected)} {suite} {entry.name}")
            start = time.monotonic()
            tally = worker.score(index)
            tally.seconds = round(time.monotonic() - start, 3)
            scores.setdefault(suite, report.SuiteScore(suite)).tallies[entry.name] = tally
    finally:
        worker.stop()
        _show_progress("")
    if not any(score.entries for score in scores.values()):
        raise RunnerError("no entry is selected")
    return [score for score in scores.values() if score.entries]


def main() -> int:
    options = _parse()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)  # reproducible, and safe to fork
    try:
        scores = _run(options)
    except RunnerError as error:
        print(f"nothing scored: {error}")
        return 2
    if options.failures:
        for line in report.failure_lines(scores):
            print(line)
    print("\n".join(report.table_lines(scores)))
    if options.json:
        document = {
            "options": vars(options),
            "torch": torch.__version__,
            "suites": report.as_json(scores),
        }
        options.json.write_text(json.dumps(document, indent=1, default=str) + "\n")
    summary = report.summary_line(options.module, scores)
    low = [score.name for score in scores if score.fraction < options.min_pass]
    print(f"{summary}; below {options.min_pass:g}: {', '.join(low)}" if low else summary)
    return 1 if low else 0
