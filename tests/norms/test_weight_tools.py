"""Parametrizations, weight and spectral norm, folding, and the norms that are composites."""

import copy
import pickle

import numpy as np
import pytest
from norm_formulas import array, assert_near, draw

import rushlight as torch
from rushlight import nn
from rushlight.nn import functional as F
from rushlight.nn import utils
from rushlight.nn.utils import parametrizations, parametrize

each = pytest.mark.parametrize


class Doubled(nn.Module):
    calls = 0

    def forward(self, x):
        self.calls += 1
        return 2 * x

    def right_inverse(self, y):
        return y / 2


def doubled():
    return parametrize.register_parametrization(nn.Linear(3, 2), "weight", Doubled())


def test_registering_keeps_the_value_and_the_parameter():
    layer = nn.Linear(3, 2)
    weight, before = layer.weight, layer.weight.detach().clone()
    parametrize.register_parametrization(layer, "weight", Doubled())
    assert layer.weight.equal(before) and layer.parametrizations.weight.original is weight
    layer.weight.sum().backward()
    assert (weight.grad == 2).all()
    layer.weight = torch.ones(2, 3)
    assert (weight == 0.5).all()
    parametrize.remove_parametrizations(layer, "weight")
    assert type(layer) is nn.Linear and layer.weight is weight and (weight == 1).all()


def test_cached_computes_once():
    layer = doubled()
    counter = layer.parametrizations.weight[0]
    counter.calls = 0
    with parametrize.cached():
        with parametrize.cached():
            first = layer.weight
        assert layer.weight is first and counter.calls == 1
    assert layer.weight is not first


def test_a_copy_is_independent():
    layer = doubled()
    twin = parametrize.remove_parametrizations(copy.deepcopy(layer), "weight")
    assert layer.weight.equal(twin.weight) and parametrize.is_parametrized(layer)
    assert parametrize.type_before_parametrizations(layer) is nn.Linear
    with pytest.raises(RuntimeError, match="state_dict"):
        pickle.dumps(layer)


def test_transfer_shares_the_original():
    source = doubled()
    target = parametrize.transfer_parametrizations_and_params(source, nn.Linear(3, 2))
    parametrize.register_parametrization(target, "weight", nn.Tanh())
    assert target.parametrizations.weight.original is source.parametrizations.weight.original
    assert target.weight.equal(source.weight.tanh())


def test_a_buffer_stays_a_buffer():
    layer = nn.Module()
    layer.register_buffer("t", torch.ones(2), persistent=False)
    parametrize.register_parametrization(layer, "t", Doubled())
    assert not layer.state_dict() and not list(layer.parameters())
    parametrize.remove_parametrizations(layer, "t", leave_parametrized=False)
    assert not layer.state_dict() and layer.get_buffer("t").tolist() == [0.5, 0.5]


def test_refusals_change_nothing():
    layer, register = nn.Linear(3, 2), parametrize.register_parametrization
    before = copy.deepcopy(layer)
    for error, message, call in [
        (ValueError, "may not change the shape", lambda: register(layer, "weight", nn.Flatten(0))),
        (ValueError, "with name 'gain'", lambda: register(layer, "gain", Doubled())),
        (
            ValueError,
            "not have a param",
            lambda: parametrize.remove_parametrizations(layer, "bias"),
        ),
        (ValueError, "not found", lambda: utils.remove_weight_norm(layer)),
        (ValueError, "not found", lambda: utils.remove_spectral_norm(layer)),
        (ValueError, "positive", lambda: utils.spectral_norm(layer, n_power_iterations=0)),
        (IndexError, "out of range", lambda: utils.weight_norm(layer, dim=2)),
        (IndexError, "out of range", lambda: utils.spectral_norm(layer, dim=2)),
        (IndexError, "out of range", lambda: parametrizations.weight_norm(layer, dim=2)),
        (ValueError, "uninitialized", lambda: utils.weight_norm(nn.LazyBatchNorm1d())),
        (RuntimeError, "two", lambda: utils.weight_norm(utils.weight_norm(nn.Linear(1, 1)))),
    ]:
        with pytest.raises(error, match=message):
            call()
        assert repr(layer) == repr(before) and layer.get_parameter("weight").equal(before.weight)


