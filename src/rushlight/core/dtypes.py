"""Element types."""

from __future__ import annotations

from typing import Any

import numpy as np

BOOL, INTEGER, FLOAT, COMPLEX = range(4)


class dtype:
    """The type of a tensor's elements."""

    _numpy: np.dtype

    def __init__(self, name: str, category: int, itemsize: int, label: str) -> None:
        self._name, self._category, self._label = name, category, label
        self.itemsize = itemsize
        self.is_floating_point = category == FLOAT
        self.is_complex = category == COMPLEX
        self.is_signed = category != BOOL and "uint" not in name and "e8m0" not in name
        self._differentiable = category >= FLOAT
        #: The dtype that arithmetic on this one runs in.
        self._compute = self
        if hasattr(np, name):
            self._numpy = np.dtype(name)
            _BY_NUMPY[self._numpy] = self
        BY_NAME[name] = self

    def _load(self) -> np.dtype:
        import ml_dtypes

        self._numpy = np.dtype(getattr(ml_dtypes, self._name))
        _BY_NUMPY[self._numpy] = self
        return self._numpy

    def to_real(self) -> dtype:
        """The dtype of a complex number's parts; any other dtype itself."""
        return _PARTS.get(self, self)

    def to_complex(self) -> dtype:
        """The complex dtype with parts at least this precise."""
        if not self._differentiable:
            raise RuntimeError(f"{self} has no complex counterpart")
        return self if self.is_complex else _WHOLES.get(self, complex64)

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (self._name,)


class _LazyDtype(dtype):
    """A dtype from ml_dtypes, which is imported when one is first used."""

    def __getattr__(self, name: str) -> Any:
        if name != "_numpy":
            raise AttributeError(f"'torch.dtype' object has no attribute {name!r}")
        array_type = self._load()
        self.__class__ = dtype  # type: ignore[assignment]
        return array_type


class _NameOnlyDtype(dtype):
    """A dtype that libraries list in their tables, but that no tensor with data may have."""

    def __getattr__(self, name: str) -> Any:
        if name != "_numpy":
            raise AttributeError(f"'torch.dtype' object has no attribute {name!r}")
        raise NotImplementedError(f"rushlight lacks tensors of {self}: that dtype is only a name")


BY_NAME: dict[str, dtype] = {}
_BY_NUMPY: dict[np.dtype, dtype] = {}

bool_ = dtype("bool", BOOL, 1, "Bool")
uint8 = dtype("uint8", INTEGER, 1, "Byte")
uint16 = dtype("uint16", INTEGER, 2, "UInt16")
uint32 = dtype("uint32", INTEGER, 4, "UInt32")
uint64 = dtype("uint64", INTEGER, 8, "UInt64")
int8 = dtype("int8", INTEGER, 1, "Char")
int16 = dtype("int16", INTEGER, 2, "Short")
int32 = dtype("int32", INTEGER, 4, "Int")
int64 = dtype("int64", INTEGER, 8, "Long")
float16 = dtype("float16", FLOAT, 2, "Half")
float32 = dtype("float32", FLOAT, 4, "Float")
float64 = dtype("float64", FLOAT, 8, "Double")
complex64 = dtype("complex64", COMPLEX, 8, "ComplexFloat")
complex128 = dtype("complex128", COMPLEX, 16, "ComplexDouble")
complex32: dtype = _LazyDtype("complex32", COMPLEX, 4, "ComplexHalf")
bfloat16: dtype = _LazyDtype("bfloat16", FLOAT, 2, "BFloat16")
float8_e4m3fn: dtype = _LazyDtype("float8_e4m3fn", FLOAT, 1, "Float8_e4m3fn")
float8_e4m3fnuz: dtype = _LazyDtype("float8_e4m3fnuz", FLOAT, 1, "Float8_e4m3fnuz")
float8_e5m2: dtype = _LazyDtype("float8_e5m2", FLOAT, 1, "Float8_e5m2")
float8_e5m2fnuz: dtype = _LazyDtype("float8_e5m2fnuz", FLOAT, 1, "Float8_e5m2fnuz")
float8_e8m0fnu: dtype = _LazyDtype("float8_e8m0fnu", FLOAT, 1, "Float8_e8m0fnu")

