"""The sample table against PyTorch: values, dtypes, strides, gradients and refusals."""

import pytest
import torch
from op_table import assert_close, samples

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TOLERANCE = {"bfloat16": 4e-2, "float16": 5e-3, "float64": 1e-9, "complex128": 1e-9}
ROWS = [(sample, dtype) for sample in samples() for dtype in sample.case.dtypes]


def layout(t, with_strides):
    """Strides mean nothing along a dimension with one element, or in an empty tensor."""
    strides = [stride for size, stride in zip(t.shape, t.stride()) if size > 1 and t.numel()]
    return str(t.dtype), tuple(t.shape), with_strides and strides


def run(m, sample, dtype):
    inputs = sample.inputs(m, dtype)
    differentiate = dtype in ("float64", "complex128")
    outputs = sample.call(m, *[t.requires_grad_(differentiate) for t in inputs])
    tracked = [t for t in outputs if t.requires_grad]
    grads = ()
    if tracked:
        seeds = [t.detach() * 0.5 + 1 for t in tracked]
        grads = m.autograd.grad(tracked, inputs, seeds, materialize_grads=True)
    return outputs, grads


@pytest.mark.parametrize("sample,dtype", ROWS, ids=str)
def test_agrees_with_pytorch(sample, dtype):
    try:
        expected, expected_grads = run(torch, sample, dtype)
    except (RuntimeError, TypeError, IndexError, ValueError) as refusal:
        if "not implemented for" in str(refusal) or "with complex dtype" in str(refusal):
            pytest.skip("PyTorch has no kernel for this dtype")
        with pytest.raises(type(refusal)):
            run(rushlight, sample, dtype)
        return
    outputs, grads = run(rushlight, sample, dtype)
    strides = sample.case.strides
    assert [layout(t, strides) for t in outputs] == [layout(t, strides) for t in expected]
    assert_close(outputs, expected, TOLERANCE.get(dtype, 2e-5))
    assert_close(grads, expected_grads, 1e-8)
