"""Random sampling, and the densities of the commonest distributions."""

from typing import Any

from inputs import MILLION, noise, positive


def _refill(name: str, *args: float) -> Any:
    return lambda m: (lambda x: getattr(x, name)(*args), (noise(m),))


def _normal_log_prob(m: Any) -> Any:
    def call(loc: Any, scale: Any, x: Any) -> Any:
        return m.distributions.Normal(loc, scale).log_prob(x)

    return call, (noise(m), positive(m), noise(m, seed=1))


CASES = {
    "rand": lambda m: (m.rand, MILLION),
    "randn": lambda m: (m.randn, MILLION),
    "randint": lambda m: (m.randint, (1000, MILLION)),
    "randperm": lambda m: (m.randperm, (2**20,)),
    "uniform_": _refill("uniform_", -1, 1),
    "normal_": _refill("normal_", 0, 0.02),
    "exponential_": _refill("exponential_"),
    "bernoulli": lambda m: (m.bernoulli, (noise(m).sigmoid(),)),
    "multinomial": lambda m: (m.multinomial, (positive(m), 1)),
    "poisson": lambda m: (m.poisson, (positive(m) * 10,)),
    "standard_gamma": lambda m: (m._standard_gamma, (positive(m) * 2,)),
    "Normal.log_prob": _normal_log_prob,
}
