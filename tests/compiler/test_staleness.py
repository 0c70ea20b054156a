"""Ways for a trace to go stale or be refused, beyond plain globals, cells and attributes."""

import array
import builtins
import contextvars
import enum
import functools
import logging
import operator
import sys
import threading
import types

import pytest

import rushlight as torch
from rushlight import nn
from rushlight.compiler import explain
from rushlight.compiler._errors import Unsupported
from rushlight.nn import functional as F
from rushlight.testing import assert_close
from rushlight.utils.checkpoint import checkpoint


class Thing:
    gain = 2.0


def places(patch):
    """For each place, what reads a 2 from it, and what makes that a 3."""

    def put(owner, name="gain"):
        return lambda: patch.setattr(owner, name, 3.0, raising=False)

    class Derived(Thing):
        pass

    class Other:
        gain = 3.0

    class Kind(enum.Enum):
        ONLY = 1

    class Registry(dict):
        def get(self, key):
            return super().get(key)

    def imported():
        from a_module_of_settings import gain

        return gain

    local, variable, table = threading.local(), contextvars.ContextVar("v"), {"gain": 2.0}
    module, registry = types.ModuleType("a_module_of_settings"), Registry(table)
    local.gain = Kind.ONLY.gain = module.gain = 2.0
    variable.set(2.0)
    patch.setitem(sys.modules, module.__name__, module)
    for owner in (torch, nn.Linear, builtins):
        patch.setattr(owner, "own_gain", 2.0, raising=False)
    thing, numbers, t = Thing(), array.array("d", [2.0]), torch.ones(())
    members, keyed, getter = {thing}, {thing: 0}, operator.attrgetter("unnamed")
    proxy, values, thing.unnamed = types.MappingProxyType(table), table.values(), 2.0
    return {
        "thread-local": (lambda: local.gain, put(local)),
        "context variable": (lambda: variable.get(), lambda: variable.set(3.0)),
        "buffer": (lambda: numbers[0], lambda: numbers.__setitem__(0, 3.0)),
        "mapping proxy": (lambda: proxy["gain"], lambda: table.update(gain=3.0)),
        "view of a dict": (lambda: sum(values), lambda: table.update(gain=3.0)),
        "dict subclass": (lambda: registry.get("gain"), lambda: registry.update(gain=3.0)),
        "member of a set": (lambda: next(iter(members)).gain, put(thing)),
        "key": (lambda: next(iter(keyed)).gain, put(thing)),
        "enum": (lambda: Kind.ONLY.gain, put(Kind.ONLY)),
        "new tensor attribute": (lambda: getattr(t, "gain", 2.0), put(t)),
        "new class attribute": (lambda: Derived.gain, put(Derived)),
        "class": (lambda: thing.gain, lambda: setattr(thing, "__class__", Other)),
        "our module": (lambda: torch.own_gain, put(torch, "own_gain")),
        "our class": (lambda: nn.Linear.own_gain, put(nn.Linear, "own_gain")),
        "builtin": (lambda: own_gain, put(builtins, "own_gain")),  # noqa: F821
        "local import": (imported, put(module)),
        "attrgetter": (lambda: getter(thing), put(thing, "unnamed")),
        "patched function": (
            lambda: F.softsign(t) * 4,
            lambda: patch.setattr(F, "softsign", lambda x: x * 0.75),
        ),
    }


with pytest.MonkeyPatch.context() as patch:
    PLACES = list(places(patch))


@pytest.mark.parametrize("place", PLACES)
def test_a_change_is_seen_in(place, monkeypatch):
    read, change = places(monkeypatch)[place]
    compiled, x = torch.compile(lambda x: x * read(), fullgraph=True), torch.ones(3)
    assert compiled(x).tolist() == compiled(x).tolist() == [2, 2, 2]
    assert "trace 2" not in explain(compiled)
    change()
    assert compiled(x).tolist() == [3, 3, 3]


def test_an_inputs_history_and_hooks_are_not_traced():
    class Overriding(torch.Tensor):  # which gives public functions a check to pass through
        @classmethod
        def __torch_function__(cls, *args):
            return NotImplemented

    compiled = torch.compile(lambda x: x * x.is_leaf, fullgraph=True)
    x = torch.ones(2, requires_grad=True)
    assert [compiled(t).sum().item() for t in (x, x * 1)] == [2, 0]

    @torch.compile(fullgraph=True)
    def hooked(x):
        x.register_hook(lambda grad: grad * 2)
        return x * 1

    for _ in range(2):
        x = torch.ones(2, requires_grad=True)
        (hooked(x) + x).sum().backward()
        assert x.grad.tolist() == [4, 4]


