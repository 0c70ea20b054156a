import copy
import pickle

import pytest

import rushlight as torch
from rushlight import nn


def model():
    net = nn.Sequential(nn.Linear(2, 3), nn.ReLU(), nn.Linear(3, 1))
    net.register_buffer("steps", torch.tensor(3))
    net.scratch = nn.Buffer(torch.ones(2), persistent=False)
    return net


def contents(module):
    return {key: t.tolist() for key, t in module.state_dict().items()}


def test_lookup_follows_direct_edits_of_the_tables():
    layer = nn.Linear(2, 2)
    assert layer.weight is layer.weight is layer._parameters["weight"]
    layer._buffers["weight"] = moved = layer._parameters.pop("weight").detach()
    assert layer.weight is moved
    del layer._buffers["weight"]
    with pytest.raises(AttributeError, match="'Linear' object has no attribute 'weight'"):
        layer.weight  # noqa: B018
    assert not hasattr(nn.Linear, "weight")
    assert "weight" not in dir(layer)


def test_lookup_leaves_subclasses_their_own_rules():
    class Mixin:
        weight = "the mixin's"

    class Mixed(nn.Linear, Mixin):
        def __init__(self):
            nn.Module.__init__(self)

    class Intercepting(nn.Linear):
        def __getattr__(self, name):
            return (
                ("seen", super().__getattr__(name))
                if "on" in vars(self)
                else super().__getattr__(name)
            )

    assert nn.Linear(2, 2).weight.shape == (2, 2)
    assert Mixed().weight == Mixed.weight == "the mixin's"
    layer = Intercepting(2, 2)
    layer.on = True
    assert layer.weight[0] == "seen"


def test_assignment_is_checked():
    layer = nn.Linear(2, 2)
    with pytest.raises(TypeError, match="as parameter 'weight'"):
        layer.weight = torch.ones(2, 2)
    with pytest.raises(KeyError, match="already exists"):
        layer.register_buffer("weight", torch.ones(1))


def test_tied_parameters_are_listed_once():
    net = nn.Sequential(nn.Linear(2, 2, bias=False), nn.Linear(2, 2, bias=False))
    net[1].weight = net[0].weight
    assert [name for name, _ in net.named_parameters()] == ["0.weight"]
    assert list(net.state_dict()) == ["0.weight", "1.weight"]


def test_conversion_keeps_parameters_and_converts_gradients():
    net = model()
    weight = net[0].weight
    net(torch.ones(1, 2)).sum().backward()
    net.double()
    assert net[0].weight is weight
    assert weight.dtype is weight.grad.dtype is net.scratch.dtype is torch.float64
    assert net.steps.dtype is torch.int64
    net.to("meta").to_empty(device="cpu")
    assert net[0].weight is weight
    assert weight.device.type == "cpu"


def test_channels_last_passes_through_layers():
    net = nn.Sequential(nn.Conv2d(2, 3, 2), nn.MaxPool2d(2)).to(memory_format=torch.channels_last)
    assert net(torch.ones(2, 2, 5, 5)).is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_copies_are_equal_and_independent(clone):
    net = model()
    net[0].weight.tag = "kept"
    twin = clone(net)
    assert contents(twin) == contents(net)
    assert type(twin[0].weight) is nn.Parameter
    assert twin[0].weight.tag == "kept"
    nn.init.zeros_(twin[0].weight)
    assert contents(twin) != contents(net)


def test_hooks_replace_arguments_and_results():
    layer, calls = nn.Identity(), []
    layer.register_forward_pre_hook(lambda _, args: args[0] + 1)
    layer.register_forward_pre_hook(lambda _, args: args[0] * 2, prepend=True)
    with layer.register_forward_hook(lambda _, args, kwargs, out: -out, with_kwargs=True):
        assert layer(5) == -11
    assert layer(5) == 11
    layer.register_forward_hook(lambda _, args, out: calls.append(out), always_call=True)
    with pytest.raises(TypeError):
        layer(None)
    assert calls == [None]


@pytest.mark.parametrize("assign", [False, True])
@pytest.mark.parametrize("hook", [None, "pre", "post"])
def test_a_failed_load_reports_everything_and_changes_nothing(assign, hook):
    net, state = model(), model().state_dict()
    if hook:
        getattr(net[0], f"register_load_state_dict_{hook}_hook")(lambda *_: None)
    before, weight = contents(net), net[0].weight
    broken = {**state, "2.weight": torch.ones(5), "0.other": torch.ones(1)}
    del broken["steps"]
    with pytest.raises(
        RuntimeError, match=r'(?s)Missing.*"steps".*"0.other".*mismatch for 2.weight'
    ):
        net.load_state_dict(broken, assign=assign)
    assert contents(net) == before
    assert net[0].weight is weight
    assert net.load_state_dict(state, assign=assign) == ([], [])
    assert contents(net) == {key: t.tolist() for key, t in state.items()}
    assert (net[0].weight is weight) != assign


def test_extra_state_is_saved_and_restored():
    class Counting(nn.Module):
        count = 0

        def get_extra_state(self):
            return self.count

        def set_extra_state(self, state):
            self.count = state

    layer = Counting()
    layer.load_state_dict({"_extra_state": 4})
    with pytest.raises(RuntimeError, match="Unexpected"):
        layer.load_state_dict({"_extra_state": 5, "other": 0})
    assert layer.state_dict() == {"_extra_state": 4}


def test_sequences_renumber():
    a, b, c = nn.ReLU(), nn.Tanh(), nn.GELU()
    for layers in (nn.Sequential(a, c), nn.ModuleList([a, c])):
        layers.insert(1, b)
        assert list(layers[1:]) == [b, c]
        assert layers.pop(0) is a
        assert list(layers.named_children()) == [("0", b), ("1", c)]


def test_the_padding_row_gets_no_gradient():
    table = nn.Embedding(3, 2, padding_idx=-2)
    table(torch.tensor([0, 1, 0])).sum().backward()
    assert table.weight.grad.tolist() == [[2, 2], [0, 0], [0, 0]]
