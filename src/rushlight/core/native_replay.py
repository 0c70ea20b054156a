"""The builtin that follows recipes. See Note [Replay] in `replay.py`.

It does what the Python forms in `plans.py`, `view_plans.py` and `history.py` do, field for field.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..jit import objects
from ..jit.builder import active
from ..jit.language import (
    ArrayHeader,
    Operand,
    Pointer,
    Value,
    Variable,
    float64,
    int64,
    loop,
    python_api,
    repeat_while,
    scratch,
    type_of,
    when,
)
from ..jit.objects import Call, Known, field, integer, is_nonzero, items, length, list_items, shared
from ..jit.values import select
from ..kernels.quiet import quiet
from . import devices, dtypes, replay
from .geometry import Size
from .graph import next_priority
from .history import OpNode, edge_of, twin
from .replay import Function, History, Recipe, Result, Saved
from .state import HOOKS_IN_USE, State, local
from .storage import PRUNE_AT, UntypedStorage
from .tensor import Tensor, spec_of
from .views import View

# A call with more of any of these goes to Python.
_MOST_WORDS, _MOST_PENDING, _MOST_ARRAYS = 256, 64, 32
_WRITEABLE = 0x400

_KNOWN: dict[str, Any] = {
    "none": None, "true": True, "false": False, "ellipsis": ..., "zero": 0, "one": 1,
    "int": int, "float": float, "bool": bool, "str": str, "tuple": tuple, "list": list,
    "slice": slice, "ndarray": np.ndarray, "Size": Size, "Tensor": Tensor, "View": View,
    "Storage": UntypedStorage, "OpNode": OpNode, "dtype": dtypes.dtype, "device": devices.device,
    "memory_format": devices.memory_format, "cpu": devices.CPU, "prune_at": PRUNE_AT,
    "local": local, "state": "state", "defaults": dtypes.defaults, "floating": "floating",
    "plain": "_rl_plain", "quiet": quiet(), "hooks": HOOKS_IN_USE, "edge_of": edge_of,
    "twin": twin, "spec_of": spec_of, "next_priority": next_priority,
    "prune": UntypedStorage._prune, "nbytes": "nbytes",
}  # fmt: skip


class _Stack:
    """Words on the native stack. A call that overfills them goes to Python."""

    def __init__(self, call: Call, room: int) -> None:
        self._call, self._room = call, room
        self.words, self.count = scratch(int64, room), Variable(0)

    def push(self, *words: Operand) -> None:
        count = self.count.get()
        with when(count > self._room - len(words)):
            self._call.jump("fallback")
        for place, word in enumerate(words):
            self.words[count + place] = word
        self.count.set(count + len(words))

    def push_reversed(self, words: Pointer, count: Value) -> None:
        for place in loop(count):
            self.push(words[count - 1 - place])

    def pop(self) -> Value:
        self.count.set(self.count.get() - 1)
        return self.words[self.count.get()]


def _of(t: Value, name: str) -> Value:
    return field(t, Tensor, f"_rl_{name}")


def _version(t: Value) -> Value:
    return list_items(_of(t, "counter"))[0]


class _Replay:
    def __init__(self, call: Call) -> None:
        self.call, self.known = call, Known(field(call.owner, Function, "known"), _KNOWN)
        #: A place for the result's array, and then that of each tensor among the arguments.
        self.arrays = _Stack(call, _MOST_ARRAYS)
        self.arrays.push(0)

    def describe(self) -> Value:
        """The key of the call, as bytes."""
        call, known = self.call, self.known
        state = call.own(python_api("PyObject_GetAttr", known.local, known.state))
        placed = length(field(state, State, "devices")) != 0
        with when((field(state, State, "plain") != known.true) | placed):
            call.jump("fallback")
        enabled = field(state, State, "grad_enabled")
        with when((enabled != known.true) & (enabled != known.false)):
            call.jump("fallback")
        key, pending = _Stack(call, _MOST_WORDS), _Stack(call, _MOST_PENDING)
        key.push(enabled, call.own(python_api("PyObject_GetAttr", known.defaults, known.floating)))
        pending.push_reversed(call.arguments, call.count)
        call.place("next")
        with repeat_while(lambda: pending.count.get() > 0):
            thing = pending.pop()
            cls = type_of(thing)
            with when(cls != known.Tensor):
                self._describe_other(thing, cls, key, pending)
            self._describe_tensor(thing, key)
        size = key.count.get() * 8
        return call.own(python_api("PyBytes_FromStringAndSize", key.words.address, size))

    def _describe_other(self, thing: Value, cls: Value, key: _Stack, pending: _Stack) -> None:
        """Goes on to the next argument, unless this one is a plain subclass of Tensor."""
        call, known = self.call, self.known
        with when(cls == known.int):
            overflow = scratch(int64, 1)
            overflow[0] = 0
            key.push(cls, python_api("PyLong_AsLongLongAndOverflow", thing, overflow.address))
            with when(overflow[0] != 0):
                call.jump("fallback")
            call.jump("next")
        is_list = cls == known.list
        with when((cls == known.tuple) | (cls == known.Size) | is_list):
            first = Variable(items(thing).address)
            with when(is_list):
                first.set(list_items(thing).address)
            key.push(cls, length(thing))
            pending.push_reversed(Pointer(first.get(), int64), length(thing))
            call.jump("next")
        constant = (thing == known.none) | (thing == known.ellipsis)
        for name in ("bool", "str", "dtype", "device", "memory_format"):
            constant = constant | (cls == getattr(known, name))
        with when(constant):
            key.push(cls, thing)
            call.jump("next")
        with when(cls == known.float):
            number = Value(active().call("PyFloat_AsDouble", "double", thing.argument), float64)
            key.push(cls, number.view(int64))
            call.jump("next")
        with when(cls == known.slice):
            key.push(cls)
            bounds = Pointer(thing + object.__basicsize__, int64)
            pending.push(bounds[2], bounds[1], bounds[0])
            call.jump("next")
        is_tensor = is_nonzero(python_api("PyType_IsSubtype", cls, known.Tensor))
        with when(~is_tensor | (python_api("_PyType_Lookup", cls, known.plain) != known.true)):
            call.jump("fallback")

    def _describe_tensor(self, t: Value, key: _Stack) -> None:
        call, known, array = self.call, self.known, _of(t, "array")
        with when(array == 0):
            call.jump("fallback")
        with when(type_of(array) != known.ndarray):
            call.jump("fallback")
        # Another thread may give the tensor new memory while a kernel has released the GIL.
        self.arrays.push(call.hold(array))
        header, strides = ArrayHeader(array), _of(t, "strides")
        strided, wanted = strides != known.none, _of(t, "requires_grad") != known.false
        key.push(_of(t, "dtype"), header.ndim * 4 + strided.to(int64) * 2 + wanted.to(int64))
        for axis in loop(header.ndim):
            key.push(header.shape[axis])
        with when(strided):
            for axis in loop(length(strides)):
                key.push(integer(items(strides)[axis]))

    def tensor(self, array: Value, result: Value, **others: Value) -> Value:
        known = self.known
        fields = {name: field(result, Result, name) for name in ("shape", "strides", "dtype")}
        fields |= dict.fromkeys(("storage", "edge", "grad", "view", "extras"), known.none)
        fields |= {"array": array, "offset": known.zero, "requires_grad": known.false, **others}
        named = {f"_rl_{name}": value for name, value in fields.items()}
        return self.call.new(known.Tensor, Tensor, **named)

    def array(self, result: Value, data: Operand = 0, flags: Operand = 0) -> Value:
        numbers = _numbers(result)
        ndim, sizes = numbers[replay.NDIM], numbers.at(replay.SIZES)
        strides = select(numbers[replay.STRIDED] != 0, sizes.at(ndim).address, 0)
        dtype = shared(field(result, Result, "numpy_dtype"))
        arguments = self.known.ndarray, dtype, ndim, sizes.address, strides, data, flags, 0
        return self.call.own(python_api("PyArray_NewFromDescr", *arguments))

    def compute(self, recipe: Value) -> Value:
        """Make a new tensor or a tuple of them, and run the kernel."""
        call, known, arrays = self.call, self.known, self.arrays
        results, several = field(recipe, Recipe, "results"), _is_several(recipe, known)
        out, count = Variable(0), arrays.count.get()
        with when(several):
            out.set(call.own(python_api("PyTuple_New", length(results))))
            arrays.words[0] = call.new_list()
        for place in loop(length(results)):
            result, made, array = items(results)[place], *map(Variable, [known.none] * 2)
            with when(result != known.none):
                allocate = field(result, Result, "allocate")
                with when(allocate == known.none):
                    fresh = self.array(result)
                    made.set(self.tensor(fresh, result, counter=call.new_list(known.zero)))
                with when(allocate != known.none):
                    made.set(call.call(allocate))
                array.set(_of(made.get(), "array"))
            with when(several):
                items(out.get())[place] = shared(made.get())
                call.append(arrays.words[0], array.get())
            with when(~several):
                out.set(made.get())
                arrays.words[0] = array.get()
        listed = field(recipe, Recipe, "listed")
        with when(length(listed) != 0):
            together = call.own(python_api("PyList_New", count))
            for place in loop(count):
                list_items(together)[place] = shared(arrays.words[place])
            given = _Stack(call, _MOST_ARRAYS)
            given.push(together)
            for place in loop(1, length(listed)):
                given.push(list_items(listed)[place])
            call.own(objects.call_with(list_items(listed)[0], given.words, given.count.get()))
            call.jump("computed")
        context = call.own(python_api("PyContext_Copy", known.quiet))
        call.check(python_api("PyContext_Enter", context))
        returned = objects.call_with(field(recipe, Recipe, "launch"), arrays.words, count)
        python_api("PyContext_Exit", context)
        call.own(returned)
        call.place("computed")
        return out.get()

    def storage(self, x: Value) -> Value:
        call, known, array = self.call, self.known, self.arrays.words[1]
        with when(_of(x, "storage") == known.none):
            made = call.new(
                known.Storage,
                UntypedStorage,
                _buffer=array,
                _nbytes=call.own(python_api("PyObject_GetAttr", array, known.nbytes)),
                _resizable=known.true,
                _views=call.new_list(call.own(python_api("PyWeakref_NewRef", x, 0))),
                _prune_at=known.prune_at,
                device=known.cpu,
            )
            with when(_of(x, "storage") == known.none):  # allocating may have run another thread
                objects.set_field(x, Tensor, "_rl_storage", made)
        return call.hold(_of(x, "storage"))

    def view(self, x: Value, storage: Value, result: Value, origin: Value) -> Value:
        call, known, source = self.call, self.known, self.arrays.words[1]
        header, numbers = ArrayHeader(source), _numbers(result)
        flags = header.flags.to(int64) & _WRITEABLE
        array = self.array(result, header.data + numbers[replay.SKIP_BYTES], flags)
        call.check(python_api("PyArray_SetBaseObject", array, shared(source)))
        parent = call.hold(_of(x, "view"))
        base, chain, reason = Variable(x), Variable(known.none), Variable(origin)
        with when(parent != known.none):
            base.set(call.hold(field(parent, View, "base")))
            chain.set(call.hold(field(parent, View, "chain")))
            with when(origin == known.none):
                reason.set(field(parent, View, "origin"))
        steps = field(result, Result, "steps")
        for place in loop(length(steps)):
            chain.set(call.new_tuple(chain.get(), items(steps)[place]))
        tie = call.new(
            known.View,
            View,
            base=base.get(),
            chain=chain.get(),
            origin=reason.get(),
            version=call.hold(_version(base.get())),
            own_requires_grad=known.false,
        )
        out = self.tensor(
            array,
            result,
            offset=call.new_int(integer(_of(x, "offset")) + numbers[replay.SKIP]),
            storage=storage,
            counter=call.hold(_of(x, "counter")),
            view=tie,
            requires_grad=_of(base.get(), "requires_grad"),
        )
        reference = call.own(python_api("PyWeakref_NewRef", out, 0))
        members = field(storage, UntypedStorage, "_views")
        call.append(members, reference)
        with when(length(members) > integer(field(storage, UntypedStorage, "_prune_at"))):
            call.call(known.prune, storage)
        return out

    def views(self, recipe: Value) -> Value:
        """Make one view, or else return a tuple of them."""
        call, x = self.call, self.call.arguments[0]
        storage, results = self.storage(x), field(recipe, Recipe, "results")
        pieces, out = Variable(0), Variable(0)
        with when(_is_several(recipe, self.known)):
            pieces.set(call.own(python_api("PyTuple_New", length(results))))
        for place in loop(length(results)):
            mark = call.mark()
            out.set(self.view(x, storage, items(results)[place], field(recipe, Recipe, "origin")))
            with when(pieces.get() != 0):
                items(pieces.get())[place] = shared(out.get())
                call.release(mark)
        with when(pieces.get() != 0):
            call.give(shared(pieces.get()))
        return out.get()

    def edges(self, history: Value) -> Value:
        call, known, sources = self.call, self.known, field(history, History, "sources")
        edges = call.new_list()
        for place in loop(length(sources)):
            source, edge = items(sources)[place], Variable(known.none)
            with when(source != known.none):
                t = call.arguments[integer(source)]
                edge.set(_of(t, "edge"))
                with when((view := _of(t, "view")) != known.none):  # noqa: SIM117
                    with when(integer(field(view, View, "version")) != integer(_version(t))):
                        edge.set(known.none)
                with when(edge.get() == known.none):
                    edge.set(call.call(known.edge_of, t))
                    with when(edge.get() == known.none):
                        call.jump("record")
            call.append(edges, edge.get())
        return edges

    def remember(self, recipe: Value, history: Value, out: Value) -> None:
        """Give `out` its node."""
        call, known, wanted = self.call, self.known, field(history, History, "saved")
        result, edges = items(field(recipe, Recipe, "results"))[0], self.edges(history)
        saved, guards = call.own(python_api("PyTuple_New", length(wanted))), call.new_list()
        for place in loop(length(wanted)):
            entry, mark = items(wanted)[place], call.mark()
            kind, value = integer(field(entry, Saved, "kind")), field(entry, Saved, "value")
            kept = Variable(value)
            with when((kind == replay.ARGUMENT) | (kind == replay.SPEC)):
                kept.set(call.arguments[integer(value)])
            with when(kind == replay.SPEC):
                kept.set(call.call(known.spec_of, kept.get()))
            with when(kind == replay.RESULT):
                with when(_of(out, "storage") == known.none):
                    kept.set(self.tensor(_of(out, "array"), result, counter=_of(out, "counter")))
                with when(_of(out, "storage") != known.none):
                    kept.set(call.call(known.twin, out))
            items(saved)[place] = shared(t := kept.get())
            with when((kind == replay.ARGUMENT) | (kind == replay.RESULT)):
                guard = call.new_tuple(t, call.hold(_version(t)), field(entry, Saved, "role"))
                call.append(guards, guard)
            call.release(mark)
        node = call.new(
            known.OpNode,
            OpNode,
            _saved=saved,
            _guards=guards,
            _plan=field(history, History, "plan"),
            _edges=edges,
            _count=known.one,
            _hooks=known.none,
            _priority=call.call(known.next_priority),
        )
        edge = call.new_tuple(node, known.zero, _of(out, "shape"), _of(out, "dtype"))
        objects.set_field(out, Tensor, "_rl_edge", edge)
        objects.set_field(out, Tensor, "_rl_requires_grad", known.true)

    def pass_on(self, function: Value, first: Value) -> Value:
        """`function(first, *arguments)`. Describing them has shown that they are few."""
        call, given = self.call, scratch(int64, _MOST_PENDING + 1)
        given[0] = first
        for place in loop(call.count):
            given[place + 1] = call.arguments[place]
        return objects.call_with(function, given, call.count + 1)


def _is_several(recipe: Value, known: Known) -> Value:
    return field(recipe, Recipe, "several") == known.true


def _numbers(result: Value) -> Pointer:
    return Pointer(ArrayHeader(field(result, Result, "numbers")).data, int64)


def follow_recipe(call: Call) -> None:
    steps = _Replay(call)
    known, key = steps.known, steps.describe()
    recipe = python_api("PyDict_GetItem", field(call.owner, Function, "recipes"), key)
    with when(recipe == known.none):
        call.jump("fallback")
    with when((recipe == 0) | (recipe == known.true)):
        call.give(steps.pass_on(field(call.owner, Function, "learn"), key))
    call.hold(recipe)
    out, is_view = Variable(0), field(recipe, Recipe, "launch") == known.none
    with when(is_view):
        out.set(steps.views(recipe))
    with when(~is_view):
        out.set(steps.compute(recipe))
    record, history = field(recipe, Recipe, "record"), field(recipe, Recipe, "history")
    with when(record == known.none):
        call.give(shared(out.get()))
    with when((history != known.none) & (length(known.hooks) == 0)):
        steps.remember(recipe, history, out.get())
        call.give(shared(out.get()))
    call.place("record")
    call.own(steps.pass_on(record, out.get()))
    call.give(shared(out.get()))
    call.place("fallback")
    call.release(0)
    fallback = field(call.owner, Function, "fallback")
    call.give(objects.call_with(fallback, call.arguments, call.count))


def compiled() -> tuple[Callable[[Function], Callable[..., Any]], tuple[Any, ...]]:
    """What binds the builtin to a `Function`, and the `known` of every one."""
    return objects.native_method(follow_recipe), tuple(_KNOWN.values())
