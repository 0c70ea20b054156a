import numpy as np
import pytest

from rushlight.kernels.matmul import product


def operand(rng, shape, layout):
    if layout == "transposed":
        return rng.standard_normal((*shape[:-2], shape[-1], shape[-2]), np.float32).mT
    if layout == "gapped":
        return rng.standard_normal((*shape[:-1], shape[-1] * 2), np.float32)[..., ::2]
    return rng.standard_normal(shape, np.float32)


@pytest.mark.parametrize("seed", range(60))
def test_products_of_awkward_sizes_and_layouts(seed):
    rng = np.random.default_rng(seed)
    rows, depth, columns = (int(n) for n in rng.choice([2, 7, 17, 65, 145, 257, 300], 3))
    batch = (3,) * (seed % 4 == 0)
    a, b = (
        operand(rng, (*batch, *shape), rng.choice(["dense", "transposed", "gapped"]))
        for shape in ((rows, depth), (depth, columns))
    )
    bias = rng.standard_normal(columns, np.float32) if seed % 2 else None
    room = np.full((*batch, rows + 1, columns + 1), np.nan, np.float32)
    product(a, b, room[..., :-1, :-1], bias)
    expected = a.astype(np.float64) @ b + (0 if bias is None else bias)
    np.testing.assert_allclose(room[..., :-1, :-1], expected, atol=2e-4)
    assert np.isnan(room[..., -1, :]).all() and np.isnan(room[..., -1]).all()


def test_nan_stays_in_its_own_row_and_column():
    a, b, out = np.ones((67, 50), "f"), np.ones((70, 50), "f").T, np.empty((67, 70), "f")
    a[-1, -1] = b[-1, -1] = np.nan
    product(a, b, out)
    assert (out[:-1, :-1] == 50).all() and np.isnan(out[-1]).all() and np.isnan(out[:, -1]).all()
