"""What a caller is about to do with a result, read from the instructions that follow the call."""

from __future__ import annotations

import dis
import itertools
from functools import lru_cache
from types import CodeType

_FILLER = ("CACHE", "EXTENDED_ARG", "NOP")
_NAMED_STORES = ("STORE_FAST", "STORE_NAME", "STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")
_LOADS = ("LOAD_FAST", "LOAD_NAME", "LOAD_GLOBAL", "LOAD_DEREF", "LOAD_CONST", "LOAD_SMALL_INT")
# Instructions that gather a call's arguments and run none of the user's code.
_INERT = (*_LOADS, "BUILD_TUPLE", "BUILD_LIST", "KW_NAMES", "PRECALL", "PUSH_NULL")


@lru_cache(maxsize=32)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname not in _FILLER]


def _from(code: CodeType, offset: int) -> list[dis.Instruction]:
    """The instruction that is running at `offset`, and all the later ones."""
    steps = _instructions(code)
    return steps[sum(step.offset <= offset for step in steps) - 1 :]


@lru_cache(maxsize=1024)
def assignment(code: CodeType, offset: int) -> tuple[int | None, tuple[str, ...]]:
    """How many targets the running call is unpacked into, if it is, and the names that are known.

    `a, b = f()` gives `(2, ("a", "b"))`, `a = f()` gives `(None, ("a",))`.
    """
    steps = _from(code, offset)[1:]
    count = steps.pop(0).argval if steps and steps[0].opname == "UNPACK_SEQUENCE" else None
    names: list[str] = []
    for step, following in itertools.pairwise(steps):
        if step.opname == "STORE_FAST_STORE_FAST":
            names += step.argval
        elif step.opname == "STORE_FAST_LOAD_FAST":
            names.append(step.argval[0])
        elif step.opname in _NAMED_STORES:
            names.append(step.argval)
        elif not (step.opname.startswith(_LOADS) and following.opname == "STORE_ATTR"):
            break
    return count, tuple(names[: 1 if count is None else count])


@lru_cache(maxsize=1024)
def method_called_at_once(code: CodeType, offset: int) -> str | None:
    """`"sum"` while the `*` of `(a * b).sum(k)` runs: no other code can run before that call."""
    running, load, *rest = _from(code, offset)
    if running.opname != "BINARY_OP" or load.opname not in ("LOAD_METHOD", "LOAD_ATTR"):
        return None
    depth = dis.stack_effect(load.opcode, load.arg)
    for step in rest:
        depth += dis.stack_effect(step.opcode, step.arg)
        if step.opname in ("CALL", "CALL_KW"):
            return None if depth else str(load.argval)  # a deeper call computes an argument
        if not step.opname.startswith(_INERT):
            break
    return None
