"""The backward pass's loop over usual nodes, as a builtin. See Note [Replay] in `replay.py`.

It does what `_Pass.run`, `_Pass.send` and the quickest case of `OpNode._backward` do.
"""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush
from typing import Any

from ..jit import objects
from ..jit.language import Value, Variable, loop, python_api, repeat_while, type_of, when
from ..jit.objects import Call, Known, field, integer, is_nonzero, items, length, list_items, shared
from .engine import conform
from .graph import Node
from .history import OpNode
from .state import State
from .tensor import Tensor

_KNOWN: dict[str, Any] = {
    "none": None, "false": False, "empty": (), "OpNode": OpNode, "heappop": heappop,
    "heappush": heappush, "conform": conform, "backward": OpNode._backward, "shape": "_rl_shape",
    "dtype": "_rl_dtype", "is_complex": "is_complex", "all_rules": "all_rules",
}  # fmt: skip


def _get(call: Call, thing: Value, name: Value) -> Value:
    return call.own(python_api("PyObject_GetAttr", thing, name))


def _item(call: Call, sequence: Value, place: Value | int) -> Value:
    return call.own(python_api("PySequence_GetItem", sequence, place))


def _size(call: Call, sequence: Value) -> Value:
    size = python_api("PySequence_Size", sequence)
    with when(size < 0):
        call.give(0)
    return size


def _gradients(call: Call, known: Known, node: Value, grads: Value, state: Value) -> Value:
    saved, guards = (call.hold(field(node, OpNode, name)) for name in ("_saved", "_guards"))
    grad, results = _item(call, grads, 0), Variable(0)
    rules = _get(call, field(node, OpNode, "_plan"), known.all_rules)
    quick = Variable((saved != known.none) & (grad != known.none) & (rules != known.none))
    with when(quick.get()):
        is_complex = _get(call, _get(call, grad, known.dtype), known.is_complex)
        quick.set(
            (is_complex == known.false) & (field(state, State, "grad_enabled") == known.false)
        )
    for place in loop(_size(call, guards)):
        mark = call.mark()
        guard = items(_item(call, guards, place))
        version = list_items(field(guard[0], Tensor, "_rl_counter"))[0]
        quick.set(quick.get() & (integer(version) == integer(guard[1])))
        call.release(mark)
    with when(quick.get()):
        results.set(call.call(rules, grad, grads, saved))
    with when(~quick.get()):
        results.set(call.call(known.backward, node, grads, call.hold(field(node, Node, "_edges"))))
    return results.get()


def _send(call: Call, known: Known, source: Value, edge: Value, grad: Value) -> None:
    queue, waiting, fitted = call.arguments[0], call.arguments[1], Variable(grad)
    node, index, shape, dtype = (items(edge)[n] for n in range(4))
    with when(grad != known.none):
        equal = python_api("PyObject_RichCompareBool", _get(call, grad, known.shape), shape, 2)
        call.check(equal & 2)  # which -1 has
        with when(~is_nonzero(equal) | (_get(call, grad, known.dtype) != dtype)):
            fitted.set(call.call(known.conform, source, grad, edge))
    held = Variable(python_api("PyDict_GetItem", waiting, node))
    with when(held.get() == 0):
        held.set(call.new_list())
        for _ in loop(integer(field(node, Node, "_count"))):
            call.append(held.get(), known.none)
        call.check(python_api("PyDict_SetItem", waiting, node, held.get()))
        call.call(known.heappush, queue, call.new_tuple(field(node, Node, "_priority"), node))
    with when(grad != known.none):
        earlier = _item(call, call.hold(held.get()), integer(index))
        with when(earlier != known.none):
            fitted.set(call.own(python_api("PyNumber_Add", earlier, fitted.get())))
        call.check(python_api("PyList_SetItem", held.get(), integer(index), shared(fitted.get())))


def run_usual_nodes(call: Call) -> None:
    """Takes the queue, the waiting gradients, `retain_graph` and the state.

    It returns once the queue is empty, or starts with a node that is not an op's or has hooks.
    """
    known = Known(call.owner, _KNOWN)
    queue, waiting, retain, state = (call.arguments[n] for n in range(4))
    with repeat_while(lambda: length(queue) != 0):
        node = items(list_items(queue)[0])[1]
        with when((type_of(node) != known.OpNode) | (field(node, Node, "_hooks") != known.none)):
            call.give(shared(known.none))
        call.call(known.heappop, queue)
        grads = call.own(python_api("PyObject_GetItem", waiting, node))
        call.check(python_api("PyDict_DelItem", waiting, node))
        edges = call.hold(field(node, Node, "_edges"))
        results = _gradients(call, known, node, grads, state)
        for place in loop(_size(call, edges)):
            mark = call.mark()
            with when((edge := _item(call, edges, place)) != known.none):
                _send(call, known, node, edge, _item(call, results, place))
            call.release(mark)
        with when((retain == known.false) & (_size(call, field(node, OpNode, "_guards")) != 0)):
            objects.set_field(node, OpNode, "_saved", known.none)
            objects.set_field(node, OpNode, "_guards", known.empty)
        call.release(0)
    call.give(shared(known.none))


def compiled() -> Callable[..., None]:
    return objects.native_method(run_usual_nodes)(tuple(_KNOWN.values()))
