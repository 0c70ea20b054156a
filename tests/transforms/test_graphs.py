"""Tracing, and reading and editing what it gives."""

import copy
import operator
import pickle

import pytest
from op_table import assert_close

import rushlight as torch
from rushlight import fx, nn
from rushlight.fx.proxy_tensor import make_fx

aten = torch.ops.aten
X = torch.tensor([1.0, 2.0])


def targets(module):
    return [node.target for node in module.graph.nodes if node.op == "call_function"]


def test_a_graph_can_be_edited_while_it_is_read():
    module = make_fx(lambda x: (x.sin() + x.exp(), x.tan())[0])(X)
    graph = module.graph
    for node in graph.nodes:
        if node.target is aten.sin.default:
            with graph.inserting_after(node):
                new = graph.call_function(aten.cos.default, node.args)
            assert node.replace_all_uses_with(new) == list(new.users)
            graph.erase_node(node)
        elif node.target is aten.add.Tensor:
            node.update_kwarg("alpha", 2)
    assert graph.eliminate_dead_code()
    module.recompile()
    assert targets(module) == [aten.cos.default, aten.exp.default, aten.add.Tensor]
    assert_close([module(X)], [X.cos() + 2 * X.exp()], 1e-6)


def test_dead_code_keeps_writes_and_draws():
    def f(x):
        x.view(2).add_(1)
        torch.cond(x.sum() > 0, lambda: torch.rand(2), lambda: x * 1)
        torch.cond(x.sum() > 0, lambda: x * 2, lambda: x * 1)

    module = make_fx(f)(X.clone())
    module.graph.eliminate_dead_code()
    assert aten.add_.Tensor in targets(module)
    assert targets(module).count(torch.ops.higher_order.cond) == 1


def test_a_broken_graph_is_refused():
    module = make_fx(lambda x: x.sin().cos())(X)
    _, sin, cos, _ = module.graph.nodes
    with pytest.raises(RuntimeError, match="still had 1 users"):
        module.graph.erase_node(sin)
    cos.append(sin)
    with pytest.raises(RuntimeError, match="used before it has been defined"):
        module.recompile()
    cos.prepend(sin)
    sin.name = "a = exit()#"
    with pytest.raises(RuntimeError, match="must be an identifier"):
        module.recompile()
    assert_close([module(X)], [X.sin().cos()])


def test_a_graph_built_by_hand_calls_modules_and_methods():
    root, graph = nn.Sequential(nn.Sequential(nn.Linear(2, 2))), fx.Graph()
    y = graph.call_module("0.0", (graph.placeholder("x"),))
    y = graph.call_function(
        operator.add, (graph.call_method("neg", (y,)), graph.get_attr("0.0.bias"))
    )
    graph.output({"y": graph.call_function(operator.getitem, (y, slice(1, None)))})
    module, want = fx.GraphModule(root, graph), -(root[0][0].weight @ X)[1:]
    assert_close([module(X)["y"], fx.Interpreter(module).run(X)["y"]], [want, want], 1e-6)
    assert list(module.state_dict()) == list(root.state_dict())


@pytest.mark.parametrize("text", ["a'); exit(); ('", 'a"\nexit()', "class", "ｅxit"])
def test_users_names_stay_text(text):
    graph, owner = fx.Graph(), type("Owner", (), {text: lambda self: 5})()
    called = graph.call_method(text, (graph.placeholder(text),))
    graph.output({text: (called, graph.get_attr(text), text)})
    module = fx.GraphModule({text: 6}, graph, text)
    assert module(owner) == {text: (5, 6, text)}
    compile(module.print_readable(False), "<readable>", "exec")


def test_an_interpreter_sees_every_node_and_nested_arguments():
    class Shapes(fx.Interpreter):
        def run_node(self, node):
            result = super().run_node(node)
            node.meta["seen"] = getattr(result, "shape", None)
            return result

    module = make_fx(lambda d: {"total": d["a"].sum() + d["b"]})({"a": X, "b": X})
    assert Shapes(module).run({"a": X, "b": X})["total"].tolist() == [4, 5]
    for node in list(module.graph.nodes)[:-1]:
        assert node.meta["seen"] == node.meta["val"].shape


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_copy_is_independent_and_keeps_its_guards(clone):
    def f(x):
        for _ in range(700):
            x = x + 1
        return (
            torch.cond(x.sum() > 0, torch.neg, torch.abs, (x * X.sum(),)) if x.shape[0] < 5 else x
        )

    module = make_fx(f, tracing_mode="symbolic")(torch.ones(3))
    other = clone(module)
    list(module.graph.nodes)[1].update_arg(1, 5)
    assert other(torch.zeros(4)).tolist() == [-2100] * 4
    with pytest.raises(RuntimeError, match="relied on"):
        other(torch.ones(6))


