"""`torch.func` and `autograd.functional` give PyTorch's values, in PyTorch's structures."""

import numpy as np
import pytest
import torch

import rushlight

each = pytest.mark.parametrize


def assert_same(ours, theirs):
    if isinstance(theirs, torch.Tensor):
        assert (tuple(ours.shape), str(ours.dtype)) == (tuple(theirs.shape), str(theirs.dtype))
        np.testing.assert_allclose(ours.detach().numpy(), theirs.detach().numpy(), atol=1e-10)
    elif isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        assert_same(list(ours.values()), list(theirs.values()))
    elif isinstance(theirs, tuple | list):
        assert (type(ours), len(ours)) == (type(theirs), len(theirs))
        for pair in zip(ours, theirs):
            assert_same(*pair)
    else:
        assert ours == theirs


def compare(program):
    rng = np.random.default_rng(0)
    arrays = rng.standard_normal((2, 3)), rng.standard_normal(3)
    assert_same(*(program(lib, *map(lib.tensor, arrays)) for lib in (rushlight, torch)))


def pair(a, b):
    return (a * b).sin(), b.exp().sum()


def scalar(a, b):
    return (a @ b).tanh().sum()


def nested(tree, b, scale=1):
    return {"y": [tree["a"].t() * scale, (tree["a"] @ b).cos()]}, {"aux": b * 2}


@each("argnums", [0, 1, (1,), (1, 0)], ids=str)
@each("name,options", [("jacfwd", {}), *(("jacrev", {"chunk_size": n}) for n in (None, 1, 5))])
def test_jacobians(name, options, argnums):
    def program(lib, a, b):
        transform = getattr(lib.func, name)(nested, argnums, has_aux=True, **options)
        return transform({"a": a, "unused": b[0]}, b)

    compare(program)


def test_hessian_and_linearize():
    compare(lambda lib, a, b: lib.func.hessian(pair, (0, 1))(a, b))
    compare(lambda lib, a, b: lib.func.linearize(pair, a, b)[1](a * 2, b.cos()))


def test_a_batch_of_backward_passes():
    def program(lib, a, b):
        inputs = a.requires_grad_(), b.requires_grad_()
        seeds = a.detach().cos()
        return lib.autograd.grad(b.sin(), inputs, seeds, allow_unused=True, is_grads_batched=True)

    compare(program)


FUNCTIONAL = {
    "vjp": lambda F, a, b, **k: F.vjp(pair, (a, b), (a.cos(), b[0]), **k),
    "vjp of a scalar": lambda F, a, b, **k: F.vjp(lambda a: scalar(a, b), a, **k),
    "jvp": lambda F, a, b, **k: F.jvp(pair, (a, b), (a.cos(), b * 2), **k),
    "jvp, unused": lambda F, a, b, **k: F.jvp(
        lambda a, b: (b.sin(), a.detach()), (a, b), (a, b), **k
    ),
    "vhp": lambda F, a, b, **k: F.vhp(scalar, (a, b), (a.cos(), b), **k),
    "hvp": lambda F, a, b, **k: F.hvp(scalar, (a, b), (a.cos(), b), **k),
    "hvp, linear": lambda F, a, b, **k: F.hvp(lambda a: a.sum(), a, a, **k),
    "jacobian": lambda F, a, b, **k: F.jacobian(pair, (a, b), **k),
    "one input": lambda F, a, b, **k: F.jacobian(lambda a: pair(a, b), a, vectorize=True, **k),
    "one output": lambda F, a, b, **k: F.jacobian(lambda a, b: a * b, (a, b), strict=True, **k),
    "hessian": lambda F, a, b, **k: F.hessian(scalar, (a, b), **k),
    "one hessian": lambda F, a, b, **k: F.hessian(lambda a: scalar(a, b), a, vectorize=True, **k),
}


@each("create_graph", [False, True])
@each("name", FUNCTIONAL)
def test_functional(name, create_graph):
    def program(lib, a, b):
        inputs = a.requires_grad_(), b.requires_grad_()
        found = FUNCTIONAL[name](lib.autograd.functional, *inputs, create_graph=create_graph)
        total = sum(t.square().sum() for t in lib.utils._pytree.tree_leaves(found))
        assert total.requires_grad == create_graph
        return found, create_graph and lib.autograd.grad(total, inputs, materialize_grads=True)

    compare(program)


def test_forward_strategy():
    def program(lib, a, b):
        F = lib.autograd.functional
        first = F.jacobian(pair, (a, b), vectorize=True, strategy="forward-mode")
        second = F.hessian(scalar, (a, b), vectorize=True, outer_jacobian_strategy="forward-mode")
        return [list(row) for row in (*first, *second)]  # PyTorch's rows are lists here

    compare(program)


@each("own_rule", [False, True])
def test_a_function_whose_backward_is_not_its_derivative(own_rule):
    def program(lib, a, b):
        class Odd(lib.autograd.Function):
            generate_vmap_rule = not own_rule
            forward = staticmethod(lambda x: x.exp())
            backward = staticmethod(lambda ctx, g: g * ctx.saved_tensors[0].sin())
            jvp = staticmethod(lambda ctx, t: t * ctx.saved_tensors[0].cos())
            if own_rule:
                vmap = staticmethod(lambda info, in_dims, x: (Odd.apply(x), in_dims[0]))

            @staticmethod
            def setup_context(ctx, inputs, output):
                ctx.save_for_backward(output)
                ctx.save_for_forward(output)

        def f(x):
            return lib.vmap(Odd.apply)(x * b).square()

        modes = lib.func.jacrev, lib.func.jacfwd
        return [outer(lib.func.jacrev(f))(a) for outer in modes]

    compare(program)
