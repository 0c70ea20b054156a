"""What a custom Function makes of each kind of result, beside PyTorch."""

import pytest
import torch

import rushlight


def dirty(ctx, x):
    ctx.mark_dirty(x.mul_(2))
    return x


def constant(ctx, x):
    ctx.mark_non_differentiable(x)
    return x


FORWARDS = {
    "new": lambda ctx, x: x * 2,
    "input": lambda ctx, x: x,
    "view": lambda ctx, x: x.view(-1),
    "view of new": lambda ctx, x: (x * 2).view(-1),
    "detached": lambda ctx, x: x.detach(),
    "twice": lambda ctx, x: (x * 2,) * 2,
    "input and new": lambda ctx, x: (x, x * 2),
    "dirty": dirty,
    "constant": constant,
}
INPUTS = {
    "plain": lambda x: x.detach(),
    "result": lambda x: x.clone(),
    "view": lambda x: x.clone()[1:],
    "leaf": lambda x: x,
}


def observe(namespace, forward, prepare, write):
    class Custom(namespace.autograd.Function):
        @staticmethod
        def backward(ctx, *grads):
            return sum(grad * (3 + n) for n, grad in enumerate(grads))

    Custom.forward = staticmethod(forward)
    x = namespace.tensor([1.0, 2.0, 3.0], requires_grad=True)
    source, seen = prepare(x), []
    try:
        out = Custom.apply(source)
        out = out[0] if isinstance(out, tuple) else out
        seen += [out is source, out.requires_grad, out.is_leaf, out._is_view(), out._version]
        if write:
            out.mul_(5)
        (out.sum() + source.sum()).backward()
        seen += [out.tolist(), x.grad.tolist()]
    except RuntimeError:
        seen.append("refused")
    return seen


@pytest.mark.parametrize("write", [False, True])
@pytest.mark.parametrize("prepare", INPUTS.values(), ids=INPUTS)
@pytest.mark.parametrize("forward", FORWARDS.values(), ids=FORWARDS)
def test_a_result_behaves_as_in_pytorch(forward, prepare, write):
    assert observe(rushlight, forward, prepare, write) == observe(torch, forward, prepare, write)
