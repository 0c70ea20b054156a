"""Higher-order ops of a user's own."""

import pickle

import pytest

import rushlight as torch
from rushlight.control import cond_op, map
from rushlight.core.modes import TorchDispatchMode
from rushlight.func import functionalize, grad, vmap
from rushlight.fx import proxy_tensor
from rushlight.transforms.fake import FakeTensorMode
from rushlight.transforms.higher_order import DispatchKey, HigherOrderOperator, TransformType


@pytest.fixture
def twice():
    op = HigherOrderOperator("twice")
    op.py_impl(DispatchKey.CompositeExplicitAutograd)(lambda f, x: f(f(x)))
    return op


def square(x):
    return x * x


def test_without_other_rules_every_layer_sees_through_it(twice):
    def f(x):
        return twice(square, x)

    x = torch.tensor([1.0, 2.0])
    assert vmap(grad(functionalize(f)))(x).tolist() == [4, 32]
    assert proxy_tensor.make_fx(f)(x)(x + 1).tolist() == [16, 81]
    assert torch.ops.higher_order.twice is twice is pickle.loads(pickle.dumps(twice))


def test_a_transforms_rule_gets_an_interpreter(twice):
    seen = []

    @twice.py_impl(TransformType.Vmap)
    def _(interpreter, f, x):
        batch = interpreter.unwrap_tensors(x)
        seen.append((interpreter.key(), interpreter.level(), interpreter.batch_size(), batch.shape))
        with interpreter.lower():
            return interpreter.wrap_tensors(twice(vmap(f), batch))

    @twice.py_functionalize_impl
    def _(ctx, f, x):
        seen.append("functionalize")
        value = ctx.unwrap_tensors(x)
        with ctx.redispatch_to_next():
            return ctx.wrap_tensors(twice(ctx.functionalize(f), value))

    x = torch.tensor([[1.0, 2.0]] * 3)
    assert vmap(functionalize(lambda x: twice(square, x)))(x).tolist() == [[1, 16]] * 3
    assert map(lambda x: twice(square, x), x).tolist() == [[1, 16]] * 3
    batched = (TransformType.Vmap, 1, 3, (3, 2))
    assert seen == ["functionalize", batched, batched]


def test_an_autograd_rule_serves_the_transforms_too(twice):
    class Twice(torch.autograd.Function):
        forward = staticmethod(lambda ctx, f, x: twice(f, x))
        backward = staticmethod(lambda ctx, grad: (None, grad * 7))

    twice.py_autograd_impl(Twice.apply)
    x = torch.tensor(2.0, requires_grad=True)
    twice(square, x).backward()
    assert x.grad.item() == grad(lambda x: twice(square, x))(x.detach()).item() == 7


def test_modes_and_fake_tensors_have_rules(twice):
    class Counting(TorchDispatchMode):
        calls = 0

        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            return func(*args, **(kwargs or {}))

    def counting(op):
        def rule(mode, *args):
            mode.calls += 1
            return op(*args)

        return rule

    twice.py_impl(Counting)(counting(twice))
    cond_op.py_impl(Counting)(counting(cond_op))
    twice.py_impl(FakeTensorMode)(lambda mode, f, x: x.new_empty(5))
    with Counting() as mode:
        assert twice(square, torch.cond(True, square, square, (torch.tensor(2.0),))).item() == 256
    with FakeTensorMode():
        assert twice(None, torch.ones(2)).shape == (5,) and mode.calls == 2


def test_a_tracing_rule_makes_one_node(twice):
    @twice.py_impl(proxy_tensor.ProxyTorchDispatchMode)
    def _(mode, f, x):
        body = proxy_tensor.reenter_make_fx(f)(x)
        mode.tracer.root.register_module(mode.tracer.get_fresh_qualname("twice_body_"), body)
        node = mode.tracer.create_proxy("call_function", twice, (body, x), {})
        return proxy_tensor.track_tensor_tree(twice(f, x), node, constant=None, tracer=mode.tracer)

    traced = proxy_tensor.make_fx(lambda x: twice(square, x + 1))(torch.ones(2))
    assert "torch.ops.higher_order.twice(twice_body_0, add)" in traced.code
    assert traced(torch.tensor([1.0, 2.0])).tolist() == [16, 81]


def test_refusals(twice):
    with pytest.raises(RuntimeError, match="override a python impl"):
        twice.py_impl(DispatchKey.CompositeExplicitAutograd)(max)
    with pytest.raises(TypeError, match="expected a DispatchKey"):
        twice.py_impl("vmap")
    with pytest.raises(NotImplementedError, match="py_impl"):
        HigherOrderOperator("bare")(torch.ones(1))
