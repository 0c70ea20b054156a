"""The built-in optimizers' guarantees: layouts, refusals, threads, memory and derivatives."""

import contextlib
import tracemalloc

import numpy as np
import pytest
from optimizer_table import (
    ELEMENTWISE,
    FULLEST,
    ON_OPS,
    label,
    parameters,
    random,
    shapes_for,
    train,
)

import rushlight as torch
from rushlight import settings
from rushlight.core import events
from rushlight.core.modes import TorchDispatchMode
from rushlight.kernels.buffers import pool
from rushlight.ops.multi_tensor import EVENT
from rushlight.transforms.fake import FakeTensorMode

needs_kernels = pytest.mark.skipif(not settings.JIT, reason="there are no kernels to test")
each_rule = pytest.mark.parametrize("row", FULLEST, ids=label)
each_optimizer = pytest.mark.parametrize("row", FULLEST + ON_OPS[1::2], ids=label)


class OnOps(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return func(*args, **(kwargs or {}))


def build(row, params, **options):
    return getattr(torch.optim, row[0])(params, **{"lr": 0.05, **row[1], **options})


def everything(optimizer):
    params = [param for group in optimizer.param_groups for param in group["params"]]
    tensors = [t for param in params for t in (param, *optimizer.state.get(param, {}).values())]
    return np.concatenate([t.detach().double().numpy().ravel() for t in tensors])


@contextlib.contextmanager
def launches():
    seen = []
    events.listeners.append(lambda name, *_: seen.append(name) if name == EVENT else None)
    try:
        yield seen
    finally:
        events.listeners.pop()


@needs_kernels
@pytest.mark.parametrize("row", ELEMENTWISE, ids=label)
def test_the_kernel_agrees_with_the_form_on_ops(row):
    fused, on_ops = (build(row, parameters(torch, shapes_for(""), torch.float64)) for _ in range(2))
    with launches() as seen:
        with OnOps():
            train(torch, on_ops, range(9))
        assert not seen
        train(torch, fused, range(9))
    assert len(seen) == 9 * (2 if row[0] in ("NAdam", "ASGD") else 1)  # one for their scalars
    tolerance = 1e-6 if row[0] in ("NAdam", "ASGD") else 1e-10  # those scalars are float32
    np.testing.assert_allclose(everything(fused), everything(on_ops), rtol=tolerance, atol=1e-12)


def awkward_parameters(layout):
    base = random(torch, (6, 8), torch.float32, 0)
    plain = random(torch, (5,), torch.float32, 1)
    image = random(torch, (2, 3, 2, 2), torch.float32, 2)
    strided = base[::2, ::3]
    return {
        "strided": [plain, strided, base.clone().t()],
        "channels_last": [image.contiguous(memory_format=torch.channels_last), plain],
        "mixed": [plain, base.double(), torch.ones(0, 3), torch.tensor(2.0)],
        "overlapping": [base.view(-1)[:30], plain, base.view(-1)[20:], base.t()],
        "twice": [base, plain, base],
        "strided twice": [plain, strided, strided],
    }[layout]


@pytest.mark.filterwarnings("ignore:optimizer contains a parameter group with duplicate")
@pytest.mark.parametrize(
    "layout", ["strided", "channels_last", "mixed", "overlapping", "twice", "strided twice"]
)
@each_rule
def test_awkward_tensors_get_the_answer_of_a_loop(row, layout):
    params, copies = awkward_parameters(layout), awkward_parameters(layout)
    optimizer = build(row, params)
    dense = {param: param.clone(memory_format=torch.contiguous_format) for param in copies}
    singles = {param: build(row, [dense[param]]) for param in copies}
    for step in range(3):
        for n, (param, other) in enumerate(zip(params, copies)):
            dense[other].grad = random(torch, param.shape, param.dtype, (step, n))
            # The gradient alternates between its parameter's strides and contiguous ones.
            alike = torch.empty_like(param).copy_(dense[other].grad)
            param.grad = dense[other].grad.clone() if step == 1 else alike
        optimizer.step()
        for param in copies:
            dense[param].copy_(param)
            singles[param].step()
            param.copy_(dense[param])
    for param, expected in zip(params, copies):
        np.testing.assert_allclose(param.numpy(), expected.numpy(), rtol=2e-5, atol=2e-6)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@each_optimizer
def test_half_types_compute_in_float32_and_round_once(row, dtype):
    narrow = parameters(torch, [(20, 13)], dtype)
    wide = [narrow[0].float()]
    narrow[0].grad = random(torch, (20, 13), dtype, 5)
    wide[0].grad = narrow[0].grad.float()
    exact_start = {"lr": 2**-4}  # Rprop keeps it in the parameter's dtype
    for params in (narrow, wide):
        build(row, params, **exact_start).step()
    assert torch.equal(narrow[0], wide[0].to(dtype))


@pytest.mark.parametrize("fault", ["gradient", "expanded", "state", "lr"])
@each_optimizer
def test_a_refused_step_changes_nothing(row, fault):
    old, new, faulty = parameters(torch, [(2, 3)] * 3, torch.float32)
    optimizer = build(row, [{"params": [old, new]}, {"params": [faulty]}])
    old.grad, faulty.grad = torch.ones(2, 3), torch.ones(2, 3)
    optimizer.step()
    new.grad = torch.ones(2, 3)
    if fault == "gradient":
        faulty.grad.resize_(7)
    elif fault == "expanded":
        faulty.data = torch.ones(3).expand(2, 3)
    elif fault == "state":
        state = optimizer.state[faulty]
        state[list(state)[-1]] = torch.ones(9)
    else:
        key = "etas" if row[0] == "Rprop" else "lr"
        optimizer.param_groups[1][key] = (torch.ones(2),) * 2 if key == "etas" else torch.ones(2)
    before, versions = everything(optimizer), (old._version, new._version)
    with pytest.raises(ValueError if fault == "lr" else RuntimeError):
        optimizer.step()
    np.testing.assert_array_equal(everything(optimizer), before)
    assert (old._version, new._version) == versions


@each_rule
def test_results_do_not_depend_on_the_thread_count(row, set_threads):
    results = []
    for threads in (1, 2, 7):
        set_threads(threads)
        optimizer = build(row, parameters(torch, [(3,), (150_001,), (9, 1000)], torch.float32))
        train(torch, optimizer, range(2))
        results.append(everything(optimizer).tobytes())
    assert results[0] == results[1] == results[2]


@needs_kernels
@each_rule
def test_later_steps_allocate_almost_nothing(row):
    params = [torch.ones(250_000) for _ in range(4)]
    for param in params:
        param.grad = torch.ones_like(param)
    optimizer = build(row, params)
    optimizer.step()
    pool.trim(0)
    pool.peak_bytes = held = pool.lent_bytes
    tracemalloc.start()
    try:
        optimizer.step()
        traced = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert traced + pool.peak_bytes - held < 0.01 * sum(param.nbytes for param in params)


@each_rule
def test_gradcheck_through_differentiable_steps(row):
    def trained(start, grad, lr):
        param = start.clone()
        optimizer = build(row, [param], lr=lr, differentiable=True)
        for step in range(7 if row[0] == "RAdam" else 3):
            param.grad = grad * (step + 1) + 0.1 * param
            optimizer.step()
        return param

    inputs = [*parameters(torch, [(3,), (3,)], torch.float64), torch.tensor(0.03).double()]
    torch.set_default_dtype(torch.float64)  # for the scalars that NAdam and ASGD keep
    try:
        assert torch.autograd.gradcheck(trained, [t.requires_grad_() for t in inputs])
    finally:
        torch.set_default_dtype(torch.float32)


@each_optimizer
def test_a_step_runs_on_fake_tensors_and_under_vmap(row):
    def stepped(start, grad):
        param = start.clone()
        param.grad = grad
        optimizer = build(row, [param])
        optimizer.step()
        optimizer.step()
        return param

    with FakeTensorMode():
        assert stepped(torch.ones(10**5, 10**5), torch.ones(10**5, 10**5)).shape == (10**5, 10**5)
    starts, grads = parameters(torch, [(3, 2, 4)] * 2, torch.float64)
    one_by_one = torch.stack([stepped(*pair) for pair in zip(starts, grads)])
    batched = torch.func.vmap(stepped)(starts, grads)
    np.testing.assert_allclose(batched.numpy(), one_by_one.numpy(), rtol=1e-6)


class Watched(torch.Tensor):
    """Holds a tensor, and counts the writes to it."""

    def __new__(cls, inner):
        self = torch.Tensor._make_wrapper_subclass(cls, inner.shape, dtype=inner.dtype)
        self.inner, self.writes = inner, 0
        return self

    def __init__(self, inner):
        pass

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        result = func(
            *[getattr(arg, "__dict__", {}).get("inner", arg) for arg in args], **(kwargs or {})
        )
        if func is torch.ops.aten.copy_.default:
            args[0].writes += 1
            return args[0]
        return cls(result)


@each_rule
def test_a_subclass_sees_its_update_beside_plain_parameters(row):
    plain, inner = torch.ones(5), torch.ones(5)
    watched = Watched(inner)
    optimizer = build(row, [plain, watched])
    for _ in range(2):
        plain.grad, watched.grad = torch.arange(5.0), Watched(torch.arange(5.0))
        optimizer.step()
    assert watched.writes == 2
    np.testing.assert_allclose(inner.numpy(), plain.numpy(), rtol=1e-6)


def test_a_fused_step_invalidates_saved_parameters():
    param = torch.ones(4, requires_grad=True)
    loss = (param * param).sum()
    param.grad = torch.ones(4)
    torch.optim.Adam([param]).step()
    with pytest.raises(RuntimeError, match=r"in.?place"):
        loss.backward()


@pytest.mark.parametrize("form", [contextlib.nullcontext, OnOps])
class TestStochasticRounding:
    def rounded(self, form, start, grad, seed=0):
        param = torch.full((100_000,), start, dtype=torch.bfloat16)
        param.grad = torch.full_like(param, grad)
        torch.manual_seed(seed)
        with form():
            torch.optim.SGD([param], lr=1.0, stochastic_rounding=True).step()
        return param.float().numpy()

    @pytest.mark.parametrize("start", [1.0, -1.0])
    @pytest.mark.parametrize("share", [1 / 64, 3 / 8, 7 / 8])
    def test_it_is_unbiased_and_independent(self, form, start, share):
        gap = start * 2**-7
        moved = (self.rounded(form, start, -share * gap) - start) / gap
        assert set(moved.tolist()) == {0, 1}
        assert abs(moved.mean() - share) < 4.5 * np.sqrt(share * (1 - share) / moved.size)
        for lag in (1, 16, 8192):
            assert abs(np.corrcoef(moved[lag:], moved[:-lag])[0, 1]) < 0.02

    def test_the_default_generator_seeds_it(self, form, set_threads):
        first = self.rounded(form, 1.0, 0.001)
        set_threads(7)
        assert (first == self.rounded(form, 1.0, 0.001)).all()
        assert (first != self.rounded(form, 1.0, 0.001, seed=1)).any()

    @pytest.mark.parametrize("value", [0.0, 1.5, np.inf, np.nan, torch.finfo(torch.bfloat16).max])
    def test_exact_values_stay(self, form, value):
        np.testing.assert_array_equal(self.rounded(form, value, 0.0), np.float32(value))

    def test_small_adamw_steps_add_up(self, form):
        def trained(dtype, **options):
            param = torch.ones(4000, dtype=dtype)
            param.grad = torch.ones_like(param)
            optimizer = torch.optim.AdamW([param], lr=1e-3, **options)
            with form():
                for _ in range(100):
                    optimizer.step()
            return param.double().mean().item()

        torch.manual_seed(0)
        assert trained(torch.bfloat16) == 1
        rounded = trained(torch.bfloat16, stochastic_rounding=True)
        assert rounded == pytest.approx(trained(torch.float32), abs=0.002)

    def test_float16_is_refused(self, form):
        param = torch.ones(3, dtype=torch.float16)
        param.grad = torch.ones_like(param)
        with form(), pytest.raises(NotImplementedError, match="stochastic_rounding"):
            torch.optim.SGD([param], stochastic_rounding=True).step()


@each_rule
def test_every_rule_takes_stochastic_rounding(row):
    results = []
    for seed in (0, 1):
        torch.manual_seed(seed)
        params = parameters(torch, [(500,)], torch.bfloat16)
        train(torch, build(row, params, stochastic_rounding=True), [1])
        results.append(params[0])
    assert not torch.equal(*results)


def test_lbfgs_backs_away_from_nan():
    x = torch.tensor([3.0], dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([x], lr=50, max_eval=100, line_search_fn="strong_wolfe")

    def closure():
        optimizer.zero_grad()
        loss = (x - x.log()).sum()
        loss.backward()
        return loss

    optimizer.step(closure)
    assert x.item() == pytest.approx(1, abs=1e-4)
