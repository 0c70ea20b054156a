"""Ops, modules, autograd and transforms on tensors with dims."""

import copy
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from op_table import assert_close, samples

import rushlight as torch
import rushlight.nn.functional as F
from rushlight import func, nn
from rushlight.autograd import forward_ad
from rushlight.core.modes import TorchDispatchMode
from rushlight.core.state import local
from rushlight.transforms.dims import dims
from rushlight.utils.checkpoint import checkpoint

each = pytest.mark.parametrize


def looped(function, xs, ys):
    return torch.stack([torch.stack([function(x, y) for y in ys]) for x in xs])


class Cube(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x, y):
        return x**3 * y

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs)

    @staticmethod
    def backward(ctx, grad):
        x, y = ctx.saved_tensors
        return 3 * x**2 * y * grad, x**3 * grad


def energy(x, y):
    return (x.sin() * y).sum() ** 2


FUNCTIONS = {
    "linear": F.linear,
    "layer_norm": lambda x, y: F.layer_norm(x, (3,), y[0], y[1]),
    "cross_entropy": lambda x, y: F.cross_entropy(x, y.argmax(1)),
    "attention": lambda x, y: F.scaled_dot_product_attention(x, y, y),
    "foreach": lambda x, y: torch._foreach_add([x, y], [y, y])[0],
    "in place": lambda x, y: (x + y).mul_(y).relu_(),
    "sort": lambda x, y: (x + y).sort().values,
    "Function": Cube.apply,
    "checkpoint": lambda x, y: checkpoint(energy, x, y, use_reentrant=False),
    "vmap": func.vmap(torch.dot),
    "grad": func.grad(energy),
    "grad_and_value": lambda x, y: func.grad_and_value(energy, 1)(x, y)[1],
    "jvp": lambda x, y: func.jvp(torch.sin, (x,), (y,))[1],
    "vjp": lambda x, y: func.vjp(torch.sin, x)[1](y)[0],
    "jacrev": func.jacrev(energy),
    "jacfwd": func.jacfwd(energy),
    "hessian": func.hessian(energy),
    "functionalize": func.functionalize(lambda x, y: (x + y).mul_(y)),
    "closure": lambda x, y: func.grad(lambda a: energy(a, y))(x + y),
}


