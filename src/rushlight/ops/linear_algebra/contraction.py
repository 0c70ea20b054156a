"""`einsum` and `tensordot`: sums of products, planned once as views and matrix products."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...core.geometry import Shape, wrap_dims
from ...core.symbolic import hint_of
from ...core.tensor import Tensor
from ..matmul import bmm_op, mm_op
from ..namespace import function
from .contraction_order import contraction_order
from .equations import Term, label_sizes, parse, spell

#: Calls of methods: each is a name and its arguments.
Steps = list[tuple[Any, ...]]


class _Product(NamedTuple):
    """Multiplies two operands, with steps before for each, and steps after."""

    operands: tuple[int, int]
    before: tuple[Steps, Steps]
    multiply: Callable[[Tensor, Tensor], Tensor]
    after: Steps


class _Plan(NamedTuple):
    first: list[Steps]
    products: list[_Product]
    last: Steps


def _simplify(
    term: Term, shape: Shape, sizes: dict[int, int], needed: Container[int], alone: bool
) -> tuple[Term, Steps]:
    """Take diagonals, drop the dimensions that broadcast, and sum those that nothing else has.

    An operand that is `alone` is summed even over one element, so that the result is no view of it.
    """
    steps: Steps = []
    labels, own = list(term), dict(zip(term, shape))
    for label in own:
        while labels.count(label) > 1:
            first = labels.index(label)
            second = labels.index(label, first + 1)
            steps.append(("diagonal", 0, first, second))
            del labels[second], labels[first]
            labels.append(label)
        if own[label] == 1 and not alone and (sizes[label] != 1 or label not in needed):
            steps.append(("squeeze", labels.index(label)))
            labels.remove(label)
    if summed := [dim for dim, label in enumerate(labels) if label not in needed]:
        steps.append(("sum", summed))
    return tuple(label for label in labels if label in needed), steps


def _permuted(term: Term, wanted: Sequence[int]) -> Steps:
    return [] if tuple(wanted) == term else [("permute", tuple(map(term.index, wanted)))]


def _grouped(term: Term, groups: Sequence[Sequence[int]], sizes: dict[int, int]) -> Steps:
    """The steps that make one dimension of each group of labels."""
    steps = _permuted(term, [label for group in groups for label in group])
    if any(len(group) != 1 for group in groups):
        steps.append(("reshape", tuple(math.prod(map(sizes.__getitem__, g)) for g in groups)))
    return steps


def _product(
    operands: tuple[int, int], a: Term, b: Term, kept: Sequence[int], sizes: dict[int, int]
) -> tuple[Term, _Product]:
    summed = [label for label in a if label not in kept]
    if not summed:
        term = tuple(label for label in kept if label in a or label in b)
        left, right = (_grouped(t, [[n] if n in t else [] for n in term], sizes) for t in (a, b))
        return term, _Product(operands, (left, right), lambda x, y: x * y, [])
    shared = [label for label in kept if label in a and label in b]
    rows = [label for label in kept if label in a and label not in b]
    columns = [label for label in kept if label in b and label not in a]
    batch, term = [shared] if shared else [], (*shared, *rows, *columns)
    before = (
        _grouped(a, [*batch, rows, summed], sizes),
        _grouped(b, [*batch, summed, columns], sizes),
    )
    merged = any(len(group) != 1 for group in (*batch, rows, columns))
    after: Steps = [("view", tuple(sizes[label] for label in term))] if merged else []
    return term, _Product(operands, before, (bmm_op if shared else mm_op).apply, after)


def _plan(terms: Sequence[Term], output: Term, shapes: Sequence[Shape]) -> _Plan:
    sizes = label_sizes(terms, shapes)
    full = [[n for n, size in zip(*pair) if size != 1] for pair in zip(terms, shapes)]
    live, first = {}, []
    for n, (term, shape) in enumerate(zip(terms, shapes)):
        needed = set(output).union(*full[:n], *full[n + 1 :])
        live[n], steps = _simplify(term, shape, sizes, needed, len(terms) == 1)
        first.append(steps)
    hints = {label: hint_of(size) for label, size in sizes.items()}
    products: list[_Product] = []
    for pair in contraction_order(list(map(frozenset, live.values())), frozenset(output), hints):
        a, b = map(live.pop, pair)
        kept = list(dict.fromkeys((*output, *(label for t in live.values() for label in t))))
        live[len(terms) + len(products)], product = _product(pair, a, b, kept, sizes)
        products.append(product)
    return _Plan(first, products, _permuted(live.popitem()[1], output))


def _follow(steps: Steps, t: Any) -> Any:
    for name, *args in steps:
        t = getattr(t, name)(*args)
    return t


def _run(plan: _Plan, operands: Sequence[Tensor]) -> Tensor:
    live = dict(enumerate(map(_follow, plan.first, operands)))
    if any(live[n]._rl_dtype is not t._rl_dtype for n, t in enumerate(operands)):
        # A sum has widened integers, and the others must match.
        live = {n: t if t._rl_dtype._differentiable else t.long() for n, t in live.items()}
    for n, ((a, b), (left, right), multiply, after) in enumerate(plan.products, len(operands)):
        live[n] = _follow(after, multiply(_follow(left, live.pop(a)), _follow(right, live.pop(b))))
    result: Tensor = _follow(plan.last, live.popitem()[1])
    return result


@lru_cache(maxsize=512)
def _plan_equation(equation: str, shapes: tuple[Shape, ...]) -> _Plan:
    return _plan(*parse(equation, list(map(len, shapes))), shapes)


@function()
def einsum(*args: Any) -> Tensor:
    """Sums of products in Einstein's notation, as in `einsum("bij,bjk->bik", a, b)`.

    The operands may come in one list, or each before its subscripts: `einsum(a, [0, 1], [1])`.
    """
    if len(args) < 2:
        raise ValueError(
            "einsum(): must specify the equation string and at least one operand, or at least one "
            "operand and its subscripts list"
        )
    equation, operands = args[0], args[1:]
    if isinstance(equation, Tensor):
        equation, operands = ",".join(map(spell, args[1::2])), args[:-1:2]
        if len(args) % 2:
            equation += "->" + spell(args[-1])
    elif not isinstance(equation, str):
        raise TypeError(f"einsum(): the equation must be a str, not {type(equation).__name__}")
    elif len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    for n, t in enumerate(operands):
        if not isinstance(t, Tensor):
            raise TypeError(f"einsum(): expected Tensor as operand {n}, but got {type(t).__name__}")
    shapes = tuple([t._rl_shape for t in operands])
    concrete = all(type(size) is int for shape in shapes for size in shape)
    plan = (_plan_equation if concrete else _plan_equation.__wrapped__)(equation, shapes)
    result = _run(plan, operands)
    return result.view(result._rl_shape) if result is operands[0] else result


def _contracted_dims(a: Tensor, b: Tensor, dims: Any) -> tuple[Shape, Shape]:
    if isinstance(dims, Tensor):
        dims = dims.item() if dims.numel() == 1 else dims.tolist()
    if isinstance(dims, int):
        if not 0 <= dims <= min(a.ndim, b.ndim):
            raise RuntimeError(
                f"tensordot expects dims >= 0 and dims < ndim_a or ndim_b, but got dims={dims} for "
                f"{a.ndim}D and {b.ndim}D tensors"
            )
        return tuple(range(a.ndim - dims, a.ndim)), tuple(range(dims))
    if not isinstance(dims, list | tuple) or len(dims) != 2:
        raise RuntimeError(f"tensordot expects dims to be an int or two lists, but got {dims!r}")
    left, right = ([side] if isinstance(side, int) else list(side) for side in dims)
    if len(left) != len(right):
        raise RuntimeError(f"tensordot: both dimension lists should have same length: {dims}")
    if left and not (a.ndim and b.ndim):
        raise IndexError(f"tensordot: dims {dims} were given, but a tensor has no dimensions")
    return wrap_dims(left, a.ndim), wrap_dims(right, b.ndim)


@function(out=True)
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    """Sums of products over the last `dims` of `a` and the first of `b`, or two lists of them."""
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        raise TypeError(f"tensordot() takes tensors, not {type(a).__name__}, {type(b).__name__}")
    if a.dtype is not b.dtype:
        raise RuntimeError(f"tensordot: both inputs should have same dtype: {a.dtype}, {b.dtype}")
    left, right = _contracted_dims(a, b, dims)
    for i, j in zip(left, right):
        if a.shape[i] != b.shape[j] and a.shape[i] != 1 and b.shape[j] != 1:
            raise RuntimeError(
                f"tensordot: contracted dimensions need to match, but first has size {a.shape[i]} "
                f"in dim {i} and second has size {b.shape[j]} in dim {j}"
            )
    partners = dict(zip(right, left))
    terms = tuple(range(a.ndim)), tuple(partners.get(j, a.ndim + j) for j in range(b.ndim))
    output = tuple(label for label in terms[0] + terms[1] if label not in left)
    return _run(_plan(terms, output, (a._rl_shape, b._rl_shape)), (a, b)).to(a.dtype)
