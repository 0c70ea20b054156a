"""What the control-flow ops promise besides their values."""

import pytest
from control_programs import PROGRAMS, Loops, Ops, example
from op_table import assert_close

import rushlight as torch
from rushlight import nn
from rushlight.control import (
    UnsupportedAliasMutationException,
    associative_scan,
    cond,
    map,
    rows,
    scan,
    while_loop,
)
from rushlight.func import functional_call, functionalize, grad, jacfwd, jacrev, vmap
from rushlight.fx.proxy_tensor import make_fx
from rushlight.transforms.dims import dims
from rushlight.transforms.fake import FakeTensorMode, is_fake

higher_order = torch.ops.higher_order
each = pytest.mark.parametrize


def counted(function):
    def run(*args):
        run.calls += 1
        return function(*args)

    run.calls = 0
    return run


def traced(function):
    return lambda *args: make_fx(function)(*args)(*args)


# map


def test_map_runs_its_body_once_and_takes_a_module():
    layer, xs = nn.Linear(3, 2).double(), example(9)
    body = counted(lambda x, module: module(x))
    out = map(body, xs, layer)
    assert body.calls == 1 and out.is_contiguous()
    assert_close([out], [layer(xs)])


@each(
    "body",
    [
        lambda x: x * x[0].item(),
        lambda x: x.sin() if x.sum() > 0 else x.cos(),
        lambda x: torch.from_numpy(x.numpy() * 2),
        lambda x: x[x > 0.2].sum(),
        lambda x: torch.zeros(3, dtype=x.dtype).add_(x),
        lambda x: x + torch.rand(3),
        lambda x: torch.ones(2),
    ],
    ids=["item", "if", "numpy", "mask", "unbatched-target", "random", "constant"],
)
def test_map_gives_the_loops_result_for_any_body(body):
    results = []
    for m in (Ops, Loops):
        torch.manual_seed(0)
        results.append([m.map(body, example(5)), torch.rand(1)])
    assert_close(*results)


class Tally(torch.autograd.Function):
    total = torch.zeros(())

    @staticmethod
    def forward(ctx, x):
        Tally.total += 1
        return x * 2


def swallowing(total, x):
    try:
        total.add_(1)
    except Exception:
        return -x
    return x


@each(
    "body",
    [
        lambda total, x: x * total.add_(1),
        lambda total, x: x * total.view(1)[0].add_(1) * x[0].item(),
        lambda total, x: x * total.data.add_(1),
        lambda total, x: torch._foreach_add_([total], 1)[0] * x,
        lambda total, x: x.add_(total),
        lambda total, x: Tally.apply(x) * total.copy_(Tally.total),
        swallowing,
    ],
    ids=["direct", "view-then-item", "data", "foreach", "row", "function", "caught"],
)
def test_a_write_to_the_outside_happens_once_a_row(body):
    results = []
    for m in (Ops, Loops):
        total, xs, Tally.total = torch.ones((), dtype=torch.float64), example(), torch.zeros(())
        results.append([m.map(lambda x, total=total: body(total, x).clone(), xs), total, xs])
    assert_close(*results)


def test_map_updates_running_statistics_row_by_row():
    layers, xs = [nn.BatchNorm1d(3).double() for _ in range(2)], example(8).view(4, 2, 3)
    assert_close([map(layers[0], xs)], [Loops.map(layers[1], xs)])
    assert_close(*(list(layer.buffers()) for layer in layers))


def test_map_keeps_a_chunks_temporaries_within_bounds(monkeypatch):
    monkeypatch.setattr(rows, "CHUNK_BYTES", 4000)
    sizes = []

    def body(x):
        big = x.repeat(20)
        sizes.append(big._rl_inner.numel() * 8)
        return big.sum()

    assert_close([map(body, example(30))], [example(30).sum(1) * 20])
    assert 1 < len(sizes) < 30 and max(sizes) <= 4000


def test_an_error_in_a_row_is_the_loops_error():
    with pytest.raises(IndexError, match="index 7"):
        map(lambda i: example()[i], torch.tensor([0, 7]))


def test_a_row_that_was_kept_says_why_it_is_unusable():
    kept = []
    map(lambda x: kept.append(x) or x * 2, example())
    with pytest.raises(RuntimeError, match="inside the body of a map"):
        kept[0] + 1


