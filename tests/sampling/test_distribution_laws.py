"""What distributions must satisfy, whatever PyTorch gives."""

import numpy as np
import pytest

import rushlight as torch
from rushlight import distributions as D
from rushlight.testing import assert_close

SIZES = [0.02, 0.3, 1.0, 4.0, 60.0, 5000.0]


@pytest.mark.parametrize(("a", "b"), [(a, b) for a in SIZES for b in (None, 0.3, 2.0, 700.0)])
def test_a_sample_moves_so_as_to_keep_its_quantile(a, b):
    special = pytest.importorskip("scipy.special")

    def quantile(a):
        levels = np.array([0.01, 0.3, 0.6, 0.99])
        return special.gammaincinv(a, levels) if b is None else special.betaincinv(a, b, levels)

    x, size = torch.tensor(quantile(a)), torch.tensor(a, dtype=torch.float64)
    if b is None:
        slope = torch._standard_gamma_grad(size, x)
    else:
        slope = torch._dirichlet_grad(x, size, size + b) * (1 - x)
    wanted = (quantile(a * (1 + 1e-5)) - quantile(a * (1 - 1e-5))) / (2e-5 * a)
    np.testing.assert_allclose(slope.numpy(), wanted, rtol=1e-5, atol=1e-11)


@pytest.mark.parametrize("make", [D.Dirichlet, D.Chi2, lambda a: D.Normal(a, a), D.Exponential])
def test_rsample_under_transforms(make):
    def draw(a):
        torch.manual_seed(0)
        return make(a).rsample()

    rows = torch.tensor([[0.5, 2.0, 3.0], [4.0, 1.0, 0.7]], dtype=torch.float64)
    jacobians = torch.stack([torch.func.jacrev(draw)(a) for a in rows])
    assert_close(torch.func.jvp(draw, (rows[0],), (rows[1],))[1], jacobians[0] @ rows[1])
    assert_close(torch.vmap(torch.func.jacrev(draw), randomness="same")(rows), jacobians)
    with pytest.raises(ValueError, match="Expected parameter"):
        torch.vmap(draw, randomness="different")(-rows)


def test_lkj_correlations_all_have_the_variance_of_their_marginal():
    torch.manual_seed(0)
    factors = D.LKJCholesky(4, 1.5).sample((3000,))
    variances = D.utils.tril_matrix_to_vec(factors @ factors.mT, -1).var(0)
    assert_close(variances, torch.full((6,), 1 / (2 * 1.5 + 4 - 1)), rtol=0.08, atol=0)


def test_a_fraction_beside_integer_counts_and_no_draws_at_all():
    assert D.Binomial(torch.tensor([3, 4]), 0.5).mean.tolist() == [1.5, 2]
    assert D.Multinomial(0, torch.ones(3)).sample().tolist() == [0, 0, 0]


@pytest.mark.parametrize("fixed", [D.Cauchy(0.0, 1.0), D.Exponential(1.0), D.Beta(1.0, 2.0)])
def test_each_member_of_a_batch_draws_its_own_from_one_distribution(fixed):
    drawn = torch.vmap(lambda x: x + fixed.sample(), randomness="different")(torch.zeros(3))
    assert len(set(drawn.tolist())) == 3


def test_multinomial_reaches_more_categories_than_float32_can_count():
    torch.manual_seed(0)
    assert torch.ones(()).expand(2**24 + 2**21).multinomial(200, True).max() > 2**24


def test_the_mode_of_kumaraswamy_is_its_peak():
    d = D.Kumaraswamy(2.0, 5.0)
    assert d.log_prob(d.mode + torch.tensor([-0.01, 0, 0.01])).argmax() == 1


def test_an_exponential_family_derives_its_entropy_and_divergence():
    p, q = D.Gamma(torch.tensor([1.5, 3.0]), 2.0), D.Gamma(2.0, 0.5)
    assert_close(D.ExponentialFamily.entropy(p), p.entropy())
    assert_close(D.kl._bregman(p, q), D.kl_divergence(p, q))


def test_parameters_that_no_sampler_could_finish_with():
    odd = torch.tensor([0.0, torch.inf, torch.nan])
    assert_close(torch._standard_gamma(odd)[1:], odd[1:], equal_nan=True)
    assert_close(torch.poisson(odd[:2]), odd[:2])
    assert torch.binomial(odd, torch.full((3,), 0.4))[1:].isnan().all()
    state = torch.get_rng_state()
    for sample in (torch.poisson, torch._standard_gamma):
        with pytest.raises(RuntimeError, match="negative"):
            sample(torch.tensor([1.0, -1.0]))
    assert torch.equal(state, torch.get_rng_state())
