"""How tensors print. It reads arrays directly, so that no mode or trace sees an op."""

from __future__ import annotations

import dataclasses
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import devices, dtypes
from ..core.dispatch import release
from ..core.state import before_reading
from ..core.tensor import Tensor
from ..kernels import casts
from ..kernels.quiet import quiet
from .namespace import function, method


@dataclasses.dataclass(frozen=True)
class _Options:
    precision: int = 4
    threshold: float = 1000
    edgeitems: int = 3
    linewidth: int = 80
    sci_mode: bool | None = None


_PROFILES = {
    "default": _Options(),
    "short": _Options(precision=2, edgeitems=2),
    "full": _Options(threshold=math.inf),
}
_options = _PROFILES["default"]


@function()
def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Choose how tensors print.

    A tensor of more than `threshold` elements shows `edgeitems` at each end of each dimension.
    `profile` ("default", "short" or "full") sets everything that is not given. `sci_mode` is set
    by every call: None chooses the notation by the values.
    """
    global _options
    if profile is not None and profile not in _PROFILES:
        raise ValueError(f"profile must be one of {', '.join(_PROFILES)}, not {profile!r}")
    changes: dict[str, Any] = {"sci_mode": sci_mode}
    for name, count in (("precision", precision), ("edgeitems", edgeitems)):
        if count is not None:
            changes[name] = operator.index(count)
            if count < 0:
                raise ValueError(f"{name} must not be negative, but is {count}")
    for name, limit in (("threshold", threshold), ("linewidth", linewidth)):
        if limit is not None:
            changes[name] = float(limit)
    _options = dataclasses.replace(_options if profile is None else _PROFILES[profile], **changes)


def _real_texts(values: np.ndarray) -> tuple[list[str], int]:
    """Each float in the one notation that suits them all, and the width of their column."""
    telling = np.isfinite(values) & (values != 0)
    sizes = np.abs(values[telling])
    whole = bool((sizes == np.ceil(sizes)).all())
    scientific = bool(sizes.size) and _options.sci_mode
    if scientific is None:
        least, most = sizes.min(), sizes.max()
        scientific = most / least > 1000 or most > 1e8 or least < 1e-4
    if scientific:
        style = f".{_options.precision}e"
    else:
        style = "#.0f" if whole else f".{_options.precision}f"
    texts = [format(value, style) for value in values.tolist()]
    # Zeros, infinities and NaN do not widen the column.
    return texts, max((len(text) for text, tells in zip(texts, telling) if tells), default=1)


def _texts(values: np.ndarray, dtype: dtypes.dtype) -> tuple[list[str], int]:
    """Each element of a vector, padded, and the width to allow for one."""
    if dtype.is_complex:
        values = casts.cast(values, dtypes.complex128._numpy)
        (reals, left), (imaginaries, right) = _real_texts(values.real), _real_texts(values.imag)
        pairs = zip(reals, imaginaries)
        texts = [f"{a:>{left}}{'' if b[0] == '-' else '+'}{b}j" for a, b in pairs]
        return texts, left + right + 1
    if dtype.is_floating_point:
        texts, width = _real_texts(casts.cast(values, dtypes.float64._numpy))
    else:
        texts = list(map(str, values.tolist()))
        width = max(map(len, texts))
    return [text.rjust(width) for text in texts], width


def _nest(cells: Any, cut: Sequence[bool], width: int, indent: int) -> str:
    """Nested lists of texts in brackets, with an ellipsis in each dimension that was cut."""
    depth = len(cut)
    if not depth:
        return str(cells)
    parts = [_nest(cell, cut[1:], width, indent + 1) for cell in cells]
    if cut[0]:
        parts.insert(len(parts) // 2, " ..." if depth == 1 else "...")
    if depth == 1:
        room = min(_options.linewidth - indent, len(parts) * (width + 2))
        count = max(int(room // (width + 2)), 1)
        parts = [", ".join(parts[start : start + count]) for start in range(0, len(parts), count)]
    separator = "," + "\n" * max(depth - 1, 1) + " " * (indent + 1)
    return f"[{separator.join(parts)}]"


def _contents(array: np.ndarray, dtype: dtypes.dtype, indent: int) -> str:
    edge = _options.edgeitems
    cut = [array.size > _options.threshold and size > 2 * edge for size in array.shape]
    if any(cut):
        kept = [
            [*range(edge), *range(size - edge, size)] if is_cut else range(size)
            for size, is_cut in zip(array.shape, cut)
        ]
        array = array[np.ix_(*kept)]
    texts, width = _texts(array.reshape(-1), dtype)
    return _nest(np.array(texts, object).reshape(array.shape).tolist(), cut, width, indent)


def _history_note(t: Tensor) -> list[str]:
    try:
        node = t.grad_fn
    except RuntimeError:  # a view whose history cannot be rebuilt must still print
        return ["grad_fn=<Invalid>"]
    if node is not None:
        return [f"grad_fn=<{node.name()}>"]
    return ["requires_grad=True"] if t._rl_requires_grad else []


def _with_notes(text: str, notes: list[str], indent: int) -> str:
    """Append `name=value` notes, starting a new line wherever one would not fit."""
    column = len(text.rpartition("\n")[2]) + 2
    for note in notes:
        column += len(note) + 2
        if column > _options.linewidth:
            text, column = f"{text},\n{' ' * indent}{note}", indent + len(note)
        else:
            text = f"{text}, {note}"
    return text + ")"


@method("__repr__")
def _describe(self: Tensor, *, tensor_contents: str | None = None) -> str:
    t = release(self)
    before_reading("printing")
    array, dtype, size = t._rl_array, t._rl_dtype, f"size={tuple(t._rl_shape)}"
    # `Parameter` itself puts a line of its own above a plain tensor's text.
    is_plain = type(t) is Tensor or vars(type(t)).get("_rl_mark") == "_is_param"
    opening = "tensor(" if is_plain or t._rl_level is not None else f"{type(t).__name__}("
    notes = [] if t.device is devices.CPU else [f"device='{t.device}'"]
    # The dtype goes unsaid where the text, read back, would give it.
    implied = [dtypes.defaults.floating]
    if array is None:
        body = "..."
        notes.append(size)
    elif not array.size:
        body = "[]"
        notes += [size] if array.ndim != 1 else []
    else:
        implied += [dtypes.int64, dtypes.bool_, dtypes.defaults.floating.to_complex()]
        if array.ndim and array.size > _options.threshold and not _options.edgeitems:
            body = "[...]"
        else:
            body = quiet().run(_contents, array, dtype, len(opening))
        notes += [] if _options.edgeitems else [size]
    if t._rl_level is not None:
        notes += [f"dtype={dtype}", f"inside={t._rl_level.name!r}"]
    elif dtype not in implied:
        notes.append(f"dtype={dtype}")
    text = opening + (body if tensor_contents is None else tensor_contents)
    text = _with_notes(text, notes + _history_note(t), len(opening))
    is_parameter = getattr(t, "_rl_mark", None) == "_is_param" or getattr(t, "_is_param", False)
    return f"Parameter({text})" if is_parameter and not is_plain else text
