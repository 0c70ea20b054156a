"""Turns a stream of words into samples.

Note [The random stream]
A seed gives the numbers that it gives in PyTorch on the CPU. So the words that each function here
takes, and the order in which it fills an array, are part of the interface and must never change.
Arrays fill in the order of their memory, whatever the order of their axes. Half types are drawn
in float32 and then rounded. Callers hold the streams' lock.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..jit.language import Array, kernel, loop
from . import casts
from .pointwise import LARGE, copy
from .twister import Stream, as_bools

_BLOCK = 16_384  # elements drawn at a time, so that temporaries stay in the second-level cache
_GROUP = 16  # dense arrays get their normal numbers in groups of this many
#: From this size, a shuffle takes 64 bits a swap, as remainders of 32 would be visibly biased.
_LONG_SHUFFLE = (2**32 - 1) // 20


def _blocks(count: int) -> Iterator[tuple[slice, int]]:
    for start in range(0, count, _BLOCK):
        size = min(_BLOCK, count - start)
        yield slice(start, start + size), size


def _flat(array: np.ndarray, guide: np.ndarray | None = None) -> Any:
    """The elements, to be sliced, in the order of their memory or of `guide`'s."""
    guide = array if guide is None else guide
    if not guide.flags.c_contiguous:
        strides = guide.strides
        array = array.transpose(sorted(range(guide.ndim), key=lambda axis: -strides[axis]))
    return array.reshape(-1) if array.flags.c_contiguous else array.flat


def _parts(out: np.ndarray) -> np.ndarray:
    """A complex array's real and imaginary parts, along a new last axis."""
    return out[..., None].view(f"f{out.itemsize // 2}")


def _halves(x: Any) -> tuple[Any, Any]:
    """Two float64 numbers of 26 bits each, whose sum is `x`."""
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def _scale_and_shift(x: np.ndarray, scale: float, shift: float) -> np.ndarray:
    """x * scale + shift without rounding the product, on a CPU with or without that instruction."""
    if scale == 1 and shift == 0:
        return x
    if x.itemsize == 4:
        wide = x.astype(np.float64)
        wide *= float(np.float32(scale))
        wide += float(np.float32(shift))
        return wide.astype(np.float32)
    product = x * scale
    total = product + shift
    if shift == 0 or not abs(scale) + abs(shift) < 1e299:  # beyond that, `_halves` overflows
        return total
    (x_high, x_low), (high, low) = _halves(x), _halves(scale)
    product_error = x_high * high - product + x_high * low + x_low * high + x_low * low
    added = total - product
    sum_error = (product - (total - added)) + (shift - added)
    exact: np.ndarray = total + (sum_error + product_error)
    return exact


def uniform(stream: Stream, out: np.ndarray, low: float, high: float) -> None:
    """Numbers in [low, high)."""
    if casts.is_complex(out.dtype):
        out = _parts(out)
    flat, dtype, double = _flat(out), out.dtype, out.itemsize == 8
    ends = np.array([low, high], np.float64 if double else np.float32)
    width = float(ends[1] - ends[0])
    bottom, top = casts.cast(ends, dtype)
    for part, size in _blocks(out.size):
        values = casts.cast(_scale_and_shift(stream.fractions(size, double), width, low), dtype)
        values[values == top] = bottom  # rounding may reach the end that is excluded
        flat[part] = values


