"""Maxima and minima, their positions, and `all` and `any`. NaN is the extreme in each direction."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import dtypes
from ..core.geometry import Shape, wrap_dim
from ..core.op import Composite, Op
from ..core.tensor import Spec, Tensor
from ..kernels import casts, folds
from . import return_types
from .checks import check_ordered, exact_out
from .namespace import FUNCTIONS, public
from .sums import Dims, numpy_names, reduced_dims, reduced_shape, reduction, restore_dims


def check_not_empty(name: str, x: Tensor, dims: Shape) -> None:
    for dim in dims:
        if x._rl_shape[dim] == 0:
            raise IndexError(
                f"{name}(): Expected reduction dim {dim} to have non-zero size. "
                f"Got shape {list(x.shape)}."
            )


def _check_has_elements(name: str, x: Tensor, error: type[Exception]) -> None:
    if x.numel() == 0:
        raise error(
            f"{name}(): Expected reduction dim to be specified for input.numel() == 0. "
            f"Got shape {list(x.shape)}."
        )


def tied_shares(x: Tensor, extreme: Tensor, dims: Shape) -> Tensor:
    """Each element's share of the derivative of an extreme: equal among ties, and 0 elsewhere."""
    tied = ((x == restore_dims(extreme, x._rl_shape, dims)) | (x != x)).to(x.dtype._compute)
    return tied / tied.sum(dims, True)


def _extreme(name: str, ufunc: np.ufunc) -> Op:
    op = reduction(f"{name}(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor")

    @op.normalize
    def _(x: Tensor, dims: Shape, keepdim: bool) -> Any:
        if not dims:
            _check_has_elements(name, x, RuntimeError)
        return x, reduced_dims(x, dims), keepdim

    @op.meta
    def _(x: Tensor, dims: Shape, keepdim: bool) -> Spec:
        check_ordered(name, x)
        check_not_empty(name, x, dims)
        return Spec(reduced_shape(x._rl_shape, dims, keepdim), x._rl_dtype)

    @op.kernel
    def _(out: np.ndarray, x: np.ndarray, dims: Shape, keepdim: bool) -> None:
        folds.reduce(ufunc, out, x, dims)

    op.vjp(
        self=lambda grad, self, out, dim: (
            restore_dims(grad, self.shape, dim) * tied_shares(self, out, dim)
        )
    )
    op.jvp(
        lambda tangents, out, x, dims, keepdim: (
            (tangents[0] * tied_shares(x, out, dims)).sum(dims, keepdim).to(out.dtype)
        )
    )
    return op


def _one_dim(x: Tensor, dim: int | None) -> Shape:
    return reduced_dims(x, None if dim is None else (dim,))


def _position(name: str, ufunc: np.ufunc) -> Op:
    op = Op(f"{name}(Tensor self, int? dim=None, bool keepdim=False) -> Tensor")
    op.normalize(lambda x, dim, keep: (x, dim if dim is None else wrap_dim(dim, x.ndim), keep))
    op.no_derivative()

    def shape_of(shape: Shape, dim: int | None, keepdim: bool) -> Shape:
        return reduced_shape(shape, tuple(range(len(shape))) if dim is None else (dim,), keepdim)

    @op.meta
    def _(x: Tensor, dim: int | None, keepdim: bool) -> Spec:
        check_ordered(name, x)
        if dim is None:
            _check_has_elements(name, x, IndexError)
        check_not_empty(name, x, _one_dim(x, dim))
        return Spec(shape_of(x._rl_shape, dim, keepdim), dtypes.int64)

    @op.kernel
    def _(out: np.ndarray, x: np.ndarray, dim: int | None, keepdim: bool) -> None:
        folds.locate(ufunc, out, x, dim)

    @op.batch
    def _(x: Tensor, dim: int | None, keepdim: bool) -> Any:
        if dim is not None and x.ndim > 1:
            return op.apply(x, dim + 1, keepdim)
        found = op.apply(x.unsqueeze(-1).flatten(1), 1, False)
        return found.view(x.shape[0], *shape_of(x._rl_shape[1:], None, keepdim))

    return op


def selection(op: Op, dim_position: int, repeats: bool = False) -> None:
    """Give the rules to an op that returns elements chosen along a dim, and their indices.

    `repeats` is whether it may choose an element more than once.
    """
    op.differentiable_results = 1

    def aligned(t: Tensor, ndim: int, dim: int) -> Tensor:
        return t.unsqueeze(dim) if t.ndim < ndim else t

    def spread(grad: Tensor, self_spec: Spec, out1: Tensor, dim: int) -> Tensor:
        ndim = len(self_spec.shape)
        if not ndim:
            return grad
        zeros = grad.new_zeros(self_spec.shape)
        write = zeros.scatter_add if repeats else zeros.scatter
        return write(dim, aligned(out1, ndim, dim), aligned(grad, ndim, dim))

    op.vjp(self=spread)

    @op.jvp
    def _(tangents: list[Any], out: Any, *args: Any) -> Any:
        tangent, indices, dim = tangents[0], out[1], args[dim_position]
        if not tangent.ndim:
            return tangent.clone(), None
        return tangent.gather(dim, aligned(indices, tangent.ndim, dim)).view(indices.shape), None

    @op.normalize
    def _(*args: Any) -> Any:
        dim = wrap_dim(args[dim_position], args[0].ndim)
        return (*args[:dim_position], dim, *args[dim_position + 1 :])

    @op.batch
    def _(*args: Any) -> Any:
        x, moved = args[0], list(args)
        moved[dim_position] += 1
        if x.ndim > 1:
            return op.apply(*moved)
        return tuple(t.view(x.shape) for t in op.apply(x.unsqueeze(1), *moved[1:]))


