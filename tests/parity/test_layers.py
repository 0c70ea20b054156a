import numpy as np
import pytest
import torch
from op_table import assert_close

import rushlight
from rushlight.kernels.convolution import columns

IMAGES = (3, 4, 17, 15)
LAYERS = [
    (lambda nn: nn.Linear(15, 3), IMAGES),
    (lambda nn: nn.Conv1d(4, 6, 4, padding="same", dilation=3), (2, 4, 9)),
    (lambda nn: nn.Conv2d(4, 6, 3, 2, 1), IMAGES),
    (lambda nn: nn.Conv2d(4, 8, (3, 2), groups=4, bias=False), IMAGES),
    (lambda nn: nn.Conv3d(3, 2, 2, 2), IMAGES),
    (lambda nn: nn.MaxPool2d(3, 2, 1, 2, ceil_mode=True), IMAGES),
    (lambda nn: nn.Sequential(nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Softmax(1)), IMAGES),
    (lambda nn: nn.Sequential(nn.AvgPool2d(3, 2), nn.AdaptiveAvgPool2d((3, 9))), IMAGES),
    (lambda nn: nn.Sequential(nn.AvgPool1d(2), nn.MaxPool1d(2), nn.Unflatten(0, (1, 2))), (2, 9)),
    (lambda nn: nn.Sequential(nn.GELU(), nn.SiLU(), nn.LeakyReLU(0.2), nn.Softplus()), (5,)),
]


def run(m, build, shape):
    m.manual_seed(0)
    layer = build(m.nn).double()
    x = m.tensor(np.random.default_rng(0).normal(size=shape), requires_grad=True)
    out = layer(x)
    (out * out).sum().backward()
    return repr(layer), [out, x.grad, *(p.grad for p in layer.parameters())]


@pytest.mark.parametrize("column_bytes", [1, 8000, 1 << 20])
@pytest.mark.parametrize(("build", "shape"), LAYERS)
def test_one_seed_gives_one_layer(build, shape, column_bytes, monkeypatch):
    monkeypatch.setattr(columns, "COLUMN_BYTES", column_bytes)
    (text, results), (wanted_text, wanted) = (run(m, build, shape) for m in (rushlight, torch))
    assert text == wanted_text
    assert_close(results, wanted, 1e-5)


def test_containers_print_and_save_alike():
    def build(m):
        nn = m.nn
        return nn.ModuleDict(
            {
                "layers": nn.ModuleList([nn.Linear(1, 1), nn.Linear(1, 1), nn.Dropout()]),
                "table": nn.Embedding(3, 2, padding_idx=0),
                "listed": nn.ParameterList([m.ones(2, 3), 4]),
                "named": nn.ParameterDict({"b": m.ones(1), "a": m.ones(2)}),
            }
        )

    ours, theirs = build(rushlight), build(torch)
    assert repr(ours) == repr(theirs)
    assert list(ours.state_dict()) == list(theirs.state_dict())
    assert ours.state_dict()._metadata == theirs.state_dict()._metadata