def _normal_groups(stream: Stream, count: int, double: bool) -> np.ndarray:
    """Box-Muller, with the radii from the first half of each group and the angles from the rest."""
    groups = stream.fractions(count, double).reshape(-1, 2, _GROUP // 2)
    radius = np.log(1 - groups[:, 0])
    radius *= -2
    np.sqrt(radius, out=radius)
    angle = groups[:, 1] * math.tau
    np.multiply(radius, np.cos(angle), out=groups[:, 0])
    np.multiply(radius, np.sin(angle), out=groups[:, 1])
    return groups.reshape(-1)


def _normal_pairs(stream: Stream, count: int) -> np.ndarray:
    """Box-Muller in float64 on neighbouring fractions. A number left over waits in the stream."""
    spare = [] if stream.spare_normal is None else [stream.spare_normal]
    drawn = (count - len(spare) + 1) // 2 * 2
    values = stream.fractions(drawn, double=True)
    angle, radius = values[::2] * math.tau, np.sqrt(-2 * np.log1p(-values[1::2]))
    values[::2], values[1::2] = radius * np.cos(angle), radius * np.sin(angle)
    if spare:
        values = np.concatenate([spare, values])
    stream.spare_normal = float(values[count]) if values.size > count else None
    return values[:count]


def normal(stream: Stream, out: np.ndarray, mean: float, std: float, dense: bool = True) -> None:
    """Normal numbers. Without `dense`, they are those that an array with gaps would get."""
    if casts.is_complex(out.dtype):
        out, std = _parts(out), std / math.sqrt(2)
    flat, dtype, double = _flat(out), out.dtype, out.itemsize == 8
    if out.size < _GROUP or not (dense and out.flags.c_contiguous):
        for part, size in _blocks(out.size):
            flat[part] = casts.cast(_normal_pairs(stream, size) * std + mean, dtype)
        return

    def draw(count: int) -> np.ndarray:
        return casts.cast(_scale_and_shift(_normal_groups(stream, count, double), std, mean), dtype)

    excess = out.size % _GROUP
    for part, size in _blocks(out.size - excess):
        flat[part] = draw(size)
    if excess:
        if out.itemsize > 2:
            stream.fractions(excess, double)  # PyTorch draws these, and then overwrites them
        flat[-_GROUP:] = draw(_GROUP)


def _inverted(stream: Stream, out: np.ndarray, quantile: Callable[[np.ndarray], Any]) -> None:
    flat = _flat(out)
    for part, size in _blocks(out.size):
        flat[part] = casts.cast(quantile(stream.fractions(size, double=True)), out.dtype)


def exponential(stream: Stream, out: np.ndarray, rate: float) -> None:
    _inverted(stream, out, lambda u: np.log1p(-u) * (-1 / rate))


def cauchy(stream: Stream, out: np.ndarray, median: float, sigma: float) -> None:
    _inverted(stream, out, lambda u: median + sigma * np.tan(math.pi * (u - 0.5)))


def geometric(stream: Stream, out: np.ndarray, p: float) -> None:
    """The number of trials up to and including the first success."""
    _inverted(stream, out, lambda u: np.ceil(np.log(u) / math.log1p(-p)))


def log_normal(stream: Stream, out: np.ndarray, mean: float, std: float) -> None:
    flat = _flat(out)
    for part, size in _blocks(out.size):
        flat[part] = casts.cast(np.exp(_normal_pairs(stream, size) * std + mean), out.dtype)


def bernoulli(stream: Stream, out: np.ndarray, p: float) -> None:
    """Ones with probability `p`, and otherwise zeros."""
    flat, limit = _flat(out), math.ceil(p * 2**53)
    if out.size >= LARGE and casts.compiled(out.dtype) and isinstance(flat, np.ndarray):
        copy(flat, as_bools(stream.trials(1, out.size, p), out.size)[0])
        return
    for part, size in _blocks(out.size):
        flat[part] = casts.cast(stream.long_words(size) & (2**53 - 1) < limit, out.dtype)


def bernoulli_each(stream: Stream, out: np.ndarray, p: np.ndarray) -> None:
    """`bernoulli`, with probabilities that broadcast to `out`."""
    flat, chances = _flat(out), _flat(np.broadcast_to(p, out.shape), out)
    for part, size in _blocks(out.size):
        fractions = stream.fractions(size, double=p.itemsize == 8)
        flat[part] = casts.cast(fractions < casts.cast(chances[part], fractions.dtype), out.dtype)


def integers(stream: Stream, out: np.ndarray, low: int, count: int, long: bool) -> None:
    """Whole numbers among the `count` that start at `low`, from two words each if `long`."""
    flat = _flat(out)
    for part, size in _blocks(out.size):
        words = stream.long_words(size) if long else stream.words(size)
        if count < 1 << 8 * words.itemsize:
            words -= words // count * count  # NumPy vectorises this division, but not `%`
        values = words.astype(np.int64)
        values += low
        flat[part] = casts.cast(values, out.dtype)


@kernel
def swap_in_turn(items: Array, start: int, partners: Array) -> None:
    """Swap items[start + k] with items[partners[k]], for each k in order."""
    for k in loop(partners.shape[0]):
        here, there = start + k, partners[k]
        items[here], items[there] = items[there], items[here]


def permutation(stream: Stream, out: np.ndarray) -> None:
    """The numbers below the length of `out`, shuffled by the method of Fisher and Yates."""
    count = out.size
    compiled = count >= LARGE and casts.compiled(out.dtype)
    items: Any = out if compiled else list(range(count))
    if compiled:
        for part, _ in _blocks(count):
            casts.assign(out[part], np.arange(part.start, part.stop))
    long = count >= _LONG_SHUFFLE
    for part, size in _blocks(count if long else count - 1):
        places = np.arange(part.start, part.stop)
        if long:
            partners = (stream.long_words(size) % (places + 1).view(np.uint64)).view(np.int64)
        else:
            partners = places + stream.words(size) % (count - places).astype(np.uint32)
        if compiled:
            swap_in_turn(items, part.start, partners)
        else:
            for here, there in enumerate(partners.tolist(), part.start):
                items[here], items[there] = items[there], items[here]
    if not compiled:
        casts.assign(out, np.array(items, np.int64))


def _computable(array: np.ndarray) -> np.ndarray:
    return array if array.itemsize > 2 else casts.cast(array, np.dtype(np.float32))


def choose_with_replacement(stream: Stream, out: np.ndarray, weights: np.ndarray) -> None:
    """For each row of `weights`, a row of positions, each as likely as its weight says."""
    for chosen, row in zip(out, weights):
        row = _computable(row)
        if row.size > 2**24:  # PyTorch refuses so many, as a float32 total would stop growing
            row = row.astype(np.float64)
        bounds = np.cumsum(row)
        if np.isinf(bounds[-1]):
            bounds = np.cumsum(row / row.max())
        bounds = (bounds / bounds[-1]).astype(np.float64)
        for part, size in _blocks(chosen.size):
            chosen[part] = np.searchsorted(bounds, stream.fractions(size, double=True))


def choose_distinct(stream: Stream, out: np.ndarray, weights: np.ndarray) -> None:
    """The same without replacement: the winners of a race with exponential waiting times."""
    waits = np.empty_like(weights)
    exponential(stream, waits, 1.0)
    weights = _computable(weights)
    speeds = _computable(casts.cast(weights / _computable(waits), waits.dtype))
    speeds[weights == 0] = -1  # last, even if the wait has rounded to zero
    count = out.shape[1]
    if count == 1:
        out[:, 0] = speeds.argmax(1)
        return
    np.negative(speeds, out=speeds)
    best = np.sort(np.argpartition(speeds, count - 1)[:, :count])
    order = np.take_along_axis(speeds, best, 1).argsort(kind="stable")
    out[...] = np.take_along_axis(best, order, 1)
