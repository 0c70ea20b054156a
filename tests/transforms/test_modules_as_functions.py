"""`functional_call`, stacked state, the `functorch` names, and the examples that use them."""

import subprocess
import sys
from pathlib import Path

import pytest
from op_table import assert_close

import rushlight as torch
from rushlight import nn
from rushlight.compat.paths import load
from rushlight.func import (
    functional_call,
    grad,
    replace_all_batch_norm_modules_,
    stack_module_state,
    vmap,
)

each = pytest.mark.parametrize
functorch = load("functorch")


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.a = self.b = nn.Parameter(torch.tensor(1.0))
        self.register_buffer("calls", torch.tensor(0))
        self.plain = torch.tensor(0.0)

    def forward(self, x=1, *, fail=False):
        self.calls = self.calls + 1
        if fail:
            raise KeyError("failed")
        return self.a * x + 10 * self.b + self.plain


def test_ties_plain_attributes_and_assignments():
    module, two = Tied(), torch.tensor(2.0)
    buffers = {"calls": torch.tensor(5)}
    assert functional_call(module, ({"b": two}, buffers), 3, strict=True).item() == 26
    assert (buffers["calls"].item(), module.calls.item()) == (6, 0)
    assert functional_call(module, {"b": two}, tie_weights=False).item() == 21
    assert functional_call(module, {"plain": two, "new": two}, kwargs={"x": 0}).item() == 12
    assert not hasattr(module, "new") and module.plain.item() == 0


def test_a_module_used_twice_is_restored_after_an_error():
    inner = Tied()
    outer, own = nn.ModuleList([inner, inner]), inner.a
    outer.forward = lambda: inner(fail=True)
    with pytest.raises(KeyError, match="failed"):
        functional_call(outer, {"0.a": torch.ones(())})
    assert inner.a is inner.b is own


ONE = torch.ones(())


@each(
    "state,options,error,message",
    [
        ({"a": ONE, "b": ONE * 2}, {}, ValueError, "which are tied"),
        (({"a": ONE}, {"a": ONE}), {}, ValueError, "multiple dictionaries"),
        (
            {"a": ONE, "c": ONE},
            {"strict": True},
            RuntimeError,
            "(?s)Unexpected.*'c'.*Missing.*calls",
        ),
        ({"a": ONE, "no.a": ONE}, {}, AttributeError, "no attribute `no`"),
        ({"a": 1.0}, {}, TypeError, "not a Tensor"),
        ({"training": ONE}, {}, TypeError, "not a Tensor"),
        ([ONE], {}, ValueError, "dict"),
    ],
)
def test_bad_state_changes_nothing(state, options, error, message):
    module = Tied()
    with pytest.raises(error, match=message):
        functional_call(module, state, **options)
    assert isinstance(module.a, nn.Parameter) and module.calls.item() == 0


@each(
    "models,message",
    [
        ([], "at least one"),
        ([nn.Linear(1, 1), nn.Linear(1, 1).eval()], "training/eval"),
        ([nn.Linear(1, 1), nn.Tanh()], "same class"),
        ([nn.Linear(1, 1), nn.Linear(1, 1, bias=False)], "same parameters"),
        ([nn.Linear(1, 1), nn.Linear(1, 1).requires_grad_(False)], "requires_grad"),
    ],
)
def test_unlike_models_do_not_stack(models, message):
    with pytest.raises(RuntimeError, match=message):
        stack_module_state(models)


def normed():
    return nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3)).double()


def test_batch_norm_without_statistics_maps_over_batches():
    model, xs = replace_all_batch_norm_modules_(normed()), torch.randn(3, 4, 2).double()
    assert not list(model.buffers())
    assert_close([vmap(model)(xs)], [torch.stack([model(x) for x in xs])])


def test_functorch_modules():
    models, x = [normed() for _ in range(3)], torch.randn(4, 2).double()
    run, params, buffers = functorch.combine_state_for_ensemble(models)
    together = functorch.vmap(run, (0, 0, None))(params, buffers, x)
    assert_close([together], [torch.stack([model(x) for model in models])])
    assert_close([buffers[0][1]], [models[1][1].running_mean])

    run, params, buffers = functorch.make_functional_with_buffers(models[0], True)
    assert_close([run.eval()(params, buffers, x)], [models[0].eval()(x)])
    assert not params[0].requires_grad and models[0][0].weight.requires_grad

    run, params = functorch.make_functional(models[0][0])
    assert grad(lambda params: run(params, x).sum())(params)[1].tolist() == [4] * 3
    assert functorch.make_fx(torch.neg)(x)(x).equal(-x)
    with pytest.raises(ValueError, match="a tensor for each"):
        run(params[:1], x)
    with pytest.raises(RuntimeError, match="has buffers"):
        functorch.make_functional(models[0])


@each("name", ["per_sample_gradients", "ensemble"])
def test_example_checks_itself(name):
    script = Path(__file__).parents[2] / "examples" / f"{name}.py"
    command = [sys.executable, "-m", "rushlight", "run", script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "match" in done.stdout, done.stderr
