"""What a trace relied on in how its inputs lie in memory."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ...core.devices import contiguous_format
from ...core.op import Op
from ...core.tensor import Tensor, spec_of
from ..levels import layers_of
from .node import Node


class Reliance(NamedTuple):
    """Inputs, by position."""

    #: Those whose strides decide which elements an `as_strided` reaches.
    strided: set[int]
    #: Those whose offsets do.
    placed: set[int]
    written: set[int]


def reliance_of(nodes: Sequence[Node]) -> Reliance:
    found, count = Reliance(set(), set(), set()), 0
    # For each node, the inputs that its strides may follow, and the one whose offset it follows.
    strides: dict[Node, set[int]] = {}
    offsets: dict[Node, set[int]] = {}
    for node in nodes:
        if node.op == "placeholder":
            strides[node], offsets[node], count = {count}, {count}, count + 1
            continue
        op = node.target if isinstance(node.target, Op) else None
        name, sources = op._opname if op else "", node.all_input_nodes
        is_dense = name.startswith("new_") or node.kwargs.get("memory_format") is contiguous_format
        has_layout = isinstance(node.meta.get("val"), Tensor | tuple | list) and not is_dense
        strides[node] = set().union(*(strides[n] for n in sources if has_layout))
        keeps_offset = not op or op.is_view or op.mutates or name == "as_strided_scatter"
        offsets[node] = offsets[sources[0]] if sources and keeps_offset and has_layout else set()
        if op and op.mutates:
            found.written.update(offsets[node])
        if op and name.startswith("as_strided"):
            found.strided.update(strides[sources[0]])
            names = op._schema.names
            if (dict(zip(names, node.args)) | node.kwargs).get("storage_offset") is not None:
                found.placed.update(offsets[sources[0]])
    return found


def sharing(inputs: Sequence[Any], written: set[int]) -> dict[tuple[int, int], Any]:
    """For each pair of inputs that may overlap, of which one is written: how they lie."""
    tensors = {n: layers_of(t)[-1] for n, t in enumerate(inputs) if isinstance(t, Tensor)}
    groups: dict[int, list[int]] = {}
    for n, t in tensors.items():
        groups.setdefault(id(t if t._rl_storage is None else t._rl_storage), []).append(n)
    found = {}
    for pair in (pair for group in groups.values() for pair in combinations(group, 2)):
        a, b = (tensors[n] for n in pair)
        starts = [t._rl_offset * t.itemsize for t in (a, b)]
        if written.intersection(pair) and max(starts) < min(
            spec_of(t).bytes_needed() for t in (a, b)
        ):
            found[pair] = starts[1] - starts[0], *(inputs[n].stride() for n in pair)
    return found


def are_apart(a: Tensor, b: Tensor) -> bool:
    """Whether two tensors are known to have no element in common, though they may interleave."""
    first, second = (layers_of(t)[-1]._rl_array for t in (a, b))
    if first is None or second is None:
        return False
    return not np.may_share_memory(first, second, max_work=10_000)  # type: ignore[arg-type]