def _extreme_with_position(name: str, position: Op) -> Op:
    op = Op(
        f"{name}.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)"
    )
    selection(op, 1)

    @op.meta
    def _(x: Tensor, dim: int, keepdim: bool) -> Any:
        check_ordered(name, x)
        check_not_empty(name, x, _one_dim(x, dim))
        shape = reduced_shape(x._rl_shape, (dim,), keepdim)
        return Spec(shape, x._rl_dtype), Spec(shape, dtypes.int64)

    @op.kernel
    def _(results: Any, x: np.ndarray, dim: int, keepdim: bool) -> None:
        x = np.atleast_1d(x)
        values, indices = (out.reshape(reduced_shape(x.shape, (dim,), True)) for out in results)
        position.kernel_rule(indices, x, dim, True)
        values[...] = np.take_along_axis(x, indices, dim)

    return op


def _publish(name: str, word: str, ufunc: np.ufunc) -> None:
    """Define `max`, `amax` and `argmax`, or their counterparts."""
    over_dims, position = _extreme(f"a{name}", ufunc), _position(f"arg{name}", ufunc)
    along_dim, named = _extreme_with_position(name, position), getattr(return_types, name)

    def of_everything(x: Tensor) -> Any:
        _check_has_elements(name, x, RuntimeError)
        return over_dims(x)

    overall = Composite(f"{name}(Tensor self) -> Tensor", of_everything)

    def values(
        input: Tensor, dim: Dims = (), keepdim: bool = False, *, out: Any = None, **aliases: Any
    ) -> Tensor:
        dim, keepdim = numpy_names(f"a{name}", dim, keepdim, aliases)
        result: Tensor = over_dims(input, () if dim is None else dim, keepdim)
        return exact_out(f"a{name}", out, result)

    def indices(
        input: Tensor, dim: int | None = None, keepdim: bool = False, **aliases: Any
    ) -> Tensor:
        result: Tensor = position(input, *numpy_names(f"arg{name}", dim, keepdim, aliases))
        return result

    def either(
        input: Tensor,
        dim: int | Tensor | None = None,
        keepdim: bool = False,
        *,
        other: Tensor | None = None,
        **aliases: Any,
    ) -> Any:
        dim, keepdim = numpy_names(name, dim, keepdim, aliases)
        if other is None and isinstance(dim, Tensor) and not hasattr(dim, "_rl_is_dim"):
            dim, other = None, dim
        if other is None and dim is not None:
            return named(*along_dim(input, dim, keepdim))
        if keepdim or dim is not None:
            raise TypeError(f"{name}() takes `dim` and `keepdim`, or another tensor, or neither")
        return overall(input) if other is None else FUNCTIONS[ufunc.__name__](input, other)

    forms: list[tuple[str, Any, str]] = [
        (f"a{name}", values, f"The {word} value over `dim`, or of all. Ties share the gradient."),
        (f"arg{name}", indices, f"Where the first {word} value is, along `dim` or when flattened."),
        (
            name,
            either,
            f"The {word} value; with `dim`, values and indices; with a tensor, `{ufunc.__name__}`.",
        ),
    ]
    for title, form, doc in forms:
        form.__name__, form.__qualname__, form.__doc__ = title, title, doc
        public(out=form is not values)(form)


_publish("max", "largest", np.maximum)
_publish("min", "smallest", np.minimum)


def _publish_test(name: str, ufunc: np.ufunc, doc: str) -> None:
    op = reduction(f"{name}.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor")
    # Unlike other reductions, these take an empty list of dims at its word.
    op.normalize(lambda x, dims, keep: (x, () if dims == () else reduced_dims(x, dims), keep))
    op.no_derivative()

    @op.meta
    def _(x: Tensor, dims: Shape, keepdim: bool) -> Spec:
        dtype = dtypes.uint8 if x._rl_dtype is dtypes.uint8 else dtypes.bool_
        return Spec(reduced_shape(x._rl_shape, dims, keepdim), dtype)

    @op.kernel
    def _(out: np.ndarray, x: np.ndarray, dims: Shape, keepdim: bool) -> None:
        out[...] = ufunc.reduce(casts.widened(x), dims, bool, keepdims=keepdim)

    def test(input: Tensor, dim: Dims = None, keepdim: bool = False, **aliases: Any) -> Tensor:
        dim, keepdim = numpy_names(name, dim, keepdim, aliases)
        listed = dim is None or isinstance(dim, tuple | list)
        result: Tensor = op(input, dim if listed else (dim,), keepdim)
        return result

    test.__name__, test.__qualname__, test.__doc__ = name, name, doc
    public(out=True)(test)


_publish_test("all", np.logical_and, "Whether every element is nonzero, over `dim` or in all.")
_publish_test("any", np.logical_or, "Whether some element is nonzero, over `dim` or in all.")
