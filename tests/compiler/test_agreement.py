"""Compiled code gives eager mode's values, gradients and writes."""

import random

import pytest
import view_programs
from control_programs import PROGRAMS, Ops, example, nested
from op_table import assert_close, samples, values

import rushlight as torch
from rushlight.compiler._errors import Unsupported


def with_gradients(function, inputs):
    inputs = [t.requires_grad_(t.is_floating_point() or t.is_complex()) for t in inputs]
    outputs = function(*inputs)
    tracked = [t for t in outputs if t.requires_grad]
    if not tracked:
        return outputs, []
    seeds = [torch.arange(t.numel()).view(t.shape).cos().to(t.dtype) for t in tracked]
    return outputs, torch.autograd.grad(tracked, inputs, seeds, materialize_grads=True)


def geometry(tensors):
    return [(t.shape, t.dtype, t.stride(), t.requires_grad) for t in tensors]


@pytest.mark.wide(31)
@pytest.mark.parametrize("sample", samples(), ids=str)
def test_each_sample(sample, fullgraph):
    call = sample.case.call

    def function(*tensors):
        out = call(torch, *tensors)
        return tuple(out) if isinstance(out, tuple | list) else (out,)

    def outcome(function, seed):
        inputs = sample.inputs(torch, seed=seed)
        torch.manual_seed(0)
        return with_gradients(function, inputs) if sample.case.smooth else (function(*inputs), [])

    compiled = torch.compile(function, fullgraph=fullgraph)
    for seed in (0, 1):
        expected, expected_grads = outcome(function, seed)
        try:
            found, grads = outcome(compiled, seed)
        except Unsupported as error:
            assert fullgraph and "values in Python" in str(error)
            return
        assert geometry(found) == geometry(expected)
        assert_close([*found, *grads], [*expected, *expected_grads], 1e-8)


@pytest.mark.wide(13)
@pytest.mark.parametrize("seed", range(300))
def test_a_program_of_views_writes_and_backward_passes(seed):
    program = view_programs.generate(seed)

    def attempt():
        run = view_programs.Run(torch)
        return run.tensors, [run.attempt(step) for step in program]

    (tensors, answers), (eager, expected) = torch.compile(attempt)(), attempt()
    assert geometry(tensors) == geometry(eager)
    assert [t._version for t in tensors] == [t._version for t in eager]
    grads = [[t._rl_grad for t in each] for each in (tensors, eager)]
    for found, wanted in zip(
        tensors + answers + grads[0], eager + expected + grads[1], strict=True
    ):
        if isinstance(wanted, torch.Tensor):
            assert_close([found], [wanted])
        else:
            assert found == wanted


@pytest.mark.wide(13)
@pytest.mark.parametrize("seed", range(300))
def test_a_program_of_views_and_writes_on_its_inputs(seed, fullgraph):
    kinds = view_programs.VIEWS + view_programs.PURE + view_programs.WRITES
    program = view_programs.generate(seed, ops=kinds, plain=True)

    def function(*leaves):
        return view_programs.run(torch, program, leaves)

    def aliasing(tensors):
        return [[view_programs.share_storage(a, b) for a in tensors] for b in tensors]

    def on_copies(*leaves):
        return [function(*(t * 1 for t in leaves))[-1]]

    compiled = torch.compile(function, fullgraph=fullgraph)
    for _ in range(2):
        found, expected = (
            f(*view_programs.leaves_of(torch, program)) for f in (compiled, function)
        )
        assert_close(found, expected)
        assert geometry(found) == geometry(expected) and aliasing(found) == aliasing(expected)
    outcomes = []
    for f in (torch.compile(on_copies, fullgraph=fullgraph), on_copies):
        try:
            outcomes.append(with_gradients(f, view_programs.leaves_of(torch, program))[1])
        except RuntimeError:
            outcomes.append([])
    assert_close(*outcomes)


