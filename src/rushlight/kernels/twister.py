"""The Mersenne Twister (MT19937), as the stream of 32-bit words behind every random op."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..forking import lock_that_forks_wait_for
from ..jit import loader, maths
from ..jit.language import (
    Array,
    Lanes,
    Pointer,
    Type,
    Value,
    Variable,
    as_value,
    evens_first,
    int32,
    int64,
    kernel,
    lanes,
    loop,
    repeat_while,
    scratch,
    vector_width,
    when,
)
from ..jit.vector_maths import except_where
from . import buffers

WORDS = 624  # in the state
_LAG = 397
#: Draws of fewer words are not worth loading the compiler for.
_COMPILED_FROM = 16_384
_TRIALS = 1024  # are drawn at a time

#: Held for the whole of a draw, so that it takes one unbroken run of its stream. All streams share
#: it, which lets a fork wait until none is half way through a draw.
LOCK = lock_that_forks_wait_for()


def _twist(state: Array) -> None:
    """Replace every word of the state with its successor."""

    def renew(here: Any, following: Any, lagged: Any) -> None:
        joined = (state[here] & 0x80000000) | (state[following] & 0x7FFFFFFF)
        state[here] = state[lagged] ^ (joined >> 1) ^ ((joined & 1) * 0x9908B0DF)

    # A word depends on a new one only from 227 places back, which is further than any vector.
    for i in lanes(WORDS - _LAG):
        renew(i, i.shifted(1), i.shifted(_LAG))
    for i in lanes(WORDS - _LAG, WORDS - 1):
        renew(i, i.shifted(1), i.shifted(_LAG - WORDS))
    renew(WORDS - 1, 0, _LAG - 1)


def _tempered(word: Value) -> Value:
    word = word ^ (word >> 11)
    word = word ^ ((word << 7) & 0x9D2C5680)
    word = word ^ ((word << 15) & 0xEFC60000)
    return word ^ (word >> 18)


def _runs(state: Array, wanted: Value) -> Iterator[tuple[Value, Pointer, Value]]:
    """Use up the next words a run at a time: how many came before it, its words, and its length.

    `state` holds the twister's words, and then its position.
    """
    done = Variable(0, int64)
    with repeat_while(lambda: done.get() < wanted):
        with when(state[WORDS] >= WORDS):
            _twist(state)
            state[WORDS] = 0
        position, start = state[WORDS].to(int64), done.get()
        count = maths.minimum(WORDS - position, wanted - start)
        yield start, state.row().at(position), count
        state[WORDS] = position + count
        done.set(start + count)


@kernel
def generate(state: Array, out: Array) -> None:
    """Fill `out` with the next words."""
    for start, words, count in _runs(state, out.shape[0]):
        for i in lanes(count):
            out[i.shifted(start)] = _tempered(words[i])


@kernel
def _skip(state: Array, count: Value) -> None:
    for _ in _runs(state, count):
        pass


def _successes(pairs: Pointer, limit: Value) -> Value:
    """A bit for each of a vector of trials: whether its pair's low 53 bits are below `limit`."""
    width = vector_width()
    high, low = evens_first([pairs[Lanes(as_value(n * width, int64), width)] for n in range(2)])
    leading, bound = (_tempered(high) & (2**21 - 1)).view(int32), (limit >> 32).to(int32)
    below = except_where(
        leading == bound, leading < bound, lambda: _tempered(low) < limit.to(low.type)
    )
    return below.regrouped(Type("u", width))


@kernel
def _draw_trials(state: Array, out: Array, columns: Value, limit: Value) -> None:
    width = vector_width()
    pairs = scratch(state.type, 2 * _TRIALS + width)
    for row in loop(out.shape[0]):
        for left in loop(0, columns, _TRIALS):
            size = maths.minimum(columns - left, _TRIALS)
            for start, words, count in _runs(state, 2 * size):
                for i in lanes(count):
                    pairs[Lanes(i.start + start, width)] = words[i]
            for first in loop(0, size, 32):
                bits = as_value(0, int64)
                for n in range(0, 32, width):
                    bits = bits | _successes(pairs.at(2 * (first + n)), limit).to(int64) << n
                live = (as_value(1, int64) << maths.minimum(size - first, 32)) - 1
                out[row, (left + first) >> 5] = bits & live


