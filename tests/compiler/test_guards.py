"""`fullgraph=True` traces again when anything that it read changes, and refuses what it cannot."""

import collections
import copy
import dataclasses
import functools
import gc
import os
import pickle
import random
import signal
import time
import types

import numpy as np
import pytest

import rushlight as torch
from rushlight import nn
from rushlight._dynamo.exc import Unsupported
from rushlight.compiler import explain
from rushlight.control import while_loop
from rushlight.kernels import buffers
from rushlight.testing import assert_close

SCALE = 2.0
UNREAD = 0
captured = functools.partial(torch.compile, fullgraph=True)


def traces(compiled):
    return explain(compiled).count("\ntrace ")


def helper(x):
    return x * SCALE


class Settings:
    shift = 1.0

    def __init__(self):
        self.table, self.steps = {"power": [2]}, 0

    @property
    def power(self):
        return self.table["power"][0]


@pytest.mark.filterwarnings("ignore:compile")
def test_changes_between_calls_are_seen(fullgraph, monkeypatch):
    layer, settings, offset, array = nn.Linear(3, 3), Settings(), torch.zeros(3), np.ones(2)
    model, factor, options = nn.Sequential(layer, nn.Dropout(1.0)), 1, types.SimpleNamespace(a=1)

    def function(x, *, bias=0.0):
        y = helper(model(x) + layer(x)) * factor + offset + settings.shift + bias
        return (
            y**settings.power
            + float(array[0])
            + getattr(options, "a" * 1)
            + len(os.getenv("A_KNOB", ""))
        )

    def set_cells(new_factor, new_offset):
        nonlocal factor, offset
        factor, offset = new_factor, new_offset

    compiled, x = torch.compile(function, fullgraph=fullgraph), torch.randn(2, 3)
    last = compiled(x)
    for change in [
        lambda: monkeypatch.setitem(globals(), "SCALE", 3.0),
        lambda: set_cells(2, offset),
        lambda: set_cells(2, torch.ones(3)),
        lambda: set_cells(2, torch.ones(2, 1) * 3),
        lambda: monkeypatch.setattr(Settings, "shift", 5.0),
        lambda: setattr(settings, "shift", -1.0),
        lambda: settings.table["power"].__setitem__(0, 3),
        lambda: layer.weight.detach().mul_(2),
        lambda: setattr(layer.bias, "data", torch.ones(3)),
        lambda: setattr(layer, "bias", nn.Parameter(-torch.ones(3))),
        lambda: setattr(layer, "bias", None),
        model.eval,
        lambda: model.append(nn.Tanh()),
        lambda: layer.register_forward_hook(lambda module, args, out: out + 1),
        lambda: array.fill(4),
        lambda: setattr(options, "a", 8),
        lambda: monkeypatch.setenv("A_KNOB", "on"),
        lambda: function.__kwdefaults__.update(bias=1.0),
        lambda: monkeypatch.setitem(globals(), "helper", torch.cos),
    ]:
        change()
        found = compiled(x)
        assert_close(found, function(x))
        assert not torch.equal(found, last)
        last = found
    assert "not captured" not in explain(compiled)


def test_what_it_does_not_read_causes_no_trace(monkeypatch):
    settings, state = Settings(), {"h": torch.ones(2)}
    compiled = captured(lambda x: helper(x) ** settings.power + state["h"])
    for step in range(4):
        settings.steps, state["h"] = step, torch.full((2,), float(step))
        monkeypatch.setitem(globals(), "UNREAD", step)
        monkeypatch.setitem(globals(), "SCALE", float("2"))
        assert compiled(torch.ones(2)).tolist() == [4 + step] * 2
    assert traces(compiled) == 1


def test_the_layouts_and_modes_that_it_is_guarded_on():
    def function(x, y):
        return (x @ y).reshape(-1) * (1 + (x is y) + torch.is_grad_enabled() + x.is_contiguous())

    compiled, x, y = captured(function), torch.randn(3, 3), torch.randn(3, 3)
    calls = [(x, y), (x, x), (x.t(), y), (x.double(), y.double()), (x[:2], y), (x, nn.Parameter(y))]
    for args in calls * 2:
        assert_close(compiled(*args), function(*args))
    for mode in (torch.no_grad, lambda: torch.autocast("cpu")):
        with mode():
            assert_close(compiled(x, y), function(x, y))
    assert traces(compiled) == len(calls) + 2 and "float32 became torch.float64" in explain(
        compiled
    )


