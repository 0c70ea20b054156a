"""What the sample table cannot show: nesting, refusals, and traces at other sizes."""

import itertools

import numpy as np
import pytest
from op_table import assert_close

import rushlight as torch
from rushlight.core.modes import TorchDispatchMode
from rushlight.core.state import local
from rushlight.func import functionalize, grad, jvp, vjp, vmap
from rushlight.fx.proxy_tensor import make_fx
from rushlight.transforms.fake import FakeTensorMode

aten = torch.ops.aten


def noise(*shape, seed=0):
    return torch.tensor(np.random.default_rng(seed).standard_normal(shape))


@pytest.fixture(autouse=True)
def nothing_is_left_on():
    yield
    assert not local.state.intercepted and torch.is_grad_enabled()


def model(x):
    """A unary, a binary, views, an in-place write, indexing, a product and a reduction."""
    y = x.sin() * x
    y[..., 0].mul_(x[..., 1])
    return (y.reshape(1, -1) @ x.reshape(-1, 1)).tanh().sum()


def slope(f, x, direction, step=1e-4):
    return (f(x + step * direction) - f(x - step * direction)) / (2 * step)


def basis(x):
    return torch.eye(x.numel(), dtype=x.dtype).view(-1, *x.shape)


# Each maps a scalar function of a vector to another, and has a plain twin that does the same.
TRANSFORMS = {
    "vmap": (
        lambda f: lambda x: vmap(f)(torch.stack([x, x / 2])).sum(),
        lambda f: lambda x: f(x) + f(x / 2),
    ),
    "grad": (
        lambda f: lambda x: (grad(f)(x) * x).sum(),
        lambda f: lambda x: slope(f, x, x),
    ),
    "jvp": (
        lambda f: lambda x: jvp(f, (x,), (x.cos(),))[1],
        lambda f: lambda x: slope(f, x, x.cos()),
    ),
    "functionalize": (functionalize, lambda f: f),
}


@pytest.mark.parametrize("outer,inner", list(itertools.product(TRANSFORMS, repeat=2)))
def test_transforms_nest_in_any_order_and_trace(outer, inner):
    nested, plain = (TRANSFORMS[outer][n](TRANSFORMS[inner][n](model)) for n in (0, 1))
    x = noise(3) / 2
    assert_close([nested(x)], [plain(x)], 1e-5)
    assert_close([make_fx(nested, tracing_mode="fake")(x * 0)(x)], [nested(x)])
    leaf = x.clone().requires_grad_()
    nested(leaf).backward()
    assert_close([leaf.grad], [torch.stack([slope(nested, x, e) for e in basis(x)])], 1e-4)


def test_grad_records_inside_no_grad_but_outer_autograd_does_not():
    x = noise(3).requires_grad_()
    with torch.no_grad():
        gradient = grad(lambda x: x.sin().sum())(x)
    assert not gradient.requires_grad
    assert_close([gradient], [x.cos()])


def test_grad_takes_pytrees_argnums_and_aux():
    def loss(scale, params):
        return (params["w"] * params["b"][0] * scale).sum(), {"seen": params["w"] + 1}

    w, b = noise(3), noise(3, seed=1)
    gradient, aux = grad(loss, 1, has_aux=True)(2, {"w": w, "b": [b, b]})
    assert list(gradient) == ["w", "b"] and type(aux["seen"]) is torch.Tensor
    assert_close([gradient["w"], *gradient["b"], aux["seen"]], [2 * b, 2 * w, 0 * b, w + 1])


def test_a_pull_back_outlives_its_level_and_can_be_batched():
    x = noise(3)
    _, pull_back = vjp(lambda x: x.exp(), x)
    assert_close(vmap(pull_back)(basis(x)), [np.diag(x.exp().numpy())])


@pytest.mark.parametrize("draw", [lambda x: x + torch.rand(4), lambda x: x.clone().uniform_()])
def test_vmap_randomness(draw):
    same, different = (vmap(draw, randomness=r)(torch.zeros(2, 4)) for r in ("same", "different"))
    assert torch.equal(same[0], same[1]) and not torch.equal(different[0], different[1])


def test_a_batch_of_scalars_promotes_as_one_does():
    out = vmap(torch.mul)(torch.ones(2, 3), torch.ones(2, dtype=torch.float64))
    assert out.dtype is torch.float32


def escape():
    kept = []
    vmap(lambda x: kept.append(x) or x)(torch.ones(2))
    return kept[0] + 1


