"""What `__torch_function__` and `__torch_dispatch__` are shown, beside what PyTorch shows them."""

import importlib
import operator

import numpy as np
import pytest
import torch

import rushlight

each = pytest.mark.parametrize
LIBRARIES = (torch, rushlight)


def matrix(lib, dtype="float32"):
    return lib.tensor([[1, 2, 3], [4, 6, 5], [9, 8, 7]], dtype=getattr(lib, dtype))


def described(lib, value):
    if isinstance(value, lib.Tensor):
        return type(value).__name__
    if isinstance(value, dict):
        return {key: described(lib, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [described(lib, item) for item in value]
    return value if isinstance(value, int | float | str | None) else type(value).__name__


def functional(lib):
    return lib.nn.functional


CALLS = {
    "function": lambda lib, x: lib.sum(x, dim=1),
    "method": lambda lib, x: x.sum(1, keepdim=True),
    "alias": lambda lib, x: lib.multiply(x, 2),
    "shared name": lambda lib, x: (lib.reshape(x, (9,)), x.reshape(9)),
    "out": lambda lib, x: lib.add(x, 1, out=matrix(lib)),
    "list": lambda lib, x: lib.cat([matrix(lib), x]),
    "keyword": lambda lib, x: lib.mul(matrix(lib), other=x),
    "second operand": lambda lib, x: matrix(lib).mm(x),
    "in place on a plain tensor": lambda lib, x: matrix(lib).add_(x),
    "several results": lambda lib, x: (x.max(0), x.split(1), lib.sort(x)),
    "properties": lambda lib, x: (x.shape, x.dtype, x.T, x.data, x.requires_grad, x.grad),
    "setter": lambda lib, x: setattr(x, "requires_grad", True),
    "metadata": lambda lib, x: (x.dim(), x.size(0), x.numel(), x.nelement(), x.stride(), len(x)),
    "subscripts": lambda lib, x: (x[0], x[:, 1], x.__setitem__(0, 1.0)),
    "numbers": lambda lib, x: (x.tolist(), float(x.sum()), x.sum().item()),
    "conversions": lambda lib, x: (x.double(), x.to(lib.int32), x.detach(), x.contiguous()),
    "factories": lambda lib, x: (lib.zeros_like(x), x.new_zeros(2), lib.is_tensor(x)),
    "unary operators": lambda lib, x: (-x, +x, abs(x)),
    "linear": lambda lib, x: functional(lib).linear(matrix(lib), x),
    "gelu": lambda lib, x: functional(lib).gelu(x),
    "relu": lambda lib, x: functional(lib).relu(x),
    "softmax": lambda lib, x: functional(lib).softmax(x, 1),
    "dropout": lambda lib, x: functional(lib).dropout(x, 0.5, False),
    "layer_norm": lambda lib, x: functional(lib).layer_norm(x, (3,)),
    "batch_norm": lambda lib, x: functional(lib).batch_norm(x, None, None, training=True),
    "embedding": lambda lib, x: functional(lib).embedding(lib.tensor([0]), x),
    "cross_entropy": lambda lib, x: functional(lib).cross_entropy(x, lib.tensor([0, 1, 2])),
    "layers": lambda lib, x: lib.nn.Sequential(lib.nn.Linear(3, 2), lib.nn.LayerNorm(2))(x),
    "linalg": lambda lib, x: lib.linalg.vector_norm(x, 2),
    "ops": lambda lib, x: (lib.ops.aten.add(x, 1), lib.ops.aten.sum.dim_IntList(x, [0])),
    "backward": lambda lib, x: (matrix(lib).requires_grad_() * x).sum().backward() and None,
}
BINARY = "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift eq ne lt le gt ge"


def seen_by_a_subclass(lib, call, dtype="float32"):
    log = []

    class Spy(lib.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            log.append((func, Spy in types, described(lib, args), described(lib, kwargs or {})))
            return super().__torch_function__(func, types, args, kwargs)

    result = described(lib, call(lib, matrix(lib, dtype).as_subclass(Spy)))
    return log, result


def public_names(lib, func):
    """Every name that users have for what a handler was given."""
    if getattr(func, "__name__", "") in ("__get__", "__set__"):
        owners = (n for n in dir(lib.Tensor) if getattr(lib.Tensor, n, None) is func.__self__)
        return {f"{name}.{func.__name__}" for name in owners}
    if str(func).startswith("aten."):
        return {str(func)}
    spaces = {"": lib, "F": functional(lib), "Tensor": lib.Tensor, "linalg": lib.linalg}
    return {
        f"{prefix}.{name}"
        for prefix, space in spaces.items()
        for name in (dir(space) if space is lib.Tensor else list(vars(space)))
        if getattr(space, name, None) is func
    }


def assert_same_calls(call, dtype="float32"):
    (want, wanted_result), (got, result) = (
        seen_by_a_subclass(lib, call, dtype) for lib in LIBRARIES
    )
    assert [entry[1:] for entry in got] == [entry[1:] for entry in want]
    for ours, theirs in zip(got, want):
        assert public_names(rushlight, ours[0]) & public_names(torch, theirs[0])
    assert result == wanted_result


@each("name", CALLS)
def test_a_subclass_sees_the_same_calls(name):
    assert_same_calls(CALLS[name])


@each("name", BINARY.split())
def test_operators_are_shown_as_the_same_methods(name):
    apply, dtype = getattr(operator, name), "float32" if name == "truediv" else "int64"
    augment = getattr(operator, f"i{name.rstrip('_')}", apply)
    assert_same_calls(lambda lib, x: (apply(x, x), apply(2, x), augment(x, 2)), dtype)


def test_a_function_mode_sees_the_same_calls():
    logs = []
    for lib in LIBRARIES:
        log = []

        class Spy(lib.overrides.TorchFunctionMode):
            def __torch_function__(self, func, types, args=(), kwargs=None, log=log):
                log.append((func.__name__, len(args)))
                return func(*args, **(kwargs or {}))

        layer = lib.nn.Linear(3, 3)
        with Spy():
            x = lib.tensor([[1.0, 2, 3]]) + lib.randn(3)
            functional(lib).mse_loss(layer(x).softmax(1), x).backward()
            lib.from_numpy(np.ones(2)).numpy()
        logs.append([name for name, _ in log])
    assert logs[0] == logs[1]


def wrapper_class(lib, log):
    utilities = importlib.import_module(
        "torch.utils._python_dispatch" if lib is torch else "rushlight.core.modes"
    )
    tree_map_only = lib.utils._pytree.tree_map_only

    class Boxed(lib.Tensor):
        def __new__(cls, inner):
            return lib.Tensor._make_wrapper_subclass(
                cls, inner.shape, strides=inner.stride(), dtype=inner.dtype
            )

        def __init__(self, inner):
            self.inner = inner

        @classmethod
        def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
            if func is not lib.ops.aten.detach.default:
                log.append((str(func), described(lib, args), described(lib, kwargs or {})))
            raw, raw_kwargs = tree_map_only(cls, lambda t: t.inner, (args, kwargs or {}))
            out = tree_map_only(lib.Tensor, cls, func(*raw, **raw_kwargs))
            return utilities.return_and_correct_aliasing(func, args, kwargs or {}, out)

    return Boxed


DISPATCHED = {
    "arithmetic": lambda lib, x: (x + 1, x - x, 2 * x, x / 3, x**2, -x, x.exp()),
    "alpha": lambda lib, x: lib.add(x, x, alpha=2),
    "in place": lambda lib, x: x.mul_(2).copy_(matrix(lib)).zero_(),
    "comparisons": lambda lib, x: (x > 1, x == x, lib.where(x > 1, x, x)),
    "views": lambda lib, x: (x.t(), x.view(9), x[0], x[1:2], x.unsqueeze(0), x.expand(2, 3, 3)),
    "transposes": lambda lib, x: (x.transpose(0, 1), x.permute(1, 0)),
    "products": lambda lib, x: (x @ x, lib.addmm(x, x, x), functional(lib).linear(x, x)),
    "linear with a bias": lambda lib, x: functional(lib).linear(matrix(lib), x, lib.ones(3)),
    "reductions": lambda lib, x: (x.sum(), x.sum(1), x.amax(0), x.max(), x.max(0), x.argmax()),
    "joins": lambda lib, x: (lib.cat([x, x], 1), lib.stack([x, x])),
    "copies": lambda lib, x: (x.clone(), x.double(), x.t().contiguous()),
    "activations": lambda lib, x: (x.relu(), functional(lib).gelu(x), x.softmax(1)),
    "whole composites": lambda lib, x: (x.repeat(2, 1), x.roll(1, 0), x.logsumexp(0)),
    "foreach": lambda lib, x: (lib._foreach_mul([x], 2), lib._foreach_add([x], [x], alpha=2)),
    "layer_norm": lambda lib, x: functional(lib).layer_norm(x, (3,)),
    "group_norm": lambda lib, x: functional(lib).group_norm(x, 1),
    "batch_norm": lambda lib, x: functional(lib).batch_norm(x, None, None, training=True),
    "mean": lambda lib, x: (x.mean(), x.mean(0)),
    "embedding": lambda lib, x: functional(lib).embedding(lib.tensor([0]), x),
    "pieces": lambda lib, x: (x.split([2, 1]), x.unbind()),
}


@each("name", DISPATCHED)
def test_a_wrapper_sees_the_same_ops(name):
    want, got = [], []
    for lib, log in zip(LIBRARIES, (want, got)):
        DISPATCHED[name](lib, wrapper_class(lib, log)(matrix(lib)))
    assert got == want


@each("name", ["layer_norm", "group_norm", "batch_norm"])
def test_a_wrapper_sees_a_norm_as_one_op_each_way(name):
    logs, grads = ([], []), []
    for lib, log in zip(LIBRARIES, logs):
        boxed = wrapper_class(lib, log)
        x = boxed(matrix(lib)).requires_grad_()
        out = DISPATCHED[name](lib, x)
        grads.append(lib.autograd.grad(out, x, boxed(matrix(lib).t().contiguous()))[0].inner)
    assert [entry[0] for entry in logs[1]] == [entry[0] for entry in logs[0]]
    np.testing.assert_allclose(grads[1].numpy(), grads[0].numpy(), rtol=1e-4, atol=1e-5)
