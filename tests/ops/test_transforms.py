"""Every sample of the table through every layer of dispatch."""

import pytest
from op_table import assert_close, samples

import rushlight as torch
from rushlight.core.modes import TorchDispatchMode, return_and_correct_aliasing
from rushlight.core.op import Composite, all_ops
from rushlight.core.pytree import tree_map_only
from rushlight.fx.proxy_tensor import make_fx
from rushlight.transforms.fake import FakeTensor, FakeTensorMode

STEP = 1e-6


def each(**wanted):
    return pytest.mark.parametrize("sample", samples(**wanted), ids=str)


def function_of(sample):
    return lambda *tensors: sample.call(torch, *tensors)


@each(smooth=True)
def test_jvp_matches_finite_differences(sample):
    def f(*tensors):
        return tuple(t for t in sample.call(torch, *tensors) if t.dtype.is_floating_point)

    inputs, directions = sample.inputs(torch), sample.inputs(torch, seed=1)
    outputs, tangents = torch.func.jvp(f, tuple(inputs), tuple(directions))
    ahead, behind = (f(*(t + h * d for t, d in zip(inputs, directions))) for h in (STEP, -STEP))
    if sample.layout == "dense" or not sample.case.random:  # draws follow the order in memory
        assert_close(outputs, f(*inputs))
        assert_close(tangents, [(a - b) / (2 * STEP) for a, b in zip(ahead, behind)], 1e-5)


@each(smooth=True)
def test_func_vjp_matches_autograd(sample):
    inputs = sample.inputs(torch)
    outputs, pull_back = torch.func.vjp(function_of(sample), *inputs)
    expected = sample.call(torch, *[t.requires_grad_() for t in inputs])
    if tracked := [t for t in expected if t.requires_grad]:
        seeds = [t.detach() for t in tracked]
        grads = torch.autograd.grad(tracked, inputs, seeds, materialize_grads=True)
        assert_close(pull_back(outputs), grads)


def geometry(t):
    return t.shape, t.dtype, t.stride(), t.storage_offset(), t.device, t.requires_grad


def sharing(tensors):
    return [[a.untyped_storage() is b.untyped_storage() for a in tensors] for b in tensors]


@each(static=True)
def test_fake_results_have_the_real_geometry_and_aliasing(sample):
    inputs = [t.requires_grad_() for t in sample.inputs(torch)]
    real = sample.call(torch, *inputs)
    with FakeTensorMode() as mode:
        fake_inputs = [mode.from_tensor(t) for t in inputs]
        fake = sample.call(torch, *fake_inputs)
    assert all(type(t) is FakeTensor for t in fake)
    assert list(map(geometry, fake)) == list(map(geometry, real))
    assert sharing([*fake_inputs, *fake]) == sharing([*inputs, *real])


@each(static=True)
@pytest.mark.parametrize("mode", ["real", "symbolic"])
def test_a_trace_replays_on_other_values(sample, mode):
    f = function_of(sample)
    traced = make_fx(f, tracing_mode=mode)(*sample.inputs(torch))
    others = sample.inputs(torch, seed=1)
    expected = f(*others)
    torch.manual_seed(0)
    assert_close(traced(*others), expected)


@each(static=True)
def test_functionalize_keeps_values_and_removes_writes(sample):
    f, inputs = function_of(sample), sample.inputs(torch)
    assert_close(torch.func.functionalize(f)(*inputs), f(*inputs))
    traced = make_fx(torch.func.functionalize(f))(*inputs)
    assert not [node for node in traced.graph.nodes if getattr(node.target, "mutates", False)]


class Boxed(torch.Tensor):
    def __new__(cls, inner):
        box = torch.Tensor._make_wrapper_subclass(
            cls, inner.shape, inner.stride(), inner.storage_offset(), dtype=inner.dtype
        )
        box.inner = inner
        return box

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raw_args, raw_kwargs = tree_map_only(cls, lambda t: t.inner, (args, kwargs))
        out = tree_map_only(torch.Tensor, cls, func(*raw_args, **raw_kwargs))
        return return_and_correct_aliasing(func, args, kwargs, out)


def with_gradients(sample, inputs):
    outputs = sample.call(torch, *[t.requires_grad_() for t in inputs])
    if not (tracked := [t for t in outputs if t.requires_grad]):
        return outputs
    seeds = [t.detach() for t in tracked]
    return *outputs, *torch.autograd.grad(tracked, inputs, seeds, materialize_grads=True)


@each()
def test_a_wrapper_subclass_serves_forward_and_backward(sample):
    boxed = with_gradients(sample, [Boxed(t) for t in sample.inputs(torch)])
    unboxed = [vars(t).get("inner", t) for t in boxed]
    assert_close(unboxed, with_gradients(sample, sample.inputs(torch)))


class Record(TorchDispatchMode):
    def __init__(self):
        self.seen = set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        self.seen.add(func)
        return func(*args, **kwargs)


PRIMITIVES = [op for op in all_ops() if not isinstance(op, Composite)]


def test_the_table_reaches_every_primitive():
    with Record() as record:
        for sample in samples():
            with_gradients(sample, sample.inputs(torch))
    # Overloads and in-place forms share their rules.
    reached = {(op.functional or op).overloadpacket for op in record.seen}
    missed = {(op.functional or op) for op in PRIMITIVES if op.compute_rule is None}
    assert sorted(str(op) for op in missed if op.overloadpacket not in reached) == []


@pytest.mark.parametrize("op", [op for op in PRIMITIVES if not op.mutates], ids=str)
def test_a_primitive_has_all_its_rules(op):
    name, overload = op.__name__.split(".")
    assert getattr(getattr(getattr(torch.ops, op.namespace), name), overload) is op
    assert not op.differentiable or (op.derivative and op.jvp_rule)
