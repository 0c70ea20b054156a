"""The primitives that resize sequences, images and volumes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core import dtypes
from ...core.geometry import Shape
from ...core.op import Op
from ...core.tensor import Spec, Tensor
from ..planes import check_kind, check_matches, compute_type, laid_out_like, merged_call

_SCALES = {1: ["scales"], 2: ["scales_h", "scales_w"], 3: ["scales_d", "scales_h", "scales_w"]}
_NEAREST = ("nearest", "nearest-exact")


def _resized_shape(name: str, shape: Shape, counts: Shape, dims: int) -> Shape:
    for role, sizes, length in (("output_size", counts, dims), ("input_size", shape, dims + 2)):
        if len(sizes) != length:
            raise RuntimeError(
                f"{name}: It is expected {role} equals to {length}, but got size {len(sizes)}"
            )
    if any(size <= 0 for size in (*shape[2:], *counts)):
        raise RuntimeError(
            f"{name}: Input and output sizes should be greater than 0, "
            f"but got input {list(shape[2:])} and output {list(counts)}"
        )
    if shape[1] <= 0 or shape[0] < 0:
        raise RuntimeError(
            f"{name}: Non-empty {dims + 2}D data tensor expected but got a tensor with sizes "
            f"{list(shape)}"
        )
    return (*shape[:2], *counts)


def _resize(
    out: Any, source: Any, filter: str, antialias: bool, settings: Sequence[Any], backward: bool
) -> None:
    from ...kernels.spatial import filters, picking

    dims, compute = out.ndim - 2, compute_type(out)
    before, after = (out, source) if backward else (source, out)
    # As in ATen, a scale that is not positive stands for none. So does one beyond float32.
    scales = [scale if scale and 1e-30 < scale < 1e30 else None for scale in settings[-dims:]]
    axes: Any = list(zip(before.shape[2:], after.shape[2:], scales))
    if filter not in _NEAREST:
        filters.resample(out, source, axes, (filter, antialias, settings[0]), compute, backward)
        return
    # On small images, PyTorch takes a size that stays or doubles to do so exactly.
    exact = filter != "nearest"
    snaps = not exact and dims > 1 and sum(after.shape[2:]) <= 128
    axes = [
        (size, count, None if snaps and count in (size, 2 * size) else scale, exact)
        for size, count, scale in axes
    ]
    if backward:
        picking.pick_gradient(out, source, picking.nearest, axes, compute)
    else:
        picking.pick(out, source, picking.nearest, axes)


def _add_gradients(resize: Op, backward: Op, dims: int, aligns: bool) -> None:
    """A rule's parameters bear the names in its schema, and there are six sets of those."""
    forth = resize.apply

    def back(grad: Tensor, x: Spec, *settings: Any) -> Any:
        return backward.apply(grad, grad._rl_shape[2:], x.shape, *settings)

    rules: dict[tuple[int, bool], Any] = {
        (1, False): (
            lambda grad, self_spec, scales: back(grad, self_spec, scales),
            lambda grad, output_size, scales: forth(grad, output_size, scales),
        ),
        (1, True): (
            lambda grad, self_spec, align_corners, scales: back(
                grad, self_spec, align_corners, scales
            ),
            lambda grad, output_size, align_corners, scales: forth(
                grad, output_size, align_corners, scales
            ),
        ),
        (2, False): (
            lambda grad, self_spec, scales_h, scales_w: back(grad, self_spec, scales_h, scales_w),
            lambda grad, output_size, scales_h, scales_w: forth(
                grad, output_size, scales_h, scales_w
            ),
        ),
        (2, True): (
            lambda grad, self_spec, align_corners, scales_h, scales_w: back(
                grad, self_spec, align_corners, scales_h, scales_w
            ),
            lambda grad, output_size, align_corners, scales_h, scales_w: forth(
                grad, output_size, align_corners, scales_h, scales_w
            ),
        ),
        (3, False): (
            lambda grad, self_spec, scales_d, scales_h, scales_w: back(
                grad, self_spec, scales_d, scales_h, scales_w
            ),
            lambda grad, output_size, scales_d, scales_h, scales_w: forth(
                grad, output_size, scales_d, scales_h, scales_w
            ),
        ),
        (3, True): (
            lambda grad, self_spec, align_corners, scales_d, scales_h, scales_w: back(
                grad, self_spec, align_corners, scales_d, scales_h, scales_w
            ),
            lambda grad, output_size, align_corners, scales_d, scales_h, scales_w: forth(
                grad, output_size, align_corners, scales_d, scales_h, scales_w
            ),
        ),
    }
    resize.vjp(self=rules[dims, aligns][0])
    backward.vjp(grad_output=rules[dims, aligns][1])


