"""A trace gives the function's result for other inputs, or raises."""

import copy
import dataclasses
import pickle

import pytest

import rushlight as torch
from rushlight import nn
from rushlight.func import functionalize
from rushlight.fx.proxy_tensor import make_fx
from rushlight.transforms.fake import FakeTensorMode

each = pytest.mark.parametrize
each_mode = each("mode", ["real", "fake", "symbolic"])
LAYOUTS = {
    "dense": lambda t: t[:9].view(3, 3),
    "later": lambda t: t[9:18].view(3, 3),
    "last": lambda t: t[27:].view(3, 3),
    "transposed": lambda t: t[:9].view(3, 3).t(),
    "spaced": lambda t: t.view(6, 6)[1::2, ::2],
}


def bump_row(x):
    x[0].add_(1)
    return x * 2


def bump_window(x):
    x.as_strided((2,), (x.stride(1),)).add_(1)
    return x * 2


def read_window(x):
    return (x * 2).as_strided((2,), (3,))


@each_mode
@each("f", [bump_row, bump_window, read_window])
@each("remove", ["mutations", "mutations_and_views"])
def test_an_input_that_lies_otherwise_gives_the_result_or_raises(f, remove, mode):
    for traced_on, lay_out in LAYOUTS.items():
        trace = make_fx(functionalize(f, remove=remove), tracing_mode=mode)
        module = trace(lay_out(torch.arange(36.0)))
        for name, lay_out in LAYOUTS.items():
            given, twin = torch.arange(36.0), torch.arange(36.0)
            try:
                got = module(lay_out(given))
            except RuntimeError as error:
                assert "relied on input 0" in str(error)
                assert name != traced_on or mode == "symbolic"
            else:
                assert torch.equal(got, f(lay_out(twin))), (traced_on, name)
            assert torch.equal(given, twin)


@each_mode
def test_a_functionalized_trace_of_one_row_holds_for_the_others(mode):
    batch = torch.zeros(3, 2, 2)
    module = make_fx(functionalize(bump_row), tracing_mode=mode)(batch.clone()[1])
    for row in batch:
        module(row)
    assert batch.tolist() == [[[1, 1], [0, 0]]] * 3


def bump_first(a, b, c):
    a.add_(1)
    return b + c


@each_mode
def test_a_functionalized_trace_refuses_inputs_that_alias_otherwise(mode):
    a, b = torch.zeros(2), torch.zeros(2)
    module = make_fx(functionalize(bump_first), tracing_mode=mode)(*torch.zeros(3, 2))
    for twin in module, copy.deepcopy(module), pickle.loads(pickle.dumps(module)):
        assert twin(a, b, b).tolist() == [0, 0]
        assert twin(*torch.ones(2, 3).t()).tolist() == [2, 2]  # columns share no element
        with pytest.raises(RuntimeError, match=r"share memory.*inputs \(0, 2\)"):
            twin(a, b, a[:])
    plain = make_fx(bump_first, tracing_mode=mode)(*torch.zeros(3, 2))
    assert plain(b, b, b).tolist() == [2, 2]


def test_a_dict_may_come_in_any_order():
    module = make_fx(lambda d: d["a"] - d["b"])({"a": torch.ones(()), "b": torch.ones(())})
    assert module({"b": torch.tensor(1.0), "a": torch.tensor(5.0)}) == 4
    with pytest.raises(RuntimeError, match="was traced for"):
        module({"a": torch.ones(()), "c": torch.ones(())})


@each("slots", [False, True])
def test_a_result_that_hides_tensors_is_refused(slots):
    Output = dataclasses.make_dataclass("Output", ["logits"], slots=slots)
    with pytest.raises(RuntimeError, match="result 0 is a Output"):
        make_fx(lambda x: Output([x * 2]))(torch.ones(2))


@each_mode
def test_an_input_that_is_no_leaf_may_be_written(mode):
    hidden = torch.ones(2, requires_grad=True) * 2
    module = make_fx(torch.relu_, tracing_mode=mode)(hidden)
    assert module(torch.tensor([-1.0, 1.0])).tolist() == [0, 1]


def test_a_fake_is_a_leaf_or_a_parameter_if_its_original_is():
    mode, weight = FakeTensorMode(), nn.Parameter(torch.ones(2))
    parameter, hidden = mode.from_tensor(weight), mode.from_tensor(weight * 2)
    assert isinstance(parameter, nn.Parameter) and parameter.is_leaf
    assert not isinstance(hidden, nn.Parameter) and not hidden.relu_().is_leaf


@each("mode", ["fake", "symbolic"])
def test_the_fakes_of_a_trace_do_not_swallow_later_training(mode):
    layer, x = nn.Linear(2, 1), torch.ones(3, 2)
    optimizer = torch.optim.SGD(layer.parameters(), lr=0.1, momentum=0.9)
    make_fx(lambda x: (layer(x).sum().backward(), optimizer.step()), tracing_mode=mode)(x)
    layer(x).sum().backward()
    assert layer.weight.grad.tolist() == [[3, 3]]
    with pytest.raises(RuntimeError, match="kept from a function"):
        optimizer.step()
