"""The NumPy form of convolution, in any number of dimensions and any dtype, as matrix products.

The patches that a block of output positions reads are copied into a buffer of columns, which is
multiplied by the weights. Images are indexed channels last here, whatever their order in memory.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .. import buffers, casts
from ..products.launch import product

Shape = tuple[int, ...]
Block = tuple[slice, slice]  # of the images, and of their first spatial dimension

#: The size of the column buffer, unless one row of one image needs more.
COLUMN_BYTES = 2 << 20


def _channels_last(images: np.ndarray) -> np.ndarray:
    return images.transpose(0, *range(2, images.ndim), 1)


class Convolution:
    """One geometry, with the convolution and its two gradients. No size may be zero."""

    def __init__(
        self,
        input: Shape,
        weight: Shape,
        output: Shape,
        stride: Shape,
        padding: Shape,
        dilation: Shape,
        groups: int,
        compute: np.dtype,
    ) -> None:
        self.images, self.sizes, self.positions = input[0], input[2:], output[2:]
        self.groups, self.channels, self.taps = groups, weight[1], weight[2:]
        self.filters, self.depth = weight[0] // groups, math.prod(weight[1:])
        self.padding, self.compute = padding, compute
        # A step that is never taken may be too large for NumPy's strides.
        self.stride = [step if count > 1 else 1 for step, count in zip(stride, self.positions)]
        self.dilation = [step if count > 1 else 1 for step, count in zip(dilation, self.taps)]
        self.interior = (slice(None), *(slice(p, p + n) for p, n in zip(padding, self.sizes)))
        # Copies are quick in long runs: along a group's channels, or else along a row.
        self.planar = self.channels * self.taps[-1] < self.positions[-1] or self.channels == 1

    def _blocks(self) -> Iterator[Block]:
        height = self.positions[0]
        row = math.prod(self.positions[1:]) * self.groups * max(self.depth, self.filters)
        rows = max(COLUMN_BYTES // (row * self.compute.itemsize), 1)
        images = max(rows // height, 1)
        for image in range(0, self.images, images):
            for top in range(0, height, rows):
                yield slice(image, image + images), slice(top, top + rows)

    def _canvas(self) -> np.ndarray:
        """Uninitialised padded images."""
        sizes = [size + 2 * pad for size, pad in zip(self.sizes, self.padding)]
        channels = self.groups * self.channels
        if self.planar:
            return _channels_last(buffers.empty((self.images, channels, *sizes), self.compute))
        return buffers.empty((self.images, *sizes, channels), self.compute)

    def _padded(self, x: np.ndarray) -> np.ndarray:
        canvas = self._canvas()
        if any(self.padding):
            canvas.fill(0)
        casts.assign(canvas[self.interior], _channels_last(x))
        return canvas

    def _patches(self, canvas: np.ndarray) -> np.ndarray:
        """A view indexed by group, image, output position, tap and channel."""
        image, *spatial, channel = canvas.strides
        shape = (self.groups, self.images, *self.positions, *self.taps, self.channels)
        moves = [step * size for step, size in zip(self.stride + self.dilation, spatial * 2)]
        return as_strided(canvas, shape, (channel * self.channels, image, *moves, channel))

    def _columns(self, patches: np.ndarray) -> np.ndarray:
        """A copy of a block of patches, as one matrix of positions by depth for each group."""
        if self.planar:
            split = len(self.taps) + 2
            patches = patches.transpose(0, *range(split, patches.ndim), *range(1, split))
        columns = buffers.empty(patches.shape, self.compute)
        columns[...] = patches
        if self.planar:
            return columns.reshape(self.groups, self.depth, -1).mT
        return columns.reshape(self.groups, -1, self.depth)

    def _weights(self, weight: np.ndarray) -> np.ndarray:
        """One matrix of filters by depth for each group."""
        matrices = casts.cast(_channels_last(weight), self.compute)
        return np.ascontiguousarray(matrices).reshape(self.groups, self.filters, self.depth)

    def _by_group(self, outputs: np.ndarray) -> np.ndarray:
        """A view of the output or its gradient, indexed by group, image, position and filter."""
        split = outputs.reshape(self.images, self.groups, self.filters, *self.positions)
        return split.transpose(1, 0, *range(3, split.ndim), 2)

    def _product(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        shape = (*a.shape[:-1], b.shape[-1])
        # BLAS is not used for an outer product, and NumPy's own loop for it is slow.
        multiply: Any = np.multiply if a.shape[-1] == 1 else product
        return multiply(a, b, buffers.empty(shape, self.compute))

    def forward(
        self, out: np.ndarray, x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None
    ) -> None:
        patches, weights = self._patches(self._padded(x)), self._weights(weight)
        targets = self._by_group(out)
        for block in self._blocks():
            columns, target = self._columns(patches[:, *block]), targets[:, *block]
            if out.strides[1] == out.itemsize:
                result = self._product(columns, weights.mT)
            else:
                result = self._product(weights, columns.mT).mT
            if bias is not None:
                result += casts.cast(bias, self.compute).reshape(self.groups, 1, self.filters)
            casts.assign(target, result.reshape(target.shape))

    def _rows(self, grad: np.ndarray) -> np.ndarray:
        """A block of `_by_group`, as one matrix of positions by filters for each group."""
        if grad.strides[-1] == grad.itemsize:
            rows = buffers.empty(grad.shape, self.compute)
            casts.assign(rows, grad)
            return rows.reshape(self.groups, -1, self.filters)
        by_filter = grad.transpose(0, -1, *range(1, grad.ndim - 1))
        rows = buffers.empty(by_filter.shape, self.compute)
        casts.assign(rows, by_filter)
        return rows.reshape(self.groups, self.filters, -1).mT

    def backward(
        self,
        grad_x: np.ndarray | None,
        grad_weight: np.ndarray | None,
        grad: np.ndarray,
        x: np.ndarray,
        weight: np.ndarray,
        bias: np.ndarray | None = None,
    ) -> None:
        """Fill whichever gradients are given.

        With a `bias` to start from, `grad_x` is the transposed convolution of `grad`.
        """
        grads = self._by_group(grad)
        if grad_x is not None:
            canvas, weights = self._canvas(), self._weights(weight)
            canvas[...] = 0 if bias is None else casts.cast(bias, self.compute)
            targets = self._patches(canvas)
        if grad_weight is not None:
            patches = self._patches(self._padded(x))
            total = np.zeros((self.groups, self.filters, self.depth), self.compute)
        for block in self._blocks():
            rows = self._rows(grads[:, *block])
            if grad_x is not None:
                self._spread(targets[:, *block], rows, weights)
            if grad_weight is not None:
                total += self._product(rows.mT, self._columns(patches[:, *block]))
        if grad_x is not None:
            casts.assign(_channels_last(grad_x), canvas[self.interior])
        if grad_weight is not None:
            target = _channels_last(grad_weight)
            casts.assign(target, total.reshape(target.shape))

    def _spread(self, patches: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> None:
        """Add `rows @ weights` to the patches. They overlap, but not within one tap."""
        split = len(self.taps) + 2
        if self.planar:
            columns = self._product(weights.mT, rows.mT).mT
        else:
            columns = self._product(rows, weights)
        columns = columns.reshape(patches.shape)
        for tap in np.ndindex(self.taps):
            index = (slice(None),) * split + tap
            target = patches[index]
            target += columns[index]
