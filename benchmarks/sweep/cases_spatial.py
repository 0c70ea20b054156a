"""Pooling, padding, resizing and sampling. "-last" is channels last, and "-back" the gradient."""

from collections.abc import Callable
from typing import Any

from inputs import noise

#: A million elements, and a quarter of that for the ops that double the height and width.
IMAGES, SMALL = (8, 32, 64, 64), (8, 32, 32, 32)


def case(name: str, *args: Any, shape: Any = IMAGES, last: bool = False, back: bool = False) -> Any:
    def build(m: Any) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        function, x = getattr(m.nn.functional, name), noise(m, *shape)
        x = x.contiguous(memory_format=m.channels_last) if last else x
        if not back:
            return function, (x, *args)
        out = function(x.requires_grad_(), *args)
        return m.autograd.grad, (out, x, out.detach().clone(), True)

    return build


def every_form(label: str, name: str, *args: Any, shape: Any = IMAGES) -> dict[str, Any]:
    return {
        label + "-last" * last + "-back" * back: case(
            name, *args, shape=shape, last=last, back=back
        )
        for last in (False, True)
        for back in (False, True)
    }


CASES = {
    **every_form("max_pool2d", "max_pool2d", 3, 2, 1),
    **every_form("avg_pool2d", "avg_pool2d", 2),
    **every_form("pad-reflect", "pad", (1, 1, 1, 1), "reflect"),
    **every_form("nearest", "interpolate", None, 2, shape=SMALL),
    **every_form("bilinear", "interpolate", None, 2, "bilinear", shape=SMALL),
    "pad-constant": case("pad", (1, 1, 1, 1)),
    "adaptive_avg_pool2d": case("adaptive_avg_pool2d", 7),
    "pixel_shuffle": case("pixel_shuffle", 2),
    "unfold": case("unfold", 3, 1, 1, shape=(4, 32, 32, 32)),
    "grid_sample": lambda m: (
        m.nn.functional.grid_sample,
        (noise(m, *IMAGES), noise(m, 8, 64, 64, 2).tanh(), "bilinear", "zeros", False),
    ),
}
