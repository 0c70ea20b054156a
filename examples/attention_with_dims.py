"""Causal multi-head attention, written with first-class dims and checked against the built-in.

Run it with `rushlight run examples/attention_with_dims.py`.
"""

import torch
import torch.nn.functional as F
from functorch.dim import dims

HEADS = 4


def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    """Each argument has the shape (batch, time, heads * features)."""
    batch, query, key, head, feature = dims()
    head.size = HEADS
    q = q[batch, query, (head, feature)]
    k = k[batch, key, (head, feature)]
    v = v[batch, key, (head, feature)]

    scores = (q * k).sum(feature) / feature.size**0.5
    weights = torch.softmax(torch.where(key <= query, scores, float("-inf")), key)
    return (weights * v).sum(key).order(batch, query, (head, feature))


def built_in(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    by_head = [t.unflatten(-1, (HEADS, -1)).transpose(1, 2) for t in (q, k, v)]
    return F.scaled_dot_product_attention(*by_head, is_causal=True).transpose(1, 2).flatten(2)


def main() -> None:
    torch.manual_seed(0)
    inputs = [torch.randn(2, 10, HEADS * 8, requires_grad=True) for _ in range(3)]
    results = []
    for function in (attention, built_in):
        out = function(*inputs)
        results.append([out, *torch.autograd.grad(out.square().sum(), inputs)])
    error = max((ours - theirs).abs().max().item() for ours, theirs in zip(*results))
    if not error < 1e-4:
        raise SystemExit(f"the two differ by {error}")
    print(f"outputs and gradients agree to {error:.1e}")


if __name__ == "__main__":
    main()