def test_inputs_that_overlap_one_that_is_written():
    def function(x, y):
        x.mul_(2)
        return y + 1

    compiled = captured(function)
    for pick in (lambda t: (t[:3], t[3:]), lambda t: (t[:3], t[1:4]), lambda t: (t[:3], t[:3])):
        found, expected = torch.arange(6.0), torch.arange(6.0)
        assert_close((compiled(*pick(found)), found), (function(*pick(expected)), expected))
    frozen = np.ones(3, "f")
    frozen.flags.writeable = False
    with pytest.raises(RuntimeError, match="read-only"):
        compiled(torch.from_numpy(frozen), torch.ones(3))


def test_a_gradient_that_it_reads():
    weight = nn.Parameter(torch.ones(2))
    compiled = captured(lambda p: p.detach() - p.grad)
    for value in (1.0, 2.0):
        weight.grad = torch.full((2,), value)
        assert compiled(weight).tolist() == [1 - value] * 2
    assert traces(compiled) == 1


def test_a_side_effect_is_refused_and_undone():
    log, settings, count, numbers = [1], Settings(), 0, iter(range(9))
    weight = nn.Parameter(torch.ones(2))

    def count_up(x):
        nonlocal count
        count += 1

    def set_global(x):
        global UNREAD
        UNREAD = x + 1

    for effect, phrase in [
        (lambda x: log.append(x + 1), "changes log"),
        (lambda x: setattr(settings, "steps", x * 2), "changes settings.steps"),
        (lambda x: setattr(settings, "new", 1), "changes settings"),
        (count_up, "changes count"),
        (set_global, "changes UNREAD"),
        (lambda x: print("hello"), "calls print"),
        (lambda x: x * random.random(), "random"),
        (lambda x: x * np.random.rand(), "np.random"),
        (lambda x: x * time.time(), "calls time"),
        (lambda x: x * next(numbers), "uses numbers"),
        (lambda x: x * x.sum().item(), "values in Python"),
        (lambda x: x if x.sum() > 0 else -x, "values in Python"),
        (lambda x: x.numpy(), "values in Python"),
        (lambda x: x[x > 0], "values in Python"),
        (lambda x: (x * weight).sum().backward(), "calls backward"),
        (lambda x: x.requires_grad_(), "requires_grad"),
        (lambda x: torch.set_grad_enabled(False), "grad mode"),
        (lambda x: torch.compiler.disable(helper)(x), "compiler.disable"),
        (lambda x: lambda: x, "returns a function"),
    ]:
        x = torch.ones(2)
        with pytest.raises(Unsupported, match=phrase):
            captured(effect)(x)
        assert (log, count, UNREAD, vars(settings)) == ([1], 0, 0, vars(Settings()))
        assert weight.grad is None and not x.requires_grad
    with pytest.raises(Unsupported, match="its arguments"):
        captured(lambda items: items.append(2))(log)
    assert log == [1]


def test_a_refusal_cannot_be_swallowed():
    def function(x):
        try:
            return x * x.item()
        except RuntimeError:
            return x

    with pytest.raises(Unsupported):
        captured(function)(torch.ones(()))


def test_a_cache_keeps_no_traced_tensor():
    table = functools.cache(lambda n: torch.arange(n) * 2)
    assert captured(lambda x: x + table(3))(torch.ones(3)).tolist() == [1, 3, 5]
    assert table(3).tolist() == [0, 2, 4]


@dataclasses.dataclass
class Batch:
    x: torch.Tensor
    scale: float


def test_structures_go_in_and_come_out():
    Pair = collections.namedtuple("Pair", "a b")

    def function(batch, extra):
        y = batch.x * batch.scale + extra["shift"][0]
        return {
            "pair": Pair(y, y[1:]),
            "batch": Batch(y.detach(), 1.0),
            "max": y.max(0),
            "x": batch.x,
        }

    compiled = captured(function)
    for x in torch.randn(2, 3):
        found, expected = (f(Batch(x, 2.0), extra={"shift": [x]}) for f in (compiled, function))
        assert repr(found) == repr(expected) and found["x"] is x
        assert found["pair"].b._base is found["pair"].a
    assert traces(compiled) == 1


def test_training_a_model_with_statistics_and_dropout(fullgraph):
    def train(wrap):
        torch.manual_seed(0)
        block = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
        model = nn.Sequential(
            nn.Conv1d(3, 40, 1), nn.BatchNorm1d(40), block, nn.Flatten(), nn.Linear(640, 4)
        )
        optimizer, run = torch.optim.SGD(model.parameters(), 0.01), wrap(model)
        for _ in range(3):
            optimizer.zero_grad()
            nn.functional.cross_entropy(run(torch.randn(5, 3, 16)), torch.arange(5) % 4).backward()
            optimizer.step()
        return model.state_dict(), run

    found, compiled = train(lambda model: torch.compile(model, fullgraph=fullgraph))
    assert_close(found, train(lambda model: model)[0], atol=1e-4, rtol=1e-4)
    assert not fullgraph or (traces(compiled) == 1 and "3 calls replayed" in explain(compiled))


