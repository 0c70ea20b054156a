"""Tensors print as PyTorch's do, character for character."""

import numpy as np
import pytest
import torch

import rushlight

DTYPES = ["float32", "float64", "float16", "bfloat16", "int64", "int8", "bool", "complex64"]
SHAPES = [(), (0,), (2, 0), (1,), (5,), (23,), (3, 9), (2, 3, 4), (1200,), (40, 30), (7, 2, 8, 10)]
OPTIONS = [
    {},
    {"profile": "short"},
    {"precision": 0},
    {"precision": 8, "linewidth": 120},
    {"sci_mode": True},
    {"sci_mode": False},
    {"threshold": 5, "edgeitems": 1, "linewidth": 30},
    {"threshold": 20, "edgeitems": 0},
]


@pytest.fixture(autouse=True)
def default_options():
    yield
    for m in (torch, rushlight):
        m.set_printoptions(profile="default")


def draw(rng, shape):
    values = rng.uniform(rng.choice([-1, 0.1]), 1, shape) * 10.0 ** rng.integers(-6, 11)
    if rng.random() < 0.4:
        values = np.round(values)
    if rng.random() < 0.3:
        odd = rng.choice([0.0, -0.0, np.nan, np.inf, -np.inf], shape)
        values = np.where(rng.random(shape) < 0.3, odd, values)
    return np.array(values)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("dtype", DTYPES)
def test_random_tensors(dtype, options):
    rng = np.random.default_rng([DTYPES.index(dtype), OPTIONS.index(options)])
    for m in (torch, rushlight):
        m.set_printoptions(**options)
    for shape in SHAPES * 5:
        values = draw(rng, shape)
        if dtype == "complex64":
            values = values.astype(complex)
            values.imag = draw(rng, shape)
        theirs = torch.tensor(values).to(getattr(torch, dtype))
        ours = rushlight.from_dlpack(theirs)
        if (theirs.is_floating_point() or theirs.is_complex()) and rng.random() < 0.5:
            theirs, ours = theirs.requires_grad_(), ours.requires_grad_()
        assert repr(ours) == str(ours) == repr(theirs)


@pytest.mark.parametrize("shape", [(n,) for n in range(20)] + [(2, n) for n in range(20)])
def test_notes_wrap_at_the_same_column(shape):
    for linewidth in range(40, 84):
        texts = []
        for m in (torch, rushlight):
            m.set_printoptions(linewidth=linewidth)
            texts.append(repr(m.ones(shape, dtype=m.float64, requires_grad=True) * 2))
        assert texts[0] == texts[1]


@pytest.mark.parametrize(
    "make",
    [
        lambda m: m.zeros(2, device="meta"),
        lambda m: m.zeros(0, 2, device="meta", dtype=m.int64),
        lambda m: m.zeros((), device="meta", dtype=m.float64, requires_grad=True),
        lambda m: m.ones(2, 2).as_subclass(type("Tagged", (m.Tensor,), {})),
        lambda m: m.nn.Parameter(m.ones(2, 2)),
        lambda m: m.nn.Parameter(m.ones(2, 2), requires_grad=False),
        lambda m: type("Weight", (m.nn.Parameter,), {})(m.ones(2, 2)),
        lambda m: m.tensor([1e-3, 500]).to(m.float8_e4m3fn),
        lambda m: m.tensor([1.0, 1000.0]),
        lambda m: m.tensor([1.0, 1001.0]),
        lambda m: m.tensor([1e8]),
        lambda m: m.tensor([1e-4]),
        lambda m: m.tensor([1e-4], dtype=m.float64),
        lambda m: m.tensor([1j], dtype=m.complex128),
        lambda m: m.ones(1).expand(10**5, 10**5),
        lambda m: m.ones(3, 2, requires_grad=True).t(),
    ],
)
def test_special_tensors(make):
    assert repr(make(rushlight)) == repr(make(torch))
