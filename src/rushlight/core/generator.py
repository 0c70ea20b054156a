"""`Generator`: the source of random numbers, and the saved form of its state."""

from __future__ import annotations

import operator
import os
from typing import Any

import numpy as np

from ..kernels.twister import LOCK, WORDS, Stream, seeded_key
from . import devices, dtypes
from .tensor import Tensor, from_array

#: PyTorch's layout, so that either framework resumes from the other's checkpoints. `left` is one
#: more than the number of unused words, and `next` is the position of the first of them.
_SAVED = np.dtype(
    {
        "names": ["seed", "left", "seeded", "next", "key", "spare", "has_spare"],
        "formats": ["u8", "i4", "i4", "u8", f"({WORDS},)u8", "f8", "i4"],
        "offsets": [0, 8, 12, 16, 24, 5024, 5040],
        "itemsize": 5056,
    }
)
_FIRST_SEED = 67280421310721  # of a new generator in PyTorch


def _check_state_size(size: int) -> None:
    if size != _SAVED.itemsize:
        raise RuntimeError(
            f"Expected a CPUGeneratorImplState of size {_SAVED.itemsize} but found the input "
            f"RNG state size to be {size}"
        )


class Generator:
    """A stream of random numbers. A seed gives the same ones as on PyTorch's CPU generator.

    Threads may share it, and a forked process continues from where its parent was.
    """

    def __init__(self, device: devices.device | str | None = "cpu") -> None:
        if device is not None and devices.resolve(device) is not devices.CPU:
            raise RuntimeError(f"Generator: the device must be 'cpu', not '{device}'")
        self._stream = Stream(_FIRST_SEED)

    @property
    def device(self) -> devices.device:
        """Where it makes its numbers."""
        return devices.CPU

    def manual_seed(self, seed: int) -> Generator:
        """Restart from `seed`. A negative one counts back from 2**64."""
        if isinstance(seed, bool) or not hasattr(seed, "__index__"):
            raise RuntimeError(f"manual_seed expected a long, but got {type(seed).__name__}")
        seed = operator.index(seed)
        if not -(2**63) <= seed < 2**64:
            raise ValueError(f"manual_seed: Overflow when unpacking long: {seed} exceeds 64 bits")
        with LOCK:
            self._stream.restart(seed % 2**64)
        return self

    def seed(self) -> int:
        """Restart from an unpredictable seed, and return it."""
        seed = int.from_bytes(os.urandom(8), "little")
        self.manual_seed(seed)
        return seed

    def initial_seed(self) -> int:
        """The seed that the stream started from."""
        return self._stream.seed

    def get_state(self) -> Tensor:
        """Its place in the stream, as a uint8 tensor for `set_state`."""
        return from_array(np.frombuffer(self.__getstate__(), np.uint8).copy())

    def set_state(self, new_state: Tensor) -> Generator:
        """Go to a place that `get_state` gave, here or in PyTorch."""
        if not isinstance(new_state, Tensor):
            raise TypeError(f"expected a torch.ByteTensor, but got {type(new_state).__name__}")
        if new_state.dtype is not dtypes.uint8 or new_state._rl_array is None:
            raise TypeError(
                "RNG state must be a torch.ByteTensor with data on the CPU, but got one of "
                f"{new_state.dtype} on {new_state.device}"
            )
        _check_state_size(new_state.numel())  # before copying what may be a vast expanded view
        self.__setstate__(new_state._rl_array.tobytes())
        return self

    def clone_state(self) -> Generator:
        """A new generator at the same place in the same stream."""
        return Generator().set_state(self.get_state())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), self.__getstate__()

    def __getstate__(self) -> bytes:
        with LOCK:
            stream = self._stream
            seed, spare, (key, position) = stream.seed, stream.spare_normal, stream.tell()
        unused = position == WORDS and np.array_equal(key, seeded_key(seed))
        data = bytearray(_SAVED.itemsize)
        saved = np.frombuffer(data, _SAVED)
        saved["seed"], saved["seeded"], saved["key"] = seed, 1, key
        saved["left"], saved["next"] = WORDS + 1 - position, 0 if unused else position
        if spare is not None:
            saved["spare"], saved["has_spare"] = spare, 1
        return bytes(data)

    def __setstate__(self, data: bytes | tuple[int, None, Tensor]) -> None:
        if isinstance(data, tuple):  # as PyTorch pickles it: a seed, a GPU's offset and the state
            self.set_state(data[2])
            return
        _check_state_size(len(data))
        saved = np.frombuffer(data, _SAVED)[0]
        left, following = int(saved["left"]), int(saved["next"])
        position = WORDS + 1 - left
        in_range = 1 <= left <= WORDS and following <= WORDS
        if not (saved["seeded"] and in_range and (left == 1 or following == position)):
            raise RuntimeError(
                f"Invalid mt19937 state: seeded={saved['seeded']}, left={left}, next={following}"
            )
        with LOCK:
            self._stream.restart(int(saved["seed"]))
            self._stream.seek(saved["key"].astype(np.uint32).tolist(), position)
            self._stream.spare_normal = float(saved["spare"]) if saved["has_spare"] else None


#: What random ops draw from when they are given no generator.
default_generator = Generator()
default_generator.seed()
