"""Distances and similarities between rows, and the bilinear map."""

from __future__ import annotations

from ...core.promotion import common_dtype
from ...core.tensor import Tensor
from ..namespace import FUNCTIONS, function
from ..vector_norms import vector_norm
from .defining import in_parts


@in_parts(
    "pairwise_distance(Tensor x1, Tensor x2, float p=2., float eps=1e-06, bool keepdim=False) "
    "-> Tensor"
)
def _pairwise_distance(x1: Tensor, x2: Tensor, p: float, eps: float, keepdim: bool) -> Tensor:
    return vector_norm(x1 - x2 + eps, p, -1, keepdim)


@in_parts("cosine_similarity(Tensor x1, Tensor x2, int dim=1, float eps=1e-08) -> Tensor")
def _cosine_similarity(x1: Tensor, x2: Tensor, dim: int, eps: float) -> Tensor:
    dtype = common_dtype([x1, x2])
    if not dtype.is_floating_point:
        raise RuntimeError(
            f"expected common dtype to be floating point, yet common dtype is {dtype._label}"
        )
    if eps < 0:
        raise RuntimeError(f"cosine_similarity: eps must be non-negative, got: {eps}")
    a, b = FUNCTIONS["broadcast_tensors"](x1.to(dtype._compute), x2.to(dtype._compute))
    length_a, length_b = (vector_norm(x, 2, dim, True).clamp_min(eps) for x in (a, b))
    # Scaling one factor first keeps the product from overflowing.
    return ((a / length_a * b).sum(dim, True) / length_b).squeeze(dim).to(dtype)


@in_parts("pdist(Tensor self, float p=2.) -> Tensor")
def _pdist(x: Tensor, p: float) -> Tensor:
    if x.ndim != 2:
        raise RuntimeError(f"pdist only supports 2D tensors, got: {x.ndim}D")
    if not x.dtype.is_floating_point:
        raise RuntimeError(f"pdist only supports floating-point dtypes, not {x.dtype}")
    if not p >= 0:
        raise RuntimeError(f"pdist only supports non-negative p values, not {p}")
    count = x.shape[0]
    rows, columns = FUNCTIONS["triu_indices"](count, count, 1, device=x.device).unbind(0)
    table = FUNCTIONS["cdist"](x, x, p, "donot_use_mm_for_euclid_dist")
    return table.reshape(count * count).index_select(0, rows * count + columns)


def _check_bilinear(a: Tensor, b: Tensor, weight: Tensor, bias: Tensor | None) -> None:
    if weight.ndim != 3 or not a.ndim:
        problem = "the weight must have 3 dimensions, and the inputs at least 1"
    elif a.ndim != b.ndim:
        problem = "input dimensions do not match"
    elif a.shape[:-1] != b.shape[:-1]:
        problem = "input batch dimensions do not match"
    elif a.shape[-1] != weight.shape[1]:
        problem = "input1 size does not match weight size"
    elif b.shape[-1] != weight.shape[2]:
        problem = "input2 size does not match weight size"
    elif bias is not None and bias.shape[:1] != weight.shape[:1]:
        problem = "bias size does not match weight size"
    elif any(t is not None and t.dtype is not a.dtype for t in (b, weight, bias)):
        problem = "All tensors must have the same dtype"
    else:
        return
    given = [f"{t.dtype._label}{list(t.shape)}" for t in (a, b, weight, bias) if t is not None]
    raise RuntimeError(f"bilinear(): {problem}: got {', '.join(given)}")


@in_parts("bilinear(Tensor input1, Tensor input2, Tensor weight, Tensor? bias=None) -> Tensor")
def _bilinear(a: Tensor, b: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    _check_bilinear(a, b, weight, bias)
    outputs, left, right = weight.shape
    halfway = b.matmul(weight.reshape(outputs * left, right).t()).unflatten(-1, (outputs, left))
    out = (halfway * a.unsqueeze(-2)).sum(-1, dtype=halfway.dtype)
    return out if bias is None else out + bias


@function()
def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    """The `p`-norm of `x1 - x2 + eps`, along the last dimension."""
    return _pairwise_distance(x1, x2, p, eps, keepdim)


@function()
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """The cosine of the angle between vectors along `dim`. No length counts as less than `eps`."""
    return _cosine_similarity(x1, x2, dim, eps)


@function()
def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    """The `p`-norm distance from each row to every later one, as a vector."""
    return _pdist(input, p)


@function()
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input1 @ weight[k] @ input2 + bias[k]` for each output k, over the last dimension."""
    return _bilinear(input1, input2, weight, bias)
