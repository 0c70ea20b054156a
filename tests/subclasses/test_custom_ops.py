"""`library.custom_op`, and the older ways to define an op."""

import pickle
from collections.abc import Sequence

import numpy as np
import pytest

import rushlight as torch
from rushlight import Tensor, library
from rushlight.autograd import gradcheck, gradgradcheck
from rushlight.core.modes import TorchDispatchMode
from rushlight.func import functionalize, grad, hessian, jacfwd, jacrev, vmap
from rushlight.fx.proxy_tensor import make_fx
from rushlight.transforms.fake import FakeTensorMode

each = pytest.mark.parametrize


def grad_of_trace(f):
    def run(x):
        traced = make_fx(f)(x * 2)
        return grad(lambda x: traced(x).sum())(x)

    return run


def define_scaled_sine(batched):
    @library.custom_op("tests::scaled_sine", mutates_args=())
    def scaled_sine(x: Tensor, weight: Tensor, *, shift: float = 0.0) -> Tensor:
        return torch.from_numpy(np.asarray(np.sin(x.numpy() + shift) * weight.numpy()))

    @scaled_sine.register_fake
    def _(x, weight, *, shift=0.0):
        return x.new_empty(torch.broadcast_shapes(x.shape, weight.shape))

    def setup_context(ctx, inputs, keyword_only_inputs, output):
        ctx.save_for_backward(*inputs)
        ctx.shift = keyword_only_inputs["shift"]

    def backward(ctx, grad):
        x, weight = ctx.saved_tensors
        slope = scaled_sine(x, weight, shift=ctx.shift + np.pi / 2)
        return grad * slope, scaled_sine(x, grad, shift=ctx.shift)

    scaled_sine.register_autograd(backward, setup_context=setup_context)
    if batched:
        scaled_sine.register_vmap(lambda info, dims, *args, **kw: (scaled_sine(*args, **kw), 0))
    return scaled_sine


def reference(x, weight, shift):
    return (x + shift).sin() * weight


TRANSFORMS = {
    "call": lambda f: f,
    "vmap": vmap,
    "grad": lambda f: grad(lambda x: f(x).sum()),
    "vmap of grad": lambda f: vmap(grad(lambda x: f(x).sum())),
    "grad of vmap": lambda f: grad(lambda x: vmap(f)(x).sum()),
    "jacrev": lambda f: lambda x: jacrev(f)(x[0]),
    "jacfwd": lambda f: lambda x: jacfwd(f)(x[0]),
    "hessian": lambda f: lambda x: hessian(lambda x: f(x).sum())(x[0]),
    "functionalize": functionalize,
    **{
        f"trace, {mode}": lambda f, mode=mode: lambda x: make_fx(f, tracing_mode=mode)(x * 2)(x)
        for mode in ("real", "fake", "symbolic")
    },
    "trace of grad": lambda f: lambda x: make_fx(grad(lambda x: f(x).sum()))(x * 2)(x),
    "grad of trace": grad_of_trace,
}


@each("batched", [False, True], ids=["looped", "batched"])
@each("name", TRANSFORMS)
def test_an_op_on_numpy_works_under_every_transform(rand, close, name, batched):
    op, x, transform = define_scaled_sine(batched), rand(2, 3), TRANSFORMS[name]
    want = transform(lambda x: reference(x, x * x, 0.5))(x)
    close(transform(lambda x: op(x, x * x, shift=0.5))(x), want)


def test_derivatives_of_both_modes_and_orders(rand):
    op, inputs = define_scaled_sine(False), [rand(3).requires_grad_() for _ in range(2)]
    assert gradcheck(op, inputs, check_forward_ad=True) and gradgradcheck(op, inputs)