_PARTS = {complex32: float16, complex64: float32, complex128: float64}
_WHOLES = {part: whole for whole, part in _PARTS.items()}
complex32._compute = complex64
for _narrow in BY_NAME.values():
    if _narrow.is_floating_point and _narrow.itemsize < 4:
        _narrow._compute = float32

#: The dtypes that tensors can have. `BY_NAME` goes on to list the packed and quantized ones too.
USABLE = dict(BY_NAME)
_NameOnlyDtype("float4_e2m1fn_x2", FLOAT, 1, "Float4_e2m1fn_x2")
_NameOnlyDtype("qint8", INTEGER, 1, "QInt8")
_NameOnlyDtype("quint8", INTEGER, 1, "QUInt8")
_NameOnlyDtype("qint32", INTEGER, 4, "QInt32")
_NameOnlyDtype("quint4x2", INTEGER, 1, "QUInt4x2")
for _bits in range(1, 8):
    _NameOnlyDtype(f"int{_bits}", INTEGER, 1, f"Int{_bits}")
    _NameOnlyDtype(f"uint{_bits}", INTEGER, 1, f"UInt{_bits}")


def named(name: str) -> dtype:
    return BY_NAME[name]


def from_numpy(array_type: np.dtype) -> dtype:
    """The dtype that holds NumPy's, or TypeError if none does."""
    found = _BY_NUMPY.get(array_type) or USABLE.get(array_type.name)
    if found is None:
        raise TypeError(
            f"can't convert np.ndarray of type {array_type}. "
            f"The only supported types are: {', '.join(USABLE)}."
        )
    return found


class _Defaults:
    floating = float32


defaults = _Defaults()


def get_default_dtype() -> dtype:
    """The dtype of Python floats, and of new tensors that are given none."""
    return defaults.floating


def set_default_dtype(d: dtype, /) -> None:
    """Choose the floating dtype that `get_default_dtype` returns."""
    if not isinstance(d, dtype) or not d.is_floating_point or d.itemsize < 2:
        raise TypeError(f"only floating-point types are supported as the default type, not {d!r}")
    defaults.floating = d


class finfo:
    """The range and precision of a floating dtype, or of a complex dtype's parts."""

    def __init__(self, type: Any = None) -> None:
        type = defaults.floating if type is None else float64 if type is float else type
        if not isinstance(type, dtype) or not type._differentiable:
            raise TypeError(f"torch.finfo() requires a floating point input type, not {type!r}")
        real = type.to_real()
        if hasattr(np, real._name):
            info = np.finfo(real._numpy)
        else:
            import ml_dtypes

            info = ml_dtypes.finfo(real._numpy)
        self.bits, self.dtype = 8 * real.itemsize, real._name
        self.eps, self.max, self.min = float(info.eps), float(info.max), float(info.min)
        self.tiny = self.smallest_normal = float(info.tiny)
        self.resolution = 10.0**-info.precision

    def __repr__(self) -> str:
        fields = ("resolution", "min", "max", "eps", "smallest_normal", "tiny")
        return f"finfo({''.join(f'{n}={getattr(self, n):g}, ' for n in fields)}dtype={self.dtype})"


class iinfo:
    """The range of an integer dtype."""

    def __init__(self, type: Any) -> None:
        type = int64 if type is int else type
        if not isinstance(type, dtype) or type._category != INTEGER:
            raise TypeError(f"torch.iinfo() requires an integer input type, not {type!r}")
        info = np.iinfo(type._numpy)
        self.bits, self.min, self.max, self.dtype = info.bits, info.min, info.max, type._name

    def __repr__(self) -> str:
        return f"iinfo(min={self.min:g}, max={self.max:g}, dtype={self.dtype})"
