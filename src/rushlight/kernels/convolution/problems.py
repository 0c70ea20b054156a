"""What a convolution asks of a kernel, stated in shapes and byte strides alone.

Plans are made from these statements and kept, so they never refer to the arrays' contents.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...jit import target
from ...jit.kernel import Kernel
from ...jit.language import Type, float32, float64
from ..blocks import pieces

Shape = tuple[int, ...]
#: A size, and the strides of two arrays along it.
Axis = tuple[Any, Any, Any]
#: Takes the output, the input, the weight and the bias, and tells if results were not finite.
Run = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], Any]

#: Sequences and images are taken for volumes.
DIMS = 3


class View(NamedTuple):
    """Part of an array: where it starts, in bytes, and how it lies."""

    offset: int
    shape: Shape
    strides: Shape

    def sliced(self, axis: int, start: int, count: int, step: int = 1) -> View:
        shape, strides = list(self.shape), list(self.strides)
        shape[axis], strides[axis] = count, strides[axis] * step if count > 1 else 0
        return View(self.offset + start * self.strides[axis], tuple(shape), tuple(strides))

    def dense(self, dtype: np.dtype) -> View:
        """A contiguous array of this shape."""
        return _as_volume(self.shape, dense_strides(self.shape, dtype.itemsize))

    def swapped(self, a: int, b: int) -> View:
        order = [b if n == a else a if n == b else n for n in range(len(self.shape))]
        return View(self.offset, *(tuple(part[n] for n in order) for part in self[1:]))


class Correlation(NamedTuple):
    """out[n, g, f, p] = Σ w[g, f, c, t] * x[n, g, c, p * stride + t * dilation - before]

    `x` is zero outside its bounds. The groups of `out` and `x` are folded into their channels.
    """

    out: View
    x: View
    w: View
    stride: Shape
    before: Shape
    dilation: Shape

    @property
    def positions(self) -> Shape:
        return self.out.shape[-DIMS:]

    @property
    def taps(self) -> Shape:
        return self.w.shape[-DIMS:]

    @property
    def products(self) -> int:
        return math.prod(self.out.shape) * math.prod(self.w.shape[2:])

    def reach(self, positions: Sequence[int]) -> Shape:
        """The size of what that many positions read."""
        axes = zip(positions, self.stride, self.taps, self.dilation)
        return tuple([(count - 1) * step + (taps - 1) * gap + 1 for count, step, taps, gap in axes])


def _as_volume(shape: Shape, strides: Shape) -> View:
    missing = DIMS + 2 - len(shape)
    used = tuple([stride if size > 1 else 0 for size, stride in zip(shape, strides)])
    return View(0, shape[:2] + (1,) * missing + shape[2:], used[:2] + (0,) * missing + used[2:])


def correlation(layouts: Sequence[Any], *settings: Any) -> Correlation:
    """A plain convolution, from the shapes and strides of its output, input and weight."""
    stride, padding, dilation, groups = settings
    out, x, w = (_as_volume(*layout) for layout in layouts)
    filters, missing = w.shape[0] // groups, DIMS - len(stride)
    w = View(0, (groups, filters, *w.shape[1:]), (filters * w.strides[0], *w.strides))

    def taken(steps: Shape, counts: Shape) -> Shape:  # a step never taken may be of any size
        return tuple([s if n > 1 else 1 for s, n in zip((1,) * missing + steps, counts[-DIMS:])])

    before = (0,) * missing + padding
    return Correlation(out, x, w, taken(stride, out.shape), before, taken(dilation, w.shape))


def transposed(plain: Correlation) -> list[Correlation]:
    """The input's gradient, as one correlation of stride 1 for each remainder of its positions.

    A remainder that no tap reaches is left out.
    """
    sizes, phases = plain.x.shape[-DIMS:], []
    for firsts in itertools.product(*map(range, map(min, plain.stride, sizes))):
        out, w, before, gaps = plain.x, plain.w.swapped(1, 2), [], []
        axes = zip(firsts, sizes, plain.taps, plain.stride, plain.before, plain.dilation)
        for axis, (first, size, count, step, pad, gap) in enumerate(axes, -DIMS):
            taps = [tap for tap in range(count) if (first + pad - tap * gap) % step == 0]
            if not taps:
                break
            common = math.gcd(step, gap)
            out = out.sliced(axis, first, len(range(first, size, step)), step)
            w = w.sliced(axis, taps[-1], len(taps), -step // common)
            before.append((taps[-1] * gap - first - pad) // step)
            gaps.append(gap // common)
        else:
            phases.append(Correlation(out, plain.out, w, (1,) * DIMS, tuple(before), tuple(gaps)))
    return phases


def dense_strides(shape: Sequence[int], itemsize: int) -> Shape:
    return tuple([itemsize * math.prod(shape[n + 1 :]) for n in range(len(shape))])


def merged(axes: Iterable[Axis], count: int) -> tuple[Axis, ...]:
    """The same walk with its runs as long as they can be, as `count` axes."""
    kept: list[Axis] = []
    for size, a, b in axes:
        if kept and kept[-1][1:] == (size * a, size * b):
            kept[-1] = (kept[-1][0] * size, a, b)
        elif size > 1:
            kept.append((size, a, b))
    return ((1, 0, 0),) * (count - len(kept)) + tuple(kept)


def even_piece(size: int, most: int, unit: int = 1) -> int:
    """The multiple of `unit` that cuts `size` most evenly into as few pieces as `most` would."""
    return pieces(pieces(size, pieces(size, most)), unit) * unit


def register_lanes(dtype: np.dtype) -> int:
    return target.current().width * 4 // dtype.itemsize


def type_for(dtype: np.dtype) -> Type:
    return float32 if dtype.itemsize == 4 else float64


def _numbers(settings: Iterable[Any]) -> Iterator[int]:
    for setting in settings:
        if type(setting) is tuple:
            yield from _numbers(setting)
        elif type(setting) is int:
            yield setting


def bound(kernel: Kernel, *settings: Any, later: Sequence[Any] = ()) -> Callable[..., Any]:
    """`kernel` with its first arguments given.

    It then takes the numbers of arguments like `later`, and a list of arrays of any layout.
    """
    return partial(kernel.specialise(*settings, *later, []), *_numbers(settings))
