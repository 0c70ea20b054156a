"""Sampling images and volumes at a grid of points, and the grids of affine maps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core import dtypes
from ...core.geometry import Shape
from ...core.op import Fused
from ...core.tensor import Spec, Tensor
from ..checks import check_tensor
from ..namespace import FUNCTIONS, function, publish_op
from ..planes import check_kind, check_matches

MODES = ("bilinear", "nearest", "bicubic")
PADDING_MODES = ("zeros", "border", "reflection")
_ARGUMENTS = (
    "Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool align_corners"
)


def _kernels() -> Any:
    from ...kernels.spatial import grids

    return grids


def _sampled_shape(dims: int, x: Tensor, grid: Tensor, mode: int, padding: int) -> Shape:
    shapes = x._rl_shape, grid._rl_shape
    problem = ""
    if x.ndim != dims + 2 or grid.ndim != x.ndim:
        problem = f"{dims + 2}D input and grid with same number of dimensions"
    elif shapes[0][0] != shapes[1][0]:
        problem = "grid and input to have same batch size"
    elif shapes[1][-1] != dims:
        problem = f"grid to have size {dims} in last dimension"
    elif any(size == 0 for size in shapes[0][2:]):
        problem = "input to have non-empty spatial dimensions"
    if problem:
        raise RuntimeError(
            f"grid_sampler(): expected {problem}, but got input with sizes {list(shapes[0])} "
            f"and grid with sizes {list(shapes[1])}"
        )
    if mode not in range(3) or padding not in range(3):
        raise RuntimeError(f"grid_sampler(): modes must be 0, 1 or 2, but got {mode} and {padding}")
    if dims == 3 and MODES[mode] == "bicubic":
        raise RuntimeError("grid_sampler(): bicubic interpolation only supports 4D input")
    check_kind(f"grid_sampler_{dims}d", x, (dtypes.FLOAT,))
    if grid._rl_dtype is not x._rl_dtype:
        raise RuntimeError(
            f"grid_sampler(): expected scalar type {x._rl_dtype._label} but found "
            f"{grid._rl_dtype._label}: input and grid must have the same dtype"
        )
    return (*shapes[0][:2], *shapes[1][1:-1])


def _readings(x: Tensor, grid: Tensor, settings: Any, sloped: bool) -> list[tuple[Any, Tensor]]:
    """Each corner of the points, and its elements by batch, channel and point."""
    compute = x._rl_dtype._compute
    point = grid.flatten(1, -2).unsqueeze(1).to(compute).unbind(-1)
    read = _kernels().corners(point, x._rl_shape[2:], settings, Tensor.long, sloped)
    flat = x.flatten(2).to(compute)
    read = [k._replace(place=k.place.expand(-1, x.shape[1], -1)) for k in read]
    return [(k, flat.gather(2, k.place).where(k.inside, 0.0)) for k in read]


def _sample(x: Tensor, grid: Tensor, *settings: Any) -> Tensor:
    out = _kernels().total(value * k.weight for k, value in _readings(x, grid, settings, False))
    return out.to(x._rl_dtype).unflatten(2, grid.shape[1:-1])


def _gradients(grad: Tensor, x: Tensor, grid: Tensor, *rest: Any) -> Any:
    *settings, mask = rest
    read, total = _readings(x, grid, settings, True), _kernels().total
    grad = grad.flatten(2).to(x._rl_dtype._compute)
    agreements = [(k, (grad * value).sum(1, True)) for k, value in read]
    by_axis = [
        total((agreement * k.slopes[axis]).where(k.inside, 0.0) for k, agreement in agreements)
        for axis in range(x.ndim - 2)
    ]
    grad_grid = FUNCTIONS["stack"](by_axis, -1).reshape(grid.shape).to(grid._rl_dtype)
    if not mask[0]:
        return None, grad_grid
    grad_x = grad.new_zeros(x.flatten(2).shape)
    for k, _ in read:
        grad_x = grad_x.scatter_add(2, k.place, (grad * k.weight).where(k.inside, 0.0))
    return grad_x.reshape(x.shape).to(x._rl_dtype), grad_grid


def _define(dims: int) -> Fused:
    name = f"grid_sampler_{dims}d"
    sample = Fused(f"{name}({_ARGUMENTS}) -> Tensor", _sample)
    backward = Fused(
        f"{name}_backward(Tensor grad_output, {_ARGUMENTS}, bool[2] output_mask) "
        "-> (Tensor, Tensor)",
        _gradients,
    )
    sample.meta(lambda x, *rest: Spec(_sampled_shape(dims, x, *rest[:3]), x._rl_dtype))
    sample.kernel(lambda *args: _kernels().sample(*args))

    @sample.joint_vjp("input", "grid")
    def _(
        grad: Tensor, needs: Any, input: Tensor, grid: Tensor, interpolation_mode: int,
        padding_mode: int, align_corners: bool,
    ) -> Any:  # fmt: skip
        settings = interpolation_mode, padding_mode, align_corners
        return backward.apply(grad, input, grid, *settings, tuple(map(bool, needs)))

    @backward.meta
    def _(grad: Tensor, x: Tensor, grid: Tensor, *rest: Any) -> tuple[Spec | None, Spec]:
        check_matches("grad_output", grad, _sampled_shape(dims, x, grid, *rest[:2]), x._rl_dtype)
        if len(mask := rest[-1]) != 2:
            raise RuntimeError(f"{name}_backward: output_mask needs 2 flags, but got {list(mask)}")
        return Spec(x._rl_shape, x._rl_dtype) if mask[0] else None, Spec(grid._rl_shape, x.dtype)

    backward.kernel(lambda *args: _kernels().gradients(*args[:-1]))
    publish_op(sample, f"`grid_sampler`, for {dims + 2}-D input.")
    return sample


_SAMPLERS = {dims + 2: _define(dims) for dims in (2, 3)}


@function()
def grid_sampler(
    input: Tensor, grid: Tensor, interpolation_mode: int, padding_mode: int, align_corners: bool
) -> Tensor:
    """`nn.functional.grid_sample`, with its modes as numbers."""
    check_tensor("grid_sampler", input)
    if input.ndim not in _SAMPLERS:
        raise RuntimeError(f"grid_sampler(): expected 4D or 5D input, but got {list(input.shape)}")
    return _SAMPLERS[input.ndim](input, grid, interpolation_mode, padding_mode, align_corners)


@function()
def affine_grid_generator(theta: Tensor, size: Sequence[int], align_corners: bool) -> Tensor:
    """Where each matrix of `theta` takes the centres of the pixels of an image of `size`."""
    check_tensor("affine_grid_generator", theta, "theta")
    counts = tuple(size[2:])
    dims = len(counts)
    if dims not in (2, 3) or theta._rl_shape != (size[0], dims, dims + 1):
        raise RuntimeError(
            "affine_grid_generator: needs theta of shape Nx2x3 for a 4D size or Nx3x4 for a 5D "
            f"one, but got {list(theta.shape)} for size {list(size)}"
        )
    check_kind("affine_grid_generator", theta, (dtypes.FLOAT,))
    wide = theta.to(theta._rl_dtype._compute)
    columns = [wide.new_ones(()).expand(counts)]
    for dim, count in enumerate(counts):
        steps = FUNCTIONS["arange"](count, dtype=wide.dtype, device=wide.device)
        span = count - 1 if align_corners and count > 1 else count
        centres = (2 * steps - (count - 1)) / span
        columns.insert(0, centres.view(count, *[1] * (dims - 1 - dim)).expand(counts))
    points = FUNCTIONS["stack"](columns, -1).view(1, -1, dims + 1).expand(size[0], -1, -1)
    return points.bmm(wide.mT).view(size[0], *counts, dims).to(theta._rl_dtype)