REFUSALS = {
    "same size in the mapped dimension": lambda: vmap(torch.add)(torch.ones(2), torch.ones(3)),
    "reads the values of a batched": lambda: vmap(lambda x: x * x.item())(torch.ones(2)),
    "not batched": lambda: vmap(lambda x: torch.zeros(()).add_(x))(torch.ones(2)),
    "escaped from its vmap": escape,
    "scalar Tensor": lambda: grad(torch.sin)(torch.ones(2)),
    "floating point and complex": lambda: grad(torch.sum)(torch.arange(2)),
    "tangents of shape": lambda: jvp(torch.sin, (torch.ones(2),), (torch.ones(3),)),
    "value of a traced tensor": lambda: make_fx(lambda x: x * x.item())(torch.ones(())),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals(message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        REFUSALS[message]()


def test_fake_tensors_need_no_memory_and_have_no_values():
    with FakeTensorMode():
        x = torch.empty(2**20, 2**20, requires_grad=True)
        (x @ x).relu().sum().backward()
        assert (x.grad.shape, x.grad.device.type) == (x.shape, "cpu")
        with pytest.raises(RuntimeError, match="no data"):
            x.sum().item()
        with pytest.raises(RuntimeError, match="cannot be multiplied"):
            x @ x[:3]
    with pytest.raises(RuntimeError, match="convert all Tensors to FakeTensors"):
        x[0] + torch.ones(2**20)


def test_a_symbolic_trace_runs_at_other_sizes_with_its_backward():
    def step(x, w):
        loss = (x.flatten(1)[1:] @ w).tanh().reshape(x.shape[0] * 2 - 2, -1).sum(0).sum()
        return loss, torch.autograd.grad(loss, w)[0]

    traced = make_fx(step, tracing_mode="symbolic")(noise(3, 2, 5), noise(10, 4).requires_grad_())
    assert {aten.sym_size.int, aten.tanh_backward.default} <= {n.target for n in traced.graph.nodes}
    x, w = noise(7, 3, 4), noise(12, 6).requires_grad_()
    assert_close(traced(x, w), step(x, w))
    with pytest.raises(RuntimeError, match="the trace relied on"):
        traced(x, noise(11, 6))


def test_a_trace_raises_where_a_branch_would_differ():
    traced = make_fx(lambda x, n: x * n if x.shape[0] > 4 else x, tracing_mode="symbolic")
    traced = traced(torch.ones(6), 2)
    assert traced(torch.ones(5), 2).tolist() == [2] * 5
    with pytest.raises(RuntimeError, match="s0 - 4 > 0"):
        traced(torch.ones(3), 2)
    with pytest.raises(RuntimeError, match="input 1 was traced as 2"):
        traced(torch.ones(5), 3)


def test_a_graph_reads_as_python_and_keeps_users_text_as_text():
    traced = make_fx(lambda x: (x + 2).sum(0))(torch.ones(2, 3))
    assert traced.code.splitlines() == [
        "def forward(self, x_1):",
        "    add = torch.ops.aten.add.Tensor(x_1, 2);  x_1 = None",
        "    sum_1 = torch.ops.aten.sum.dim_IntList(add, [0]);  add = None",
        "    return sum_1",
    ]
    text, graph = "x): raise SystemExit #\n'", torch.fx.Graph()
    graph.output(graph.call_function(dict, (), {text: (graph.placeholder(text), text)}))
    assert torch.fx.GraphModule({}, graph)(5) == {text: (5, text)}


def test_functionalize_writes_changed_inputs_back_at_the_end():
    def f(x):
        x.t()[0].add_(1)
        return x * 2

    traced = make_fx(functionalize(f))(torch.zeros(2, 2))
    writes = [n for n in traced.graph.nodes if getattr(n.target, "mutates", False)]
    assert [n.target for n in writes] == [aten.copy_.default] and writes[0] is traced.graph.nodes[
        -2
    ]
    x = torch.zeros(2, 2)
    assert traced(x).tolist() == [[2, 0], [2, 0]] and x.tolist() == [[1, 0], [1, 0]]


def test_modes_see_aten_calls_below_autograd_innermost_first():
    class Log(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            seen.append((self, func, args[2:], kwargs))
            return func(*args, **kwargs)

    seen, x = [], torch.ones(2, requires_grad=True)
    with Log() as outer, Log() as inner:
        y = torch.add(x, x, alpha=3)
    assert seen == [(mode, aten.add.Tensor, (), {"alpha": 3}) for mode in (inner, outer)]
    assert y.requires_grad
