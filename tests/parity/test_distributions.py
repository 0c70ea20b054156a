"""Every distribution, transform and divergence gives PyTorch's numbers, from the same seed."""

import importlib

import numpy as np
import pytest
import torch
from op_table import values

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def doubles():
    for m in (rushlight, torch):
        m.set_default_dtype(m.float64)
    yield
    for m in (rushlight, torch):
        m.set_default_dtype(m.float32)


def maker(m, seed):
    rng, leaves = np.random.default_rng(seed), []

    def t(*shape, low=0.6, high=3.0):
        leaves.append(m.tensor(np.array(rng.uniform(low, high, shape))).requires_grad_())
        return leaves[-1]

    return t, leaves


def chance(t, *shape):
    return t(*shape, low=0.1, high=0.9)


def definite(t, *batch):
    root = t(*batch, 3, 5, low=-1, high=1)
    return root @ root.mT


def pair(name):
    return lambda D, t: getattr(D, name)(t(2, 3), t(3))


PAIRS = """Beta Cauchy Gamma Gumbel InverseGamma Kumaraswamy Laplace LogNormal LogisticNormal Normal
VonMises Weibull"""
BUILD = {name: pair(name) for name in PAIRS.split()}
for name in ("Chi2", "Dirichlet", "Exponential", "HalfCauchy", "HalfNormal", "Poisson"):
    BUILD[name] = lambda D, t, name=name: getattr(D, name)(t(2, 3))
for name, first in {
    "Bernoulli": (), "Categorical": (), "ContinuousBernoulli": (), "Geometric": (),
    "OneHotCategorical": (), "OneHotCategoricalStraightThrough": (), "Binomial": (40,),
    "Multinomial": (6,), "NegativeBinomial": (7,),
}.items():  # fmt: skip
    BUILD[name] = lambda D, t, n=name, a=first: getattr(D, n)(*a, probs=chance(t, 2, 3))
    BUILD[f"{name}-logits"] = lambda D, t, n=name, a=first: getattr(D, n)(*a, logits=t(2, 3) - 2)
BUILD |= {
    "FisherSnedecor": lambda D, t: D.FisherSnedecor(t(2, 3) * 2, t(3) * 3),
    "GeneralizedPareto": lambda D, t: D.GeneralizedPareto(t(2, 3), t(3), t(2, 3) / 2 - 0.8),
    "Independent": lambda D, t: D.Independent(D.Normal(t(2, 3), t(3)), 1),
    "LKJCholesky": lambda D, t: D.LKJCholesky(2, t(2)),
    "LowRank": lambda D, t: D.LowRankMultivariateNormal(t(2, 3), t(2, 3, 2), t(2, 3)),
    "Mixture": lambda D, t: D.MixtureSameFamily(D.Categorical(t(2, 3)), D.Normal(t(2, 3), t(3))),
    "MultivariateNormal": lambda D, t: D.MultivariateNormal(t(2, 3), definite(t, 2)),
    "precision": lambda D, t: D.MultivariateNormal(t(3), precision_matrix=definite(t, 2)),
    "scale_tril": lambda D, t: D.MultivariateNormal(t(2, 3), scale_tril=t(2, 3, 3).tril()),
    "Pareto": lambda D, t: D.Pareto(t(2, 3), t(3) + 1),
    "RelaxedBernoulli": lambda D, t: D.RelaxedBernoulli(t(), chance(t, 2, 3)),
    "RelaxedOneHotCategorical": lambda D, t: D.RelaxedOneHotCategorical(t(), logits=t(2, 3)),
    "StudentT": lambda D, t: D.StudentT(t(2, 3), t(3), t()),
    "Uniform": lambda D, t: D.Uniform(t(2, 3, low=-0.2, high=0.4), t(3, low=0.5, high=1.2)),
    "Wishart": lambda D, t: D.Wishart(t(2) + 4, definite(t)),
    "squashed": lambda D, t: D.TransformedDistribution(
        D.Normal(t(3) / 4, t(3) / 4), [D.TanhTransform(), D.AffineTransform(t(2, 3), -t(3))]
    ),
}


def build(m, name, seed=0):
    t, leaves = maker(m, seed)
    return BUILD[name](m.distributions, t), leaves


def close(got, want, tolerance=1e-6):
    assert (str(got.dtype), tuple(got.shape)) == (str(want.dtype), tuple(want.shape))
    np.testing.assert_allclose(values(got), values(want), rtol=tolerance, atol=tolerance)


def gradients(m, result, leaves):
    total = (result * m.linspace(1, 2, result.numel(), dtype=m.float64).view(result.shape)).sum()
    return m.autograd.grad(total, leaves, retain_graph=True, materialize_grads=True)


def both(call):
    """Our result and PyTorch's, or None where it has none."""
    try:
        want = call(torch)
    except NotImplementedError:
        return None
    return call(rushlight), want