# Batched predicates


@each("run", [lambda f: f, traced], ids=["eager", "traced"])
def test_the_branch_not_taken_sends_no_nan(run):
    def loss(w, x):
        return cond(x > 0, lambda: (w * x).sqrt(), lambda: w * x, ())

    w, xs = torch.tensor(4.0), torch.tensor([1.0, -1.0, 0.0])
    total = run(lambda w, xs: grad(lambda w: vmap(loss, (None, 0))(w, xs).sum())(w))(w, xs)
    assert total.item() == 0.25 - 1
    assert run(vmap(grad(loss), (None, 0)))(w, xs).tolist() == [0.25, -1, 0]
    w.requires_grad_()
    vmap(loss, (None, 0))(w, xs).sum().backward()
    assert w.grad.item() == 0.25 - 1


@each("run", [lambda f: f, traced], ids=["eager", "traced"])
def test_the_branch_not_taken_neither_fails_nor_hangs(run):
    table = torch.tensor([10, 20])

    def halvings(n):
        return while_loop(lambda n, k: n != 1, lambda n, k: (n // 2, k + 1), (n, n * 0))[1]

    def f(n):
        return (
            cond(n < 2, lambda: table[n], lambda: n * 0),
            cond(n != 0, lambda: 12 // n, lambda: n * 0),
            cond(n > 0, lambda: halvings(n), lambda: n * 0),
        )

    got = run(vmap(f))(torch.tensor([0, 1, 4]))
    assert [t.tolist() for t in got] == [[10, 20, 0], [0, 12, 3], [0, 0, 2]]


def test_a_batched_branch_may_not_write_to_the_outside():
    total = torch.zeros(())
    with pytest.raises(UnsupportedAliasMutationException, match="batched predicate"):
        vmap(lambda x: cond(x > 0, lambda: total.add_(1) * x, lambda: -x))(torch.tensor([1.0, -1]))
    assert total.item() == 0


def test_a_loop_takes_on_the_dims_of_its_test():
    i = dims(1)
    limit = torch.tensor([1, 5, 3])[i]
    count, power = while_loop(lambda n, p: n < limit, lambda n, p: (n + 1, p * 2), (0, 1.0))
    assert count.order(i).tolist() == [1, 5, 3] and power.order(i).tolist() == [2, 32, 8]


# Tracing


NODES = {"map": "map_impl"}


@each("program", PROGRAMS)
@each("mode", ["real", "fake", "symbolic"])
def test_each_is_one_node(program, mode):
    graph = make_fx(lambda x: PROGRAMS[program](Ops, x), tracing_mode=mode)(example()).graph
    nodes = [n for n in graph.nodes if getattr(n.target, "namespace", "") == "higher_order"]
    assert [n.target for n in nodes] == [getattr(higher_order, NODES.get(program, program))]


def test_deep_nesting_runs_each_body_once():
    innermost = f = counted(lambda x: x.sin())
    for _ in range(12):
        f = lambda x, inner=f: cond(x.sum() > 0, inner, lambda x: -x, (x,))  # noqa: E731
    module = make_fx(f)(torch.ones(2))
    assert innermost.calls == 1 and len(list(module.modules())) == 25
    assert_close([module(example()), module(-example())], [example().sin(), example()])


def test_a_traced_backward_uses_what_the_body_captured_at_the_time():
    layer = nn.Linear(3, 3).double()

    def loss(m, params, x):
        for scale in (params["bias"], params["bias"] * 3):
            x = m.map(lambda row: functional_call(layer, params, row) * scale, x)  # noqa: B023
        return x.sum()

    params = {name: p.detach() + 1 for name, p in layer.named_parameters()}
    got = traced(grad(lambda p, x: loss(Ops, p, x)))(params, example())
    assert_close(got.values(), grad(lambda p: loss(Loops, p, example()))(params).values())


class Rounded(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x.cos())
        return x.round()

    @staticmethod
    def backward(ctx, grad):
        return grad * ctx.saved_tensors[0]


def frozen(x):
    with torch.no_grad():
        constant = x * x
    return constant * x


def inner_gradient(x):
    return grad(lambda x: (x**3).sum())(x)


def inner_autograd(x):
    y = x.clone() if x.requires_grad else x.clone().requires_grad_()
    return torch.autograd.grad(y.exp().sum(), y, create_graph=True)[0]


@each("body", [Rounded.apply, vmap(Rounded.apply), frozen, inner_gradient, inner_autograd])
def test_a_traced_body_keeps_its_own_derivatives(body):
    def slope(m, x):
        return torch.autograd.grad(m.map(body, x).sin().sum(), x)

    x = example().requires_grad_()
    assert_close(traced(lambda x: slope(Ops, x))(x), slope(Loops, x))


def test_sizes_from_outside_stay_symbolic_in_a_body():
    def f(x, y):
        big = (x.shape[0] > 4) & (y.shape[0] < 9)
        return cond(big, lambda: x.new_ones(y.shape[0] * 2), lambda: y.repeat(2) * x.shape[0])

    module = make_fx(f, tracing_mode="symbolic")(torch.ones(3), torch.ones(2))
    assert module(torch.ones(4), torch.ones(3)).tolist() == [4] * 6
    assert module(torch.ones(5), torch.ones(3)).tolist() == [1] * 6


def test_results_never_alias_inputs_in_a_graph():
    def f(x):
        y = cond(x.sum() > 0, lambda x: x, lambda x: x * 2, (x,))
        (z,) = while_loop(lambda z: z.sum() < 0, lambda z: (z + 1,), (x,))
        return y.add_(1) + z.add_(1)

    x = torch.ones(2)
    assert make_fx(f)(x)(x).tolist() == [4, 4] and x.tolist() == [1, 1]


def test_a_traced_derivative_refuses_a_random_body():
    def loss(x):
        return map(lambda row: row * torch.rand(3), x).sum()

    assert traced(loss)(example()).ndim == 0
    with pytest.raises(NotImplementedError, match="cannot draw random numbers"):
        make_fx(grad(loss))(example())


def test_a_body_may_capture_a_module_in_a_trace():
    layer = nn.Sequential(nn.Linear(3, 3), nn.LayerNorm(3)).double()
    module = make_fx(lambda xs: scan(lambda c, x: (layer(c + x), c * 2), xs[0], xs))(example())
    with torch.no_grad():
        layer[0].weight.mul_(2)
    want = Loops.scan(lambda c, x: (layer(c + x), c * 2), example()[0], example())
    assert_close(module(example()), want)


# Fake tensors and functionalize


@each("program", PROGRAMS)
@each("device", ["fake", "meta"])
def test_backward_runs_without_data(program, device):
    with FakeTensorMode() if device == "fake" else torch.device("meta"):
        x = torch.empty(2**20, 3, requires_grad=True)
        out = PROGRAMS[program](Ops, x)
        out.sum().backward()
    assert out.shape == x.grad.shape == x.shape and (is_fake(x.grad) or x.grad.is_meta)


def test_a_fake_carry_depends_on_what_reaches_it_on_later_trips():
    with FakeTensorMode():
        w, zero = torch.ones(2, requires_grad=True), torch.zeros(2)
        (a, _), _ = scan(lambda c, x: ((c[1] + x, c[0] * w), None), (zero, zero), torch.ones(5, 2))
    assert a.requires_grad


CALLS = {
    "map": lambda body, x: map(body, x),
    "cond": lambda body, x: cond(x.sum() < 1e9, body, lambda x: x + 1, (x,)),
    "scan": lambda body, x: scan(lambda c, row: (c + 1, body(row)), x[0], x),
    "associative_scan": lambda body, x: associative_scan(lambda a, b: body(b), x, 0),
    "while_loop": lambda body, x: while_loop(lambda x: x.sum() < 1e9, lambda x: (body(x),), (x,)),
}


@each("name", CALLS)
@each("run", [lambda f: f, traced], ids=["eager", "traced"])
def test_functionalize_refuses_impure_bodies(name, run):
    x = example()
    for body, fault in ((lambda x: x.add_(1) * 2, "mutating"), (lambda x: x[:], "aliasing")):
        with pytest.raises(
            UnsupportedAliasMutationException, match=f"torch.{name} is {fault} the input!"
        ):
            run(functionalize(lambda x, body=body: CALLS[name](body, x)))(x)
    assert_close([x], [example()])


@each("program", PROGRAMS)
@each("remove", ["mutations", "mutations_and_views"])
def test_functionalize_reaches_into_subgraphs(program, remove):
    module = make_fx(functionalize(lambda x: PROGRAMS[program](Ops, x), remove=remove))(-example())
    assert_close([module(example())], [PROGRAMS[program](Loops, example())])
    ops = [node.target for each in module.modules() for node in each.graph.nodes]
    assert not [op for op in ops if getattr(op, "mutates", False)]
    assert remove == "mutations" or not [op for op in ops if getattr(op, "is_view", False)]


# Arguments


@each("length", range(1, 10))
@each("reverse", [False, True])
def test_associative_scan_keeps_the_order_of_a_pytree(length, reverse):
    matrices = example(length * 3).view(length, 3, 3)
    got = associative_scan(
        lambda a, b: {"n": a["n"] + b["n"], "m": a["m"] @ b["m"]},
        {"m": matrices.transpose(0, 1), "n": torch.ones(2, length)},
        1,
        reverse,
    )
    flip = (lambda t: t.flip(0)) if reverse else (lambda t: t)
    want = flip(Loops.associative_scan(torch.matmul, flip(matrices), 0))
    assert_close([got["m"].transpose(0, 1), got["n"][0]], [want, flip(torch.arange(length) + 1.0)])


def test_scan_stacks_along_its_dim_where_there_is_one():
    _, (wide, narrow) = scan(
        lambda c, x: (c, (x * 2, x.sum())), torch.ones(()), torch.ones(2, 3, 5), dim=-1
    )
    assert (wide.shape, narrow.shape) == ((2, 3, 5), (5,))


def test_jacobians_agree_through_a_loop():
    def f(x):
        return PROGRAMS["while_loop"](Ops, x)

    assert_close([jacrev(f)(example())], [jacfwd(f)(example())])


ONES, YES = torch.ones(2), torch.tensor(True)
REFUSALS = {
    "tensor 0 of `xs` is 0-dim": lambda: map(torch.sin, torch.ones(())),
    "zero rows": lambda: scan(lambda c, x: (c, x), ONES, torch.ones(0, 2)),
    r"unequal lengths, \[2, 3\]": lambda: associative_scan(max, [ONES, torch.ones(3)], 0),
    "`xs` holds no tensor": lambda: map(torch.sin, []),
    "its leaf 1 is of type str": lambda: map(torch.sin, [ONES, "a"]),
    "the result of `f` must hold only tensors": lambda: map(lambda x: 3, ONES),
    r"`pred` must have a single element, but has shape \[2\]": lambda: cond(ONES, max, min),
    "`cond_fn` must have a single element": lambda: while_loop(torch.sin, max, (ONES,)),
    "`false_fn` must be callable": lambda: cond(True, max, None),
    "must return a pair": lambda: scan(lambda c, x: c, ONES, ONES),
    "must have the same structure": lambda: while_loop(torch.sum, lambda x: (x, x), (ONES,)),
    "`true_fn` and `false_fn` must agree": lambda: make_fx(
        lambda p: cond(p, lambda: ONES * 2, lambda: ONES.sum())
    )(YES),
    "`true_fn` and `false_fn` must have the same structure": lambda: make_fx(
        lambda p: cond(p, lambda: {"a": ONES}, lambda: {"b": ONES})
    )(YES),
    "`init` and the carry .* torch.float32 .* torch.int64": lambda: make_fx(
        lambda x: scan(lambda c, x: (c.long(), x), x, x)
    )(ONES),
    "`carried_inputs` and the results of `body_fn` must agree": lambda: make_fx(
        lambda x: while_loop(torch.sum, lambda x: (x[1:],), (x,))
    )(ONES),
    "cannot use _local_scalar_dense": lambda: make_fx(lambda x: map(lambda r: r * r.item(), x))(
        ONES
    ),
    "Under tracing, its body may write only": lambda: make_fx(lambda x: map(torch.sin_, x))(ONES),
}


@each("message", REFUSALS)
def test_refusals(message):
    with pytest.raises(RuntimeError, match=message):
        REFUSALS[message]()
