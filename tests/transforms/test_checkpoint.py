"""Checkpoints and saved-tensor hooks under ordinary autograd."""

import contextlib
import gc
import weakref

import pytest
from op_table import assert_close

import rushlight as torch
from rushlight import nn
from rushlight.autograd.graph import saved_tensors_hooks
from rushlight.func import functional_call, grad, vmap
from rushlight.transforms.dims import dims
from rushlight.utils.checkpoint import (
    CheckpointError,
    checkpoint,
    checkpoint_sequential,
    set_checkpoint_early_stop,
)

each = pytest.mark.parametrize


def leaf(*shape):
    return torch.linspace(-1, 2.3, torch.Size(shape).numel()).double().view(shape).requires_grad_()


def direct(function, *args, use_reentrant=None, **kwargs):
    return function(*args, **kwargs)


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


@each("reentrant", [True, False])
def test_activations_are_freed_and_come_back_once(reentrant, no_collector):
    def block(x):
        for _ in range(3):
            x = x.sin().exp()
            arrays.append(weakref.ref(x._rl_array))
        return x.sum()

    arrays, x = [], leaf(5)
    loss = checkpoint(block, x, use_reentrant=reentrant)
    assert [ref() for ref in arrays] == [None] * 3
    loss.backward()
    assert len(arrays) == 5 and all(ref() is None for ref in arrays)  # it stopped at the last save
    kept = block(x)
    assert all(ref() is not None for ref in arrays[5:])
    assert_close([x.grad], torch.autograd.grad(kept, x))


def test_an_outer_checkpoint_frees_the_inputs_of_an_inner_one(no_collector):
    def outer(x):
        hidden = x.sin()
        arrays.append(weakref.ref(hidden._rl_array))
        return checkpoint(lambda h: h.exp().cos(), hidden)

    arrays, x = [], leaf(5)
    y = checkpoint(outer, x)
    assert arrays[0]() is None
    assert_close(*(torch.autograd.grad(t.sum(), x) for t in (y, x.sin().exp().cos())))


def with_inner_gradient(run, x):
    def f(x):
        return torch.autograd.grad(x.sin().exp().sum(), x, create_graph=True)[0].cos()

    return run(f, x)


def with_trees(run, x):
    def f(pair, *, scale, name):
        return {name: (pair[0] * pair[1]["b"] * scale).tanh(), "count": 3}

    return run(f, [x, {"b": x.cos()}], scale=x[0], name="y", use_reentrant=True)["y"]


def with_writes(x):
    y = x * 2
    y[1:].mul_(x[:1]).tanh_()
    return torch.cat([y, x[[0, 2]]]).square()


def same_or_not(a, b):
    return (a * b if a is b else a + b).exp()


def with_dims(run, x):
    i = dims(1)
    return run(lambda x: run(torch.exp, x.sin()), x[i]).order(i)


