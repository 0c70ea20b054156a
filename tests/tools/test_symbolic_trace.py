"""`fx.symbolic_trace` records layers and functions."""

import copy
import math

import pytest

import rushlight as torch
from rushlight import fx, nn


@fx.wrap
def branching(x):
    return x if x.sum() > 0 else -x


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(3, 4), nn.ReLU())
        self.gain, self.head = nn.Parameter(torch.ones(4)), nn.Linear(4, 2)
        self.register_buffer("shift", torch.ones(4))

    def forward(self, x, scale=2):
        rows, width = x.shape
        torch._assert(width == 3, "three columns")
        x = self.body(x) * self.gain.exp() / math.sqrt(width) + self.shift
        x = torch.ones(4) - torch.cat([x, branching(x)]).view(2 * rows, -1)[:, :4]
        return self.head(nn.functional.gelu(x)) * scale


def test_a_trace_serves_other_sizes_and_later_weights():
    net, call = Net(), nn.Module.__call__
    traced = fx.symbolic_trace(net)
    assert nn.Module.__call__ is call
    assert not hasattr(math.sqrt, "__wrapped__")
    layers = [node.target for node in traced.graph.nodes if node.op == "call_module"]
    assert layers == ["body.0", "body.1", "head"]
    net.gain.data.fill_(0.5)
    for x in (torch.randn(2, 3), torch.randn(5, 3)):
        assert torch.equal(traced(x), net(x))
        assert torch.equal(copy.deepcopy(traced)(x, scale=3), net(x, 3))
    with pytest.raises(AssertionError, match="three columns"):
        traced(torch.ones(2, 4))
    traced(x).sum().backward()
    assert net.gain.grad is not None


def test_dropping_a_result_drops_its_layers():
    traced = fx.symbolic_trace(Net())
    [first] = traced.graph.find_nodes(op="call_module", target="body.0")
    traced.graph.output_node().args = (first,)
    traced.graph.eliminate_dead_code()
    assert traced.graph.find_nodes(op="call_module") == [first]


def test_a_branch_needs_a_fixed_argument():
    def choose(x, flag):
        return x + 1 if flag else x

    with pytest.raises(fx.proxy.TraceError, match=r"control flow.*flag"):
        fx.symbolic_trace(choose)
    assert "__getattribute__" not in vars(nn.Module)
    traced = fx.symbolic_trace(choose, {"flag": True})
    assert traced(1, True) == 2
    with pytest.raises(AssertionError, match="specialized"):
        traced(1, False)


@pytest.mark.parametrize(("use", "message"), [(len, "'len'"), (lambda x: [*iter(x)], "iterated")])
def test_a_proxy_has_no_length(use, message):
    with pytest.raises((RuntimeError, fx.proxy.TraceError), match=message):
        fx.symbolic_trace(lambda x: use(x))
