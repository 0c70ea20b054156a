from functools import partial

from op_table import Case

from .arithmetic import ONE, written

Random = partial(Case, random=True, dtypes=("float32", "float64", "bfloat16"))
PAIRS = [[(2, 3), (3,)], [(), ()]]
CHANCES = (0.1, 0.9)


def explicit(m):
    return {"generator": m.default_generator}


def from_sizes(m, a, **options):
    return (
        a * m.rand(3, **options),
        a * m.randn(3, **options),
        a * m.randint(2, 9, (3,), **options),
        a * m.randperm(3, **options),
        a * m.normal(1.0, 2.0, (3,), **options),
    )


def from_template(m, a, **options):
    return m.rand_like(a, **options), m.randn_like(a, **options), m.randint_like(a, 9, **options)


def shared_draws(m, a):
    if m.__name__ == "rushlight":
        return m.vmap(m.poisson, randomness="same")(a)
    state = m.get_rng_state()  # PyTorch's vmap refuses this
    return m.stack([m.poisson(row, m.Generator().set_state(state)) for row in a])


CASES = [
    Random("random-factories", from_sizes, ONE[:1]),
    Random("random-factories-generator", lambda m, a: from_sizes(m, a, **explicit(m)), ONE[:1]),
    Random("random-like", from_template, ONE),
    Random("random-like-generator", lambda m, a: from_template(m, a, **explicit(m)), ONE[:1]),
    Random("random-uniform_", written("uniform_", -1, 3), ONE),
    Random("random-normal_", written("normal_", 1, 2), [*ONE, (3, 7)]),
    Random("random-exponential_", written("exponential_", 2), ONE),
    Random("random-cauchy_", written("cauchy_", 1, 2), ONE[:1]),
    Random("random-log_normal_", written("log_normal_", 0, 0.5), ONE[:1]),
    Random("random-geometric_", written("geometric_", 0.1), ONE[:1]),
    Random("random-poisson", lambda m, a: m.poisson(a), ONE[:1], span=(5, 15), smooth=False),
    Random("random-shared", shared_draws, [(2, 3)], span=(5, 15), smooth=False),
    Random(
        "random-binomial",
        lambda m, a, b: m.binomial((a.detach() * 99).round(), b.detach()),
        PAIRS[:1],
        span=CHANCES,
        smooth=False,
        dtypes=("float32", "float64"),
    ),
    # PyTorch's slopes are approximate: tests/sampling checks ours against the cdf.
    *(
        Random(
            f"random-{name}",
            lambda m, a, name=name: getattr(m, name)(a.detach()),
            ONE[:1],
            span=(0.5, 3),
            smooth=False,
            dtypes=("float32", "float64"),
        )
        for name in ("_standard_gamma", "_sample_dirichlet")
    ),
    Random("random_", written("random_"), ONE),
    Random("random_-to", written("random_", 7), ONE),
    Random("random_-from", written("random_", -3, 7), ONE),
    Random("random-bernoulli_", written("bernoulli_", 0.4), ONE),
    Random("random-bernoulli_-tensor", written("bernoulli_"), PAIRS, span=CHANCES),
    Random(
        "random-bernoulli",
        lambda m, a: (a.bernoulli(), a.detach().bernoulli(0.3)),
        ONE,
        span=CHANCES,
    ),
    # The samples move with the mean, though their gradient is zero by convention.
    Random(
        "random-normal",
        lambda m, a, b: (m.normal(a, 2.0), m.normal(1.0, b), m.normal(a, b)),
        PAIRS,
        span=CHANCES,
        smooth=False,
    ),
    Random(
        "random-multinomial",
        lambda m, a: (a.multinomial(2), a.multinomial(5, True)),
        [(2, 3), (4,)],
        span=CHANCES,
    ),
    Random("random-dropout", lambda m, a: m.dropout(a, 0.4, True), ONE[:2]),
    Random("random-dropout_", lambda m, a: m.dropout_(a.clone(), 0.4, True), ONE[:2]),
    Random("random-feature_dropout", lambda m, a: m.feature_dropout(a, 0.4, True), [(2, 3, 2)]),
]
