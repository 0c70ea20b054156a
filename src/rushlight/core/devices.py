"""Where a tensor lives, and the names for how it is laid out."""

from __future__ import annotations

from typing import Any

from .state import local

_KNOWN = "cpu meta cuda mps xpu xla hip hpu ipu mtia vulkan lazy privateuseone"


class device:
    """A place for tensors. Any of PyTorch's can be named; tensors exist on `cpu` and `meta`.

    As a context manager, it sets the device of new tensors.
    """

    __slots__ = ("index", "type")
    type: str
    index: int | None

    def __init__(self, type: str | int | device, index: int | None = None) -> None:
        if isinstance(type, int):
            type = f"cuda:{type}"
        if not isinstance(type, str | device):
            raise TypeError(f"device() takes a string, an index or a device, not {type!r}")
        kind, colon, number = str(type).partition(":")
        if kind not in _KNOWN.split():
            raise RuntimeError(
                f"Expected one of {_KNOWN.replace(' ', ', ')} device type at start of "
                f"device string: {type}"
            )
        if colon and (index is not None or not number.isdecimal()):
            raise RuntimeError(f"Invalid device string: '{type}'")
        if index is not None and index < 0:
            raise RuntimeError(f"Device index must not be negative, but is {index}")
        self.type, self.index = kind, int(number) if colon else index

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device) and (self.type, self.index) == (other.type, other.index)

    def __hash__(self) -> int:
        return hash((self.type, self.index))

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        return f"device(type='{self.type}'{'' if self.index is None else f', index={self.index}'})"

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (self.type, self.index)

    def __enter__(self) -> device:
        local.state.devices += (self,)
        return self

    def __exit__(self, *_: object) -> None:
        local.state.devices = local.state.devices[:-1]


CPU, META = device("cpu"), device("meta")


def resolve(wanted: str | int | device | None) -> device:
    """`CPU` or `META` itself. None means the default device."""
    if wanted is None:
        chosen = local.state.devices
        return resolve(chosen[-1]) if chosen else CPU
    kind = wanted.type if isinstance(wanted, device) else device(wanted).type
    if kind == "cpu":
        return CPU
    if kind == "meta":
        return META
    raise RuntimeError(
        f"rushlight has no {kind.upper()} support: tensors live on 'cpu' or 'meta', not "
        f"'{wanted}'. "
        "Choose the device with `'cuda' if torch.cuda.is_available() else 'cpu'`."
    )


class _Named:
    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> str:
        return self._name


class layout(_Named):
    """How elements are stored. Only `strided` tensors exist."""


class memory_format(_Named):
    """The order of a dense tensor's dimensions in memory."""


strided = layout("strided")
# Programs compare a tensor's layout with these.
sparse_coo, sparse_csr, sparse_csc = (
    layout("sparse_coo"),
    layout("sparse_csr"),
    layout("sparse_csc"),
)
sparse_bsr, sparse_bsc, jagged = layout("sparse_bsr"), layout("sparse_bsc"), layout("jagged")
contiguous_format = memory_format("contiguous_format")
channels_last = memory_format("channels_last")
channels_last_3d = memory_format("channels_last_3d")
preserve_format = memory_format("preserve_format")
