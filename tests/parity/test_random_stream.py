"""A seed gives PyTorch's numbers, and leaves the generator where PyTorch leaves it."""

import numpy as np
import pytest
import torch
from op_table import values

import rushlight
import rushlight.nn.init

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FLOATS = ["float32", "float64", "bfloat16", "float16"]
WHOLE = ["bool", "uint8", "int8", "int16", "int32", "int64"]
ROUNDING = {"float32": 2e-6, "float64": 4e-15, "bfloat16": 2**-7, "float16": 2**-10}
ROUNDING |= {"complex64": 2e-6, "complex128": 4e-15}
SPARE = slice(5024, 5032)  # of the state: the unused second normal number

TARGETS = {
    **{f"dense{n}": lambda new, n=n: new(n) for n in (0, 1, 5, 15, 16, 17, 32, 45, 40_003)},
    "scalar": lambda new: new(()),
    "transposed": lambda new: new(5, 7).t(),
    "gapped": lambda new: new(17_001, 2)[:, 1],
    "gapped-permuted": lambda new: new(3, 5, 8)[:, 1:, ::2].permute(2, 0, 1),
    "channels-last": lambda new: new(2, 3, 3, 5).permute(0, 3, 1, 2),
    "row": lambda new: new(3, 21)[1:2].t(),
}


def agree(call, tolerance=0, seed=11):
    """Compare `call(m)` twice over, so that the second run starts where the first one stopped."""
    runs = []
    for m in (rushlight, torch):
        m.manual_seed(seed)
        runs.append([(call(m), m.get_rng_state().numpy()) for _ in range(2)])
    for (got, state), (want, wanted_state) in zip(*runs):
        assert (str(got.dtype), got.shape) == (str(want.dtype), want.shape)
        np.testing.assert_allclose(values(got), values(want), rtol=tolerance, atol=tolerance)
        if not tolerance:
            np.testing.assert_array_equal(values(got), values(want))
        np.testing.assert_allclose(state[SPARE].view("f8"), wanted_state[SPARE].view("f8"), 1e-14)
        state[SPARE] = wanted_state[SPARE]
        np.testing.assert_array_equal(state, wanted_state)


def ones(m, target, dtype):
    return TARGETS[target](lambda *shape: m.ones(*shape, dtype=getattr(m, dtype)))


def chances(m, x, dtype):
    return m.tensor(np.linspace(0, 1, x.numel())).to(dtype).view(x.shape)


EXACT = {
    "uniform_": lambda m, x: x.uniform_(),
    "uniform_-range": lambda m, x: x.uniform_(-0.3, 0.9),
    "uniform_-narrow": lambda m, x: x.uniform_(100, 100.001),
    "random_": lambda m, x: x.random_(),
    "random_-range": lambda m, x: x.random_(-5, 90),
    "bernoulli_": lambda m, x: x.bernoulli_(0.3),
    "bernoulli_-certain": lambda m, x: x.bernoulli_(1.0),
    "bernoulli_-tensor": lambda m, x: x.bernoulli_(chances(m, x, m.float32)),
    "bernoulli_-double": lambda m, x: x.bernoulli_(m.tensor(0.3, dtype=m.float64)),
    "bernoulli": lambda m, x: m.bernoulli(x.copy_(chances(m, x, x.dtype))),
    "bernoulli-number": lambda m, x: m.bernoulli(x, 0.6),
    "rand": lambda m, x: m.rand(x.shape, dtype=x.dtype),
    "rand-out": lambda m, x: m.rand(x.shape, out=x),
    "rand_like": lambda m, x: m.rand_like(x),
    "randint_like": lambda m, x: m.randint_like(x, 3, 50),
    "dropout": lambda m, x: m.dropout(x, 0.3, True),
    "dropout-all": lambda m, x: m.dropout(x, 1.0, True),
    "dropout-none": lambda m, x: m.dropout(x, 0.0, True),
    "dropout_": lambda m, x: m.dropout_(x, 0.6, True),
}
ROUNDED = {
    "normal_": lambda m, x: x.normal_(0.3, 1.1),
    "randn": lambda m, x: m.randn(x.shape, dtype=x.dtype),
    "randn-out": lambda m, x: m.randn(x.shape, out=x),
    "randn_like": lambda m, x: m.randn_like(x),
    "normal-size": lambda m, x: m.normal(1.0, 0.5, x.shape, dtype=x.dtype),
    "normal-mean": lambda m, x: m.normal(x, 0.5),
    "normal-std": lambda m, x: m.normal(0.25, x * 0.5),
    "normal-both": lambda m, x: m.normal(x, x * 0.5),
    "exponential_": lambda m, x: x.exponential_(1.7),
}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", [*EXACT, *ROUNDED])
def test_fills(name, target, dtype):
    fill, tolerance = (EXACT | ROUNDED)[name], 0 if name in EXACT else ROUNDING[dtype]
    agree(lambda m: fill(m, ones(m, target, dtype)), tolerance)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("target", ["scalar", "dense5", "dense15", "transposed", "gapped-permuted"])
