import pytest

import rushlight as torch


@pytest.fixture
def rand():
    """Makes float64 tensors of a given shape, each different."""
    generator = torch.Generator().manual_seed(0)
    return lambda *shape: torch.randn(shape, dtype=torch.float64, generator=generator)


@pytest.fixture
def close():
    """Checks that a tensor, or what a wrapper holds, has the shape and values of another."""

    def check(got, want):
        got = vars(got).get("inner", got)
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        assert got.flatten().tolist() == pytest.approx(want.flatten().tolist(), 1e-6, 1e-9)

    return check