def test_it_is_in_the_table_and_modes_traces_and_fakes_meet_it_whole(rand):
    op, x, seen = define_scaled_sine(False), rand(2), []
    overload = torch.ops.tests.scaled_sine.default
    assert str(overload._schema) == (
        "tests::scaled_sine(Tensor x, Tensor weight, *, float shift=0.0) -> Tensor"
    )
    assert pickle.loads(pickle.dumps(overload)) is overload

    class Record(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            seen.append((func, kwargs))
            return func(*args, **kwargs)

    with Record():
        op(x, x, shift=2)
    assert seen == [(overload, {"shift": 2.0})]
    assert "tests.scaled_sine.default" in make_fx(lambda x: op(x, x))(x).code
    assert op(x.to("meta"), torch.empty(3, 1, device="meta")).shape == (3, 2)
    with FakeTensorMode():
        assert op(torch.ones(4), torch.ones(1)).shape == (4,)
    assert set(library.opcheck(op, (x.requires_grad_(), x)).values()) == {"SUCCESS"}


def test_a_subclass_is_offered_it(rand):
    class Echo(Tensor):
        __torch_function__ = classmethod(lambda cls, func, *rest: func)

    op, x = define_scaled_sine(False), rand(2)
    assert op(x, x.as_subclass(Echo)) is torch.ops.tests.scaled_sine.default


def test_lists_optional_tensors_and_several_results(rand, close):
    @library.custom_op("tests::products", mutates_args=())
    def products(
        xs: Sequence[Tensor], scale: Tensor | None, sizes: list[int]
    ) -> tuple[list[Tensor], Tensor, int]:
        assert sizes == [1, 2]
        return [x * (2 if scale is None else scale) for x in xs], xs[0].argmax(), len(xs)

    def backward(ctx, grads, *rest):
        assert ctx.needs_input_grad == ([False, True], False, False)
        return [None, grads[1] * 2], None, None

    products.register_autograd(backward)
    a, b = rand(2, 3), rand(3).requires_grad_()
    outs, index, count = products([a, b], None, (1, 2))
    assert (count, index.requires_grad) == (2, False)
    outs[1].sum().backward()
    close(b.grad, torch.full_like(b, 2))
    close(vmap(lambda row: products([row, b], row, [1, 2])[0][1])(a), a * b)


def define_accumulate(batched=False):
    @library.custom_op("tests::accumulate", mutates_args=["total"])
    def accumulate(x: Tensor, total: Tensor) -> None:
        total.numpy()[...] += x.numpy()

    if batched:
        accumulate.register_vmap(lambda info, dims, x, total: (accumulate(x, total), None))
    return accumulate


@each("batched", [False, True], ids=["looped", "batched"])
@each("name", ["call", "vmap", "functionalize", "trace, real", "trace, fake", "trace, symbolic"])
def test_an_op_that_writes(rand, close, name, batched):
    accumulate, x = define_accumulate(batched), rand(2, 3)

    def program(x):
        total = x.sin()
        accumulate(x[..., :2], total[..., 1:])
        return total

    close(TRANSFORMS[name](program)(x), x.sin() + torch.nn.functional.pad(x[:, :2], (1, 0)))


def test_autograd_notices_a_write(rand):
    accumulate, x, total = define_accumulate(), rand(2).requires_grad_(), rand(2)
    loss = (x * total).sum()
    accumulate(rand(2), total)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        loss.backward()
    before = x.tolist()
    with pytest.raises(RuntimeError, match="leaf"):
        accumulate(total, x)
    assert x.tolist() == before
    accumulate(x, total)
    with pytest.raises(RuntimeError, match="no autograd formula"):
        total.sum().backward()
    with pytest.raises(RuntimeError, match="non-functional"):
        accumulate.register_autograd(lambda ctx, grad: None)


def test_a_result_never_shares_memory_with_an_argument(rand):
    @library.custom_op("tests::same", mutates_args=())
    def same(x: Tensor) -> tuple[Tensor, Tensor]:
        return x, x[:]

    x = rand(2)
    assert len({t.data_ptr() for t in (x, *same(x))}) == 3


def test_missing_and_wrong_rules_are_named(rand):
    @library.custom_op("tests::bare", mutates_args=())
    def bare(x: Tensor, wrong: bool = False, note: str = 'a, "b" = c) -> d') -> Tensor:
        return 1 if wrong else x.add_(1).clone()

    x = rand(2, 2)
    with pytest.raises(RuntimeError, match="tests::bare: its implementation returned int"):
        bare(x, True)
    with pytest.raises(TypeError, match="'x' must be Tensor"):
        bare(1)
    with pytest.raises(RuntimeError, match="no fake impl registered for tests::bare"):
        bare(x.to("meta"))
    with pytest.raises(RuntimeError, match="tests::bare but no autograd formula"):
        bare(x.clone().requires_grad_() * 1).sum().backward()
    bare.register_vmap(lambda info, in_dims, x: (x, 5))
    with pytest.raises(RuntimeError, match="vmap rule of tests::bare"):
        vmap(bare)(x)
    bare.register_fake(lambda x: x.new_empty(5))
    report = library.opcheck(bare, (x.requires_grad_(),), raise_exception=False)
    for error, phrase in zip(report.values(), ["was mutated", "register_autograd", "shape [5]"]):
        assert phrase in str(error)


def unannotated(x) -> Tensor: ...
def no_result(x: Tensor): ...
def takes_dict(x: dict) -> Tensor: ...
def takes_many(*x: Tensor) -> Tensor: ...
def valid(x: Tensor, n: int) -> Tensor: ...


@each(
    "name,function,options,message",
    [
        ("tests::bad", unannotated, {}, "must have a type annotation"),
        ("tests::bad", no_result, {}, "No return type"),
        ("tests::bad", takes_dict, {}, "unsupported type"),
        ("tests::bad", takes_many, {}, "varargs"),
        ("tests::bad", valid, {"mutates_args": ["y"]}, "not found"),
        ("tests::bad", valid, {"mutates_args": ["n"]}, "only Tensors"),
        ("tests::bad", valid, {"mutates_args": "x"}, "sequence"),
        ("tests::bad", valid, {"schema": "(Tensor(a!) x) -> ()"}, "does not match"),
        ("tests::bad", valid, {"schema": "(Matrix x) -> Tensor"}, "cannot read"),
        ("tests::bad", valid, {"schema": "(Tensor x)"}, "cannot read"),
        ("bad", valid, {}, "namespace::name"),
        ("tests::bad;import os", valid, {}, "namespace::name"),
        ("aten::add", valid, {}, "reserved"),
        ("linear::linear", valid, {}, "taken"),
    ],
)
def test_a_bad_definition_is_refused_and_defines_nothing(name, function, options, message):
    with pytest.raises(ValueError, match=message):
        library.custom_op(name, function, **{"mutates_args": (), **options})
    assert not hasattr(torch.ops.tests, "bad")


def test_a_library_defines_ops_by_their_schemas(rand, close):
    lib, x = library.Library("older", "DEF"), rand(3)
    lib.define("twice(Tensor x, int[] dims=[0, 1])->Tensor")
    lib.impl("twice", lambda x: x * 2)
    close(grad(lambda x: torch.ops.older.twice(x).sum())(x), torch.full_like(x, 2))
    with pytest.raises(RuntimeError, match="already defined"):
        lib.define("twice(Tensor x) -> Tensor")

    library.define("older::negate", "(Tensor x) -> Tensor", lib=lib)
    library.impl("older::negate", "cuda", torch.clone)
    with pytest.raises(NotImplementedError, match="'CPU' backend"):
        torch.ops.older.negate(x)
    library.impl("older::negate", "cpu")(torch.neg)
    library.register_fake("older::negate")(torch.empty_like)
    library.register_autograd("older::negate", lambda ctx, grad: -grad)
    close(jacrev(torch.ops.older.negate)(x), -torch.eye(3, dtype=x.dtype))
    with pytest.raises(NotImplementedError, match="register_autograd"):
        lib.impl("negate", torch.neg, "Autograd")
    with pytest.raises(NotImplementedError, match="built-in"):
        library.register_fake("aten::sin")
    lib._destroy()
    assert not hasattr(torch.ops.older, "negate")


def test_a_result_that_views_an_argument_through_numpy_is_copied():
    @torch.library.custom_op("aliasing::flat", mutates_args=())
    def flat(x: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(x.numpy().reshape(-1))

    x = torch.zeros(2, 2)
    assert flat(x).add_(1).tolist() == [1, 1, 1, 1] and not x.any()
