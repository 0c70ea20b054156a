import copy
import pickle

import pytest
from norm_formulas import draw

import rushlight as torch
from rushlight import nn
from rushlight.nn.modules.lazy import LazyModuleMixin
from rushlight.nn.parameter import is_lazy

each = pytest.mark.parametrize


@each("rank", [1, 2, 3])
@each("name", ["BatchNorm", "InstanceNorm"])
def test_the_first_call_makes_the_ordinary_layer(name, rank):
    lazy = getattr(nn, f"Lazy{name}{rank}d")().double()
    plain = getattr(nn, f"{name}{rank}d")(4, affine=True, track_running_stats=True).double()
    x, held = draw(0, (2, 4) + (3,) * rank, torch.double), list(lazy.parameters())
    assert lazy(x).equal(plain(x))
    assert type(lazy) is type(plain) and repr(lazy) == repr(plain) and not lazy._forward_pre_hooks
    assert all(a is b and type(a) is nn.Parameter for a, b in zip(held, lazy.parameters()))
    assert all(map(torch.equal, lazy.state_dict().values(), plain.state_dict().values()))


def test_unbatched_input_gives_the_channels():
    layer = nn.LazyInstanceNorm2d()
    assert layer(draw(0, (4, 3, 5))).shape == (4, 3, 5) and layer.num_features == 4


def test_an_optimizer_made_early_trains_it():
    layer = nn.LazyBatchNorm1d()
    optimizer = torch.optim.SGD(layer.parameters(), 0.5)
    layer(draw(0, (2, 4))).sum().backward()
    optimizer.step()
    assert layer.bias.tolist() == [-1] * 4


def test_a_refused_input_leaves_it_lazy():
    layer = nn.LazyBatchNorm2d()
    with pytest.raises(ValueError, match="expected 4D input"):
        layer(draw(0, (2, 4)))
    assert layer.has_uninitialized_params()


@each("cls", [nn.UninitializedParameter, nn.UninitializedBuffer])
def test_early_use_is_a_clear_error(cls):
    t = cls()
    for use in (lambda: t + 1, t.sum, t.numel, t.clone, lambda: torch.ones(1) * t, t.zero_):
        with pytest.raises(ValueError, match="uninitialized parameter"), torch.no_grad():
            use()
    with pytest.raises(RuntimeError, match="shape of an uninitialized"):
        _ = t.shape
    assert repr(t) == f"<{cls.__name__}>"


@each("duplicate", [copy.deepcopy, lambda layer: pickle.loads(pickle.dumps(layer))])
def test_a_copy_takes_its_own_size(duplicate):
    layer = nn.LazyBatchNorm1d(dtype=torch.double)
    twin = duplicate(layer)
    twin(draw(0, (2, 3), torch.double))
    assert twin.weight.shape == (3,) and twin.weight.requires_grad and is_lazy(layer.weight)


def test_it_moves_between_devices():
    layer = nn.LazyBatchNorm1d(device="meta").to_empty(device="cpu")
    assert layer(draw(0, (2, 3))).device.type == layer.weight.device.type == "cpu"


@each("assign", [False, True])
def test_loading_materializes(assign):
    source, x = nn.BatchNorm1d(4), draw(0, (5, 4), mean=2)
    source(x)
    layer = nn.LazyBatchNorm1d()
    layer.load_state_dict(nn.LazyBatchNorm1d().state_dict())
    assert layer.has_uninitialized_params()
    layer.load_state_dict(source.state_dict(), assign=assign)
    assert layer.eval()(x).equal(source.eval()(x)) and layer.num_features == 4


def test_a_partial_load_keeps_what_it_gave():
    layer = nn.LazyBatchNorm1d()
    layer.load_state_dict({"bias": torch.ones(3)}, strict=False)
    layer(draw(0, (2, 3)))
    assert layer.bias.tolist() == layer.weight.tolist() == [1] * 3


def test_a_failed_load_leaves_it_lazy():
    layer = nn.LazyBatchNorm1d()
    with pytest.raises(RuntimeError, match="Unexpected key"):
        layer.load_state_dict({**nn.BatchNorm1d(4).state_dict(), "extra": torch.ones(1)})
    assert is_lazy(layer.weight) and is_lazy(layer.running_var)
    assert layer(draw(0, (2, 3))).shape == (2, 3)


class Scale(LazyModuleMixin, nn.Module):
    def __init__(self):
        super().__init__()
        self.gain, self.seen = nn.UninitializedParameter(), nn.UninitializedBuffer(persistent=False)

    def initialize_parameters(self, x, finish=True):
        for t in (self.gain, self.seen)[: 1 + finish]:
            if is_lazy(t):
                t.materialize(x.shape)
                nn.init.constant_(t, 2)

    def forward(self, x, finish=True):
        return x * self.gain


def test_a_lazy_module_of_ones_own():
    layer = Scale()
    with pytest.raises(RuntimeError, match="has not been fully initialized"):
        layer(torch.ones(2), finish=False)
    assert layer(torch.ones(2)).tolist() == [2, 2]
    assert list(layer.state_dict()) == ["gain"] and layer.get_buffer("seen").shape == (2,)
