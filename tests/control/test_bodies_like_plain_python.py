"""Bodies that batching or tracing could get wrong, against plain loops and branches."""

import pytest
from op_table import assert_close

import rushlight as torch
from rushlight import nn
from rushlight.control import UnsupportedAliasMutationException, cond, map, rows, scan, while_loop
from rushlight.func import grad, vmap
from rushlight.fx.proxy_tensor import make_fx
from rushlight.nn import functional as F
from rushlight.ops.checks import require

each = pytest.mark.parametrize
X = torch.tensor([[1.0, 2.0], [-3.0, 0.5], [0.25, 4.0]], dtype=torch.float64)
FIRST = torch.tensor([0])


def loop(f, xs):
    return torch.stack([f(x) for x in xs])


def batched(f):
    return vmap(f)


def batched_and_traced(f):
    return lambda xs: make_fx(vmap(f))(xs)(xs)


each_batching = each("run", [batched, batched_and_traced])


def gradient(f, x):
    x = x.clone().requires_grad_()
    return torch.autograd.grad(f(x).sum(), x)[0]


# Batched predicates


def writes_by_index(x):
    weights = torch.ones(2, dtype=x.dtype)
    weights[FIRST] = 5.0
    return x * weights


def divides_in_place(x):
    return x * torch.arange(2, 4).remainder_(torch.tensor(2))


@each_batching
@each(
    "branch",
    [
        writes_by_index,
        divides_in_place,
        lambda x: x * F.one_hot(torch.where(x[0] > 0, 1, 9), 2),
        lambda x: torch.linalg.cholesky(x.diag()).diagonal(),
        lambda x: torch.linalg.solve(x.relu().diag(), x),
        lambda x: require(x, x[0] > 0, "not positive"),
    ],
)
def test_a_branch_fails_only_for_the_members_that_take_it(branch, run):
    got = run(lambda x: cond(x[0] > 0, branch, torch.sin, (x,)))(X)
    assert_close([got], [loop(lambda x: branch(x) if x[0] > 0 else x.sin(), X)])


@each_batching
def test_a_member_that_takes_a_branch_still_fails_in_it(run):
    with pytest.raises(torch.linalg.LinAlgError):
        run(lambda x: cond(x[1] < 3, lambda: torch.linalg.cholesky(x.diag()), x.diag))(X)


def test_a_branch_may_read_what_all_members_share():
    sizes = torch.tensor([2, 3])
    got = vmap(lambda x: cond(x[0] > 0, lambda: x * sizes[FIRST].item(), x.clone))(X)
    assert_close([got], [X * torch.tensor([[2], [1], [2]])])


def test_an_inner_branch_does_not_run_for_members_that_left_the_outer_one():
    def outer(x):
        return cond(x[0] < 0, lambda: x[FIRST + 9], lambda: x[:1] * 2)

    got = vmap(lambda x: cond(x[0] > 0, outer, lambda x: x[1:] * 1, (x,)))(X)
    assert got.tolist() == [[2], [0.5], [0.5]]


@each_batching
def test_no_nan_reaches_a_tensor_that_was_first_used_under_no_grad(run):
    def branch(x):
        with torch.no_grad():
            scale = x.abs().max()
        return x[0].sqrt() / scale

    got = run(grad(lambda x: cond(x[0] > 0, branch, torch.sum, (x,))))(X)
    assert_close([got], [loop(grad(lambda x: branch(x) if x[0] > 0 else x.sum()), X)])


@each("wrap", [lambda f: f, lambda f: lambda x: make_fx(f)(x)(x)])
def test_a_member_that_stopped_at_random_stays_stopped(wrap):
    def trips(n):
        return while_loop(lambda n: torch.rand(()) < 0.5, lambda n: (n + 1,), (n,))[0]

    torch.manual_seed(0)
    counts = wrap(vmap(trips, randomness="different"))(torch.zeros(12))
    assert counts.min() == 0 and counts.mean() < 3


def test_a_batched_test_may_not_write_to_the_outside():
    def tests_made(x):
        count = x * 0
        while_loop(lambda x: count.add_(1) * 0 + x < 3, lambda x: (x + 1,), (x,))
        return count

    starts = torch.tensor([0.0, 2.0])
    assert map(tests_made, starts).tolist() == [4, 2]
    with pytest.raises(UnsupportedAliasMutationException):
        vmap(tests_made)(starts)


