"""Custom Functions and checkpoints, under every nesting of transforms and autograd."""

import itertools
import threading

import numpy as np
import pytest
from op_table import assert_close

import rushlight as torch
from rushlight.autograd import Function, forward_ad
from rushlight.autograd.function import once_differentiable
from rushlight.core.state import local
from rushlight.func import functionalize, grad, jacrev, jvp, vjp, vmap
from rushlight.fx.proxy_tensor import make_fx
from rushlight.utils.checkpoint import checkpoint

each = pytest.mark.parametrize


def noise(*shape, seed=0):
    return torch.tensor(np.random.default_rng(seed).standard_normal(shape))


def plain(x, w):
    return (x * w).exp()


class OldStyle(Function):
    """`plain`. Its `forward` detaches, so only its own rules can give the right derivatives."""

    @staticmethod
    def forward(ctx, x, w):
        out = x.detach() * w.detach()
        out.exp_()
        ctx.save_for_backward(out, x)
        ctx.save_for_forward(out, x)
        ctx.others = {"w": [w], "flag": True}
        return out

    @staticmethod
    def backward(ctx, g):
        out, x = ctx.saved_tensors
        assert ctx.others["flag"] is True
        return g * out * ctx.others["w"][0], g * out * x if ctx.needs_input_grad[1] else None

    @staticmethod
    def jvp(ctx, dx, dw):
        out, x = ctx.saved_tensors
        return out * (dx * ctx.others["w"][0] + x * dw)


class NewStyle(OldStyle):
    @staticmethod
    def forward(x, w):
        return plain(x.detach(), w.detach())

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(output, inputs[0])
        ctx.save_for_forward(output, inputs[0])
        ctx.others = {"w": [inputs[1]], "flag": True}


class Generated(NewStyle):
    generate_vmap_rule = True


class InNumPy(NewStyle):
    @staticmethod
    def forward(x, w):
        return torch.tensor(np.exp(x.detach().numpy() * w.detach().numpy()))

    @staticmethod
    def vmap(info, in_dims, x, w):
        x, w = (
            t.movedim(d, -1) if d is not None else t[..., None] for t, d in zip((x, w), in_dims)
        )
        return InNumPy.apply(x, w), -1


class OldStyleWithRule(OldStyle):
    @staticmethod
    def vmap(info, in_dims, x, w):
        return OldStyleWithRule.apply(x, w), 0


FORMS = {cls.__name__: cls.apply for cls in (OldStyle, NewStyle, Generated, InNumPy)}
FORMS["checkpoint"] = lambda x, w: checkpoint(plain, x, w, use_reentrant=False)
FORMS["checkpointed Function"] = lambda x, w: checkpoint(OldStyle.apply, x, w, use_reentrant=True)

# Each maps a scalar function of two vectors to another.
TRANSFORMS = {
    "vmap": lambda f: lambda x, w: vmap(f, (0, None))(torch.stack([x, x / 2]), w).sin().sum(),
    "grad": lambda f: lambda x, w: torch.mul(*grad(f, (0, 1))(x, w)).sum(),
    "jvp": lambda f: lambda x, w: jvp(f, (x, w), (w.cos(), x))[1],
    "functionalize": functionalize,
}
NESTINGS = [
    *((name,) for name in TRANSFORMS),
    *itertools.product(TRANSFORMS, repeat=2),
    *itertools.permutations(["vmap", "grad", "jvp"]),
    ("vmap", "grad", "vmap"),
    ("grad", "vmap", "grad"),
]


def value_and_slopes(form, names):
    def f(x, w):
        return (form(x, w) * x).sum()

    for name in reversed(names):
        f = TRANSFORMS[name](f)
    x, w = (noise(3, seed=seed).div(3).requires_grad_() for seed in (1, 2))
    with forward_ad.dual_level():
        value, tangent = forward_ad.unpack_dual(f(forward_ad.make_dual(x, w.detach()), w))
    return [value, tangent, *torch.autograd.grad(value, (x, w))]


@each("names", NESTINGS, ids="-".join)
def test_every_nesting_under_autograd_and_duals(names):
    expected = value_and_slopes(plain, names)
    for name, form in FORMS.items():
        if not (name == "InNumPy" and "functionalize" in names):  # it has no NumPy arrays to give
            assert_close(value_and_slopes(form, names), expected)


def test_an_old_style_rule_gives_way_where_ctx_is_needed():
    x, w = noise(2, 3), noise(3, seed=1)
    for wrap in (lambda f: f, lambda f: grad(lambda x, w: f(x, w).sum())):
        got, want = (vmap(wrap(f), (0, None))(x, w) for f in (OldStyleWithRule.apply, plain))
        assert_close([got], [want])


def test_one_tensor_may_be_two_arguments():
    x = noise(3)
    for transform in (
        lambda f: vmap(grad(lambda a, b: f(a, b).sum(), 1), (0, None))(x, x),
        lambda f: jvp(lambda a: jvp(f, (a, a), (a, a.cos()))[1], (x,), (x,))[1],
    ):
        assert_close([transform(OldStyle.apply)], [transform(plain)])


class Reverse(Function):
    @staticmethod
    def forward(ctx, x):
        return x

    @staticmethod
    def backward(ctx, g):
        return -g


def test_the_custom_backward_serves_at_every_level():
    def f(x):
        return Reverse.apply(x).sin()

    x = noise(3)
    assert_close([vmap(grad(f))(x), grad(lambda x: vmap(f)(x).sum())(x)], [-x.cos()] * 2)
    assert_close([vmap(grad(grad(f)))(x)], [-x.sin()])


