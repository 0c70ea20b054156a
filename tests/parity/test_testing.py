"""`testing` accepts, refuses and draws what PyTorch's does."""

import numpy as np
import pytest
import torch
from op_table import values

import rushlight

CALLS = """
t([1.0, 2]), t([1.0, 2.00001]); t([1.0, 2]), t([1.0, 2.1]); t([1.0]), t([1]); t(1.0), t([1.0])
t([1.0]), t([1]), check_dtype=False; t([nan]), t([nan]); t([nan]), t([nan]), equal_nan=True
t([inf]), t([inf]); t([inf]), t([1.0]), rtol=9, atol=9; t([2**62]), t([2**62 + 1]); 1.0, 1.0 + 1e-9
1, 1.0; True, False; t(1.0), 1.0; None, None; None, 1; "a", "a"
{"a": t([1.0])}, {"a": t([2.0])}; {"a": 1}, {"b": 1}; np.ones(2), np.ones(2)
t([1j]), t([1.1j]); t([True]), t([False]); t([1.0]).bfloat16(), t([1.01]).bfloat16(); 1, 1, rtol=0
t([3]), t([4]), rtol=0, atol=1; m.nn.Parameter(t([1.0])), t([1.0]); 1, 2, msg=lambda s: "odd"
m.ones(2, 2).t(), m.ones(2, 2), check_stride=True; m.ones(1, device="meta"), m.ones(1)
t(1.0), t(2.0); np.ones(2), t([1.0, 1]); [1, 2], (1, 2); [1], [1, 2]
"""


@pytest.mark.parametrize("call", [c.strip() for c in CALLS.replace("\n", ";").split(";") if c])
def test_assert_close(call):
    def outcome(m):
        names = {"m": m, "t": m.tensor, "np": np, "nan": np.nan, "inf": np.inf}
        try:
            eval(f"m.testing.assert_close({call})", names)
        except Exception as error:
            return type(error), str(error).split()[:3]
        return None

    assert outcome(rushlight) == outcome(torch)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "bfloat16", "float32", "complex128"])
@pytest.mark.parametrize(
    "options", [{}, {"low": 0, "high": 2, "exclude_zero": True}, {"noncontiguous": True}]
)
def test_make_tensor(dtype, options):
    def make(m):
        m.manual_seed(0)
        return m.testing.make_tensor(2, 3, dtype=getattr(m, dtype), device="cpu", **options)

    got, want = make(rushlight), make(torch)
    assert (str(got.dtype), got.stride()) == (str(want.dtype), want.stride())
    np.testing.assert_array_equal(values(got), values(want))
