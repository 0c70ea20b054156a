"""The `ctx` of a custom Function, which is also its node in the backward graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from ...core.dispatch import release
from ...core.graph import Edge, Grads, Node
from ...core.history import freed, overwritten, twin
from ...core.saved import Packed
from ...core.tensor import Spec, Tensor
from ...ops.namespace import FUNCTIONS


def _check_tensors(name: str, values: Sequence[Any], optional: bool = False) -> None:
    for position, value in enumerate(values):
        if not isinstance(value, Tensor) and not (optional and value is None):
            raise (TypeError if optional else RuntimeError)(
                f"{name} can only take Tensors, but argument {position} is of type "
                f"{type(value).__name__}. Keep other values as attributes of `ctx`."
            )


class Saved(NamedTuple):
    tensor: Tensor | Packed | None
    version: int
    #: Which result it is. A result is held without its history, which would be a reference cycle.
    result: int | None


class FunctionCtx(Node):
    """Carries what a Function's `forward` leaves for its `backward` and `jvp`."""

    #: For each argument of `forward`, whether it is a tensor that requires gradients.
    needs_input_grad: tuple[bool, ...]

    _forward_cls: ClassVar[Any]
    # Users keep their own attributes here too, hence the prefix.
    _rl_call: Any  # the rules
    _rl_transformed = False  # whether a transform made it
    _rl_is_tensor: Sequence[bool] = ()  # for each argument
    _rl_results: Sequence[Spec | None] = ()
    _rl_to_save: Sequence[Tensor | None] = ()
    _rl_for_jvp: Sequence[Tensor | None] = ()
    _rl_saved: Sequence[Saved] | None = ()  # None once released
    _rl_dirty: Sequence[Tensor] = ()
    _rl_constant: Sequence[Tensor] = ()
    _rl_materialize = True

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keep tensors for `backward`, which finds them in `saved_tensors`."""
        _check_tensors("save_for_backward", tensors, optional=True)
        self._rl_to_save = tensors

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        """Keep tensors for `jvp`, which finds them in `saved_tensors`."""
        _check_tensors("save_for_forward", tensors, optional=True)
        self._rl_for_jvp = tensors

    def mark_dirty(self, *args: Tensor) -> None:
        """Declare the inputs that `forward` has written to. It must return them too."""
        _check_tensors("mark_dirty", args)
        self._rl_dirty = args

    def mark_non_differentiable(self, *args: Tensor) -> None:
        """Declare the results that need no gradients."""
        _check_tensors("mark_non_differentiable", args)
        self._rl_constant = args

    def set_materialize_grads(self, value: bool) -> None:
        """Choose whether an absent gradient or tangent arrives as zeros (the default) or None."""
        if not isinstance(value, bool):
            raise TypeError(f"set_materialize_grads takes a bool, not {type(value).__name__}")
        self._rl_materialize = value

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        """What `save_for_backward` kept; or inside `jvp`, what `save_for_forward` kept."""
        if self._rl_for_jvp:
            return tuple(self._rl_for_jvp)
        if self._rl_saved is None:
            raise freed(self)
        tensors = []
        for position, (t, version, result) in enumerate(self._rl_saved):
            if isinstance(t, Packed):
                t = t.unpack(self.name(), f"saved_tensors[{position}]")
            elif t is not None and t._rl_counter[0] != version:
                raise overwritten(self.name(), f"saved_tensors[{position}]", t, version)
            if t is not None and result is not None:
                t = twin(t)
                t._rl_edge, t._rl_requires_grad = (self, result, t._rl_shape, t._rl_dtype), True
            tensors.append(t if t is None else release(t))
        return tuple(tensors)

    def _release(self) -> None:
        if self._rl_saved:
            self._rl_saved = None

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        if self._rl_materialize:
            grads = [
                _zeros(spec) if grad is None and spec is not None else grad
                for grad, spec in zip(grads, self._rl_results)
            ]
        name, is_tensor = type(self).__name__, self._rl_is_tensor
        returned = self._rl_call.backward(self, *grads)
        results = one_each(f"function {name}", "gradients", returned, len(is_tensor))
        for position, (result, expected) in enumerate(zip(results, is_tensor), 1):
            if result is not None and not expected:
                raise RuntimeError(
                    f"function {name} returned a gradient different than None at position "
                    f"{position}, but the corresponding forward input was not a Variable"
                )
        return [result for result, expected in zip(results, is_tensor) if expected]


def _zeros(spec: Spec) -> Tensor:
    return FUNCTIONS["zeros"](spec.shape, dtype=spec.dtype, device=spec.device)


def one_each(who: str, what: str, returned: Any, count: int) -> Sequence[Tensor | None]:
    """What a user's rule returned, as `count` tensors or Nones. Surplus Nones are dropped."""
    results = returned if isinstance(returned, tuple) else (returned,)
    if len(results) < count or any(result is not None for result in results[count:]):
        raise RuntimeError(
            f"{who} returned an incorrect number of {what} (expected {count}, got {len(results)})"
        )
    for result in results:
        if result is not None and not isinstance(result, Tensor):
            raise TypeError(f"{who}: expected Variable or None (got {type(result).__name__})")
    return results[:count]
