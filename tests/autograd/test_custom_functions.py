"""`autograd.Function`."""

import pytest

import rushlight as torch
from rushlight.autograd import Function, Variable, grad, gradcheck, gradgradcheck
from rushlight.autograd.forward_ad import dual_level, make_dual, unpack_dual
from rushlight.autograd.function import once_differentiable


def leaf(*values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


def define(**methods):
    return type("Custom", (Function,), {name: staticmethod(f) for name, f in methods.items()})


class Exp(Function):
    @staticmethod
    def forward(ctx, x):
        out = x.exp()
        ctx.save_for_backward(out)
        ctx.save_for_forward(out)
        return out

    @staticmethod
    def backward(ctx, grad):
        return grad * ctx.saved_tensors[0]

    jvp = backward


class Product(Function):
    @staticmethod
    def forward(a, b, scale=2):
        return a * b * scale

    @staticmethod
    def setup_context(ctx, inputs, output):
        a, b, ctx.scale = inputs
        ctx.save_for_backward(a, None, b)
        ctx.save_for_forward(a, b)

    @staticmethod
    def vjp(ctx, grad):
        a, _, b = ctx.saved_tensors
        return grad * b * ctx.scale, grad * a * ctx.scale, None

    @staticmethod
    def jvp(ctx, da, db, _):
        a, b = ctx.saved_tensors
        return (da * b + a * db) * ctx.scale


class ExpInPlace(Function):
    @staticmethod
    def forward(ctx, x):
        ctx.mark_dirty(x.exp_())
        ctx.save_for_backward(x)
        ctx.save_for_forward(x)
        return x

    backward = Exp.backward

    @staticmethod
    def jvp(ctx, tangent):
        return tangent.mul_(ctx.saved_tensors[0])


def write_to_view(x):
    base = x.clone()
    ExpInPlace.apply(base[1:])
    return base


@pytest.mark.parametrize(
    "function",
    [
        Exp.apply,
        lambda x: Product.apply(x, x.sin()),
        lambda x: Product.apply(x, x[:1], scale=3),
        lambda x: Product.apply(x, torch.ones_like(x)),
        lambda x: ExpInPlace.apply(x.clone()),
        write_to_view,
    ],
)
def test_derivatives_of_both_modes_to_second_order(function):
    assert gradcheck(function, leaf(0.5, -1, 2), check_forward_ad=True)
    assert gradgradcheck(function, leaf(0.5, -1, 2), check_fwd_over_rev=True)


def test_ctx_is_the_grad_fn_and_only_tensors_have_edges():
    def forward(ctx, a, number, b):
        assert not torch.is_grad_enabled()
        ctx.note = number
        return a + b

    x = leaf(1)
    node = define(forward=forward).apply(x, 7, x.detach()).grad_fn
    assert isinstance(node, torch.autograd.graph.Node)
    assert (type(node).__name__, node.name(), node.note) == ("CustomBackward",) * 2 + (7,)
    assert node.needs_input_grad == (True, False, False)
    assert node.next_functions[0][0].variable is x
    assert node.next_functions[1:] == ((None, 0),)


def test_nothing_is_recorded_without_need():
    assert Exp.apply(leaf(1).detach()).grad_fn is None
    with torch.no_grad():
        assert not define(forward=lambda ctx, x: x).apply(leaf(1)).requires_grad


def test_saved_tensors_are_guarded_and_freed():
    out = Exp.apply(leaf(1))
    out.backward()
    with pytest.raises(RuntimeError, match="a second time"):
        out.backward()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        Exp.apply(leaf(1)).add_(1).backward()
    with pytest.raises(TypeError, match="argument 0 is of type int"):
        define(forward=lambda ctx, x: ctx.save_for_backward(3)).apply(leaf(1))


@pytest.mark.parametrize("materialize", [True, False])
def test_unused_constant_and_non_tensor_results(materialize):
    seen = []

    def forward(ctx, x):
        constant = x * 4
        ctx.mark_non_differentiable(constant)
        ctx.set_materialize_grads(materialize)
        return x * 2, x * 3, constant, x.long(), "text"

    def backward(ctx, *grads):
        seen.extend(g if g is None else g.item() for g in grads)
        return grads[0] * 2

    *tensors, text = define(forward=forward, backward=backward).apply(leaf(1))
    assert ([t.requires_grad for t in tensors], text) == ([True, True, False, False], "text")
    tensors[0].backward()
    assert seen == [1, *[0 if materialize else None] * 3, None]


@pytest.mark.parametrize("forward", [lambda ctx, x: x, lambda ctx, x: x.view(-1)])
def test_a_returned_input_or_view_keeps_the_custom_gradient_and_refuses_writes(forward):
    reverse = define(forward=forward, backward=lambda ctx, grad: -grad)
    x = leaf(1)
    source = x.clone()
    out = reverse.apply(source)
    assert out is not source
    assert [grad(t, x)[0].item() for t in (out, source)] == [-1, 1]
    with pytest.raises(RuntimeError, match="inside a custom Function"):
        out.mul_(2)
    source.mul_(2)
    with pytest.raises(RuntimeError, match="inside a custom Function"):
        out * 2


def test_a_tensor_from_elsewhere_keeps_its_own_history():
    weight = leaf(2)
    out = define(forward=lambda ctx, x: weight, backward=lambda ctx, g: g).apply(leaf(1))
    assert weight.is_leaf
    assert out.grad_fn.name() == "CustomBackward"


def test_a_write_through_a_returned_view_reaches_the_inputs_tangent():
    tail = define(forward=lambda ctx, x: x[1:], jvp=lambda ctx, tangent: tangent[1:])
    with dual_level():
        x = make_dual(torch.ones(2), torch.ones(2))
        tail.apply(x).mul_(3)
        assert unpack_dual(x).tangent.tolist() == [1, 3]


def test_a_dirty_input_is_the_result_and_spares_the_callers_tangent():
    tangent = torch.ones(1)
    with dual_level():
        x = make_dual(torch.ones(1), tangent)
        assert ExpInPlace.apply(x) is x
    assert tangent.item() == 1
    with pytest.raises(RuntimeError, match="leaf Variable"):
        ExpInPlace.apply(leaf(1))
    with pytest.raises(RuntimeError, match="not returned as output"):
        define(forward=lambda ctx, x: ctx.mark_dirty(x) or x + 1).apply(leaf(1).clone())


@pytest.mark.parametrize(
    ("backward", "error", "message"),
    [
        (lambda ctx, g: g, RuntimeError, r"expected 2, got 1"),
        (lambda ctx, g: (g, None, g), RuntimeError, r"expected 2, got 3"),
        (lambda ctx, g: (g, g), RuntimeError, "position 2"),
        (lambda ctx, g: (g.new_ones(3), None), RuntimeError, "invalid gradient"),
        (lambda ctx, g: (1.0, None), TypeError, "got float"),
        (Function.backward, NotImplementedError, "backward or vjp"),
    ],
)
def test_a_wrong_backward_is_reported(backward, error, message):
    out = define(forward=lambda ctx, x, n: x * n, backward=backward).apply(leaf(1, 2), 2)
    with pytest.raises(error, match=message):
        out.sum().backward()


def test_a_gradient_is_reduced_and_cast_and_surplus_nones_are_dropped():
    wide = define(forward=lambda ctx, x: x * 1, backward=lambda ctx, g: (torch.ones(3, 1), None))
    x = leaf(1)
    wide.apply(x).backward()
    assert (x.grad.tolist(), x.grad.dtype) == ([3], torch.float64)


def test_a_missing_or_wrong_jvp_is_reported():
    with dual_level():
        x = make_dual(torch.ones(2), torch.ones(2))
        with pytest.raises(NotImplementedError, match="jvp"):
            define(forward=lambda ctx, x: x * 2).apply(x)
        with pytest.raises(RuntimeError, match=r"shape \[1\]"):
            define(forward=lambda ctx, x: x * 2, jvp=lambda ctx, t: t[:1]).apply(x)


def test_once_differentiable_refuses_a_second_derivative():
    once = define(forward=Exp.forward, backward=once_differentiable(Exp.backward))
    x = leaf(0)
    (first,) = grad(once.apply(x) * x, x, create_graph=True)
    assert first.item() == 1
    with pytest.raises(RuntimeError, match="once_differentiable"):
        grad(first, x)


def test_variable_makes_a_leaf_on_the_same_memory():
    source = leaf(1) * 2
    variable = Variable(source, requires_grad=True)
    assert variable.is_leaf and variable.requires_grad and isinstance(source, Variable)
    assert variable.data_ptr() == source.data_ptr()
    with pytest.raises(TypeError, match="has to be a tensor"):
        Variable([1.0])