def chain(seed):
    """A random function of matrices, rows and columns, with many steps that can fuse."""
    choose = random.Random(seed)
    unary = [
        torch.tanh, torch.sigmoid, torch.relu, lambda t: t * 0.5, lambda t: t.t().sin().t(),
        lambda t: t.sum(-1, True) / 9, lambda t: t.amax(-1, True), lambda t: t.mean(0, True),
        lambda t: t.flatten().cos().view(t.shape), lambda t: t.clone().mul_(2),
        lambda t: torch.nn.functional.layer_norm(t, t.shape[1:]), lambda t: t.double().to(t.dtype),
        lambda t: torch.cat([-t[:, 1:], t[:, :1]], 1), lambda t: t.softmax(-1),
        lambda t: t.mean() + t,
    ]  # fmt: skip
    binary = [
        torch.add, torch.mul, torch.maximum, lambda a, b: torch.where(a > 0, a, b),
        lambda a, b: (a + b).sub_(a, alpha=0.5), lambda a, b: (a + b) @ (a + b).t() @ (a - b) / 999,
    ]  # fmt: skip
    steps = [
        (choose.choice(ops), [-choose.randint(1, 3) for _ in range(1 + (ops is binary))])
        for ops in choose.choices([unary, binary], k=14)
    ]

    def function(*tensors):
        tensors = list(tensors)
        for op, places in steps:
            tensors.append(op(*[tensors[place] for place in places]))
        return tensors[-1], tensors[-4]

    return function, choose.choice([(5, 7), (3, 33), (1, 40), (190, 130), (300, 5)])


@pytest.mark.wide(23)
@pytest.mark.parametrize("seed", range(150))
def test_a_random_chain(seed, fullgraph):
    function, (rows, columns) = chain(seed)

    def outcome(function):
        torch.manual_seed(seed)
        shapes = [(1, columns), (rows, 1), (rows, columns)]
        outputs, grads = with_gradients(
            function, [torch.randn(s, dtype=torch.float64) for s in shapes]
        )
        return [*outputs, *grads]

    assert_close(outcome(torch.compile(function, fullgraph=fullgraph)), outcome(function), 1e-6)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.int8, torch.int64])
def test_each_step_rounds_as_it_does_in_eager_mode(dtype, fullgraph):
    def function(x, y):
        return (x * 7 + y) * x - 3, ((x > y) | (x == 2)).to(dtype) + x.abs(), (x / 3).to(dtype)

    inputs = [(torch.randn(9, 50) * 20).to(dtype) for _ in range(2)]
    for found, expected in zip(
        torch.compile(function, fullgraph=fullgraph)(*inputs), function(*inputs)
    ):
        assert found.dtype == expected.dtype and torch.equal(found, expected)


def test_nan_and_infinity_reach_reductions(fullgraph):
    def function(x):
        return (x * 2).amax(1), (x * 2).amin(1), x.exp().sum(1)

    x = torch.randn(4, 21)
    x[0, 20], x[1, 0], x[2] = torch.nan, torch.inf, -torch.inf
    torch.testing.assert_close(
        torch.compile(function, fullgraph=fullgraph)(x), function(x), equal_nan=True
    )


def test_a_norm_stays_accurate_far_from_zero(fullgraph):
    x = torch.randn(6, 500) + 1e4
    found = torch.compile(torch.nn.LayerNorm(500), fullgraph=fullgraph)(x)
    assert abs(values(found) - values(torch.layer_norm(x.double(), [500]))).max() < 1e-5


@pytest.mark.parametrize(
    "transforms", [(), ("grad",), ("vmap",), ("jvp",), ("vmap", "grad")], ids="-".join
)
@pytest.mark.parametrize("program", PROGRAMS)
def test_control_flow(program, transforms):
    compiled = torch.compile(nested(program, transforms, False), fullgraph=True)
    for x in (example(), -example()):
        assert_close([compiled(x)], [nested(program, transforms, True)(x)], 1e-7)
    assert "2 calls replayed" in torch.compiler.explain(compiled)


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_backward_of_control_flow(program, fullgraph):
    def function(x):
        return [PROGRAMS[program](Ops, x)]

    compiled = torch.compile(function, fullgraph=fullgraph)
    assert_close(*(with_gradients(f, [example()])[1] for f in (compiled, function)), 1e-7)
