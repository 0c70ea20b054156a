"""`make_fx` records what a subclass does to the plain tensors that it holds."""

import pytest
from test_dispatch_protocol import Boxed

import rushlight as torch
from rushlight.func import grad
from rushlight.fx.proxy_tensor import make_fx


class Plain(torch.Tensor):
    pass


class Slotted(torch.Tensor):
    __slots__ = ("label",)


WEIGHT = Boxed(torch.arange(9.0).double().view(3, 3))
PROGRAMS = {
    "a captured wrapper": lambda x: (x @ WEIGHT).sin().inner,
    "a wrapper of the input": lambda x: (Boxed(x) * 2).t()[1:].inner,
    "a write to a wrapper": lambda x: Boxed(x.clone()).mul_(x).inner,
    "a gradient through a wrapper": lambda x: grad(lambda x: (x @ WEIGHT).sin().sum())(x).inner,
    "as_subclass": lambda x: x.as_subclass(Plain).sin(),
    "as_subclass with slots": lambda x: x.as_subclass(Slotted).sin(),
    "_make_subclass": lambda x: torch.Tensor._make_subclass(Plain, x * 2).sin(),
}


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_a_graph_follows_new_inputs(program, rand, close):
    graph, x = make_fx(program)(rand(2, 3)), rand(2, 3)
    close(graph(x), program(x))


@pytest.mark.parametrize("mode", ["fake", "symbolic"])
@pytest.mark.parametrize("name", list(PROGRAMS)[:4])
def test_wrappers_are_traced_without_data(name, mode, rand, close):
    graph = make_fx(PROGRAMS[name], tracing_mode=mode, _allow_non_fake_inputs=True)(rand(2, 3))
    x = rand(2, 3)
    close(graph(x), PROGRAMS[name](x))


def test_a_wrapper_is_refused_as_a_result_since_it_would_be_a_constant(rand):
    with pytest.raises(NotImplementedError, match="result 0 is a Boxed"):
        make_fx(lambda x: Boxed(x) * 2)(rand(2))
