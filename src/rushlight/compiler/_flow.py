"""Records `scan`, `map`, `while_loop` and `cond` as loops and branches of the graph."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..core import dtypes
from ..core.state import override
from ..core.tensor import Spec, Tensor
from ._lowering import copied
from ._steps import Flow, Ref, Step

if TYPE_CHECKING:
    from ._capture import Capture


class _Recording:
    def __init__(self, graph: Capture) -> None:
        self.graph = graph
        self.blocks: list[tuple[Step, ...]] = []
        self.rows: list[tuple[Ref, Ref]] = []
        self.out: list[Ref] = []
        self._inner: set[int] = set()

    @contextmanager
    def block(self) -> Iterator[None]:
        graph = self.graph
        outer, graph.steps, before = graph.steps, [], set(graph.sizes)
        try:
            yield
            self.blocks.append(tuple(graph.steps))
        finally:
            graph.steps = outer
        self._inner |= graph.sizes.keys() - before

    def result(self, shape: tuple[int, ...], dtype: dtypes.dtype) -> Ref:
        self.out.append(self.graph.new(Spec(shape, dtype)))
        return self.out[-1]

    def carry(self, first: Sequence[Tensor]) -> list[Tensor]:
        refs = [
            copied(self.graph, self.graph.ref(t), self.result(t._rl_shape, t.dtype)) for t in first
        ]
        return list(map(self.graph.tensor, refs))

    def row(self, whole: Ref) -> Ref:
        row = Ref(self.graph.slot(), 0, whole.shape[1:], whole.strides[1:], whole.dtype)
        self.rows.append((row, whole))
        return row

    def store(self, results: Sequence[Tensor], places: Sequence[Ref]) -> None:
        for t, place in zip(results, places):
            copied(self.graph, self.graph.ref(t), place)

    def flag(self, t: Tensor) -> Ref:
        return self.graph.ref(t if t.dtype is dtypes.bool_ else t != 0)

    def finish(self, name: str, test: Ref | None = None, length: int = 0) -> tuple[Tensor, ...]:
        own = self._inner | {row.buffer for row, _ in self.rows}
        read = [ref for block in self.blocks for step in block for ref in step.reads]
        read += [whole for _, whole in self.rows] + [test] * (test is not None)  # type: ignore[list-item]
        outer = tuple(dict.fromkeys(ref for ref in read if ref.buffer not in own))
        blocks, out = tuple(self.blocks), tuple(self.out)
        self.graph.steps.append(Flow(name, blocks, outer, out, test, length, tuple(self.rows)))
        return tuple(map(self.graph.tensor, out))


def _scan(flow: _Recording, body: Any, init: Any, xs: Any, operands: Any) -> Any:
    graph, carry, length = flow.graph, flow.carry(init), xs[0]._rl_shape[0]
    rows = [graph.tensor(flow.row(graph.ref(t))) for t in xs]
    with flow.block():
        results = body(*carry, *rows, *operands)
        stacks = [flow.result((length, *t._rl_shape), t.dtype) for t in results[len(init) :]]
        flow.store(results, [*flow.out[: len(init)], *map(flow.row, stacks)])
    return flow.finish("scan", length=length)


def _while(flow: _Recording, test: Any, body: Any, first: Any, operands: Any) -> Any:
    carry = flow.carry(first)
    with flow.block():
        flag = flow.flag(test(*carry, *operands)[0])
    with flow.block():
        flow.store(body(*carry, *operands), flow.out)
    return flow.finish("while", flag)


def _cond(flow: _Recording, pred: Tensor, first: Any, second: Any, operands: Any) -> Any:
    flag = flow.flag(pred)
    for t in first.outputs:
        flow.result(t._rl_shape, t.dtype)
    for branch in (first, second):
        with flow.block():
            flow.store(branch(*operands), flow.out)
    return flow.finish("cond", flag)


_RULES: dict[str, Any] = {
    "scan": _scan,
    "map": lambda flow, body, xs, operands: _scan(flow, body, [], xs, operands),
    "while_loop": _while,
    "cond": _cond,
}


def record(graph: Capture, operator: Any, *args: Any) -> Any:
    """The results of a control-flow op whose bodies are tapes."""
    with override(tracer=graph, modes=(), dual=None, grad_enabled=False):
        if operator.who not in _RULES:
            return operator.eager(*args)
        return _RULES[operator.who](_Recording(graph), *args)