def test_complex_fills(target, dtype):
    agree(lambda m: ones(m, target, dtype).uniform_(-1, 2))
    agree(lambda m: ones(m, target, dtype).normal_(1, 0.5), ROUNDING[dtype])


@pytest.mark.parametrize("dtype", WHOLE)
def test_whole_dtypes(dtype):
    agree(lambda m: ones(m, "transposed", dtype).random_())
    agree(lambda m: ones(m, "transposed", dtype).bernoulli_(0.4))


EDGES = [2, 128, 257, 259, 2049, 5003, 2**24 + 3, 2**28 - 1, 2**28, 2**32, 2**53 + 3, 2**63 - 1]
RANGES = [
    ends
    for n in EDGES
    for ends in [(0, n), (-n, n), (-n, 1), (n // 2, n), (-n, -(n // 2)), (-n, None), (n, None)]
    if ends != (2**63 - 1, None)  # PyTorch never returns from this for floating-point dtypes
] + [(-(2**63), 2**63 - 1), (-(2**63), 0), (3, 3), (0, None)]


@pytest.mark.parametrize("dtype", FLOATS + WHOLE)
def test_ranges(dtype):
    for ends in RANGES:

        def call(m, ends=ends):
            return m.empty(40, dtype=getattr(m, dtype)).random_(*ends)

        try:
            call(torch)
        except RuntimeError:
            with pytest.raises(RuntimeError):
                call(rushlight)
                pytest.fail(f"{ends} was accepted")
        else:
            agree(call)


@pytest.mark.parametrize("dtype", ["int64", "float64", "float32", "bfloat16"])
def test_the_whole_64_bit_range(dtype):
    agree(lambda m: m.empty(40, dtype=getattr(m, dtype)).random_(-(2**63), None))


def test_the_forms_of_randint():
    agree(lambda m: m.randint(9, (3, 4)))
    agree(lambda m: m.randint(2, 9, size=(20_000,), dtype=m.int32))
    agree(lambda m: m.randint(9, size=(4,)))
    agree(lambda m: m.randint(2, high=9, size=(4,)))
    agree(lambda m: m.randint(low=-(2**40), high=9, size=(4,), out=m.empty(0, dtype=m.int64)))


@pytest.mark.parametrize("dtype", ["int64", "int32", "float32", "float64"])
@pytest.mark.parametrize("n", [0, 1, 2, 17, 1000, 70_001])
def test_randperm(n, dtype):
    agree(lambda m: m.randperm(n, dtype=getattr(m, dtype)))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("replacement", [False, True])
@pytest.mark.parametrize("shape,count", [((5,), 1), ((5,), 4), ((3, 40), 1), ((3, 900), 4)])
@pytest.mark.parametrize("transposed", [False, True])
def test_multinomial(shape, count, replacement, dtype, transposed):
    def call(m):
        weights = m.rand(shape[::-1]).t() if transposed else m.rand(shape)
        weights[..., 2] = 0
        return m.multinomial(weights.to(getattr(m, dtype)), count, replacement)

    agree(call)


def test_channel_dropout():
    agree(lambda m: m.feature_dropout(ones(m, "channels-last", "float32"), 0.3, True))


@pytest.mark.parametrize("seed", [0, 2**32 + 5, 2**63, 2**64 - 1, -1, -(2**63), 3.7])
def test_seeds(seed):
    agree(lambda m: m.empty(0), seed=seed)
    agree(lambda m: m.rand(624), seed=seed)
    assert rushlight.initial_seed() == torch.initial_seed()


def test_a_new_generator():
    agree(lambda m: m.rand(3, generator=m.Generator()))


def test_the_spare_normal_outlasts_other_draws():
    agree(lambda m: m.cat([m.randn(3), m.rand(2), m.randn(20), m.randn(2)]), 2e-6)


@pytest.mark.parametrize("source,target", [(torch, rushlight), (rushlight, torch)])
def test_states_move_between_frameworks(source, target):
    source.manual_seed(3)
    source.randn(7)
    target.set_rng_state(target.tensor(source.get_rng_state().numpy()))
    np.testing.assert_allclose(values(target.randn(4)), values(source.randn(4)), 1e-6)
    np.testing.assert_array_equal(values(target.rand(700)), values(source.rand(700)))


INITIALISERS = [
    ("uniform_", (-0.2, 0.7)), ("normal_", (1, 0.3)), ("constant_", (0.3,)), ("ones_", ()),
    ("zeros_", ()), ("xavier_uniform_", (1.3,)), ("xavier_normal_", ()),
    ("kaiming_uniform_", (5**0.5,)), ("kaiming_normal_", (0, "fan_out", "relu")),
    ("trunc_normal_", ()), ("trunc_normal_", (0, 0.02)), ("trunc_normal_", (0.1, 2, -0.7, 1.3)),
    ("trunc_normal_", (0.1, 2, 3, 4)), ("trunc_normal_", (0, 1, -0.3, 0.3)),
    ("trunc_normal_", (0, 1, -5, -1)), ("eye_", ()), ("sparse_", (0.3,)), ("dirac_", ()),
    ("dirac_", (2,)),
]  # fmt: skip


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name,args", INITIALISERS, ids=str)
def test_initialisers(name, args, dtype):
    layouts = ["transposed"] if name in ("eye_", "sparse_") else ["channels-last"]
    for layout in layouts + ["row"] * (name != "dirac_"):

        def call(m, layout=layout):
            return getattr(m.nn.init, name)(ones(m, layout, dtype).requires_grad_(), *args)

        agree(call, ROUNDING[dtype] if "normal" in name or name == "sparse_" else 0)


@pytest.mark.parametrize("name", ["linear", "conv2d", "tanh", "relu", "leaky_relu", "selu"])
def test_gains(name):
    assert rushlight.nn.init.calculate_gain(name) == torch.nn.init.calculate_gain(name)


@pytest.mark.parametrize("target", ["dense5", "transposed", "dense40003"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("name", "args"), [("cauchy_", (1, 2)), ("log_normal_", (0.5, 0.5)), ("geometric_", (0.2,))]
)
def test_samples_from_an_inverse(name, args, dtype, target):
    agree(lambda m: getattr(ones(m, target, dtype), name)(*args), 1e3 * ROUNDING[dtype])


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["poisson", "binomial", "_standard_gamma", "_sample_dirichlet"])
def test_samples_by_rejection(name, dtype, compiled, monkeypatch):
    monkeypatch.setattr("rushlight.kernels.rejection._PATIENCE", 0 if compiled else np.inf)
    rng, shape = np.random.default_rng(0), (3, 3000 if compiled else 41)
    sizes = np.exp(rng.uniform(-3, 6, shape))
    args = (
        [sizes.round(), rng.uniform(-0.1, 1.1, shape).clip(0, 1)] if name == "binomial" else [sizes]
    )
    agree(lambda m: getattr(m, name)(*(m.tensor(a.astype(dtype)) for a in args)), 1e-6)