def trials(state: np.ndarray, rows: int, columns: int, chance: float) -> np.ndarray:
    """Rows of Bernoulli trials, 32 to a word from its low bit. They advance `state`."""
    out = buffers.empty((rows, -(-columns // 32)), np.dtype(np.int32))
    _draw_trials(state.view(np.uint32), out, columns, math.ceil(chance * 2**53))
    return out


def as_bools(bits: np.ndarray, columns: int) -> np.ndarray:
    """Rows of `trials`, with a bool for each."""
    return np.unpackbits(bits.view(np.uint8), -1, columns, "little").view(np.bool_)


def seeded_key(seed: int) -> list[int]:
    """The state that a seed starts from. Only its low 32 bits count."""
    word = seed & 0xFFFFFFFF
    key = [word]
    for index in range(1, WORDS):
        word = (1812433253 * (word ^ (word >> 30)) + index) & 0xFFFFFFFF
        key.append(word)
    return key


class Stream:
    """A place in the sequence of words that a seed gives. Use it only while holding `LOCK`."""

    def __init__(self, seed: int) -> None:
        self._bits: Any = None  # NumPy's twister, whose import waits for the first draw
        self._state: np.ndarray | None = None  # a view of its memory, for the kernel
        self.restart(seed)

    def restart(self, seed: int) -> None:
        self.seed, self._started = seed, False
        #: Normal numbers come in pairs. This is the second of the last pair, if it is unused.
        self.spare_normal: float | None = None

    def tell(self) -> tuple[Any, int]:
        """The twister's words, and how many of them have been used."""
        if not self._started:
            return seeded_key(self.seed), WORDS
        state = self._bits.state["state"]
        return state["key"], state["pos"]

    def seek(self, key: list[int], position: int) -> None:
        """Go to a place that `tell` gave."""
        first = self._bits is None
        if first:
            self._bits = np.random.MT19937(0)
        self._bits.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": position}}
        self._started = True
        if first:
            memory = (ctypes.c_uint32 * (WORDS + 1)).from_address(self._bits.ctypes.state_address)
            view = np.ctypeslib.as_array(memory)
            # NumPy publishes the address but not the layout, so it is checked.
            self._state = view if view.tolist() == [*key, position] else None

    def words(self, count: int) -> np.ndarray:
        """The next words, as uint32."""
        if not self._started:
            self.seek(*self.tell())
        if count < _COMPILED_FROM or self._state is None or not loader.available():
            raw: np.ndarray = self._bits.random_raw(count)
            return raw.astype(np.uint32)
        out = np.empty(count, np.uint32)
        generate(self._state, out)
        return out

    @contextmanager
    def _lent(self) -> Iterator[np.ndarray]:
        """The twister's words and position, for a kernel to advance."""
        if not self._started:
            self.seek(*self.tell())
        if self._state is not None:
            yield self._state
            return
        key, position = self.tell()
        state = np.array([*key, position], np.uint32)
        yield state
        self.seek(state[:WORDS].tolist(), int(state[WORDS]))

    def trials(self, rows: int, columns: int, chance: float) -> np.ndarray:
        """The next `trials`, which need the compiler."""
        with self._lent() as state:
            return trials(state, rows, columns, chance)

    def skip_trials(self, count: int) -> np.ndarray:
        """Pass over so many trials, and return the state from which `trials` gives them."""
        with self._lent() as state:
            before = state.view(np.int32).copy()
            _skip(state, 2 * count)
        return before

    def long_words(self, count: int) -> np.ndarray:
        """The next pairs of words as uint64, with the first of a pair in the high half."""
        words = self.words(2 * count)
        joined = words[::2].astype(np.uint64)
        joined <<= 32
        joined |= words[1::2]
        return joined

    def fractions(self, count: int, double: bool) -> np.ndarray:
        """Uniform numbers in [0, 1): float32 from 24 bits each, or float64 from 53."""
        if double:
            return (self.long_words(count) & (2**53 - 1)).view(np.int64) * 2.0**-53
        values = (self.words(count) & (2**24 - 1)).view(np.int32).astype(np.float32)
        values *= 2.0**-24
        return values
