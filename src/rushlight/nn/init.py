"""Ways to give parameters their first values. Each writes in place, and records no history."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from typing import Any

from ..core.generator import Generator
from ..core.grad_mode import no_grad
from ..core.tensor import Tensor
from ..ops.creation import eye as _identity
from ..ops.random_factories import randperm as _randperm

_GAINS = {
    "linear": 1, "conv1d": 1, "conv2d": 1, "conv3d": 1, "conv_transpose1d": 1,
    "conv_transpose2d": 1, "conv_transpose3d": 1, "sigmoid": 1, "tanh": 5 / 3,
    "relu": math.sqrt(2), "selu": 3 / 4,
}  # fmt: skip
#: `trunc_normal_` proposes normal numbers if more than this share of them would be accepted.
_WIDE_INTERVAL = 0.3


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor on weights that makes up for `nonlinearity`. `param` is leaky ReLU's slope."""
    if nonlinearity == "leaky_relu":
        slope = 0.01 if param is None else param
        if isinstance(slope, bool) or not isinstance(slope, int | float):
            raise ValueError(f"negative_slope {param} not a valid number")
        return math.sqrt(2 / (1 + slope**2))
    if nonlinearity not in _GAINS:
        raise ValueError(f"Unsupported nonlinearity {nonlinearity}")
    return _GAINS[nonlinearity]


def uniform_(
    tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Fill with numbers drawn uniformly from [a, b)."""
    with no_grad():
        return tensor.uniform_(a, b, generator=generator)


def normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Fill with normal numbers."""
    with no_grad():
        return tensor.normal_(mean, std, generator=generator)


def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Generator | None = None,
) -> Tensor:
    """Fill with normal numbers that lie between `a` and `b`, by drawing the others again."""
    if not (std > 0 and a <= b):
        raise ValueError(f"trunc_normal_ needs std > 0 and a <= b, but got {std=}, {a=}, {b=}")
    if tensor.device.type == "meta" or hasattr(tensor, "fake_mode"):
        return tensor  # it has no values to accept or reject
    if not a - 2 * std <= mean <= b + 2 * std:
        warnings.warn(
            f"trunc_normal_: mean is more than 2 std from [a, b] ({mean=}, {std=}, {a=}, {b=})",
            stacklevel=2,
        )

    def propose_normal(values: Tensor) -> Tensor:
        values.normal_(mean, std, generator=generator)
        return (values < a) | (values > b)

    def propose_uniform(values: Tensor) -> Tensor:
        values.uniform_(a, b, generator=generator)
        peak = -0.5 * ((min(max(mean, a), b) - mean) / std) ** 2
        # PyTorch rounds these two to a half type first, which decides some rejections.
        centre, top = values.new_full((), mean), values.new_full((), peak)
        log_density = ((values - centre) / std) ** 2 * -0.5 - top
        return values.clone().uniform_(generator=generator).log() > log_density

    below_a, below_b = (math.erf((end - mean) / std / math.sqrt(2)) for end in (a, b))
    propose = propose_normal if (below_b - below_a) / 2 > _WIDE_INTERVAL else propose_uniform
    with no_grad():
        rejected = propose(tensor)
        while rejected.any():
            candidates = tensor.clone()
            rejected_again = propose(candidates)
            tensor.copy_(candidates.where(rejected, tensor))
            rejected = rejected & rejected_again
    return tensor


def constant_(tensor: Tensor, val: float) -> Tensor:
    """Fill with `val`."""
    with no_grad():
        return tensor.fill_(val)


def ones_(tensor: Tensor) -> Tensor:
    """Fill with ones."""
    return constant_(tensor, 1)


def zeros_(tensor: Tensor) -> Tensor:
    """Fill with zeros."""
    with no_grad():
        return tensor.zero_()


def _check_matrix(tensor: Tensor) -> None:
    if tensor.ndim != 2:
        raise ValueError(f"Only tensors with 2 dimensions are supported, not {list(tensor.shape)}")


def eye_(tensor: Tensor) -> Tensor:
    """Make a matrix the identity, as far as its shape allows."""
    _check_matrix(tensor)
    with no_grad():
        return tensor.copy_(_identity(*tensor.shape, dtype=tensor.dtype, device=tensor.device))