def _define(name: str, dims: int, filter: str, antialias: bool = False) -> Op:
    corners = [] if filter in _NEAREST else ["bool align_corners"]
    rest = ", ".join([*corners, *[f"float? {scale}=None" for scale in _SCALES[dims]]])
    size = f"SymInt[{dims}] output_size"
    resize = Op(f"{name}(Tensor self, {size}, {rest}) -> Tensor")
    backward = Op(
        f"{name}_backward(Tensor grad_output, {size}, SymInt[{dims + 2}] input_size, {rest}) "
        "-> Tensor"
    )
    takes_bytes = filter in _NEAREST or dims == 2

    @resize.meta
    def _(x: Tensor, counts: Shape, *_: Any) -> Spec:
        shape = _resized_shape(name, x._rl_shape, counts, dims)
        if not (takes_bytes and x._rl_dtype is dtypes.uint8):
            check_kind(name, x, (dtypes.FLOAT,))
        return laid_out_like(x, shape, dims)

    resize.kernel(lambda out, x, _, *rest: _resize(out, x, filter, antialias, rest, False))
    resize.linear()
    resize.batch(lambda *args: merged_call(resize, *args))

    @backward.meta
    def _(grad: Tensor, counts: Shape, shape: Shape, *_: Any) -> Spec:
        check_matches("grad_output", grad, _resized_shape(name, shape, counts, dims), grad.dtype)
        check_kind(f"{name}_backward", grad, (dtypes.FLOAT,))
        return laid_out_like(grad, shape, dims)

    @backward.batch
    def _(grad: Tensor, counts: Shape, shape: Shape, *rest: Any) -> Any:
        merged = (*[grad.shape[0] * size for size in shape[:1]], *shape[1:])
        return merged_call(backward, grad, counts, merged, *rest)

    backward.kernel(lambda out, grad, *rest: _resize(out, grad, filter, antialias, rest[2:], True))
    backward.linear()
    _add_gradients(resize, backward, dims, bool(corners))
    return resize


#: By `interpolate`'s mode, the number of resized dimensions, and whether they antialias.
RESIZE = {
    **{("nearest", n, False): _define(f"upsample_nearest{n}d", n, "nearest") for n in (1, 2, 3)},
    **{
        ("nearest-exact", n, False): _define(f"_upsample_nearest_exact{n}d", n, "nearest-exact")
        for n in (1, 2, 3)
    },
    ("linear", 1, False): _define("upsample_linear1d", 1, "linear"),
    ("bilinear", 2, False): _define("upsample_bilinear2d", 2, "linear"),
    ("trilinear", 3, False): _define("upsample_trilinear3d", 3, "linear"),
    ("bicubic", 2, False): _define("upsample_bicubic2d", 2, "cubic"),
    ("bilinear", 2, True): _define("_upsample_bilinear2d_aa", 2, "linear", True),
    ("bicubic", 2, True): _define("_upsample_bicubic2d_aa", 2, "cubic", True),
    ("lanczos", 2, True): _define("_upsample_lanczos2d_aa", 2, "lanczos", True),
}
