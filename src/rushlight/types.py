"""Names for annotations."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import IO, TypeAlias

from .core.devices import device as _device
from .core.devices import layout as _layout
from .core.dtypes import dtype as _dtype
from .core.geometry import Size
from .core.storage import UntypedStorage as Storage
from .core.tensor import Tensor

__all__ = ["Device", "FileLike", "Number", "Storage", "_device", "_dtype", "_layout"]

Number: TypeAlias = int | float | bool
Device: TypeAlias = _device | str | int | None
FileLike: TypeAlias = str | os.PathLike[str] | IO[bytes]
_int, _float, _bool = int, float, bool
_Number = (int, float, bool)
_size: TypeAlias = Size | list[int] | tuple[int, ...]
_TensorOrTensors: TypeAlias = Tensor | Sequence[Tensor]
