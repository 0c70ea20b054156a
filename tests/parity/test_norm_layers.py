import inspect
from operator import attrgetter

import numpy as np
import pytest
import torch
from op_table import assert_close

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
IMAGES = (3, 4, 5, 6)


def stacked(nn):
    layer = nn.utils.parametrizations.weight_norm(nn.Linear(6, 3))
    return nn.utils.parametrizations.spectral_norm(layer)


def squashed(nn):
    layer = nn.Linear(6, 3)
    for name in ("weight", "bias", "weight"):
        nn.utils.parametrize.register_parametrization(layer, name, nn.Tanh())
    return layer


def trained(nn, layer):
    for parameter in [*layer.parameters(), layer.running_mean, layer.running_var]:
        nn.init.uniform_(parameter, 0.5, 2)
    return layer.eval()


LAYERS = [
    lambda nn: nn.BatchNorm2d(4, momentum=None, bias=False),
    lambda nn: nn.InstanceNorm2d(4),
    lambda nn: nn.InstanceNorm2d(4, 1e-3, 0.3, True, True),
    lambda nn: nn.InstanceNorm3d(3, affine=True, track_running_stats=True, bias=False),
    lambda nn: nn.LazyBatchNorm2d(),
    lambda nn: nn.LazyBatchNorm2d(bias=False, track_running_stats=False),
    lambda nn: nn.LazyInstanceNorm2d(),
    lambda nn: nn.LayerNorm(6),
    lambda nn: nn.LayerNorm([5, 6], bias=False),
    lambda nn: nn.LayerNorm(6, elementwise_affine=False),
    lambda nn: nn.GroupNorm(2, 4),
    lambda nn: nn.GroupNorm(4, 4, bias=False),
    lambda nn: nn.RMSNorm((5, 6)),
    lambda nn: nn.RMSNorm(6, 0.1, False),
    *[lambda nn, size=size: nn.LocalResponseNorm(size, 0.3, 0.6, 2) for size in (1, 2, 3, 20)],
    *[
        lambda nn, path=path, dim=dim: attrgetter(path)(nn.utils)(nn.Conv2d(4, 3, 2), dim=dim)
        for name, dims in [("weight_norm", [0, 1, 3, -2, None]), ("spectral_norm", [None, 1])]
        for path in (name, f"parametrizations.{name}")
        for dim in dims
    ],
    lambda nn: nn.utils.weight_norm(nn.Linear(6, 3), "bias"),
    lambda nn: nn.utils.spectral_norm(nn.Linear(6, 3), n_power_iterations=3),
    lambda nn: nn.utils.spectral_norm(nn.Linear(6, 3), "bias"),
    lambda nn: nn.utils.parametrizations.spectral_norm(nn.Linear(6, 3), "bias"),
    lambda nn: nn.utils.remove_weight_norm(nn.utils.weight_norm(nn.Linear(6, 3))),
    lambda nn: nn.utils.remove_spectral_norm(nn.utils.spectral_norm(nn.Linear(6, 3))),
    stacked,
    squashed,
    lambda nn: nn.utils.parametrize.remove_parametrizations(stacked(nn), "weight"),
    lambda nn: nn.utils.parametrize.remove_parametrizations(squashed(nn), "weight", False),
    lambda nn: nn.utils.fuse_conv_bn_eval(
        nn.Conv2d(4, 3, 2).eval(), trained(nn, nn.BatchNorm2d(3))
    ),
    lambda nn: nn.utils.fuse_linear_bn_eval(nn.Linear(6, 3).eval(), trained(nn, nn.BatchNorm1d(3))),
]


def run(m, build):
    m.manual_seed(0)
    layer, rng = build(m.nn).double(), np.random.default_rng(0)
    texts, results = [repr(layer)], []
    for training in (True, True, False):
        x = m.tensor(rng.normal(1, 2, IMAGES), requires_grad=True)
        out = layer.train(training)(x)
        out.backward(m.tensor(rng.normal(size=out.shape)))
        results += [out, x.grad]
    state = layer.state_dict()
    results += [*state.values(), *(p.grad for p in layer.parameters())]
    return [*texts, type(layer).__name__, list(state), state._metadata], results


@pytest.mark.parametrize("number", range(len(LAYERS)))
def test_one_seed_gives_one_layer(number):
    (texts, results), (wanted_texts, wanted) = (run(m, LAYERS[number]) for m in (rushlight, torch))
    assert texts == wanted_texts
    assert_close(results, wanted, 1e-4)


@pytest.mark.parametrize("p", [1, 2, 3.5, float("inf")])
@pytest.mark.parametrize("dim", [0, -1, (1, 2)])
def test_normalize(p, dim):
    x = np.random.default_rng(0).normal(size=IMAGES)
    x[0] = 0
    ours, theirs = (m.nn.functional.normalize(m.tensor(x), p, dim) for m in (rushlight, torch))
    assert_close([ours], [theirs])


NAMES = """
    InstanceNorm1d LayerNorm GroupNorm RMSNorm LazyBatchNorm2d LazyInstanceNorm3d LocalResponseNorm
    UninitializedParameter UninitializedBuffer functional.normalize functional.local_response_norm
    utils.weight_norm utils.spectral_norm utils.parametrizations.weight_norm
    utils.parametrizations.spectral_norm utils.parametrize.register_parametrization
    utils.parametrize.remove_parametrizations utils.fuse_conv_bn_eval utils.fuse_conv_bn_weights
    utils.fuse_linear_bn_eval utils.fuse_linear_bn_weights
"""


@pytest.mark.parametrize("name", NAMES.split())
def test_signatures(name):
    ours, theirs = (
        inspect.signature(attrgetter(name)(m.nn)).parameters for m in (rushlight, torch)
    )
    described = attrgetter("name", "kind", "default")
    assert list(map(described, ours.values())) == list(map(described, theirs.values()))
