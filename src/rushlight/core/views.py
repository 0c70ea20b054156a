"""How a view is tied to its base.

Note [Stale views]
Writing to a base, or to one of its views, changes the history of all of them. Only the base's is
rewritten then. Each view remembers the version at which its own was built, and rebuilds it from
its chain of view ops on first use after that version moves.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeAlias

from .geometry import is_dense, repeats_elements
from .graph import Edge, Grads, Node
from .tensor import Spec, Tensor, spec_of

if TYPE_CHECKING:
    from .op import Op

#: View ops, each with its arguments after the first.
Steps: TypeAlias = "tuple[tuple[Op, Sequence[Any]], ...]"


class Origin(Enum):
    """Why a view's history cannot be rebuilt from its chain."""

    NO_GRAD = "was created in no_grad mode"
    MULTIPLE = "is the output of a function that returns multiple views"
    CUSTOM = "was created inside a custom Function"


class View:
    __slots__ = ("base", "chain", "origin", "own_requires_grad", "version")

    def __init__(self, base: Tensor, chain: Any, origin: Origin | None) -> None:
        #: `chain` is (the earlier chain or None, the last step), which a further view can share.
        self.base, self.chain, self.origin = base, chain, origin
        self.version = base._rl_counter[0]
        #: A view requires gradients whenever its base does. This is its own flag, as a leaf.
        self.own_requires_grad = False

    @property
    def steps(self) -> Steps:
        steps, chain = [], self.chain
        while chain is not None:
            chain, step = chain
            steps.append(step)
        return tuple(reversed(steps))

    @steps.setter
    def steps(self, steps: Steps) -> None:
        self.chain = None
        for step in steps:
            self.chain = self.chain, step


def tie(out: Tensor, source: Tensor, step: tuple[Op, Sequence[Any]], origin: Origin | None) -> None:
    """Record that `out` is a view of `source`."""
    parent = source._rl_view
    if parent is None:
        out._rl_view = View(source, (None, step), origin)
        out._rl_requires_grad = source._rl_requires_grad
    else:
        out._rl_view = View(parent.base, (parent.chain, step), origin or parent.origin)
        out._rl_requires_grad = parent.base._rl_requires_grad


def views_of(base: Tensor) -> list[Tensor]:
    storage = base._rl_storage
    if storage is None:
        return []
    return [t for t in storage._tensors() if t._rl_view is not None and t._rl_view.base is base]


def share_requires_grad(base: Tensor) -> None:
    """Tell a base's views that its flag has changed."""
    for t in views_of(base):
        assert t._rl_view
        own = t._rl_view.own_requires_grad or t._rl_edge is not None
        t._rl_requires_grad = own or base._rl_requires_grad


def replay(steps: Steps, t: Tensor) -> Tensor:
    for op, rest in steps:
        t = op.apply(t, *rest)
    return t


def copy_laid_out(t: Tensor, spec: Spec) -> Tensor:
    """A copy of `t` with a base's strides and offset, on which its views' chains replay."""
    if spec.strides is not None and repeats_elements(spec.shape, spec.strides):
        return t.new_empty(spec.shape).copy_(t)  # its elements differ, so they cannot share memory
    if spec.offset == 0 and is_dense(spec.shape, spec.stride()):
        return t.new_empty_strided(spec.shape, spec.stride()).copy_(t)
    # `as_strided` can show the gaps.
    room = t.new_zeros(spec.bytes_needed() // spec.dtype.itemsize)
    return room.as_strided(spec.shape, spec.stride(), spec.offset).copy_(t)


def check_rebase(t: Tensor, direct: bool) -> None:
    """Refuse to give a new history to a view whose old one was not a plain chain of view ops."""
    assert t._rl_view
    origin = t._rl_view.origin
    if origin is None:
        return
    subject = f"Output {t._rl_edge[1]} of {t._rl_edge[0].name()}" if t._rl_edge else "A view"
    what = "is being" if direct else "its base or another view of its base has been"
    raise RuntimeError(
        f"{subject} {origin.value} and {what} modified inplace with grad mode enabled, which would "
        "give wrong gradients. Clone the view first, or use the out-of-place form of the update."
    )


def check_in_place(name: str, t: Tensor) -> None:
    """Refuse a write, with gradients in play, that autograd could not follow."""
    view = t._rl_view
    if view is not None:
        check_rebase(t, direct=True)
        if view.base._rl_requires_grad and view.base._rl_edge is None:
            raise RuntimeError(
                f"{name}: a view of a leaf Variable that requires grad is being used in an "
                "in-place operation. Write inside `with torch.no_grad():`, or to a clone."
            )
    is_leaf = t._rl_edge is None and (view is None or not view.base._rl_requires_grad)
    if t._rl_requires_grad and is_leaf:
        raise RuntimeError(
            f"{name}: a leaf Variable that requires grad is being used in an in-place operation. "
            "Write inside `with torch.no_grad():`, or to a clone."
        )


class ViewWrite(Node):
    """The history of a base after a write to its view.

    The gradient of the view's elements goes to the write, and the rest to the earlier base.
    """

    __slots__ = ("_base", "_steps")

    def __init__(self, earlier: Edge | None, write: Edge, view: View) -> None:
        self._base, self._steps = spec_of(view.base), view.steps
        self._connect((earlier, write))

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        if grads[0] is None:
            return None, None
        rest = copy_laid_out(grads[0], self._base)
        window = replay(self._steps, rest)
        written = window.clone()
        # Where a view repeats an element, its copies share that element's gradient.
        for dim, (size, stride) in enumerate(zip(window.shape, window.stride())):
            if stride == 0 and size > 1:
                written, window = written / size, window.narrow(dim, 0, 1)
        window.zero_()
        return rest, written

    def name(self) -> str:
        return "CopySlices"
