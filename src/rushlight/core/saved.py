"""Hooks that keep, in place of a tensor that autograd saves, anything that can bring it back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .graph import Edge, Grads
from .history import OpNode, edge_of, freed, overwritten, twin
from .state import HOOKS_IN_USE, local, override
from .tensor import Tensor


class saved_tensors_hooks:
    """In this block, autograd keeps `pack_hook(tensor)`, and later reads `unpack_hook` of that."""

    #: Whether `unpack_hook` computes the tensor again, and so relies on nothing being overwritten.
    _recomputes = False

    def __init__(
        self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]
    ) -> None:
        for hook in (pack_hook, unpack_hook):
            if not callable(hook):
                raise TypeError(f"a hook must be callable, not {type(hook).__name__}")
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook
        self._outer: list[Any] = []

    def __enter__(self) -> None:
        if local.state.hooks_refusal is not None:
            raise RuntimeError(local.state.hooks_refusal)
        self._outer.append(local.state.saved_hooks)
        HOOKS_IN_USE.append(None)
        local.state.saved_hooks = self

    def __exit__(self, *_: object) -> None:
        local.state.saved_hooks = self._outer.pop()
        HOOKS_IN_USE.pop()

    def _applies(self) -> bool:
        """Whether to pack what is being saved. A transform's own history is never packed."""
        levels = local.state.levels
        if levels and not self._recomputes:
            raise RuntimeError(
                f"{levels[-1].name}: function transforms don't yet support saved tensor hooks"
            )
        return not levels

    def _pack_node(self, node: OpNode) -> OpNode:
        return _PackedNode(node, self) if self._applies() else node


class Packed:
    """A saved tensor's history, tangent and version, without its values."""

    __slots__ = ("counter", "edge", "handle", "recomputes", "tangent", "unpack_hook", "version")

    def __init__(self, t: Tensor, hooks: saved_tensors_hooks) -> None:
        self.unpack_hook, self.recomputes = hooks.unpack_hook, hooks._recomputes
        self.counter, self.version = t._rl_counter, t._rl_counter[0]
        self.edge = edge_of(t) if t._rl_requires_grad else None
        dual = local.state.dual
        self.tangent = dual and dual._link(t)
        with override(grad_enabled=False, saved_hooks=None):
            self.handle = hooks.pack_hook(t)
        if t._rl_counter[0] != self.version:
            raise RuntimeError("A saved tensor pack hook is modifying its input in place.")

    def unpack(self, owner: str, role: str) -> Tensor:
        found = self.unpack_hook(self.handle)
        if not isinstance(found, Tensor):
            raise TypeError(
                "Output of saved tensor unpack_hook expected to be a Tensor but got result of type "
                f"{type(found).__name__}"
            )
        t = twin(found)
        if self.recomputes or t._rl_counter is self.counter:  # a copy is safe from later writes
            t._rl_counter = self.counter
            if self.counter[0] != self.version:
                raise overwritten(owner, role, t, self.version)
        t._rl_edge, t._rl_requires_grad = self.edge, self.edge is not None
        if self.tangent is not None:
            t._rl_more().tangent = self.tangent
        return t


def _map_saved(kind: type, function: Callable[[Any], Any], values: Sequence[Any]) -> list[Any]:
    return [
        _map_saved(kind, function, v) if type(v) is list
        else function(v) if isinstance(v, kind)
        else v
        for v in values
    ]  # fmt: skip


class _PackedNode(OpNode):
    """An op's node whose saved tensors are `Packed`."""

    __slots__ = ("_roles",)

    def __init__(self, node: OpNode, hooks: saved_tensors_hooks) -> None:
        roles = {id(t): role for t, _, role in node._guards}
        self._roles: dict[Packed, str] = {}

        def pack(t: Tensor) -> Packed:
            packed = Packed(t, hooks)
            self._roles[packed] = roles.get(id(t), "an operand")
            return packed

        self._plan, self._guards = node._plan, ()
        self._saved = _map_saved(Tensor, pack, node._saved)
        self._connect(node._edges, node._count)

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        if self._saved is None:
            raise freed(self)
        name = self.name()
        saved = tuple(_map_saved(Packed, lambda p: p.unpack(name, self._roles[p]), self._saved))
        plain = OpNode()
        plain._plan, plain._guards, plain._edges = self._plan, (), self._edges
        plain._saved = self._with_history(saved) if local.state.grad_enabled else saved
        return plain._backward(grads, edges)

    def _saved_result_changed(self) -> None:
        for packed, role in self._roles.items():
            if role == "out":
                packed.version = packed.counter[0]

    def _release(self) -> None:
        self._saved, self._roles = None, {}