def test_a_decomposition_is_traced_in_place_of_its_op():
    table = {
        aten.tanh.default: lambda x: 2 * (2 * x).sigmoid() - 1,
        aten.exp.default: lambda x: NotImplemented,
    }
    module = make_fx(lambda x: torch.func.grad(lambda x: x.tanh().exp().sum())(x), table)(X)
    assert aten.tanh.default not in targets(module) and aten.exp.default in targets(module)
    assert_close([module(X)], [X.tanh().exp() / X.cosh() ** 2], 1e-5)


@pytest.mark.parametrize("mode", ["real", "fake", "symbolic"])
@pytest.mark.parametrize("training", [True, False])
def test_a_training_step_is_traced_as_aten_ops(mode, training):
    model = nn.Sequential(
        nn.Conv1d(2, 4, 1), nn.BatchNorm1d(4), nn.GroupNorm(2, 4), nn.Flatten(), nn.LayerNorm(12),
        nn.RMSNorm(12), nn.Linear(12, 3),
    ).double().train(training)  # fmt: skip

    def step(x, y):
        loss = nn.functional.cross_entropy(model(x), y)
        return loss, *torch.autograd.grad(loss, list(model.parameters()))

    def batch(size):
        return torch.arange(size * 6.0).view(size, 2, 3).double().sin(), torch.arange(size) % 3

    module = make_fx(step, tracing_mode=mode)(*batch(5))
    names = {str(op) for op in targets(module) if hasattr(op, "namespace")}
    assert all(name.startswith("aten.") for name in names)
    assert {f"aten.native_{kind}_norm.default" for kind in ("batch", "group", "layer")} <= names
    size = 7 if mode == "symbolic" else 5
    assert_close(module(*batch(size)), step(*batch(size)))


@pytest.mark.parametrize("tracked", [False, True])
def test_what_aten_has_as_one_op_is_one_node(tracked):
    module = make_fx(lambda x: x[x > 1].mean())(X.clone().requires_grad_(tracked))
    assert targets(module)[-1] is aten.mean.default and aten.sum.default not in targets(module)
    assert module(X + 1).item() == 2.5


def test_a_traced_optimizer_step_updates_the_parameters():
    layers = [nn.Linear(2, 2)]
    layers.append(copy.deepcopy(layers[0]))

    def trainer(layer):
        optimizer = torch.optim.AdamW(layer.parameters(), lr=0.1)

        def step(x):
            optimizer.zero_grad()
            layer(x).square().sum().backward()
            optimizer.step()
            optimizer.zero_grad()

        step(X)
        return step

    for step in (trainer(layers[0]), make_fx(trainer(layers[1]), tracing_mode="fake")(X)):
        for scale in (2, 3):
            step(X * scale)
    assert_close(*(list(layer.parameters()) for layer in layers), 1e-5)


def test_a_trace_inside_a_transform_keeps_what_it_captured():
    def f(x):
        doubled = x * 2
        return make_fx(lambda y: (y * doubled).sum())(x)(x)

    assert torch.vmap(torch.func.grad(f))(torch.stack([X, -X])).tolist() == [[4, 8], [-4, -8]]


def test_arithmetic_on_symbolic_sizes():
    def f(x):
        n = x.shape[0]
        return x * (abs(n - 9) + (n >> 1) + (n << 1) + sum(divmod(n, 3)) + round(n))

    assert make_fx(f, tracing_mode="symbolic")(torch.ones(4))(torch.ones(7)).equal(f(torch.ones(7)))
    with pytest.raises(TypeError, match="unhashable"):
        make_fx(lambda x: x * (x.shape[0] in {4, 5}), tracing_mode="symbolic")(X)
