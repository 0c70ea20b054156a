"""What the default mode remembers, so that a repeated op or run of ops costs little Python.

Note [Records]
An op's checks and results follow from the layouts of its tensors and its other arguments, as in
Note [Plans]. So they are worked out once, as a *record*. Pending work is a *log* of records, each
with the slots of its tensors. Only a log that is new is restated as steps, and scheduled.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..core import devices, dtypes
from ..core.geometry import Size, contiguous_strides
from ..core.op import Op
from ..core.tensor import Spec, Tensor
from ._lowering import frozen, is_certain, lower, rule_for
from ._pending import DEFERRED
from ._program import PROGRAMS, Bounded, Program, cached_program
from ._recomputing import Chain
from ._scheduling import windows_of
from ._simplifying import recomputable
from ._steps import Graph, Ref, refs_in, renamed

_CONSTANTS = frozenset({type(None), str, dtypes.dtype, devices.memory_format, devices.device})
_NUMBERS = frozenset({int, bool, float})
_SEQUENCES = frozenset({tuple, list, Size})


class _Records(Bounded):
    most = 8192


RECORDS, PLANS = _Records(), Bounded()


def describe(args: Sequence[Any], key: list[Any], tensors: list[Tensor], offsets: bool) -> bool:
    """Append the arguments to a key, and their tensors to a list. False if no record may serve.

    A tensor's offset counts if it is pending, or else with `offsets`.
    """
    for arg in args:
        kind = type(arg)
        if kind in DEFERRED:
            key += arg._rl_dtype, arg._rl_shape, arg._rl_strides, ~arg._rl_offset
            tensors.append(arg)
        elif kind in _NUMBERS:
            key += kind, arg or str(arg)  # 0.0 equals -0.0
        elif kind in _CONSTANTS:
            key += kind, arg
        elif kind in _SEQUENCES:
            key += kind, len(arg)
            if not describe(arg, key, tensors, offsets):
                return False
        elif isinstance(arg, Tensor) and arg._rl_plain and arg._rl_array is not None:
            key += arg._rl_dtype, arg._rl_shape, arg._rl_strides, offsets and arg._rl_offset
            tensors.append(arg)
        else:
            return False
    return True


def _bytes_of(ref: Ref) -> int:
    sizes = (size for size, stride in zip(ref.shape, ref.strides) if stride)
    return math.prod(sizes, start=ref.dtype.itemsize)


def _ref(slot: int, spec: Spec) -> Ref:
    return Ref(slot, spec.offset * spec.dtype.itemsize, spec.shape, spec.stride(), spec.dtype)


def _normal(spec: Spec | None) -> Spec | None:
    if spec is None or spec.strides != contiguous_strides(spec.shape):
        return spec
    return Spec(spec.shape, spec.dtype, None, spec.offset, spec.device, spec.extra)


def _restated(arg: Any, tensors: list[Tensor]) -> Any:
    if not isinstance(arg, Tensor):
        return [_restated(item, tensors) for item in arg] if type(arg) is list else arg
    tensors.append(arg)
    offset = arg._rl_offset if type(arg) in DEFERRED else 0
    return _ref(len(tensors) - 1, Spec(arg._rl_shape, arg._rl_dtype, arg._rl_strides, offset))


class Record:
    """The buffers of its `Ref`s are places in a list: of the op's tensors, and then its results."""

    __slots__ = (
        "args", "extra", "is_usable", "op", "out", "results", "several", "size", "specs", "traffic",
        "waits",
    )  # fmt: skip

    def __init__(self, op: Op, args: Sequence[Any]) -> None:
        self.op, self.specs = op, op.meta_rule(*args)
        self.several: Any = None if type(self.specs) is Spec else type(self.specs)
        specs = list(map(_normal, self.specs if self.several else [self.specs]))
        #: For each result, its layout and the size of its storage.
        self.results: list[Any] = [
            spec and (spec, op.is_view or spec.bytes_needed()) for spec in specs
        ]
        tensors: list[Tensor] = []
        self.args = tuple([frozen(_restated(arg, tensors)) for arg in args])
        #: How many of its tensors are pending.
        self.waits = sum(type(t) in DEFERRED for t in tensors)
        first = next(filter(None, specs), None)
        self.is_usable = first is not None and first.device is not devices.META
        self.extra, places = first.extra if first else (), iter(range(len(tensors), 1 << 30))
        out = [spec and _ref(next(places), spec) for spec in specs]
        self.out = self.args[0] if op.mutates else frozen(out) if self.several else out[0]
        #: The elements by which to judge whether it is worth putting off for its own sake.
        self.size = math.prod(first.shape) if first and rule_for(op) else -1
        #: The bytes that it reads and writes in eager mode.
        self.traffic = sum(map(_bytes_of, refs_in((self.args, self.out))))

    def add_to_graph(self, graph: Graph, slots: Sequence[int]) -> None:
        out, args = renamed((self.out, self.args), dict(enumerate(slots)))
        lower(graph, self.op, out, args, self.extra)


def is_recordable(op: Op) -> bool:
    """Whether its rules read nothing but layouts, and its kernel may be put off."""
    if op.implementation is not None:
        return False
    return op._opname != "as_strided" if op.is_view else is_certain(op)


class Plan(NamedTuple):
    """How to run a log."""

    program: Program | None
    live: tuple[int, ...]  # the slots that it fills
    chains: dict[int, Chain]  # for those that are left until the backward pass
    more: list[Any]  # what to put in its own slots, which follow the log's
    saved: int  # bytes that it moves fewer than eager mode would


def plan_for(
    log: Sequence[Any], slots: int, sizes: dict[int, int], alive: Any, saved: Any, unseen: Any
) -> tuple[Plan, int]:
    """The plan for a log, and how many steps had to be scheduled.

    Of the slots that are `alive`, autograd has `saved` some, and alone holds the `unseen`.
    """
    graph = Graph()
    graph.given, graph.sizes = [None] * slots, dict(sizes)
    for record, *places in log:
        record.add_to_graph(graph, places)
    found = recomputable(graph.steps, unseen, saved, graph.sizes) if unseen else {}
    chains = {slot: Chain(steps, graph) for slot, steps in found.items()}
    live, known = tuple([slot for slot in alive if slot not in chains]), set(PROGRAMS.values())
    program = cached_program(graph, live) if live else None
    traffic = sum(entry[0].traffic for entry in log)
    for unit in program.units if program else ():
        traffic -= sum({ref[:2]: _bytes_of(ref) for ref in windows_of(unit)}.values())
    scheduled = 0 if program is None or program in known else len(graph.steps)
    return Plan(program, live, chains, graph.given[slots:], traffic), scheduled