@each("dim", [0, 1, None])
@each("apply", [utils.weight_norm, parametrizations.weight_norm])
def test_weight_norm_separates_magnitude_from_direction(apply, dim):
    layer, x = nn.Linear(3, 2, bias=False).double(), draw(0, (4, 3), torch.double)
    before = array(layer(x))
    g, v = apply(layer, dim=dim).parameters()
    with torch.no_grad():
        g *= 3
        v *= 7
    assert_near([layer(x)], [3 * before])
    assert torch.autograd.gradgradcheck(lambda v, g: torch._weight_norm(v, g, 0), (v, g))


def test_weight_norm_loads_the_keys_of_the_hook_form():
    old, new = utils.weight_norm(nn.Linear(3, 2)), parametrizations.weight_norm(nn.Linear(3, 2))
    new.load_state_dict(old.state_dict())
    assert new.weight.equal(utils.remove_weight_norm(old).weight)


@each("apply", [utils.spectral_norm, parametrizations.spectral_norm])
def test_spectral_norm_converges_in_training_only(apply):
    torch.manual_seed(0)
    layer, x = apply(nn.Conv1d(3, 4, 2), n_power_iterations=100), draw(0, (2, 3, 5))
    (layer(x) + layer(x)).sum().backward()
    assert np.linalg.norm(array(layer.weight).reshape(4, 6), 2) == pytest.approx(1, 1e-5)
    fresh = apply(nn.Conv1d(3, 4, 2)).eval()
    before = [t.clone() for t in fresh.buffers()]
    fresh(x)
    assert all(map(torch.equal, before, fresh.buffers()))
    fresh.load_state_dict(layer.state_dict())
    assert fresh(x).equal(layer.eval()(x))


@each("affine", [False, True])
@each("bias", [False, True])
def test_a_folded_layer_does_the_work_of_both(bias, affine):
    for layer, fuse, shape in [
        (nn.Conv1d(4, 6, 3, groups=2, bias=bias), utils.fuse_conv_bn_eval, (3, 4, 7)),
        (nn.Linear(4, 6, bias), utils.fuse_linear_bn_eval, (3, 4)),
    ]:
        bn, x = nn.BatchNorm1d(6, affine=affine), draw(0, shape)
        for t in (*bn.parameters(), bn.running_mean, bn.running_var):
            nn.init.uniform_(t, 0.5, 2)
        with pytest.raises(AssertionError, match="only for eval"):
            fuse(layer, bn)
        fused = fuse(layer.eval(), bn.eval())
        assert_near([fused(x)], [array(bn(layer(x)))])
        with pytest.raises((AssertionError, RuntimeError), match="6"):
            fuse(layer, nn.BatchNorm1d(3).eval())


def test_folding_into_a_grouped_transposed_weight():
    gain, ones = torch.arange(4.0), torch.ones(4)
    weight, _ = utils.fuse_conv_bn_weights(
        torch.ones(2, 2, 1), None, ones, ones, 0, gain, None, True
    )
    assert weight.flatten().tolist() == [0, 1, 2, 3]


def test_normalize():
    x = torch.tensor([[3.0, 4.0], [0.0, 0.0]])
    assert_near(
        [F.normalize(x, 1), F.normalize(x, out=torch.empty(0))], [array(x) / 7, array(x) / 5]
    )
    assert_near([F.normalize((x * 15000).half())], [array(x) / 5])


@each("size", [1, 2, 5, 100])
def test_local_response_norm(size):
    x = draw(0, (2, 6, 3))
    windows = [array(x)[:, max(c - size // 2, 0) : c + (size + 1) // 2] for c in range(6)]
    energy = np.stack([(window**2).sum(1) for window in windows], 1) / size
    assert_near(
        [nn.LocalResponseNorm(size, 0.5, 0.7, 2)(x)], [array(x) / (2 + 0.5 * energy) ** 0.7]
    )
