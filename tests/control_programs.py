"""A program for each control-flow op, its twin in plain Python, and transforms to put around both.

Each takes a (4, 3) tensor, and captures a weight that depends on it.
"""

import functools

import rushlight as torch
from rushlight.control import associative_scan, cond, map, scan, while_loop
from rushlight.func import functionalize, grad, jvp, vmap
from rushlight.fx.proxy_tensor import make_fx
from rushlight.transforms.fake import FakeTensorMode, is_fake


class Loops:
    """The five ops, as Python would write them."""

    @staticmethod
    def map(f, xs, *args):
        return torch.stack([f(x, *args) for x in xs])

    @staticmethod
    def cond(pred, true_fn, false_fn, operands):
        return true_fn(*operands) if pred else false_fn(*operands)

    @staticmethod
    def scan(f, carry, xs):
        ys = []
        for x in xs:
            carry, y = f(carry, x)
            ys.append(y)
        return carry, torch.stack(ys)

    @staticmethod
    def associative_scan(f, xs, dim):
        totals = [xs[0]]
        for x in xs[1:]:
            totals.append(f(totals[-1], x))
        return torch.stack(totals)

    @staticmethod
    def while_loop(test, body, carry):
        while test(*carry):
            carry = body(*carry)
        return carry


class Ops:
    map, cond, scan = staticmethod(map), staticmethod(cond), staticmethod(scan)
    associative_scan, while_loop = staticmethod(associative_scan), staticmethod(while_loop)


def mapping(m, x):
    w = x.mean(0)
    return m.map(lambda row, scale: (row * w).sin().mul_(scale), x, x[0])


def branching(m, x):
    w = x.sum()  # each branch has no derivative where the other is taken
    return m.cond(w > 0, lambda x: x.sin() * w.sqrt(), lambda x: x.cos().mul_((-w).log()), (x,))


def scanning(m, x):
    w = x.mean(0)
    last, ys = m.scan(lambda c, row: ((c * w + row).tanh(), (c * row).add_(w)), x[0] * 2, x)
    return ys * last


def scanning_associatively(m, x):
    w = x.mean(0)
    return m.associative_scan(lambda a, b: (a + b).add_(a * b * w), x, 0)


def looping(m, x):
    w = x.square().mean() + 1.2
    start = x.new_zeros((), dtype=torch.int64), x.abs() + 0.1
    trips, grown = m.while_loop(
        lambda n, y: y.sum() < 25, lambda n, y: (n + 1, (y * w).add_(y.sin() / 9)), start
    )
    return grown * trips / 9


PROGRAMS = {
    "map": mapping,
    "cond": branching,
    "scan": scanning,
    "associative_scan": scanning_associatively,
    "while_loop": looping,
}


def variants(x):
    return torch.stack([x, -x / 2])


def by_autograd(f, x):
    x = x if x.requires_grad else x.detach().requires_grad_()
    return torch.autograd.grad(f(x).sin().sum(), x, create_graph=True)[0]


def by_double_backward(f, x):
    x = x if x.requires_grad else x.detach().requires_grad_()
    y = f(own := x.clone())
    seed = torch.ones_like(y, requires_grad=True)
    pulled = torch.autograd.grad(y, own, seed, create_graph=True)[0]
    return torch.autograd.grad(pulled, seed, x.cos(), create_graph=True)[0]


def on_fakes_first(f, x):
    with FakeTensorMode(allow_non_fake_inputs=True):
        fake = f(torch.empty(x.shape, dtype=x.dtype))
    real = f(x)
    assert is_fake(fake) and (fake.shape, fake.dtype) == (real.shape, real.dtype)
    return real


#: For each transform: `g(f, x)` with it, and the same without it. A trace is made on other values.
TRANSFORMS = {
    "vmap": (
        lambda f, x: vmap(f)(variants(x)),
        lambda f, x: torch.stack([f(each) for each in variants(x)]),
    ),
    "grad": (
        lambda f, x: grad(lambda x: f(x).sin().sum())(x),
        lambda f, x: by_autograd(f, x.clone()),
    ),
    "jvp": (lambda f, x: jvp(f, (x,), (x.cos(),))[1], by_double_backward),
    "functionalize": (lambda f, x: functionalize(f)(x), lambda f, x: f(x)),
    "make_fx": (lambda f, x: make_fx(f)(-3 * x)(x), lambda f, x: f(x)),
    "fake mode": (on_fakes_first, lambda f, x: f(x)),
}


def nested(program, transforms, plain):
    """A program inside transforms, outermost first: on the ops, or as plain Python."""

    def function(x):
        return PROGRAMS[program](Loops if plain else Ops, x)

    for name in reversed(transforms):
        function = functools.partial(TRANSFORMS[name][plain], function)
    return function


def example(rows=4):
    return (torch.arange(rows * 3, dtype=torch.float64).view(rows, 3) * 1.7).sin() / 2 + 0.2