def test_a_gradient_can_be_retained(fullgraph):
    def function(x):
        (hidden := x * 2).retain_grad()
        return hidden, hidden * 3

    hidden, out = torch.compile(function, fullgraph=fullgraph)(torch.ones(2, requires_grad=True))
    out.sum().backward()
    assert hidden.grad.tolist() == [3, 3]


def test_what_a_custom_backward_reads(fullgraph):
    settings = types.SimpleNamespace(slope=2.0, scale=1.0)

    class Reversed(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x * settings.scale

        @staticmethod
        def backward(ctx, grad):
            return grad * -settings.slope

    compiled = torch.compile(lambda x: Reversed.apply(x), fullgraph=fullgraph)
    x = torch.ones((), requires_grad=True)
    for settings.slope in (2.0, 3.0):
        out = compiled(x)
        settings.scale += 1
        assert torch.autograd.grad(out, x)[0] == -settings.slope
    out, settings.slope = compiled(x), 5.0
    if fullgraph:
        with pytest.raises(NotImplementedError, match="slope has changed since the forward"):
            out.backward()
    else:
        assert torch.autograd.grad(out, x)[0] == -5


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_draws_the_same_again(reentrant, fullgraph):
    def function(x):
        return checkpoint(lambda t: F.dropout(t) * t, x, use_reentrant=reentrant)

    x = torch.ones(64, requires_grad=True)
    out = torch.compile(function, fullgraph=fullgraph)(x)
    out.sum().backward()
    assert_close(x.grad, 2 * out)


@pytest.mark.parametrize("kind", [torch.optim.SGD, torch.optim.Adam])
def test_an_optimizers_step(kind, fullgraph):
    def trained(wrap):
        optimizer = kind([weight := torch.ones(3, requires_grad=True)], lr=0.1)
        step = wrap(optimizer.step)
        for _ in range(3):
            weight.grad = weight.detach() * 2
            step()
            optimizer.param_groups[0]["lr"] /= 2
        return weight

    assert_close(trained(torch.compile(fullgraph=fullgraph)), trained(lambda step: step))


LIBRARY = """
import logging, functools
kinds, tables = {}, {}

@functools.cache
def warn_once():
    logging.getLogger("library").warning("once")

def by_kind(x):
    return x * kinds.setdefault(type(x), 2)

def by_table(x):
    if "two" not in tables:
        tables["two"] = x.new_full((), 2)
    return x * tables["two"]

def warning(x):
    warn_once()
    return x * 2
"""


@pytest.mark.parametrize("name", ["by_kind", "by_table", "warning"])
def test_a_package_may_fill_its_caches(name, tmp_path):
    path = str(tmp_path / "site-packages" / "library.py")
    names = {"__name__": "library", "__file__": path}
    exec(compile(LIBRARY, path, "exec"), names)
    compiled = torch.compile(names[name], fullgraph=True)
    assert [compiled(torch.ones(1)).item() for _ in range(3)] == [2, 2, 2]
    assert "calls replayed" in explain(compiled)


def test_a_cached_property_is_filled_and_a_log_is_refused():
    class Table:
        @functools.cached_property
        def values(self):
            return torch.arange(2.0)

    table = Table()
    compiled = torch.compile(lambda x: x * table.values, fullgraph=True)
    assert [compiled(torch.ones(2)).tolist() for _ in range(2)] == [[0, 1]] * 2
    assert "1 call replayed" in explain(compiled)
    log = logging.getLogger("user")
    with pytest.raises(Unsupported, match="writes to a log"):
        torch.compile(lambda: log.error("no"), fullgraph=True)()


def test_a_trace_leaves_memory_from_numpy_usable():
    t = torch.ones(4)
    t.numpy()
    held = []
    for fullgraph in (True, False):
        held.append(torch.compile(lambda: t[:2] * t[2:], fullgraph=fullgraph))
        assert held[-1]().tolist() == [1, 1]


@pytest.mark.parametrize("most", [None, 4])
def test_what_an_lru_cache_holds(most):
    start = [0]
    table = functools.lru_cache(most)(lambda: {"gain": 1, "row": torch.arange(2) + start[0]})
    compiled = torch.compile(lambda: table()["row"] * table()["gain"], fullgraph=True)
    table()
    assert compiled().tolist() == compiled().tolist() == [0, 1]
    assert "trace 2" not in explain(compiled)
    table()["gain"] = 2
    assert compiled().tolist() == [0, 2]
    table.cache_clear()
    start[0] = 5
    assert compiled().tolist() == [5, 6]