def test_numbers_stay_numbers_in_a_batched_loop():
    def grown(x):
        def trip(n, rate, x):
            return n + 1, rate * 1.1, x * rate + [1, 0][n % 2]

        n, _, x = while_loop(lambda n, rate, x: x < 4, trip, (0, 1.7, x))
        return x + n

    starts = X.abs().flatten()
    assert torch.equal(vmap(grown)(starts), loop(grown, starts))
    assert vmap(lambda x: while_loop(lambda n: x < n, lambda n: (n,), (0,))[0])(starts).sum() == 0


@each_batching
def test_a_carry_may_hold_none(run):
    def doubled(x):
        start = {"spare": None, "x": x}
        (last,) = while_loop(lambda c: c["x"] < 3, lambda c: ({**c, "x": c["x"] * 2},), (start,))
        assert last["spare"] is None
        return last["x"]

    assert run(doubled)(torch.tensor([1.0, 5.0])).tolist() == [4, 5]
    with pytest.raises(RuntimeError, match="leaf 0 is None in one"):
        while_loop(lambda c: True, lambda c: (X,), (None,))


# map and scan


def test_map_lets_a_lazy_module_initialize_itself():
    def run(apply):
        torch.manual_seed(0)
        return apply(nn.LazyLinear(3), X.float())

    assert_close([run(map)], [run(loop)])


def hooked_layer():
    layer = nn.Linear(2, 2).double()
    layer.register_full_backward_hook(lambda module, inputs, outputs: (inputs[0] * 3,))
    return layer


def clipped(x):
    y = x * 2
    if y.requires_grad:
        y.register_hook(lambda grad: grad / grad.norm())
    return y * y


@each("make", [hooked_layer, lambda: clipped])
def test_backward_hooks_run_in_a_map_and_are_refused_in_a_trace(make):
    body = make()
    assert_close([gradient(lambda x: map(body, x), X)], [gradient(lambda x: loop(body, x), X)])
    with pytest.raises(NotImplementedError, match="backward hooks"):
        make_fx(lambda x: map(body, x))(X)
    with torch.no_grad():
        assert_close([make_fx(lambda x: map(body, x))(X)(X)], [loop(body, X)])


def test_map_allows_for_the_copy_of_an_expanded_row(monkeypatch):
    monkeypatch.setattr(rows, "CHUNK_BYTES", 64 * 64 * 4 * 4)
    calls, vector = [], torch.ones(64)
    got = map(lambda x: calls.append(1) or x.expand(64, 64) @ vector, torch.ones(16, 64))
    assert (got == 64).all() and len(calls) > 4


@each("reverse", [False, True])
def test_scan_keeps_writes_to_its_rows(reverse):
    xs = X.clone()
    scan(lambda total, x: (total + x.mul_(2), None), xs.new_zeros(3), xs, dim=1, reverse=reverse)
    assert torch.equal(xs, X * 2)


@each("mode", ["real", "fake"])
def test_a_tensor_kept_from_a_traced_body_is_refused(mode):
    kept = []

    def body(x):
        kept.append(x * 2)
        return x * 1

    with pytest.raises(RuntimeError, match="kept from a function or a body"):
        make_fx(lambda xs: (map(body, xs), kept[0]), tracing_mode=mode)(X)
    with pytest.raises(RuntimeError, match="kept from a function or a body"):
        X.clone().add_(kept[0])


def test_map_writes_through_numpy_once_a_row():
    count = torch.zeros(1)

    def body(x):
        count.numpy()[0] += 1
        return x * count

    assert_close([map(body, X)], [X * torch.tensor([[1], [2], [3]])])


def test_assigning_data_is_a_write():
    count = torch.zeros(1)

    def body(x):
        count.data = count.data + 1
        return x * count

    assert_close([map(body, X)], [X * torch.tensor([[1], [2], [3]])])
    with pytest.raises(RuntimeError, match="`data`"):
        vmap(lambda x: cond(x[0] > 0, body, torch.sin, (x,)))(X)
    assert count == 3