def test_forward_runs_once_and_sees_what_every_level_needs():
    class Lazy(Function):
        @staticmethod
        def forward(ctx, a, b, log):
            log.append(ctx.needs_input_grad)
            ctx.save_for_backward(a, b)
            return a * b

        @staticmethod
        def backward(ctx, g):
            a, b = ctx.saved_tensors
            return g * b, g * a, None

    log, x = [], noise(2)
    assert grad(lambda a: grad(lambda b: Lazy.apply(a, b, log))(x[1]))(x[0]).item() == 1
    assert log == [(True, True, False)]


def test_intermediates_constants_and_shared_results_under_vmap():
    class Several(Function):
        @staticmethod
        def forward(ctx, x, w, extras):
            ctx.mask, order = x > extras["limit"], x.argsort()
            ctx.mark_non_differentiable(order)
            return x * ctx.mask, w * 2, order, "text"

        @staticmethod
        def backward(ctx, g, h, _order, _text):
            return g * ctx.mask, 2 * h, None

    def loss(x, w):
        kept, doubled, order, text = Several.apply(x, w, {"limit": x.mean()})
        assert text == "text"
        return (kept * doubled * order).sum()

    def same(x, w):
        return (x * (x > x.mean()) * 2 * w * x.argsort()).sum()

    x, w = noise(4, 3), noise(3, seed=1)
    for transform in (
        lambda f: vmap(grad(f, (0, 1)), (0, None)),
        lambda f: grad(lambda x, w: vmap(f, (0, None))(x, w).sum(), (0, 1)),
    ):
        assert_close(transform(loss)(x, w), transform(same)(x, w))


class Triple(Function):
    @staticmethod
    def forward(ctx, x):
        ctx.mark_dirty(x)
        return x.mul_(3)

    @staticmethod
    def backward(ctx, g):
        return 3 * g

    @staticmethod
    def jvp(ctx, t):
        return t.mul_(3)


@each("names", [n for n in NESTINGS if "functionalize" not in n], ids="-".join)
def test_dirty_inputs(names):
    def in_place(x, w):
        y = x * w
        assert Triple.apply(y) is y
        return y.sin()

    expected = value_and_slopes(lambda x, w: (3 * x * w).sin(), names)
    assert_close(value_and_slopes(in_place, names), expected)


class Once(Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        ctx.save_for_forward(x)
        return x.sin()

    @staticmethod
    @once_differentiable
    def backward(ctx, g):
        return g * ctx.saved_tensors[0].cos()

    @staticmethod
    def jvp(ctx, t):
        return t * ctx.saved_tensors[0].cos()


def test_once_differentiable_gives_one_derivative():
    x = noise(3)
    assert_close([vmap(grad(Once.apply))(x)], [x.cos()])


def test_a_backward_in_numpy_runs_under_grad_and_unbatched_jacobians():
    class Sine(Once):
        @staticmethod
        def backward(ctx, g):
            return torch.tensor(g.numpy() * np.cos(ctx.saved_tensors[0].numpy()))

    x = noise(3)
    assert_close([jacrev(Sine.apply, chunk_size=1)(x)], [x.cos().diag()])


def test_functionalize_reaches_into_forward():
    traced = make_fx(functionalize(OldStyle.apply))(noise(3), noise(3))
    assert not any(getattr(node.target, "mutates", False) for node in traced.graph.nodes)


def inner_gradient(x):
    x = x.clone().requires_grad_()
    return torch.autograd.grad(x.exp().sum(), x, create_graph=True)[0]


def test_autograd_inside_transforms():
    x = noise(3)
    assert_close([jvp(inner_gradient, (x,), (x,))[1]], [x.exp() * x])
    assert_close(vjp(inner_gradient, x)[1](x), [x.exp() * x])
    assert_close([vmap(grad(inner_gradient))(x)], [x.exp()])


class Both(InNumPy):
    generate_vmap_rule = True


class WrongSize(NewStyle):
    @staticmethod
    def vmap(info, in_dims, x, w):
        return x[:1], 0


class Failing(Reverse):
    @staticmethod
    def backward(ctx, g):
        raise RuntimeError("its own error")


def captured(use):
    w = noise(3).requires_grad_()
    return grad(lambda x: use((x * w).sum(), w))(noise(3))


REFUSALS = {
    "both generate_vmap_rule": lambda x: vmap(Both.apply)(x, x),
    "the batch size is 3": lambda x: vmap(WrongSize.apply)(x, x),
    "implement the jvp": lambda x: jvp(Reverse.apply, (x,), (x,)),
    "its own error": lambda x: grad(lambda x: vmap(Failing.apply)(x).sum())(x),
    "differentiate twice": lambda x: grad(grad(Once.apply))(x[0]),
    "once_differentiable": lambda x: jvp(grad(Once.apply), (x[0],), (x[0],)),
    "uses mark_dirty": lambda x: functionalize(Triple.apply)(x),
    "running vmap": lambda x: vmap(inner_gradient)(x),
    "inside a function transform": lambda x: captured(lambda y, w: y.backward()),
    "from outside": lambda x: captured(lambda y, w: torch.autograd.grad(y, w, allow_unused=True)),
}


@each("message", REFUSALS)
def test_refusals_leave_no_level_behind(message):
    with pytest.raises(RuntimeError, match=message):
        REFUSALS[message](noise(3))


def test_other_threads_see_no_level_or_hook():
    def elsewhere():
        y = torch.ones(2, requires_grad=True).exp()
        seen.append((local.state.levels, local.state.saved_hooks, type(y), torch.rand(2).shape))

    def visit(x):
        thread = threading.Thread(target=elsewhere)
        thread.start()
        thread.join()
        return x.sum()

    seen = []
    checkpoint(vmap(grad(visit)), noise(2, 2))
    assert seen == [((), None, torch.Tensor, (2,))]
