"""The bottom of dispatch: an op's shape rule, and then its kernel if there is data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from ..kernels.quiet import quiet
from . import geometry
from .devices import CPU, META, device
from .tensor import Spec, Tensor, allocate, from_array, on_storage, without_data

if TYPE_CHECKING:
    from .op import Op

_array_of = attrgetter("_rl_array")
_SINGLE, _SEVERAL = (Tensor, Spec), (list, tuple)


def map_results(function: Callable[[Any], Any], results: Any) -> Any:
    """Apply `function` to an op's tensor or `Spec`, or to each of several."""
    if isinstance(results, _SINGLE):
        return function(results)
    if isinstance(results, _SEVERAL):
        return type(results)([map_results(function, result) for result in results])
    return results


def results_for(op: Op, specs: Any, operands: Sequence[Any]) -> Any:
    """Allocate the results and run the kernel."""
    single = type(specs) is Spec
    first = specs if single else next(filter(None, specs), None)
    if first is not None and first.device is META:
        return map_results(lambda spec: without_data(spec, META), specs)
    if single:
        out: Any = allocate(specs)
        arrays = out._rl_array
    else:
        out = type(specs)([spec and allocate(spec) for spec in specs])
        arrays = [t if t is None else t._rl_array for t in out]
    quiet().run(op.kernel_rule, arrays, *operands, *(() if first is None else first.extra))
    return out


def run_on_arrays(op: Op, args: Sequence[Any]) -> Any:
    """Run an op whose tensors all have data."""
    if op.is_view:
        specs, storage = op.meta_rule(*args), args[0].untyped_storage()
        if type(specs) is Spec:
            return on_storage(storage, specs)
        return [on_storage(storage, spec) for spec in specs]
    operands = op.map_tensors(_array_of, args)
    if op.compute_rule is not None:
        result = quiet().run(op.compute_rule, *operands)
        return from_array(result) if isinstance(result, np.ndarray) else result
    specs = op.meta_rule(*args)
    if op.mutates:
        check_writable(op._opname, args[0])
        _separate(op, operands)
        quiet().run(op.kernel_rule, operands[0], *operands, *specs.extra)
        return args[0]
    return results_for(op, specs, operands)


def check_writable(name: str, t: Tensor) -> None:
    if t._rl_array is not None and not t._rl_array.flags.writeable:
        raise RuntimeError(f"{name}: the tensor views read-only memory; write to a clone of it")


def _separate(op: Op, operands: list[Any]) -> None:
    """Copy any input that the kernel could overwrite before reading it."""
    target = operands[0]

    def separated(array: Any) -> Any:
        overlaps = isinstance(array, np.ndarray) and np.may_share_memory(array, target)
        return array.copy() if overlaps else array

    for position in op.tensor_positions[1:]:
        operands[position] = separated(operands[position])
    for position in op.list_positions:
        operands[position] = list(map(separated, operands[position]))


def _batching_levels(t: Any) -> set[Any]:
    levels = set()
    while (level := getattr(t, "_rl_level", None)) is not None:
        if level.batches:
            levels.add(level)
        t = t._rl_inner
    return levels


def check_batched_write(name: str, target: Tensor, sources: Iterable[Any]) -> None:
    """Refuse to write what varies along a vmap into a tensor that all its members share."""
    own = _batching_levels(target)
    if not all(_batching_levels(source) <= own for source in sources):
        raise RuntimeError(
            f"vmap: {name} cannot write batched values into a tensor that is not batched. Use an "
            "out-of-place form, pass the target to vmap with a batch dimension, or make it from a "
            "batched tensor, as with `x.new_zeros(...)`."
        )


def check_no_repeats(name: str, target: Tensor) -> None:
    """Refuse to write to an expanded tensor."""
    strides = target._rl_strides
    if strides is not None and geometry.repeats_elements(target._rl_shape, strides):
        raise RuntimeError(
            f"{name}: unsupported operation: more than one element of the written-to tensor "
            f"(shape {list(target.shape)}, strides {list(strides)}) refers to a single memory "
            "location. Please clone() the tensor before performing the operation."
        )


def check_no_partial_overlap(name: str, target: Tensor, source: Any) -> None:
    """Refuse a dense input that is shifted or permuted against the dense tensor being written."""
    if source is target or not isinstance(source, Tensor) or target._rl_storage is None:
        return
    if source._rl_storage is not target._rl_storage or not (source.numel() and target.numel()):
        return
    extents = []
    for t in (target, source):
        if not geometry.is_dense(t._rl_shape, t.stride()):
            return
        size = t._rl_dtype.itemsize
        extents.append((t._rl_offset * size, (t._rl_offset + t.numel()) * size))
    (start, stop), (other_start, other_stop) = extents
    if extents[0] == extents[1] and target.stride() == source.stride():
        return
    if start < other_stop and other_start < stop:
        raise RuntimeError(
            f"{name}: unsupported operation: some elements of the input tensor and the written-to "
            "tensor refer to a single memory location. Please clone() the tensor before "
            "performing the operation."
        )


def common_device(op: Op, tensors: Sequence[Tensor]) -> device:
    """The device of the results. A 0-dim CPU tensor goes with any."""
    if all(t.device is CPU for t in tensors):
        return CPU
    strays = any(t.device is CPU and t._rl_shape for t in tensors)
    if (strays or (op.mutates and tensors[0].device is CPU)) and not op.any_device:
        raise RuntimeError(
            f"{op._opname}: Expected all tensors to be on the same device, "
            "but found at least two devices, meta and cpu!"
        )
    return META


def run_without_data(op: Op, args: Sequence[Any], cls: type[Tensor] = Tensor) -> Any:
    """Run only an op's shape rule. The results are of class `cls`."""
    place = common_device(op, op.tensors(args))
    specs = op.meta_rule(*args)
    if op.mutates:
        return args[0]
    if cls is Tensor and type(specs) is Spec and specs.device is CPU and not op.is_view:
        # A factory that takes only a meta tensor's geometry, as in `empty_like(t, device="cpu")`.
        return results_for(op, specs, op.map_tensors(_array_of, args))
    if op.is_view:
        return map_results(lambda spec: on_storage(args[0].untyped_storage(), spec, cls), specs)
    return map_results(lambda spec: without_data(spec, spec.device or place, cls), specs)
