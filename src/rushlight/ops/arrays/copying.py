"""For each view, such as `t`, the function that copies what it would show, such as `t_copy`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...core.devices import contiguous_format
from ...core.tensor import Tensor
from ...kernels.indexing import OutOfBounds
from .. import complex_numbers, slices, strided, views
from ..checks import check_tensors
from ..namespace import function, public

_VIEWS: dict[str, Callable[..., Any]] = {
    "alias": views.alias,
    "as_strided": strided.as_strided,
    "detach": views.detach,
    "diagonal": strided.diagonal,
    "expand": views.expand,
    "permute": views.permute,
    "select": slices.select,
    "slice": slices.slice_op,
    "split": slices.split,
    "split_with_sizes": slices.split_with_sizes,
    "squeeze": views.squeeze,
    "t": views.t,
    "transpose": views.transpose,
    "unbind": slices.unbind,
    "unfold": strided.unfold,
    "unsqueeze": views.unsqueeze,
    "view": views.view,
    "view_as_complex": complex_numbers.view_as_complex,
    "view_as_real": complex_numbers.view_as_real,
}


def _publish(name: str, view: Callable[..., Any]) -> None:
    def form(input: Tensor, *args: Any, **kwargs: Any) -> Any:
        check_tensors(form.__name__, input)
        # A copy has no need of strides that allow the view.
        shown = view(input.contiguous() if name == "view" else input, *args, **kwargs)
        if isinstance(shown, tuple):
            return tuple(t.clone(memory_format=contiguous_format) for t in shown)
        return shown.clone(memory_format=contiguous_format)

    form.__name__ = form.__qualname__ = f"{name}_copy"
    form.__doc__ = f"A contiguous copy of what `{name}` would show."
    function(out=True)(form)


for _name, _view in _VIEWS.items():
    _publish(_name, _view)


@public(out=True)
def narrow_copy(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """A contiguous copy of what `narrow` would show."""
    check_tensors("narrow_copy", input)
    try:
        return input.narrow(dim, start, length).clone(memory_format=contiguous_format)
    except IndexError as error:
        raise OutOfBounds(*error.args) from None


@function()
def fill(input: Tensor, value: Any) -> Tensor:
    """A tensor like `input` that holds `value`, a number or a 0-dim tensor, everywhere."""
    check_tensors("fill", input)
    return input.clone().fill_(value)
