"""`assert_close`: compares tensors, arrays and numbers, alone or in containers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

import rushlight

from ..core import dtypes
from ..core.tensor import Tensor
from ..kernels import casts

#: The default `rtol` and `atol`. Every other dtype must match exactly.
_TOLERANCES = {
    dtypes.named(name): limits
    for names, limits in {
        "float16 complex32": (1e-3, 1e-5),
        "bfloat16": (1.6e-2, 1e-5),
        "float32 complex64": (1.3e-6, 1e-5),
        "float64 complex128": (1e-7, 1e-7),
    }.items()
    for name in names.split()
}
_NUMBER_DTYPES = {
    int: dtypes.int64, float: dtypes.float64, complex: dtypes.complex128,
}  # fmt: skip
Path = tuple[Any, ...]


def _where(path: Path) -> str:
    return f"\n\nThe failure occurred for item {''.join(f'[{k!r}]' for k in path)}" if path else ""


def _is_sequence(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)


def _leaves(actual: Any, expected: Any, path: Path = ()) -> Iterator[tuple[Any, Any, Path]]:
    keys: Any
    if _is_sequence(actual) and _is_sequence(expected):
        if len(actual) != len(expected):
            raise AssertionError(
                f"The length of the sequences mismatch: {len(actual)} != {len(expected)}"
                + _where(path)
            )
        keys = range(len(actual))
    elif isinstance(actual, Mapping) and isinstance(expected, Mapping):
        if actual.keys() != expected.keys():
            raise AssertionError(
                "The keys of the mappings do not match:\n"
                f"Missing keys in the actual mapping: {[k for k in expected if k not in actual]}\n"
                f"Additional keys in the actual mapping: {[k for k in actual if k not in expected]}"
                + _where(path)
            )
        keys = actual
    else:
        yield actual, expected, path
        return
    for key in keys:
        yield from _leaves(actual[key], expected[key], (*path, key))


def _as_number(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float | complex) else None


def _number_dtype(value: Any) -> dtypes.dtype:
    return next(dtype for kind, dtype in _NUMBER_DTYPES.items() if isinstance(value, kind))


def _values(t: Tensor) -> np.ndarray:
    """The elements, in a type in which differences do not round or overflow."""
    array: np.ndarray = t.detach().numpy(force=True)
    if t.dtype.is_floating_point or t.dtype.is_complex:
        return casts.cast(array, np.dtype(complex if t.dtype.is_complex else float))
    return array


def _differences(
    actual: np.ndarray, expected: np.ndarray, rtol: float, atol: float, equal_nan: bool
) -> str | None:
    """What is to be said of two arrays that are not close."""
    same = actual == expected
    if same.all():
        return None
    if actual.dtype.kind in "fc" or expected.dtype.kind in "fc":
        gaps = abs(actual - expected)
        same |= equal_nan & np.isnan(actual) & np.isnan(expected)
    else:
        gaps = np.asarray(abs(actual.astype(object) - expected.astype(object)), float)
    sizes = abs(expected * 1.0)
    wrong = ~(same | (np.isfinite(gaps) & (gaps <= atol + rtol * sizes)))
    if not wrong.any():
        return None
    relation = "close" if rtol or atol else "equal"
    lines = []
    for kind, amounts, limit in (("absolute", gaps, atol), ("relative", gaps / sizes, rtol)):
        amounts = np.where(wrong, amounts, -1)
        index = tuple(map(int, np.unravel_index(amounts.argmax(), wrong.shape)))
        allowed = f" (up to {limit} allowed)" if rtol or atol else ""
        if index:
            lines.append(f"Greatest {kind} difference: {amounts[index]} at index {index}{allowed}")
        else:
            lines.append(f"{kind.capitalize()} difference: {amounts[index]}{allowed}")
    if not wrong.ndim:
        head = f"Scalars are not {relation}!\n\nExpected {expected} but got {actual}."
    else:
        head = (
            f"Tensor-likes are not {relation}!\n\n"
            f"Mismatched elements: {wrong.sum()} / {wrong.size} ({wrong.mean():.1%})"
        )
    return "\n".join([head, *lines])


def _unlike(attribute: str, actual: Any, expected: Any) -> str:
    return f"The values for attribute '{attribute}' do not match: {actual} != {expected}."


def _as_tensors(actual: Any, expected: Any, allow_subclasses: bool) -> list[Tensor]:
    a, b = type(actual), type(expected)
    related = a is b or (allow_subclasses and (issubclass(a, b) or issubclass(b, a)))
    # A parameter goes with any tensor, as a transform's wrapper does.
    related = related or (allow_subclasses and issubclass(a, Tensor) and issubclass(b, Tensor))
    if not (related and isinstance(actual, Tensor | np.ndarray)):
        raise TypeError(f"No comparison pair was able to handle inputs of type {a} and {b}.")
    return [t if isinstance(t, Tensor) else rushlight.tensor(t) for t in (actual, expected)]


def assert_close(
    actual: Any,
    expected: Any,
    *,
    allow_subclasses: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raise AssertionError unless `|actual - expected| <= atol + rtol * |expected|` throughout.

    The tolerances default by dtype. `msg` replaces the message, or is a function of it.
    """
    __tracebackhide__ = True  # for pytest
    if (rtol is None) != (atol is None):
        raise ValueError(
            "Both 'rtol' and 'atol' must be either specified or omitted, but got no "
            f"{'rtol' if rtol is None else 'atol'}."
        )

    def compare(a: Any, b: Any) -> str | None:
        if a is None or b is None:
            return None if a is b else f"None mismatch: {a} is not {b}"
        x, y = _as_number(a), _as_number(b)
        if x is not None and y is not None and isinstance(x, bool) == isinstance(y, bool):
            if isinstance(x, bool):
                return None if x is y else f"Booleans mismatch: {x} is not {y}"
            kinds = [_number_dtype(x), _number_dtype(y)]
            if check_dtype and kinds[0] is not kinds[1]:
                return f"The (d)types do not match: {type(x)} != {type(y)}."
            arrays = [np.asarray(x), np.asarray(y)]
        else:
            a, b = _as_tensors(a, b, allow_subclasses)
            kinds = [a.dtype, b.dtype]
            for name, wanted in (("shape", True), ("device", check_device), ("dtype", check_dtype)):
                if wanted and getattr(a, name) != getattr(b, name):
                    return _unlike(name, getattr(a, name), getattr(b, name))
            if check_stride and a.stride() != b.stride():
                return _unlike("stride()", a.stride(), b.stride())
            if a.is_meta or b.is_meta:
                return None
            arrays = [_values(a), _values(b)]
        limits = [_TOLERANCES.get(kind, (0.0, 0.0)) for kind in kinds]
        relative, absolute = map(max, *limits) if rtol is None or atol is None else (rtol, atol)
        with np.errstate(all="ignore"):
            return _differences(arrays[0], arrays[1], relative, absolute, equal_nan)

    for a, b, path in _leaves(actual, expected):
        if (problem := compare(a, b)) is not None:
            problem += _where(path)
            raise AssertionError(problem if msg is None else msg(problem) if callable(msg) else msg)


def assert_allclose(
    actual: Any,
    expected: Any,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = True,
    msg: str = "",
) -> None:
    """The older, looser form of `assert_close`."""
    actual = rushlight.as_tensor(actual)
    if not isinstance(expected, Tensor):
        expected = rushlight.tensor(expected, dtype=actual.dtype)
    if rtol is None and atol is None:
        loose = {dtypes.float16: (1e-3, 1e-3), dtypes.float32: (1e-4, 1e-5)}
        loose[dtypes.float64] = (1e-5, 1e-8)
        rtol, atol = map(max, *(loose.get(t.dtype, (0.0, 0.0)) for t in (actual, expected)))
    options: dict[str, Any] = {"equal_nan": equal_nan, "check_dtype": False, "msg": msg or None}
    assert_close(actual, expected, rtol=rtol, atol=atol, **options)
