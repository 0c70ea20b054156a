"""Between the nests of tensors that users pass, and the flat lists that the ops take."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core.devices import contiguous_format
from ..core.pytree import tree_flatten
from ..core.tensor import Spec, Tensor
from ..transforms.scopes import may_be_differentiated


def check_callable(who: str, **functions: Any) -> None:
    for name, function in functions.items():
        if not callable(function):
            raise RuntimeError(f"{who}: `{name}` must be callable, not {type(function).__name__}")


def as_flat(body: Callable[..., Any]) -> Callable[..., Any]:
    """A body that was given to an op directly may return its one result bare."""

    def flat(*args: Any) -> Any:
        result = body(*args)
        return result if isinstance(result, tuple | list) else [result]

    return flat


class Layout:
    """A nest without its tensors."""

    def __init__(self, leaves: list[Any], structure: Any) -> None:
        self.structure = structure
        self.others = {n: leaf for n, leaf in enumerate(leaves) if not isinstance(leaf, Tensor)}
        self.count = len(leaves) - len(self.others)
        self.is_tensor = structure.is_leaf() and not self.others

    def build(self, tensors: Sequence[Any]) -> Any:
        if self.is_tensor:
            return tensors[0]
        leaves = list(tensors)
        for position, leaf in self.others.items():
            leaves.insert(position, leaf)
        return self.structure.unflatten(leaves)

    def tensors_of(self, tree: Any) -> list[Any] | None:
        """The tensors of a nest that has this layout, or else None."""
        if self.is_tensor:
            return [tree] if isinstance(tree, Tensor) else None
        try:  # which also puts a dict's items in this layout's order
            leaves = self.structure.flatten_up_to(tree)
        except ValueError:
            return None
        for position, leaf in self.others.items():
            given = leaves[position]
            if not (given is leaf or (type(given) is type(leaf) and bool(given == leaf))):
                return None
        tensors = (
            [t for n, t in enumerate(leaves) if n not in self.others] if self.others else leaves
        )
        return tensors if all(isinstance(t, Tensor) for t in tensors) else None

    def __str__(self) -> str:
        return repr(self.build([_TENSOR] * self.count))


class _Word(str):
    __repr__ = str.__str__


_TENSOR = _Word("Tensor")


def split(tree: Any) -> tuple[list[Tensor], Layout]:
    if isinstance(tree, Tensor):
        return [tree], _ONE_TENSOR
    leaves, structure = tree_flatten(tree)
    return [leaf for leaf in leaves if isinstance(leaf, Tensor)], Layout(leaves, structure)


_ONE_TENSOR = Layout(*tree_flatten(object.__new__(Tensor)))


class Results:
    """Flattens what a body returns, which must have the same layout every time."""

    layout: Layout | None = None

    def __init__(self, who: str, what: str, stacked: bool = False) -> None:
        self.who, self.what, self.stacked = who, what, stacked

    def flatten(self, tree: Any) -> list[Tensor]:
        if self.layout is None:
            tensors, layout = split(tree)
            if self.stacked:
                check_only_tensors(self.who, self.what, layout, allow_none=True)
            self.layout = layout
            return tensors
        found = self.layout.tensors_of(tree)
        if found is None:
            raise RuntimeError(
                f"{self.who}: {self.what} must have the same structure every time, but got "
                f"{self.layout} and {split(tree)[1]}"
            )
        return found

    def build(self, tensors: Sequence[Tensor]) -> Any:
        assert self.layout
        return self.layout.build(tensors)


def check_only_tensors(who: str, what: str, layout: Layout, allow_none: bool = False) -> None:
    for position, leaf in layout.others.items():
        if not (allow_none and leaf is None):
            raise RuntimeError(
                f"{who}: {what} must hold only tensors, but its leaf {position} is of type "
                f"{type(leaf).__name__}"
            )


def split_rows(who: str, xs: Any, dim: int = 0) -> tuple[list[Tensor], Layout]:
    """The tensors to loop over, each with `dim` first."""
    tensors, layout = split(xs)
    check_only_tensors(who, "`xs`", layout)
    if type(dim) is not int:
        raise RuntimeError(f"{who}: `dim` must be an int, not {type(dim).__name__}")
    return [t.movedim(dim, 0) if dim and t.ndim else t for t in tensors], layout


def row_count(who: str, xs: Sequence[Tensor]) -> Any:
    if not xs:
        raise RuntimeError(f"{who}: `xs` holds no tensor to loop over")
    for position, t in enumerate(xs):
        if not t.ndim:
            raise RuntimeError(f"{who}: tensor {position} of `xs` is 0-dim, so it has no rows")
    lengths = [t._rl_shape[0] for t in xs]
    if any(length != lengths[0] for length in lengths):
        raise RuntimeError(f"{who}: the tensors of `xs` have unequal lengths, {lengths}")
    if lengths[0] == 0:
        raise RuntimeError(
            f"{who}: `xs` is empty: it has zero rows, so the shapes of the results are unknown"
        )
    return lengths[0]


def row_of(t: Tensor) -> tuple[Spec, Tensor]:
    return Spec(t._rl_shape[1:], t._rl_dtype, t.stride()[1:]), t


def whole(t: Tensor) -> tuple[Spec, Tensor]:
    return Spec(t._rl_shape, t._rl_dtype), t


def check_alike(who: str, what: str, first: Sequence[Any], second: Sequence[Any]) -> None:
    """Refuse two lists of tensors or specs that differ. `what` names the two."""
    if len(first) != len(second):
        raise RuntimeError(f"{who}: {what} hold {len(first)} and {len(second)} tensors")
    for position, (a, b) in enumerate(zip(first, second)):
        if a.dtype is not b.dtype or tuple(a.shape) != tuple(b.shape):
            raise RuntimeError(
                f"{who}: {what} must agree in dtype and shape, but their tensor {position} is "
                f"{a.dtype} {list(a.shape)} in one and {b.dtype} {list(b.shape)} in the other"
            )


def repeated(rows: Sequence[Tensor], count: Any) -> list[Tensor]:
    """Without data: each row, as if it had been stacked `count` times."""
    return [t.expand(count, *t.shape).clone(memory_format=contiguous_format) for t in rows]


def entangled(results: Sequence[Tensor], carry: Sequence[Tensor]) -> list[Tensor]:
    """Without data: the results of one trip, which after more may depend on all that is carried."""
    sums = [t.abs().sum() for t in carry if may_be_differentiated(t)]
    total = sum(sums[1:], sums[0]) if sums else None
    return [
        t.clone(memory_format=contiguous_format)
        if total is None or not t.dtype._differentiable
        else (t + total.to(t.dtype)).contiguous()
        for t in results
    ]