@pytest.mark.parametrize("name", BUILD)
def test_samples_densities_and_summaries(name):
    made = {m: build(m, name) for m in (rushlight, torch)}
    (ours, _), (theirs, _) = made.values()
    for field in ("batch_shape", "event_shape", "has_rsample", "has_enumerate_support"):
        assert getattr(ours, field) == getattr(theirs, field)

    def drawn(m, method="sample", expanded=False):
        d = made[m][0]
        m.manual_seed(3)
        d = d.expand((2, *d.batch_shape)) if expanded else d
        # PyTorch's correction of singular samples draws the good ones again.
        return d.rsample((4,), 0) if name == "Wishart" else getattr(d, method)((4,))

    sample = values(drawn(torch))
    calls = {
        "sample": drawn,
        "expanded": lambda m: drawn(m, expanded=True),
        "log_prob": lambda m: made[m][0].log_prob(m.tensor(sample)),
        "cdf": lambda m: made[m][0].cdf(m.tensor(sample)).detach(),
        "icdf": lambda m: made[m][0].icdf(m.tensor(0.3, dtype=m.float64)),
        "entropy": lambda m: made[m][0].entropy(),
        "enumerate": lambda m: made[m][0].enumerate_support(),
        "rsample": lambda m: drawn(m, "rsample"),
    }
    for field in ("mean", "mode", "variance", "stddev"):
        calls[field] = lambda m, field=field: getattr(made[m][0], field).detach()
    for what, call in calls.items():
        # PyTorch's mode here is not where the density is highest.
        if (name, what) == ("Kumaraswamy", "mode") or not (results := both(call)):
            continue
        print(what)
        close(*results)
        if results[1].requires_grad:
            pairs = zip(*(gradients(m, r, made[m][1]) for m, r in zip(made, results)))
            for got, want in pairs:  # PyTorch approximates the slopes of gamma and beta samples
                close(got, want, 1e-2 if what.endswith(("sample", "expanded")) else 1e-6)


def test_every_divergence_that_pytorch_has():
    names = {type(build(torch, name)[0]): name for name in reversed(BUILD)}
    names[torch.distributions.TransformedDistribution] = "LogNormal"
    names[torch.distributions.ExponentialFamily] = None
    for p, q in torch.distributions.kl._KL_REGISTRY:
        if names[p]:
            print(p, q)
            got, want = (
                m.distributions.kl_divergence(build(m, names[p])[0], build(m, names[q], 1)[0])
                for m in (rushlight, torch)
            )
            close(got, want)


FIXED = """Abs CorrCholesky Exp LowerCholesky PositiveDefinite Sigmoid Softmax Softplus
StickBreaking Tanh"""
TRANSFORMS = {
    **{name: lambda D, t, name=name: getattr(D, f"{name}Transform")() for name in FIXED.split()},
    "Power": lambda D, t: D.PowerTransform(t(3)),
    "Affine": lambda D, t: D.AffineTransform(t(3), -2.0, event_dim=1),
    "Reshape": lambda D, t: D.ReshapeTransform((3, 3), (9,)),
    "Cdf": lambda D, t: D.CumulativeDistributionTransform(D.Normal(t(3), t(3))),
    "Independent": lambda D, t: D.IndependentTransform(D.ExpTransform(), 2),
    "Compose": lambda D, t: D.ComposeTransform([D.ExpTransform().inv, D.StickBreakingTransform()]),
    "Cat": lambda D, t: D.CatTransform([D.ExpTransform(), D.TanhTransform()], -1, [1, 2]),
    "Stack": lambda D, t: D.StackTransform([D.ExpTransform(), D.identity_transform]),
    "interval": lambda D, t: D.biject_to(D.constraints.interval(-1.0, t(3))),
    "less_than": lambda D, t: D.transform_to(D.constraints.less_than(2.0)),
    "real_vector": lambda D, t: D.biject_to(D.constraints.real_vector),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transforms(name):
    def run(m):
        t, _ = maker(m, 0)
        f, x = TRANSFORMS[name](m.distributions, t), chance(t, 2, 3, 3)
        y = f(x)
        assert f.forward_shape(x.shape) == y.shape
        assert f.inverse_shape(y.shape) == x.shape
        assert f.inv.inv == f
        assert f.codomain.check(y).all()
        facts = f.bijective, f.domain.event_dim, f.codomain.event_dim
        return facts, y, f.inv(y), *([f.log_abs_det_jacobian(x, y)] if f.bijective else [])

    (facts, *got), (wanted_facts, *want) = run(rushlight), run(torch)
    assert facts == wanted_facts
    for results in zip(got, want):
        close(*results)


def test_lkj_densities_of_larger_matrices():
    factors = rushlight.distributions.LKJCholesky(4, 1.5).sample((3,)).numpy()
    close(*both(lambda m: m.distributions.LKJCholesky(4, 1.5).log_prob(m.tensor(factors))), 1e-5)


@pytest.mark.parametrize("module", ["", ".constraints", ".transforms", ".utils", ".kl"])
def test_no_public_name_is_missing(module):
    ours, theirs = (
        importlib.import_module(f"{m}.distributions{module}") for m in ("rushlight", "torch")
    )
    assert set(theirs.__all__) <= set(ours.__all__)
