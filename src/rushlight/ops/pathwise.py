"""How gamma and beta samples move with their parameters, while their quantiles stay fixed.

For a density f with score s = d(log f)/dθ, a sample z moves at the rate ∫ s(t) f(t) / f(z) dt over
t > z, or minus the same over t < z. With z the logarithm or the logit of the sample, f is
log-concave, and a short quadrature over the side that falls away is good to about 1e-7.
"""

from __future__ import annotations

from collections.abc import Callable

from ..core.tensor import Tensor
from .namespace import FUNCTIONS, function

_NODES = 40
_START = -3.0  # of the quadrature's variable, where its weight is below 1e-9
_TERMS_AT_ONCE = 2**18


def _integral(term: Callable[[Tensor], Tensor], scale: Tensor, tail_rate: Tensor) -> Tensor:
    """∫ term(t) dt over t > 0, for one that changes within `scale` and then decays.

    The nodes are double-exponential, along a new first dimension.
    """
    scale = scale.detach()
    step = ((40 + 40 / (tail_rate.detach() * scale)).log() - _START) / _NODES
    numbers = FUNCTIONS["arange"](_NODES + 1, dtype=scale.dtype, device=scale.device)
    total = scale.new_zeros(())
    for some in numbers.split(max(_TERMS_AT_ONCE // max(scale.numel(), 1), 1)):
        u = some.view(-1, *[1] * scale.ndim) * step + _START
        bend = (-u).exp()
        t = (u - bend).exp() * scale
        total = total + (term(t) * t * (1 + bend)).sum(0)
    return total * step


def _direction(rightward: Tensor, like: Tensor) -> Tensor:
    return rightward.to(like.dtype) * 2 - 1


@function()
def _standard_gamma_grad(input: Tensor, output: Tensor) -> Tensor:
    """The derivative of the gamma sample `output` by its concentration `input`."""
    a, x = input.double(), output.double()
    rightward = x > a.clamp(min=1)
    sign, score = _direction(rightward, x), x.log() - a.digamma()

    def term(t: Tensor) -> Tensor:
        move = (sign * t).clamp(max=600)
        return (score + move) * (a * move - x * move.expm1()).exp()

    scale = 1 / ((a - x).abs() + x.sqrt()).clamp(min=1)
    return (sign * x * _integral(term, scale, x.where(rightward, a))).to(input.dtype)


@function()
def _dirichlet_grad(x: Tensor, alpha: Tensor, total: Tensor) -> Tensor:
    """The derivative of a Beta(alpha, total - alpha) sample `x` by `alpha`, over `1 - x`."""
    dtype = x.dtype
    x, a, total = x.double(), alpha.double(), total.double()
    b = (total - a).maximum(total * 1e-16)
    rightward = x > (a + 1) / (total + 2)
    sign, score = _direction(rightward, x), x.log() - a.digamma() + total.digamma()
    near, rate = (1 - x).where(rightward, x), b.where(rightward, a)

    def term(t: Tensor) -> Tensor:
        shrink = (near * (-t).expm1()).log1p()
        return (score - shrink - t * ~rightward) * (-rate * t - total * shrink).exp()

    scale = 1 / ((a - total * x).abs() + (total * x * (1 - x)).sqrt()).clamp(min=1)
    return (sign * x * _integral(term, scale, rate)).to(dtype)