class Cube(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        out = x**3
        ctx.save_for_backward(x, out)
        return out

    @staticmethod
    def backward(ctx, g):
        x, out = ctx.saved_tensors
        return 3 * g * out / x


PROGRAMS = {
    "trees": with_trees,
    "inner gradient": with_inner_gradient,
    "writes": lambda run, x: run(with_writes, x),
    "captured": lambda run, x: run(lambda c: (c * x).exp(), x.detach()),
    "dropout": lambda run, x: run(lambda x: nn.functional.dropout(x).exp(), x) * torch.rand(4),
    "nested": lambda run, x: run(lambda x: run(torch.exp, run(torch.sin, x * x)).cos(), x),
    "one tensor twice": lambda run, x: run(lambda x: run(same_or_not, *[x.sin()] * 2), x),
    "Function": lambda run, x: run(lambda x: Cube.apply(x.sin()), x),
    "dims": with_dims,
    "transforms inside": lambda run, x: run(vmap(grad(lambda x: x.sin().exp())), x),
}


@each("early_stop", [True, False])
@each("name", PROGRAMS)
def test_first_and_second_derivatives_and_the_random_stream(name, early_stop):
    def results(run):
        torch.manual_seed(1)
        x = leaf(4)
        y = PROGRAMS[name](run, x)
        seeds = torch.eye(len(y), dtype=y.dtype)
        (rows,) = torch.autograd.grad(y, x, seeds, retain_graph=True, is_grads_batched=True)
        (first,) = torch.autograd.grad(y.sum(), x, create_graph=True)
        first.square().sum().backward()
        return [y, rows, first, x.grad, torch.rand(2)]

    with set_checkpoint_early_stop(early_stop):
        assert_close(results(checkpoint), results(direct))


def test_without_preserve_rng_state_the_second_run_draws_anew():
    torch.manual_seed(0)
    x = leaf(64)
    y = checkpoint(lambda x: x * torch.rand(64), x, preserve_rng_state=False)
    y.sum().backward()
    assert not torch.allclose(x.grad * x, y)


@each("segments", [1, 2, 5])
def test_sequential(segments):
    layers = nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Tanh(), nn.Linear(4, 2), nn.GELU()
    model, x = nn.Sequential(*layers).double(), leaf(6, 3).detach().sin()
    outputs = checkpoint_sequential(model, segments, x, use_reentrant=True), model(x)
    assert_close(*(torch.autograd.grad(y.sum(), list(model.parameters())) for y in outputs))


def test_the_second_run_sees_what_functional_call_put_in_the_module():
    class Net(nn.Linear):
        def forward(self, x):
            return checkpoint(lambda x: (x @ self.weight).sin(), x)

    net, w, x = Net(2, 2).double(), leaf(2, 2), leaf(3, 2)
    outputs = functional_call(net, {"weight": w}, x), (x @ w).sin()
    assert_close(*(torch.autograd.grad(y.sum(), (x, w)) for y in outputs))
    assert isinstance(net.weight, nn.Parameter)


def test_each_run_has_its_context():
    @contextlib.contextmanager
    def noting(name):
        log.append(name)
        yield

    log = []
    checkpoint(torch.exp, leaf(1), context_fn=lambda: (noting(1), noting(2))).backward()
    assert log == [1, 2]


@each("change", [lambda x, w: x.add_(1), lambda x, w: w.add_(1)], ids=["input", "captured"])
def test_a_later_write_is_noticed(change):
    x, w = leaf(3) * 1, leaf(3).detach()
    y = checkpoint(lambda x: (x + 1).sin() * w, x)
    change(x, w)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        y.sum().backward()


@each("second,message", [(torch.neg, "different number"), (lambda x: x[1:].exp(), "metadata")])
def test_a_function_that_changes_is_refused(second, message):
    runs = [second, torch.exp]
    with pytest.raises(CheckpointError, match=message):
        checkpoint(lambda x: runs.pop()(x), leaf(3)).sum().backward()


def test_bad_arguments():
    with pytest.raises(ValueError, match="2 functions into 3"):
        checkpoint_sequential([torch.sin, torch.cos], 3, leaf(1))
    with pytest.raises(NotImplementedError, match="debug"):
        checkpoint(torch.sin, leaf(1), debug=True)
    with pytest.raises(ZeroDivisionError):
        checkpoint(lambda x: 1 / 0, leaf(1))


def test_hooks_that_copy_allow_later_writes():
    x, shapes = leaf(3), []
    with saved_tensors_hooks(lambda t: shapes.append(t.shape) or t.tolist(), torch.DoubleTensor):
        hidden = x * 2
        y = hidden.sin().exp()
    hidden.zero_()
    (first,) = torch.autograd.grad(y.sum(), x, create_graph=True)
    (expected,) = torch.autograd.grad((x * 2).sin().exp().sum(), x, create_graph=True)
    assert shapes == [(3,), (3,)]
    assert_close(*([g, *torch.autograd.grad(g.sum(), x)] for g in (first, expected)))


def test_misused_hooks_are_refused():
    with saved_tensors_hooks(torch.clone, lambda t: None):
        with pytest.raises(TypeError, match="expected to be a Tensor"):
            leaf(1).exp().backward()
        with pytest.raises(RuntimeError, match="saved tensor hooks"):
            grad(torch.exp)(leaf())
    with saved_tensors_hooks(torch.zero_, torch.clone), pytest.raises(RuntimeError, match="place"):
        leaf(1).exp()
