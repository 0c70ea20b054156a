"""The pointwise nonlinearities of neural networks."""

from __future__ import annotations

import numpy as np

from ..core.dtypes import FLOAT, INTEGER
from ..jit import maths
from .family import INEXACT_KINDS, Family, Result, pointwise

threshold_backward: Family = pointwise(
    "threshold_backward(Tensor grad_output, Tensor self, Scalar threshold)",
    lambda grad, x, threshold: maths.where(x <= threshold, 0, grad),
    None,
    kinds=(INTEGER, FLOAT),
    mutable=False,
    grad_output=lambda grad, self, threshold: threshold_backward(grad, self, threshold),
    self=lambda grad: grad * 0,
)

relu = pointwise(
    "relu(Tensor self)",
    lambda x: maths.maximum(x, 0),
    "`max(input, 0)`.",
    ufunc=lambda x: np.maximum(x, 0),
    kinds=(INTEGER, FLOAT),
    self=lambda grad, out: threshold_backward.ops[0].apply(grad, out, 0),
)

sigmoid_backward: Family = pointwise(
    "sigmoid_backward(Tensor grad_output, Tensor output)",
    lambda grad, out: grad * (1 - out) * out,
    None,
    kinds=INEXACT_KINDS,
    mutable=False,
    grad_output=lambda grad, output: sigmoid_backward(grad, output),
    output=lambda grad, grad_output, output: grad * grad_output * (1 - 2 * output),
)

sigmoid = pointwise(
    "sigmoid(Tensor self)",
    lambda x: 1 / (1 + maths.exp(-x)),
    "`1 / (1 + exp(-input))`.",
    result=Result.FLOAT,
    self=lambda grad, out: sigmoid_backward(grad, out),
)