def test_inputs_that_depend_on_each_other_and_have_hooks():
    weight, seen = torch.randn(3, requires_grad=True), []
    weight.register_hook(seen.append)

    def step(state):
        return (state * weight).tanh()

    compiled = captured(step)
    grads = [torch.autograd.grad(f(f(weight * 2)).sum(), weight) for f in (compiled, step)]
    assert_close(*grads)
    assert len(seen) == 2 and "2 calls replayed" in explain(compiled)


def test_endless_tracing_warns_once_and_is_bounded():
    settings = Settings()
    compiled = captured(lambda x: x * settings.steps)
    with pytest.warns(UserWarning, match="settings.steps changed") as caught:
        for settings.steps in range(40):
            assert compiled(torch.ones(())) == settings.steps
    assert len(caught) == 1 and sum(map(len, compiled._traces.values())) <= 8
    torch.compiler.reset()
    assert traces(compiled) == 0


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer")
def test_an_endless_native_loop_can_be_interrupted():
    compiled = captured(lambda x: while_loop(lambda x: x > 0, lambda x: (x * 1,), (x,)))
    compiled(torch.zeros(()))
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        with pytest.raises(KeyboardInterrupt):
            compiled(torch.ones(()))
    finally:
        signal.signal(signal.SIGALRM, before)
    assert compiled(-torch.ones(()))[0] == -1


def test_a_compiled_module_stands_for_the_original(fullgraph):
    model, x = nn.Sequential(nn.Linear(2, 2), nn.Dropout()), torch.randn(3, 2)
    compiled = torch.compile(model, fullgraph=fullgraph).eval()
    compiled.note = 1
    assert not (model.training or compiled.training) and model.note == 1 and compiled[0] is model[0]
    assert list(compiled.state_dict()) == ["_orig_mod.0.weight", "_orig_mod.0.bias"]
    for state in (compiled.state_dict(), model.state_dict()):
        compiled.load_state_dict(state)
    in_place = copy.deepcopy(model)
    in_place.compile(fullgraph=fullgraph)
    for original in (compiled, in_place):
        assert_close(original(x), model(x))
        for twin in (copy.deepcopy(original), pickle.loads(pickle.dumps(original))):
            twin[0].bias.data += 1
            assert_close(twin(x), model(x) + 1)
            assert "1 call" in explain(twin)


def test_decorators_and_arguments():
    class Scaler:
        factor = 2

        @torch.compile(fullgraph=True, mode="max-autotune", dynamic=True, backend="aot_eager")
        def scale(self, x):
            """Scales."""
            return x * self.factor

    assert Scaler().scale(torch.ones(())) == 2 and Scaler.scale.__doc__ == "Scales."
    assert torch.compile(helper, disable=True) is helper
    asks = torch.compiler.is_compiling
    assert torch.compile(lambda: (asks(), torch.compiler.disable(asks)()))() == (True, False)
    with pytest.raises(NotImplementedError, match="backend"):
        torch.compile(helper, backend=lambda graph, inputs: graph)
    with pytest.raises(RuntimeError, match="Unrecognized mode"):
        torch.compile(helper, mode="fast")


def test_traces_for_many_shapes_keep_no_room_for_their_temporaries():
    weight = torch.randn(64, 64)
    compiled = captured(lambda x: (x @ weight).sin() @ weight)
    for rows in (100, 2000, 2000, 2000, 2000, 2000):
        compiled(torch.ones(rows, 64))
    gc.collect()
    before = buffers.pool.lent_bytes
    for rows in range(101, 2000, 200):
        x = torch.randn(rows, 64)
        assert_close(compiled(x), (x @ weight).sin() @ weight, atol=1e-4, rtol=1e-4)
    del x
    gc.collect()
    assert buffers.pool.lent_bytes <= before


def test_a_new_trace_blames_the_grad_mode_only_if_the_arguments_are_alike():
    compiled = captured(lambda x: x + 1)
    compiled(torch.ones(2))
    with torch.no_grad():
        compiled(torch.ones(2))
    compiled(torch.ones(3))
    report = explain(compiled)
    assert "trace 2: the grad mode" in report and "trace 3: its arguments changed" in report
