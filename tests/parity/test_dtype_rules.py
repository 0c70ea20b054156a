"""Promotion, casts, limits and DLPack, for every dtype."""

import numpy as np
import pytest
import torch

import rushlight
from rushlight.core.dtypes import USABLE

pytestmark = pytest.mark.filterwarnings("ignore:ComplexHalf", "ignore:Casting complex")
NAMES = list(USABLE)


def outcome(call, m):
    try:
        return str(call(m))
    except (RuntimeError, TypeError):
        return "refused"


def operand(m, kind):
    return m.empty(kind[1], dtype=getattr(m, kind[0])) if isinstance(kind, tuple) else kind


@pytest.mark.parametrize("name", NAMES)
def test_promotion(name):
    others = [(other, shape) for other in NAMES for shape in ((), (1,))] + [True, 1, 1.0, 1j]
    differences = []
    for pair in [((name, shape), other) for shape in ((), (1,)) for other in others]:
        ours, theirs = (
            outcome(lambda m, pair=pair: m.result_type(*(operand(m, k) for k in pair)), m)
            for m in (rushlight, torch)
        )
        if theirs not in (ours, "refused"):
            differences.append((pair, ours, theirs))
    assert not differences


def values_for(source, target):
    """Values whose conversion is defined: out of an integer's range, a float's is not."""
    values = [0.0, 1.0, 2.5, 3.5, 100.0, 1.00390625, 1.01171875, 0.3]
    if "int" not in source and "int" not in target:
        values += [-0.0, -2.5, 449.0, 465.0, 1e5, -1e5, 1e39, 1e-3, 1e-8, np.inf, -np.inf, np.nan]
    elif "int" in source:
        values += [-1.0, -100.0, 300.0, 70000.0]
    return values


@pytest.mark.parametrize("repeats", [1, 5000])
@pytest.mark.parametrize("source", NAMES)
def test_casts(source, repeats):
    for target in NAMES:
        start = torch.tensor(values_for(source, target), dtype=torch.float64).repeat(repeats)
        theirs = (start.long() if "int" in source else start).to(getattr(torch, source))
        ours = rushlight.from_dlpack(theirs).to(getattr(rushlight, target))
        np.testing.assert_array_equal(
            torch.from_dlpack(ours).cdouble().numpy(),
            theirs.to(getattr(torch, target)).cdouble().numpy(),
            err_msg=f"{source} to {target}",
        )


def test_eps_is_the_gap_above_one_where_pytorch_halves_it():
    after_one = torch.tensor([1.2]).to(torch.float8_e5m2fnuz).item()
    assert rushlight.finfo(rushlight.float8_e5m2fnuz).eps == after_one - 1


@pytest.mark.parametrize("name", [name for name in NAMES if name != "float8_e5m2fnuz"])
def test_limits(name):
    fields = {"finfo": ("bits", "eps", "max", "min", "tiny"), "iinfo": ("bits", "max", "min")}
    for info, names in fields.items():

        def limits(m, info=info, names=names):
            return [getattr(getattr(m, info)(getattr(m, name)), field) for field in names]

        assert outcome(limits, rushlight) == outcome(limits, torch)


@pytest.mark.parametrize("legacy", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_dlpack_shares_memory_both_ways(name, legacy):
    def send(t, source, target):
        return target.from_dlpack(source.utils.dlpack.to_dlpack(t) if legacy else t)

    theirs = torch.ones(3, 4).to(getattr(torch, name))[1:, ::2].t()
    ours = send(theirs, torch, rushlight)
    back = send(ours, rushlight, torch)
    for t in (ours, back):
        assert (str(t.dtype), t.shape, t.stride()) == (f"torch.{name}", (2, 2), (2, 4))
        assert t.data_ptr() == theirs.data_ptr()
    ours.copy_(rushlight.full((2, 2), 2.0))
    assert theirs.cdouble().tolist() == [[1 if name == "bool" else 2] * 2] * 2
