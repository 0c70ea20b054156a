"""Runs the cases of an entry on both sides and tallies the verdicts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import torch

from .bridge import Bridge
from .case import Case, Entry, Program, Sampling
from .compare import Results, difference
from .oracle import Oracle, WideOracle
from .trees import by_path, outline

_ORACLE = Oracle()
_NUDGED_RUNS = 4


class _UnusableError(Exception):
    """torch gives no answer that the subject can be held to."""


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0
    unusable: int = 0
    """Cases that torch itself rejects or fails; they count neither way."""
    failure: str = ""
    """The first failing case and the reason."""
    seconds: float = 0.0


def score(
    entry: Entry,
    sampling: Sampling,
    subject: Bridge,
    announce: Callable[[str, Tally], None],
) -> Tally:
    """Run every case; `announce` hears of each one before it starts."""
    tally = Tally()
    for case in entry.cases(sampling):
        announce(case.label, tally)
        generator_state = torch.get_rng_state()
        try:
            reason = _fault(case, subject)
        except _UnusableError:
            tally.unusable += 1
            continue
        finally:
            torch.set_rng_state(generator_state)  # later samples ignore these draws
        if reason is None:
            tally.passed += 1
            continue
        tally.failed += 1
        if not tally.failure:
            inputs = _one_line(str(outline(case.inputs)).replace("'", ""), 160)
            tally.failure = f"{case.label}: {_one_line(reason, 240)} | {inputs}"
    return tally


def _fault(case: Case, subject: Bridge) -> str | None:
    """Why the subject fails the case, if it does."""
    generator_state = torch.get_rng_state()
    try:
        want = _reference(case, _ORACLE)
    except Exception as error:
        raise _UnusableError from error
    drew = not torch.equal(generator_state, torch.get_rng_state())
    values = case.compare == "values" or (case.compare != "outline" and not drew)
    wide_runs = cache(partial(_wide_runs, case))

    def check(got: Results) -> str | None:
        pair = (got, want) if values else (outline(got), outline(want))
        return difference(*pair, case.policy, wide_runs)

    try:
        got = _results(case, case.program, subject)
    except Exception as error:  # any exception fails the case
        return f"{type(error).__name__}: {error}"
    reason = check(got)
    if reason and check(_results(case, case.program, _ORACLE)):
        raise _UnusableError  # torch does not pass this case either
    return reason


def _results(case: Case, program: Program, side: Bridge) -> Results:
    result = side.take(program(side, side.put(case.inputs)))
    return by_path(case.canonical(result, case.inputs))


def _reference(case: Case, oracle: Oracle) -> Results:
    return _results(case, case.reference or case.program, oracle)


def _wide_runs(case: Case, noise: float) -> list[Results]:
    sides = [WideOracle(), *[WideOracle(noise)] * (_NUDGED_RUNS if noise else 0)]
    torch.set_default_dtype(torch.float64)
    runs: list[Results] = []
    try:
        for side in sides:
            runs.append(_reference(case, side))
    except Exception:  # no float64 kernel, or the noise left the op's domain
        return runs[:1] * len(sides)
    finally:
        torch.set_default_dtype(torch.float32)
    return runs


def _one_line(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 3] + "..."