@each("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_values_and_gradients_are_those_of_a_loop(function, rand, close):
    xs, ys = rand(2, 2, 3).requires_grad_(), rand(4, 2, 3).requires_grad_()
    i, j = dims()
    got, want = function(xs[i], ys[j]).order(i, j), looped(function, xs, ys)
    close(got, want)
    seed = rand(*want.shape)
    close(*(torch.autograd.grad(t, xs, seed)[0] for t in (got, want)))


FIRST_SAMPLES = {
    sample.case.name: sample
    for sample in reversed(samples(batches=True, static=True, random=False))
    if sample.shapes
}


@each("sample", FIRST_SAMPLES.values(), ids=FIRST_SAMPLES)
def test_every_op_of_the_table(sample):
    members = [sample.inputs(torch, seed=seed) for seed in range(2)]
    i = dims()
    got = sample.call(torch, *(torch.stack(operands)[i] for operands in zip(*members)))
    want = zip(*(sample.call(torch, *member) for member in members))
    assert_close([t.expand(i).order(i) for t in got], list(map(torch.stack, want)))


def test_a_result_that_ignores_a_dim_still_has_it(rand, close):
    i, j = dims()
    xs, ys = rand(2), rand(3)
    close(func.grad(torch.mul)(xs[i], ys[j]).order(i, j), ys.expand(2, 3))


def test_linearize(rand, close):
    xs, ys = rand(2, 3), rand(4, 3)
    i, j = dims()
    out, push = func.linearize(torch.sin, xs[i])
    close(out.order(i), xs.sin())
    close(push(ys[j]).order(i, j), xs.cos()[:, None] * ys)
    close(push(xs[i]).order(i), xs.cos() * xs)


def test_a_recurrent_layer(rand, close):
    layer, xs = nn.LSTM(3, 2).double(), rand(2, 4, 3)
    i = dims()
    close(layer(xs[i])[0].order(i), torch.stack([layer(x)[0] for x in xs]))


def test_dims_inside_transforms(rand, close):
    xs, w = rand(2, 3, 4), rand(4, 5)

    def multiply(x):
        i, j, k = dims()
        return (x[i, k] * w[k, j]).sum(k).order(i, j)

    close(func.vmap(multiply)(xs), xs @ w)
    close(func.jvp(multiply, (xs[0],), (xs[1],))[1], xs[1] @ w)
    close(func.vmap(func.grad(lambda x: multiply(x).sum()))(xs), w.sum(1).expand(2, 3, 4))


def test_an_entered_dim_is_the_same_dim_inside(rand, close):
    w, xs = rand(3), rand(3)
    i = dims()
    close(
        func.grad(lambda w, x: w[i] * x * i)(w, xs[i]).order(i), torch.eye(3) * xs * torch.arange(3)
    )


def test_an_output_with_a_dim_from_outside_the_arguments_is_refused(rand):
    i = dims()
    w = rand(3)[i]
    for transformed in (func.grad(lambda x: x.sum() * w), func.vmap(lambda x: x * w)):
        with pytest.raises(ValueError, match="did not come from an argument"):
            transformed(rand(2))


def test_dims_inside_a_checkpoint(rand, close):
    a, b = rand(3, 4).requires_grad_(), rand(4, 5)

    def total(a):
        i, j, k = dims()
        product = a[i, k].sin() * b[k, j]
        return product.sum(k).exp().sum((i, j)) + product.cos().sum((i, j, k))

    outputs = checkpoint(total, a, use_reentrant=False), total(a)
    close(*(torch.autograd.grad(out, a)[0] for out in outputs))


def test_dual_tensors_are_made_and_unpacked_without_dims(rand, close):
    x, tangent = rand(3), rand(3)
    i = dims()
    with forward_ad.dual_level():
        doubled = forward_ad.make_dual(x, tangent)[i] * 2
        close(forward_ad.unpack_dual(doubled.order(i)).tangent, tangent * 2)
        with pytest.raises(NotImplementedError, match="`order` them first"):
            forward_ad.unpack_dual(doubled)


def test_gradient_attributes(rand, close):
    i = dims()
    x = rand(3, 2)[i].requires_grad_()
    y = x * 2
    assert x.is_leaf and y.requires_grad and not y.is_leaf and not y.detach().requires_grad
    y.sum((i, 0)).backward()
    close(x.grad.order(i), torch.full((3, 2), 2, dtype=torch.float64))


@each(
    "use",
    [
        lambda x: x.item(),
        lambda x: 1 if x > 0 else 0,
        lambda x: x.tolist(),
        lambda x: x[None][x[None] > 0],
        lambda x: x.detach().numpy(),
        lambda x: x.backward(),
        lambda x: torch.autograd.grad(x, x),
        lambda x: torch.autograd.backward([x]),
        copy.deepcopy,
    ],
)
def test_what_needs_an_ordinary_tensor_says_so(use, rand):
    i = dims()
    with pytest.raises(RuntimeError, match=r"dims .i.*`order`"):
        use(rand(3).requires_grad_()[i] * 2)
    assert local.state.levels == ()


def test_levels_last_for_one_op_in_one_thread(rand):
    seen = []

    class Interrupt(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args, kwargs):
            other = threading.Thread(target=lambda: seen.append(local.state.levels))
            other.start()
            other.join()
            raise KeyboardInterrupt

    i, j = dims()
    x = rand(2, 3)[i, j]
    with pytest.raises(KeyboardInterrupt), Interrupt():
        x.exp()
    assert (seen, local.state.levels) == ([()], ())


def test_the_example_runs():
    example = Path(__file__).parents[2] / "examples" / "attention_with_dims.py"
    command = [sys.executable, "-m", "rushlight", "run", example]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "agree" in result.stdout
