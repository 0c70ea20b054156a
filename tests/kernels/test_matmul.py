import numpy as np
import pytest

import rushlight as torch
from rushlight import settings
from rushlight.kernels.products import launch
from rushlight.kernels.products.launch import product


def operand(rng, shape, layout, dtype=np.float32):
    """Small integers, whose products add up exactly in any order."""
    if layout == "transposed":
        return operand(rng, (*shape[:-2], shape[-1], shape[-2]), "dense", dtype).mT
    if layout == "gapped":
        return operand(rng, (*shape[:-1], shape[-1] * 2), "dense", dtype)[..., ::2]
    if layout == "part":
        whole = np.full((*shape[:-1], shape[-1] + 3), np.nan, dtype)
        whole[..., 1:-2] = operand(rng, shape, "dense", dtype)
        return whole[..., 1:-2]
    return rng.integers(-4, 5, shape).astype(np.float32).astype(dtype)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16, torch.float16])
def test_products_of_awkward_sizes_and_layouts(dtype):
    rng, dtype = np.random.default_rng(0), dtype._numpy
    for trial in range(150):
        rows, depth, columns = (int(n) for n in rng.choice([1, 2, 7, 17, 65, 145, 257, 801], 3))
        batch = (3,) * (trial % 4 == 0)
        a, b = (
            operand(rng, (*batch, *s), rng.choice(["dense", "transposed", "gapped", "part"]), dtype)
            for s in ((rows, depth), (depth, columns))
        )
        bias = operand(rng, [(columns,), (rows, 1), (rows, columns)][trial % 3], "dense", dtype)
        room = np.full((*batch, rows + 1, columns + 1), np.nan, dtype)
        product(a, b, room[..., :-1, :-1], bias if trial % 2 else None)
        expected = a.astype("f") @ b.astype("f") + bias.astype("f") * (trial % 2)
        assert np.array_equal(room[..., :-1, :-1], expected.astype(dtype)), trial
        assert np.isnan(room[..., -1, :]).all() and np.isnan(room[..., -1]).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16])
def test_each_count_of_few_rows_against_a_row_major_matrix(dtype):
    rng = np.random.default_rng(0)
    for rows in range(1, 27):
        depth, columns = int(rng.integers(380, 800)), int(rng.integers(48, 5000 // rows + 200))
        a, b = (operand(rng, s, "part", dtype) for s in ((rows, depth), (depth, columns)))
        out = product(a, b, np.empty((rows, columns), dtype))
        assert np.array_equal(out, (a.astype("f") @ b.astype("f")).astype(dtype)), rows


def test_a_wide_gradient_has_the_same_bits_in_either_layout():
    a, b = torch.randn(700, 501).t(), torch.randn(700, 803)
    expected = a.double().numpy() @ b.double().numpy()
    np.testing.assert_allclose((a @ b).numpy(), expected, atol=2e-4)
    assert not settings.JIT or all(torch.equal(a @ b, a.contiguous() @ b) for _ in range(4))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("rows", [3, 67, 300])
def test_nan_and_infinity_stay_in_their_own_row_and_column(rows, dtype):
    a, b = torch.ones(rows, 51, dtype=dtype), torch.ones(500, 51, dtype=dtype).t()
    a[-1, -1], b[-1, -1] = torch.nan, torch.inf
    out = a @ b
    assert (out[:-1, :-1] == 51).all() and out[-1].isnan().all() and out[:-1, -1].isinf().all()


@pytest.mark.parametrize(
    "sizes", [(1, 70_000, 1), (1, 300, 700), (20, 700, 300), (3, 700, 300), (200, 900, 150)]
)
@pytest.mark.skipif(not settings.JIT, reason="BLAS makes no such promise")
def test_a_product_has_the_same_bits_at_any_thread_count(sizes):
    a, b, before = torch.randn(sizes[:2]), torch.randn(sizes[1:]), torch.get_num_threads()
    results = []
    try:
        for threads in (1, 2, 5):
            torch.set_num_threads(threads)
            results.append(a @ b)
    finally:
        torch.set_num_threads(before)
    assert torch.equal(results[0], results[1]) and torch.equal(results[0], results[2])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_first_products_have_the_bits_of_later_ones(monkeypatch, dtype):
    rng = np.random.default_rng(0)
    for trial in range(48):
        rows, depth, columns = (int(n) for n in rng.choice([5, 13, 97, 384, 385, 601], 3))
        a, b, bias = (
            rng.normal(size=shape).astype(dtype)
            for shape in [(rows, depth), (depth, columns), [(columns,), (rows, 1), ()][trial % 3]]
        )
        a, b = (np.asarray(t, order=rng.choice(["C", "F"])) for t in (a, b))
        results = []
        for grace in (1 << 40, 0):
            monkeypatch.setattr(launch, "_grace", grace)
            results.append(product(a, b, np.empty((rows, columns), dtype), bias).tobytes())
        assert results[0] == results[1], trial


def test_a_deep_product_outgrows_the_workspace():
    a, b = torch.ones(20, 40_000), torch.ones(40_000, 70)
    assert (a @ b == 40_000).all() and (a[:2] @ b == 40_000).all()


@pytest.mark.parametrize("dtype", [torch.int32, torch.complex64, torch.float8_e4m3fn])
def test_dtypes_without_a_kernel(dtype):
    a = torch.eye(64).mul(2).to(dtype)
    found = torch.addmm(a, a, a, alpha=2)
    assert found.dtype == dtype and found.tolist() == torch.eye(64).mul(10).tolist()


@pytest.mark.parametrize("use_gelu", [False, True])
@pytest.mark.parametrize("rows", [1, 2, 70])
def test_a_fused_activation(rows, use_gelu):
    x, weight, bias = torch.randn(rows, 90), torch.randn(90, 400) / 9, torch.randn(400)
    activation = torch.nn.functional.gelu if use_gelu else torch.relu
    for needs_grad in (False, True):
        found = torch._addmm_activation(
            bias, x.requires_grad_(needs_grad), weight, use_gelu=use_gelu
        )
        expected = activation(x @ weight + bias)
        torch.testing.assert_close(found, expected)
    gradients = [torch.autograd.grad(y.sum(), x) for y in (found, expected)]
    torch.testing.assert_close(*gradients)
