"""What is noted about one call, beside its time."""

from __future__ import annotations

import os
import sys
import traceback
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from ..core.op import Op
from ..core.tensor import Tensor
from ..utils.flop_counter import flop_registry

_OUR_FILES = os.path.dirname(os.path.dirname(__file__)) + os.sep, "<rushlight:"


class Span(NamedTuple):
    name: str
    start: int
    end: int
    shapes: list[Any] = []  # noqa: RUF012
    nbytes: int = 0
    flops: int = 0
    stack: list[str] = []  # noqa: RUF012


def shape_of(value: Any) -> list[Any]:
    if type(value) is list and any(isinstance(item, Tensor) for item in value):
        return list(map(shape_of, value))
    return list(value._rl_shape) if isinstance(value, Tensor) else []


def flops_of(op: Op, args: Any, result: Any) -> int:
    formula = result is not None and flop_registry.get(op.overloadpacket)
    return formula(*args, out_val=result) if formula else 0


def stack() -> list[str]:
    """The program's own frames, innermost first."""
    frames = ((frame.f_code, line) for frame, line in traceback.walk_stack(sys._getframe()))
    return [
        f"{os.path.basename(code.co_filename)}({line}): {code.co_name}"
        for code, line in frames
        if not code.co_filename.startswith(_OUR_FILES)
    ]


def _owner(array: np.ndarray) -> np.ndarray:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


class Allocations:
    """Charges each buffer to the innermost op that returns it without having been given it."""

    def __init__(self) -> None:
        self._seen = WeakValueDictionary[int, np.ndarray]()

    def count(self, op: Op, args: Any, result: Any) -> int:
        results = result if isinstance(result, tuple | list) else [result]
        given, made = (
            [t._rl_array for t in some if isinstance(t, Tensor) and t._rl_array is not None]
            for some in (op.tensors(args), results)
        )
        old = {id(_owner(array)) for array in given}
        new = [a for a in made if id(_owner(a)) not in old and id(_owner(a)) not in self._seen]
        self._seen.update({id(owner): owner for owner in map(_owner, new)})
        return sum(array.nbytes for array in new)