def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """Make a convolution's weight pass on as many channels of each group as it can, unchanged."""
    if tensor.ndim not in (3, 4, 5):
        raise ValueError(
            f"Only tensors with 3, 4, or 5 dimensions are supported, not {list(tensor.shape)}"
        )
    outputs, _, *window = tensor.shape
    if groups <= 0 or outputs % groups:
        raise ValueError(f"dim 0 must be divisible by groups, but got {outputs} and {groups}")
    with no_grad():
        tensor.zero_()
        if tensor.numel():
            centre = tensor
            for size in window:
                centre = centre.select(2, size // 2)
            for group in centre.split(outputs // groups):
                eye_(group)
    return tensor


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    """How many inputs feed one output of a weight, and how many outputs one input feeds."""
    if tensor.ndim < 2:
        raise ValueError(
            "Fan in and fan out can not be computed for tensor with fewer than 2 dimensions"
        )
    outputs, inputs, *window = tensor.shape
    return inputs * math.prod(window), outputs * math.prod(window)


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    modes = ["fan_in", "fan_out"]
    if mode.lower() not in modes:
        raise ValueError(f"Mode {mode} not supported, please use one of {modes}")
    return _calculate_fan_in_and_fan_out(tensor)[modes.index(mode.lower())]


def _xavier_std(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / (sum(_calculate_fan_in_and_fan_out(tensor)) or 1))


def xavier_uniform_(
    tensor: Tensor, gain: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Fill uniformly, with variance `gain² * 2 / (fan_in + fan_out)` (Glorot and Bengio, 2010)."""
    bound = math.sqrt(3) * _xavier_std(tensor, gain)
    return uniform_(tensor, -bound, bound, generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """`xavier_uniform_`, with normal numbers of the same variance."""
    return normal_(tensor, 0.0, _xavier_std(tensor, gain), generator)


def _kaiming_std(tensor: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    if 0 in tensor.shape:
        warnings.warn("Initializing zero-element tensors is a no-op", stacklevel=3)
        return 0.0
    return calculate_gain(nonlinearity, a) / math.sqrt(_calculate_correct_fan(tensor, mode))


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """Fill uniformly, with variance `gain² / fan` (He et al., 2015). `a` is leaky ReLU's slope."""
    bound = math.sqrt(3) * _kaiming_std(tensor, a, mode, nonlinearity)
    return uniform_(tensor, -bound, bound, generator)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """`kaiming_uniform_`, with normal numbers of the same variance."""
    return normal_(tensor, 0.0, _kaiming_std(tensor, a, mode, nonlinearity), generator)


def _orthonormal_columns(matrix: Tensor) -> Tensor:
    """What Gram-Schmidt makes of the columns. Of normal numbers, that is uniformly distributed."""
    from ..linalg import qr

    q, r = qr(matrix.to(matrix.dtype._compute))
    return (q * r.diagonal(0, -2, -1).sgn().unsqueeze(-2)).to(matrix.dtype)


def orthogonal_(tensor: Tensor, gain: float = 1, generator: Generator | None = None) -> Tensor:
    """Fill with `gain` times a random orthogonal matrix, whose rows are the slices of dim 0."""
    if tensor.ndim < 2:
        raise ValueError(
            f"Only tensors with 2 or more dimensions are supported, not {list(tensor.shape)}"
        )
    if tensor.numel() == 0 or tensor.device.type == "meta":
        return tensor
    with no_grad():
        noise = tensor.new_empty(tensor.shape).normal_(0, 1, generator=generator).flatten(1)
        wide = noise.shape[0] < noise.shape[1]
        matrix = _orthonormal_columns(noise.t()).t() if wide else _orthonormal_columns(noise)
        return tensor.copy_(matrix.reshape(tensor.shape) * gain)


def sparse_(
    tensor: Tensor, sparsity: float, std: float = 0.01, generator: Generator | None = None
) -> Tensor:
    """Fill a matrix with normal numbers, and zero the share `sparsity` of each column."""
    _check_matrix(tensor)
    rows, columns = tensor.shape
    normal_(tensor, 0.0, std, generator)
    with no_grad():
        for column in range(columns):
            order = _randperm(rows, generator=generator, device=tensor.device)
            tensor[order[: math.ceil(sparsity * rows)], column] = 0
    return tensor


def _deprecated(current: Callable[..., Tensor]) -> Callable[..., Tensor]:
    name = current.__name__.removesuffix("_")

    def old(*args: Any, **kwargs: Any) -> Tensor:
        message = f"`nn.init.{name}` is now deprecated in favor of `nn.init.{name}_`."
        warnings.warn(message, FutureWarning, stacklevel=2)
        return current(*args, **kwargs)

    old.__name__, old.__doc__ = name, f"The old name of `{name}_`."
    return old


uniform, normal = _deprecated(uniform_), _deprecated(normal_)
constant, eye = _deprecated(constant_), _deprecated(eye_)
xavier_uniform, xavier_normal = map(_deprecated, (xavier_uniform_, xavier_normal_))
kaiming_uniform, kaiming_normal = map(_deprecated, (kaiming_uniform_, kaiming_normal_))
dirac, sparse = _deprecated(dirac_), _deprecated(sparse_)
orthogonal = _deprecated(orthogonal_)
