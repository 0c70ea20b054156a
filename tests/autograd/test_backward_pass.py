"""The engine: what a pass computes, where gradients land, and what it leaves behind."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rushlight as torch
from rushlight.autograd import Function, grad


def leaf(*values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


class Calling(Function):
    """The identity, whose backward is `rule`. It saves its result."""

    @staticmethod
    def forward(ctx, x, rule=lambda g: g):
        ctx.rule, out = rule, x.clone()
        ctx.save_for_backward(out, out.view(-1))
        return out

    @staticmethod
    def backward(ctx, g):
        return ctx.rule(g), None


def test_a_second_pass_needs_retain_graph_only_if_tensors_were_saved():
    x = leaf(3)
    square, shifted = x * x, x + 1
    square.backward(retain_graph=True)
    for t in (square, shifted, shifted):
        t.backward()
    assert x.grad.item() == 14
    with pytest.raises(RuntimeError, match="a second time"):
        square.backward()


def test_create_graph_gives_higher_derivatives():
    x, found = leaf(2), []
    y = x * x * x
    for _ in range(3):
        (y,) = grad(y, x, create_graph=True)
        found.append(y.item())
    assert found == [12, 12, 6]


def test_accumulation_is_in_place_unless_a_graph_is_made():
    x = leaf(2)
    (x * x).backward()
    first = x.grad
    (x * x).backward()
    assert x.grad is first
    (x * x).backward(create_graph=True)
    assert (first.item(), x.grad.item(), grad(x.grad, x)[0].item()) == (8, 12, 2)


def test_inputs_limit_what_runs_and_what_is_filled():
    a, b = leaf(2), leaf(3)
    middle = a * 5
    (middle * Calling.apply(b, pytest.fail)).backward(inputs=[a, middle])
    assert (a.grad.item(), middle.grad.item(), b.grad) == (15, 3, None)
    b.backward(inputs=[a])
    assert b.grad is None


def test_unused_inputs():
    a, b = leaf(1), leaf(2)
    with pytest.raises(RuntimeError, match="not have been used"):
        grad(a * 2, [a, b])
    assert grad(a * 2, b, allow_unused=True) == (None,)
    assert grad(a * 2, b, materialize_grads=True)[0].item() == 0


@pytest.mark.parametrize("overwrite", [lambda x, y: x, lambda x, y: y[:1], lambda x, y: y.detach()])
def test_an_overwritten_saved_tensor_is_noticed(overwrite):
    x = leaf(1, 2).clone()
    y = x.sin().exp()
    total = y.sum()
    overwrite(x, y).add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        total.backward()


def test_nothing_is_saved_for_a_view_made_under_no_grad():
    x, factor = leaf(1, 2), leaf(3, 4).detach()
    with torch.no_grad():
        constant = x[:]
    total = (constant * factor + x).sum()
    factor.zero_()
    assert grad(total, x)[0].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("data", "strides"),
    [
        (lambda: torch.ones(2, 3), (3, 1)),
        (lambda: torch.ones(3, 2).t(), (1, 2)),
        (lambda: torch.ones(2, 6)[:, ::2], (3, 1)),
        (lambda: torch.ones(3).expand(2, 3), (3, 1)),
    ],
)
@pytest.mark.parametrize("use", [torch.sum, lambda x: (x.t() * torch.ones(3, 2)).sum()])
def test_a_grad_is_dense_and_laid_out_like_its_leaf(data, strides, use):
    x = data().requires_grad_()
    use(x).backward()
    assert x.grad.stride() == strides


@pytest.mark.parametrize("use", [lambda t: t, lambda t: t.view(2, 1).view(2), lambda t: t * 1])
def test_a_grad_aliases_neither_the_seed_nor_another_grad(use):
    a, b, seed = leaf(1, 2), leaf(3, 4), torch.ones(2, dtype=torch.float64)
    total = a + b
    total.retain_grad()
    use(total).backward(seed)
    assert len({t.data_ptr() for t in (a.grad, b.grad, total.grad, seed)}) == 4


KEEPERS = {
    "itself": lambda g: g,
    "a view": lambda g: g[:1],
    "a detached alias": torch.detach,
    "its data": lambda g: g.data,
    "an array": lambda g: g.numpy(),
    "DLPack": np.from_dlpack,
    "its storage": lambda g: g.untyped_storage(),
    "a saved result": lambda g: torch.enable_grad()(lambda: g * leaf(1, 1))(),
}


@pytest.mark.parametrize("keep", KEEPERS.values(), ids=KEEPERS)
@pytest.mark.parametrize("use", [lambda x: x * 2, lambda x: x.view(2, 1) * 2])
def test_a_gradient_that_a_hook_keeps_is_copied(keep, use):
    x, kept = leaf(1, 2), []
    x.register_hook(lambda g: kept.append((keep(g), g.data_ptr())))
    use(x).sum().backward()
    assert x.grad.data_ptr() != kept[0][1]


def test_a_gradient_on_a_users_array_is_copied():
    x, array = leaf(1, 2), np.ones(2)
    Calling.apply(x, lambda g: torch.from_numpy(array)).sum().backward()
    x.grad.zero_()
    assert array.tolist() == [1, 1]


@pytest.mark.parametrize("use", [lambda x: x * 2, lambda x: x.view(2, 1) * 2])
def test_a_fresh_gradient_is_taken_over_without_a_copy(use):
    x, addresses = leaf(1, 2), []
    x.register_hook(lambda g: addresses.append(g.data_ptr()))
    use(x).sum().backward()
    assert [x.grad.data_ptr()] == addresses
    assert x.grad._base is None


def test_backward_may_run_inside_backward():
    weight = leaf(3)

    def nested(depth):
        @torch.enable_grad()
        def rule(g):
            inner = leaf(1)
            (Calling.apply(inner, nested(depth - 1)) * weight).backward(g)
            return inner.grad

        return rule if depth else lambda g: g

    x = leaf(1)
    Calling.apply(x, nested(3)).backward()
    assert (x.grad.item(), weight.grad.item()) == (27, 1 + 3 + 9)


def test_each_thread_has_its_own_grad_mode():
    together = threading.Barrier(2, timeout=60)

    def work(enabled):
        with torch.set_grad_enabled(enabled):
            together.wait()
            recorded = (leaf(1) * 2).requires_grad
            together.wait()
        return recorded, torch.is_grad_enabled()

    with torch.no_grad(), ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, [True, False])) == [(True, True), (False, True)]


def test_threads_accumulate_into_one_leaf_without_loss():
    x = torch.zeros(50_000, requires_grad=True)

    def work(_):
        (x * 1).sum().backward()

    with ThreadPoolExecutor(4) as pool:
        for _ in range(20):
            x.grad = None
            list(pool.map(work, range(8)))
            assert (x.grad == 8).all()


@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
@pytest.mark.parametrize(
    "place", ["tensor hook", "node hook", "accumulated", "backward", "forward"]
)
def test_an_exception_leaves_everything_usable(error, place):
    def fail(*_):
        raise error

    x = leaf(2)
    with pytest.raises(error):
        y = Calling.apply(x, fail) if place == "backward" else x * x
        if place == "tensor hook":
            y.register_hook(fail)
        elif place == "node hook":
            y.grad_fn.register_hook(fail)
        elif place == "accumulated":
            x.register_post_accumulate_grad_hook(fail)
        elif place == "forward":
            type("Failing", (Function,), {"forward": fail}).apply(x)
        y.backward()
    assert torch.is_grad_enabled()
    assert grad(x * x, x)[0].item() == 4


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


LINKS = {
    "ops": lambda t: t * 1,
    "writes": lambda t: t.add_(1),
    "views": lambda t: t.view(1),
    "functions": Calling.apply,
}


@pytest.mark.parametrize("link", LINKS.values(), ids=LINKS)
def test_a_long_chain_differentiates_and_is_freed(link, no_collector):
    x = leaf(1)
    y = x.clone()
    first = weakref.ref(y.grad_fn)
    for _ in range(100_000):
        y = link(y)
    assert grad(y, x, retain_graph=True)[0].item() == 1
    del y
    assert first() is None


def retaining(t):
    t.retain_grad()
    t.register_hook(lambda g: g)
    return t


GRAPHS = {
    "a saved result": torch.exp,
    "a saved result of a write": lambda t: t.exp_(),
    "a saved input of a write": lambda t: t.mul_(leaf(1, 2)),
    "a write to a view": lambda t: t[:1].tanh_(),
    "several results": lambda t: t.unbind()[0],
    "a function": Calling.apply,
    "hooks": retaining,
    "a gradient": lambda t: grad(t.exp().sum(), t, create_graph=True)[0],
}


@pytest.mark.parametrize("build", GRAPHS.values(), ids=GRAPHS)
def test_a_graph_is_freed_by_reference_counting(build, no_collector):
    x = leaf(1, 2)
    y = build(x.clone())
    references = [weakref.ref(held) for held in (x, y, y.grad_fn)]
    del x, y
    assert [reference() for reference in references] == [None] * 3


def test_a_pass_frees_saved_tensors_while_the_graph_lives(no_collector):
    saved = leaf(1).clone()
    y, reference = saved.sin(), weakref.ref(saved)
    del saved
    assert reference() is not None
    y.backward()
    assert reference() is None
