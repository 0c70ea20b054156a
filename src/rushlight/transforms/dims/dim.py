"""`Dim` and `DimList`, and the functions that make them."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NoReturn

from ...core import devices, dtypes
from ...core.symbolic import SymInt
from ...core.tensor import Tensor
from ...ops.namespace import FUNCTIONS
from .bytecode import assignment
from .tensors import HasDims


class DimensionBindError(Exception):
    """A dim cannot take the size, or a dim list the length, that is asked of it."""


class DimensionMismatchError(Exception):
    """Raised by nothing. Programs written for PyTorch may catch it."""


def _count(what: str, value: Any) -> Any:
    count = value if type(value) is SymInt else operator.index(value)
    if count < 0:
        raise ValueError(f"{what} cannot be negative, got {count}")
    return count


class Dim(HasDims):
    """A dimension as an object. It takes its size when first used as an index, and keeps it.

    As an operand it is its own range: `torch.arange(d.size)[d]`.
    """

    _rl_is_dim = True  # for functions whose `dim` may be a tensor instead, as in `max(x, y)`
    _rl_requires_grad = False
    _rl_offset = 0

    def __new__(cls, *args: Any, **kwargs: Any) -> Dim:
        return object.__new__(cls)

    def __init__(self, name: str, s: int = -1) -> None:
        self._rl_describe((), dtypes.int64, devices.CPU)
        self._name = str(name)
        self._size = None if s == -1 else _count(f"the size of {name}", s)

    @property
    def _rl_dims(self) -> tuple[Dim, ...]:  # type: ignore[override]
        return (self,)

    @property
    def _rl_data(self) -> Tensor:  # type: ignore[override]
        return FUNCTIONS["arange"](self.size, device=devices.CPU)

    @property
    def is_bound(self) -> bool:
        """Whether it has a size."""
        return self._size is not None

    @property  # type: ignore[override]
    def size(self) -> int:
        """The size. It can be set once."""
        if self._size is None:
            raise ValueError(
                f"dimension {self._name} is unbound: index a tensor with it, or set its `size`"
            )
        return self._size

    @size.setter
    def size(self, size: int) -> None:
        bind_sizes([(self, _count(f"the size of {self._name}", size))])

    def __index__(self) -> NoReturn:
        raise TypeError(f"the Dim {self._name} is not an int: use `{self._name}.size`")

    def __repr__(self) -> str:  # type: ignore[override]
        return self._name


def bind_sizes(wanted: Iterable[tuple[Dim, int]]) -> None:
    """Give each dim its size, or change none of them."""
    sizes: dict[Dim, int] = {}
    for dim, size in wanted:
        known = sizes.setdefault(dim, size if dim._size is None else dim._size)
        if known != size:
            raise DimensionBindError(
                f"Dim '{dim!r}' previously bound to a dimension of size {known} cannot bind to a "
                f"dimension of size {size}. Use another dim for it."
            )
    for dim, size in sizes.items():
        dim._size = size


class DimList:
    """Any number of dims. It takes its length when first used as an index."""

    def __init__(
        self, len_or_dims: int | Sequence[Dim | int | None] | None = None, name: str | None = None
    ) -> None:
        self._name = name
        self._dims: tuple[Dim, ...] | None = None
        if isinstance(len_or_dims, Sequence):
            self._dims = tuple(map(self._member, range(len(len_or_dims)), len_or_dims))
        elif len_or_dims is not None:
            self.bind_len(len_or_dims)

    def _member(self, position: int, given: Dim | int | None = None) -> Dim:
        if isinstance(given, Dim):
            return given
        return Dim(f"{self._name or 'dim'}{position}", -1 if given is None else given)

    def _dims_if_length(self, length: int) -> tuple[Dim, ...]:
        if self._dims is None:
            return tuple(map(self._member, range(_count("the length of a DimList", length))))
        if len(self._dims) != length:
            raise DimensionBindError(
                f"Dimlist has size {len(self._dims)} but it is being bound to size {length}"
            )
        return self._dims

    def bind_len(self, size: int) -> None:
        """Fix how many dims there are."""
        self._dims = self._dims_if_length(size)

    def bind(self, sizes: Sequence[int]) -> None:
        """Fix how many dims there are, and the size of each."""
        dims = self._dims_if_length(len(sizes))
        bind_sizes(zip(dims, [_count("the size of a dim", size) for size in sizes]))
        self._dims = dims

    @property
    def is_bound(self) -> bool:
        """Whether it has a length."""
        return self._dims is not None

    def _bound(self) -> tuple[Dim, ...]:
        if self._dims is None:
            raise DimensionBindError(
                f"DimList not bound: index a tensor with {self!r}, or call its `bind_len`"
            )
        return self._dims

    def __len__(self) -> int:
        return len(self._bound())

    def __iter__(self) -> Iterator[Dim]:
        return iter(self._bound())

    def __getitem__(self, key: int | slice) -> Any:
        return self._bound()[key]

    def __repr__(self) -> str:
        return f"*{self._name or 'dimlist'}" if self._dims is None else repr(self._dims)


def _create(
    function: str, make: Callable[[str, Any], Any], n: int | None, sizes: Sequence[Any] | None
) -> Any:
    caller = sys._getframe(2)
    unpacked, names = assignment(caller.f_code, caller.f_lasti)
    if n is not None:
        n = _count(f"{function}(): n", n)
    elif sizes is not None:
        n = len(sizes)
    elif unpacked is not None or names:
        n = 1 if unpacked is None else unpacked
    else:
        raise SyntaxError(
            f"{function}() must be assigned to a sequence of variable names or have argument n "
            "specified"
        )
    assert n is not None
    if sizes is not None and len(sizes) != n:
        raise ValueError(f"{function}(): expected {n} sizes but found {len(sizes)}")
    if unpacked is None and n != 1:
        names = ()  # the name is the tuple's
    made = tuple(
        make(names[k] if k < len(names) else f"d{k}", None if sizes is None else sizes[k])
        for k in range(n)
    )
    return made[0] if n == 1 and unpacked is None else made


def dims(n: int | None = None, sizes: Sequence[int | None] | None = None) -> Any:
    """New dims, named after the variables that they are assigned to: `i, j = dims()`.

    There are `n`, or one for each of `sizes` (None leaves a dim unbound), or one for each variable.
    """
    return _create("dims", lambda name, size: Dim(name, -1 if size is None else size), n, sizes)


def dimlists(n: int | None = None, sizes: Sequence[Any] | None = None) -> Any:
    """New dim lists, as `dims` makes dims. Each of `sizes` is a length, a list of sizes or None."""
    return _create("dimlists", lambda name, size: DimList(size, name), n, sizes)
