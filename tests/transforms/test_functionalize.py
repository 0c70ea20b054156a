"""`functionalize`, and traces of programs that view and write."""

import copy
import pickle

import pytest
import view_programs
from op_table import assert_close

import rushlight as torch
from rushlight import nn
from rushlight.func import functionalize, grad, vmap
from rushlight.fx.proxy_tensor import make_fx

aten = torch.ops.aten
each_removal = pytest.mark.parametrize("remove", ["mutations", "mutations_and_views"])
OPS = view_programs.VIEWS + view_programs.PURE + view_programs.WRITES


def check_functional(module, remove="mutations"):
    """No write but the last ones, to tensors from outside; and no view, if they were removed."""
    calls = [node for node in module.graph.nodes if node.op == "call_function"]
    while calls and calls[-1].target is aten.copy_.default:
        assert calls.pop().args[0].op in ("placeholder", "get_attr")
    assert not [node for node in calls if getattr(node.target, "mutates", False)]
    assert remove == "mutations" or not [n for n in calls if getattr(n.target, "is_view", False)]


def outcome(function, inputs):
    return [*function(*inputs), *inputs]


@pytest.mark.parametrize("seed", range(120))
def test_random_programs(seed):
    program = view_programs.generate(seed, ops=OPS, plain=True)

    def f(*leaves):
        return view_programs.run(torch, program, leaves)

    def leaves():
        return view_programs.leaves_of(torch, program)

    want = outcome(f, leaves())
    for mode in ("real", "symbolic"):
        assert_close(
            outcome(make_fx(f, tracing_mode=mode)(*[-t for t in leaves()]), leaves()), want
        )
    for remove in ("mutations", "mutations_and_views"):
        pure = functionalize(f, remove=remove)
        traced = make_fx(pure, tracing_mode="fake")(*leaves())
        check_functional(traced, remove)
        assert_close(outcome(pure, leaves()), want)
        assert_close(outcome(traced, leaves()), want)


@pytest.mark.parametrize("seed", range(60))
def test_random_programs_on_inputs_that_alias(seed):
    """The first steps make the inputs, and the rest are functionalized."""
    program = view_programs.generate(seed, 20, OPS, plain=True)
    head, tail = program[:9], program[9:]

    def f(*inputs):
        running = view_programs.Run(torch)
        running.tensors = list(inputs)
        for step in tail:
            running.step(step)
        return running.tensors

    want = outcome(f, view_programs.run(torch, head))
    for remove in ("mutations", "mutations_and_views"):
        assert_close(outcome(functionalize(f, remove=remove), view_programs.run(torch, head)), want)


@pytest.mark.parametrize("seed", range(30))
def test_gradients_of_random_programs_are_unchanged(seed):
    ops = tuple(op for op in OPS if op not in ("detach", "unbind", "split", "unfold", "as_strided"))
    program = view_programs.generate(seed, 10, ops, plain=True)

    def loss(leaves):
        return sum(t.sum() for t in view_programs.run(torch, program, [t * 1 for t in leaves]))

    leaves = view_programs.leaves_of(torch, program)
    got = grad(functionalize(loss))(leaves)
    for leaf, slope in zip(leaves, got):
        leaf.add_(1e-6)
        ahead = loss(leaves)
        leaf.sub_(2e-6)
        assert_close([slope.sum()], [(ahead - loss(leaves)) / 2e-6], 1e-4)
        leaf.add_(1e-6)


def test_a_captured_alias_of_an_input_sees_its_writes():
    whole = torch.arange(4.0)

    def f(x):
        x.add_(10)
        return whole * 1

    assert functionalize(f)(whole[1:3]).tolist() == whole.tolist() == [0, 11, 12, 3]


@each_removal
def test_running_statistics_are_written_once_at_the_end(remove):
    layer, x = nn.BatchNorm1d(3), torch.arange(12.0).view(4, 3)
    twin = copy.deepcopy(layer)
    traced = make_fx(
        functionalize(lambda x: layer(layer(x) * x), remove=remove), tracing_mode="fake"
    )(x)
    check_functional(traced, remove)
    assert_close([traced(x), *layer.buffers()], [twin(twin(x) * x), *twin.buffers()], 1e-5)


def test_foreach_ops():
    def f(xs, ys):
        torch._foreach_mul_(xs, 2)
        torch._foreach_addcmul_(ys, xs, xs)
        return torch._foreach_neg(ys)

    xs, ys = [torch.ones(2), torch.ones(1)], [torch.ones(2), torch.zeros(1)]
    traced = make_fx(functionalize(f), tracing_mode="fake")(xs, ys)
    check_functional(traced)
    assert [t.tolist() for t in (*traced(xs, ys), *xs)] == [[-5, -5], [-4], [2, 2], [2]]


@pytest.mark.parametrize("kind", ["SGD", "AdamW"])
def test_an_optimizer_step(kind):
    params = [torch.ones(3, requires_grad=True) for _ in range(2)]
    optimizers = [getattr(torch.optim, kind)([p], lr=0.1) for p in params]
    for _ in range(2):
        for p in params:
            p.grad = p.detach() * 2
        optimizers[0].step()
        functionalize(optimizers[1].step)()
    assert_close(params[:1], params[1:], 1e-6)
    assert params[1].is_leaf


@pytest.mark.parametrize("how", ["no_grad", "detach"])
def test_a_write_that_autograd_does_not_see_keeps_the_history(how):
    def f(x):
        y = x * 2
        with torch.set_grad_enabled(how == "detach"):
            (y.detach() if how == "detach" else y).clamp_(max=3)
        return (y * y).sum()

    x = torch.tensor([1.0, 2.0])
    assert grad(functionalize(f))(x).tolist() == grad(f)(x).tolist() == [8, 12]


def test_an_input_that_is_written_passes_its_gradient_on():
    w = torch.tensor([2.0, 3.0], requires_grad=True)
    x = w * 2
    functionalize(lambda x: x.mul_(w))(x)
    x.sum().backward()
    assert w.grad.tolist() == [8, 12]


def test_a_failure_changes_no_input():
    x, leaf = torch.ones(2), torch.ones(2, requires_grad=True)
    with pytest.raises(RuntimeError, match="leaf Variable"):
        functionalize(lambda: (x.add_(1), leaf.add_(1)))()
    with pytest.raises(NotImplementedError, match="shares its memory with a torch"):
        functionalize(lambda a, b: (a.add_(1), b + 1))(x, x.view(torch.int32))
    assert x.tolist() == leaf.tolist() == [1, 1]


@each_removal
def test_aliased_inputs_under_vmap(remove):
    def f(row):
        return functionalize(lambda a, b: a.add_(1) + b, remove=remove)(row[:2], row[1:])

    x = torch.arange(6.0).view(2, 3)
    assert vmap(f)(x).tolist() == [[3, 4], [9, 10]] and x.tolist() == [[1, 2, 2], [4, 5, 5]]


def test_reading_an_input_after_a_write_never_gives_its_old_values():
    def after_a_write(read):
        return functionalize(lambda x: read(x.add_(1)))(torch.tensor(1.0))

    assert after_a_write(lambda x: (x.tolist(), f"{x:.1f}", float(x))) == (2, "2.0", 2)
    for read in torch.Tensor.numpy, torch.from_dlpack, copy.deepcopy, pickle.dumps:
        with pytest.raises(RuntimeError, match="cannot be read directly"):
            after_a_write(read)
    assert functionalize(torch.Tensor.numpy)(torch.ones(1)).tolist() == [1]
