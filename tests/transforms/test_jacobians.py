"""Whole derivatives, against formulas. tests/parity compares their layouts with PyTorch's."""

import pytest
from op_table import assert_close

import rushlight as torch
from rushlight.autograd import functional
from rushlight.func import grad, hessian, jacfwd, jacrev, jvp, linearize, vmap

each = pytest.mark.parametrize
X = torch.tensor([0.3, -0.7, 1.1], dtype=torch.float64)

JACOBIANS = {
    "jacrev": jacrev,
    "chunks": lambda f: jacrev(f, chunk_size=2),
    "jacfwd": jacfwd,
    "rows": lambda f: lambda x: functional.jacobian(f, x, create_graph=True),
    "vectorized": lambda f: lambda x: functional.jacobian(f, x, True, vectorize=True),
    "columns": lambda f: lambda x: functional.jacobian(f, x, True, strategy="forward-mode"),
}


@each("outer", JACOBIANS)
@each("inner", JACOBIANS)
def test_jacobians_nest(outer, inner):
    found = JACOBIANS[outer](JACOBIANS[inner](lambda x: x.logsumexp(0)))(X)
    p = X.softmax(0)
    assert_close([found], [p.diag() - p[:, None] * p])


def test_jacobians_under_other_transforms():
    def cubes(x):
        return x.pow(3).sum()

    xs = torch.stack([X, 2 * X])
    assert_close([vmap(hessian(cubes))(xs)], [torch.stack([(6 * x).diag() for x in xs])])
    assert_close([grad(lambda x: hessian(cubes)(x).sum())(X)], [torch.full_like(X, 6)])


@each("transform", [jacrev, jacfwd])
def test_empty_and_constant_blocks(transform):
    assert transform(torch.sin)(X[:0]).shape == (0, 0)
    block = transform(lambda x: torch.ones(2))(X)
    assert block.add_(1).tolist() == [[1] * 3] * 2


@each("transform", [jacrev, jacfwd])
def test_negative_argnums(transform):
    assert_close([transform(torch.mul, -1)(X, X * 2)], [X.diag()])


def test_jacfwd_randomness():
    def noisy(x):
        return x * torch.rand(())

    assert len(set(jacfwd(noisy, randomness="same")(X).diag().tolist())) == 1
    assert len(set(jacfwd(noisy, randomness="different")(X).diag().tolist())) == 3


def test_linearize_runs_the_function_once():
    def f(x, others):
        calls.append(1)
        return {"y": x.sin() * others[0], "place": x.argmax(), "constant": torch.ones(2)}

    calls, primals = [], (X, [X.cos()])
    result, linear = linearize(f, *primals)
    found, batch = linear(X * 2, [X]), vmap(linear)(torch.stack([X, X * 2]), [X.expand(2, 3)])
    assert calls == [1]
    expected = jvp(f, primals, (X * 2, [X]))
    assert_close([*result.values(), *found.values()], [t for d in expected for t in d.values()])
    assert_close([batch["y"][1]], [found["y"]])


def batched_pass(seeds):
    x = X.clone().requires_grad_()
    return torch.autograd.grad(x * 2, x, seeds, is_grads_batched=True)


REFUSALS = {
    "to be real": lambda: jacrev(torch.sin)(X * 1j),
    "chunk_size": lambda: jacrev(torch.sin, chunk_size=0),
    "argnums": lambda: jacfwd(torch.sin, 1)(X),
    "at least one Tensor": lambda: jacrev(lambda x: ())(X),
    "randomness": lambda: jacfwd(lambda x: x * torch.rand(3))(X),
    "tangents of shape": lambda: linearize(torch.sin, X)[1](X[:2]),
    "batch as its first": lambda: batched_pass(None),
    "Mismatch in shape": lambda: batched_pass(X),
    "strict mode": lambda: functional.jacobian(lambda a, b: (a, a * b), (X, X), strict=True),
    "single element": lambda: functional.hessian(torch.sin, X),
    "can only be None": lambda: functional.vjp(torch.sin, X),
    "invalid size": lambda: functional.jvp(torch.sin, X, X[:2]),
    "Tensor or a tuple": lambda: functional.vjp(lambda x: [x], X, X),
    "Expected strategy": lambda: functional.jacobian(torch.sin, X, strategy="sideways"),
}


@each("message", REFUSALS)
def test_refusals(message):
    with pytest.raises((RuntimeError, ValueError, TypeError, AssertionError), match=message):
        REFUSALS[message]()


def test_memory_around_an_input_has_no_tangent():
    x, direction = torch.arange(20.0)[5:15], torch.ones(10)
    tangent = torch.func.jvp(lambda x: x.as_strided((4,), (2,), 0), (x,), (direction,))[1]
    assert tangent.tolist() == [0, 0, 0, 1]
