"""Counts the floating-point operations of matrix products and convolutions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from math import prod
from typing import Any, Self

from ..core import pytree
from ..core.modes import TorchDispatchMode
from ..core.table import Packet
from ..core.tensor import Tensor
from ..ops import aten
from .module_tracker import ModuleTracker

__all__ = ["FlopCounterMode", "register_flop_formula"]

Formula = Callable[..., int]
#: For each op, a function of its arguments and of `out_val`, its result.
flop_registry: dict[Any, Formula] = {}


def _on_shapes(formula: Formula) -> Formula:
    def count(*args: Any, out_val: Any = None, **kwargs: Any) -> int:
        args, kwargs, out_shape = pytree.tree_map(
            lambda leaf: leaf.shape if isinstance(leaf, Tensor) else leaf, (args, kwargs, out_val)
        )
        return formula(*args, out_shape=out_shape, **kwargs)

    return count


def register_flop_formula(targets: Any, get_raw: bool = False) -> Callable[[Formula], Formula]:
    """Count one op, or a list of them, by a function of its arguments and of `out_shape`.

    Tensors are passed as their shapes. With `get_raw` they are not, and the result is `out_val`.
    """
    packets = list(targets) if isinstance(targets, list | tuple) else [targets]

    def register(formula: Formula) -> Formula:
        for packet in packets:
            if not isinstance(packet, Packet):
                raise ValueError(f"expected an op such as torch.ops.mylib.foo, not {packet!r}")
            if packet in flop_registry:
                raise RuntimeError(f"duplicate registrations for {packet}")
        flop_registry.update(dict.fromkeys(packets, formula if get_raw else _on_shapes(formula)))
        return formula

    return register


@register_flop_formula([aten.mm, aten.bmm])
def _product(left: Any, right: Any, *_: Any, **__: Any) -> int:
    return int(2 * prod(left) * right[-1])


@register_flop_formula([aten.addmm, aten.baddbmm])
def _added_product(addend: Any, left: Any, right: Any, *_: Any, **__: Any) -> int:
    return _product(left, right)


def _sweep(source: Any, weight: Any, result: Any, transposed: bool) -> int:
    """Each weight is used once at each place: of the result, or if transposed of the source."""
    places = source if transposed else result
    return int(2 * prod(weight) * places[0] * prod(places[2:]))


@register_flop_formula(aten.convolution)
def _convolution(source: Any, weight: Any, *options: Any, out_shape: Any) -> int:
    return _sweep(source, weight, out_shape, transposed=options[4])


@register_flop_formula(aten.convolution_backward)
def _convolution_backward(grad: Any, source: Any, weight: Any, *options: Any, **_: Any) -> int:
    transposed, wanted = options[4], options[-1]
    return int(_sweep(source, weight, grad, transposed) * sum(wanted[:2]))


class _Counting(TorchDispatchMode):
    def __init__(self, counter: FlopCounterMode) -> None:
        self.counter = counter

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        out, counter = func(*args, **(kwargs or {})), self.counter
        packet = getattr(func, "overloadpacket", func)
        if formula := counter.flop_registry.get(packet):
            count = formula(*args, **(kwargs or {}), out_val=out)
            for name in counter.mod_tracker.parents:
                counter.flop_counts[name][packet] += count
        return out


class FlopCounterMode:
    """Counts what its `with` block does, by module and by op. A multiply-add counts as two."""

    def __init__(
        self,
        mods: Any = None,
        depth: int | None = 2,
        display: bool = True,
        custom_mapping: dict[Any, Formula] | None = None,
    ) -> None:
        self.depth, self.display, self.mod_tracker = depth, display, ModuleTracker()
        self.flop_counts = defaultdict[str, Counter[Any]](Counter)
        self.flop_registry = flop_registry | {
            packet: formula if getattr(formula, "_get_raw", False) else _on_shapes(formula)
            for packet, formula in (custom_mapping or {}).items()
        }
        self._mode = _Counting(self)

    def get_total_flops(self) -> int:
        return sum(self.flop_counts.get("Global", Counter()).values())

    def get_flop_counts(self) -> dict[str, dict[Any, int]]:
        """For "Global" and for each module, the count of each op."""
        return {name: dict(counts) for name, counts in self.flop_counts.items()}

    def get_table(self, depth: int | None = None) -> str:
        """The counts as text, for modules down to `depth`."""
        depth = self.depth if depth is None else depth
        total, rows = self.get_total_flops(), [("Module", "FLOP", "% Total")]
        scale = min(max(len(str(total)) - 2, 0) // 3, 4)

        def add(label: str, count: int) -> None:
            amount = f"{count / 1000**scale:.3f}{' KMBT'[scale].strip()}"
            rows.append((label, amount, f"{count / (total or 1):.2%}"))

        for name in sorted(self.flop_counts, key=lambda name: (name != "Global", name)):
            level = 0 if name == "Global" else name.count(".") + 1
            if depth is None or level <= depth:
                add(" " * level + name, sum(self.flop_counts[name].values()))
                for packet, count in self.flop_counts[name].items():
                    add(f"{' ' * level} - {packet}", count)
        widths = [max(map(len, column)) for column in zip(*rows)]
        return "\n".join(f"{a:{widths[0]}}  {b:>{widths[1]}}  {c:>{widths[2]}}" for a, b, c in rows)

    def __enter__(self) -> Self:
        self.flop_counts.clear()
        self.mod_tracker.__enter__()
        self._mode.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._mode.__exit__()
        self.mod_tracker.__exit__()
        if self.display:
            print(self.get_table())
