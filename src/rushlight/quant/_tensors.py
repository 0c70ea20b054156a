"""Int8, float8 and int4 matrices: their fields, and how floats become them and come back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from ..core import dtypes
from ..core.state import local
from ..core.tensor import Tensor
from ..kernels.quantized import CODES, TINY
from ..ops import quantized as ops
from ._checkpoints import from_torchao
from .granularity import Granularity, PerGroup, PerRow, _scale_shape
from .utils import TorchAOBaseTensor

FLOAT8 = (dtypes.float8_e4m3fn, dtypes.float8_e5m2)
_BLOCK = 1 << 18  # weights quantized at a time, so that temporaries stay in the cache


def has_values(t: Tensor) -> bool:
    """False for meta and fake tensors, and inside a transform or a trace."""
    state = local.state
    return t._rl_array is not None and not (state.levels or state.tracer or state.fake_mode)


def check_weight(weight: Any, granularity: Granularity, codes: dtypes.dtype) -> tuple[int, int]:
    """Refuse a weight that cannot be quantized, or else give the shape of its scales."""
    if not isinstance(weight, Tensor) or weight.dtype not in ops.FLOATS:
        kind = weight.dtype if isinstance(weight, Tensor) else type(weight).__name__
        raise TypeError(f"only floating tensors can be quantized, not {kind}")
    if weight.ndim != 2:
        raise ValueError(f"only matrices can be quantized, not shape {list(weight.shape)}")
    shape = _scale_shape(granularity, *weight.shape)
    if codes is dtypes.uint8 and weight.shape[1] // shape[1] % 2:
        raise ValueError(f"int4 needs an even group_size, not {weight.shape[1] // shape[1]}")
    if weight.numel() and has_values(weight):
        low, high = weight.detach().amin().float(), weight.detach().amax().float()
        if not (math.isfinite(low.item()) and math.isfinite(high.item())):
            raise ValueError("non-finite weights (NaN, or infinite in float32) cannot be quantized")
        if codes is dtypes.uint8 and math.isinf((high - low).item()):
            raise ValueError("int4 cannot hold weights whose range is infinite in float32")
    return shape


class QuantizedTensor(TorchAOBaseTensor):
    """A matrix held as codes and scales, which stands for a floating one of `dtype`.

    `qdata`, `scale` and `zero_point` are laid out as Note [Quantized matrices] says, and stay so
    when the matrix is `transposed`. A linear layer quantizes its input to `activation_dtype`, if
    there is one. `shares_scale` marks a slice whose scales also serve elements outside it.
    """

    tensor_data_names: ClassVar = ["qdata", "scale"]
    tensor_attribute_names: ClassVar = ["dtype"]
    optional_tensor_data_names: ClassVar = ["zero_point"]
    optional_tensor_attribute_names: ClassVar = [
        "activation_dtype", "activations_per_row", "transposed", "shares_scale",
    ]  # fmt: skip
    _CODES: ClassVar[Sequence[dtypes.dtype]]

    qdata: Tensor
    scale: Tensor
    zero_point: Tensor | None
    activation_dtype: dtypes.dtype | None
    activations_per_row: bool
    transposed: bool
    shares_scale: bool

    def __new__(
        cls,
        qdata: Tensor,
        scale: Tensor,
        dtype: dtypes.dtype = dtypes.float32,
        *,
        zero_point: Tensor | None = None,
        activation_dtype: dtypes.dtype | None = None,
        activations_per_row: bool = True,
        transposed: bool = False,
        shares_scale: bool = False,
    ) -> Self:
        shape = cls._shape_of(qdata, scale, zero_point, transposed)
        if dtype not in ops.FLOATS:
            raise TypeError(f"{cls.__name__} stands for one of {list(ops.FLOATS)}, not {dtype!r}")
        if activation_dtype not in (None, dtypes.int8, *FLOAT8):
            raise TypeError(f"inputs cannot be quantized to {activation_dtype!r}")
        self: Self = Tensor._make_wrapper_subclass(cls, shape, dtype=dtype, device=qdata.device)
        self.qdata, self.scale, self.zero_point = qdata, scale, zero_point
        self.activation_dtype, self.activations_per_row = activation_dtype, activations_per_row
        self.transposed, self.shares_scale = transposed, shares_scale
        return self

    @classmethod
    def _shape_of(cls, qdata: Any, scale: Any, zero: Any, transposed: bool) -> tuple[int, ...]:
        parts = (qdata, scale) if zero is None else (qdata, scale, zero)
        if not all(isinstance(t, Tensor) for t in parts) or qdata.dtype not in cls._CODES:
            kinds = [t.dtype if isinstance(t, Tensor) else type(t).__name__ for t in parts]
            raise TypeError(f"{cls.__name__} holds codes of {list(cls._CODES)}, but got {kinds}")
        return ops.matrix_shape(qdata, scale, zero)[:: -1 if transposed else 1]

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(from_torchao(state) if "block_size" in state else state)
        qdata, scale = getattr(self, "qdata", None), getattr(self, "scale", None)
        shape = self._shape_of(qdata, scale, self.zero_point, self.transposed)
        if shape != self._rl_shape:
            raise RuntimeError(
                f"a saved {type(self).__name__} of shape {list(self._rl_shape)} holds codes for "
                f"shape {list(shape)}"
            )

    def __repr__(self) -> str:  # type: ignore[override]
        dynamic = f", activation_dtype={self.activation_dtype}" if self.activation_dtype else ""
        return (
            f"{type(self).__name__}(shape={list(self._rl_shape)}, dtype={self._rl_dtype}, "
            f"qdata={self.qdata.dtype}, block_size={self.block_size}{dynamic})"
        )

    @property
    def block_size(self) -> list[int]:
        """The shape of the elements that share a scale."""
        order = -1 if self.transposed else 1
        counts = self.scale.shape[::order]
        return [size // count if count else 1 for size, count in zip(self._rl_shape, counts)]

    @property
    def _parts(self) -> tuple[Tensor, Tensor, Tensor | None]:
        return self.qdata, self.scale, self.zero_point

    def _replace(self, **changes: Any) -> Self:
        names, attributes = self.__tensor_flatten__()
        fields = {name: getattr(self, name) for name in names} | attributes | changes
        replaced: Self = self.__tensor_unflatten__(fields, fields, None, None)
        return replaced

    def dequantize(self, output_dtype: dtypes.dtype | None = None) -> Tensor:
        """The values, as an ordinary tensor."""
        values: Tensor = ops.dequantize(*self._parts, None, output_dtype or self._rl_dtype)
        return values.t() if self.transposed else values

    @classmethod
    def _quantized(
        cls, weight: Tensor, granularity: Granularity, codes: dtypes.dtype, **options: Any
    ) -> Self:
        if isinstance(weight, QuantizedTensor):
            weight = weight.dequantize()
        scale_shape = check_weight(weight, granularity, codes)
        (rows, columns), groups, weight = weight.shape, scale_shape[1], weight.detach()
        grouped = weight.reshape(rows, groups, columns // groups)
        if weight.numel():
            dims = (2,) if scale_shape[0] == rows else (0, 2)
            low, high = (f(dims, True).float() for f in (grouped.amin, grouped.amax))
        else:
            low = high = weight.new_zeros((*scale_shape, 1), dtype=dtypes.float32)
        scale, zero = cls._scales(low, high, CODES[codes._name].reach)
        qdata = weight.new_empty((rows, columns if zero is None else columns // 2), dtype=codes)
        step = max(_BLOCK // max(columns, 1) if has_values(weight) else rows, 1)
        for start in range(0, rows, step):
            block = slice(start, start + step)
            lows, scales = (t.expand(rows, groups, 1)[block] for t in (low, scale))
            qdata[block] = cls._codes(grouped[block].float(), lows, scales, codes).flatten(1)
        zero = zero if zero is None else zero.view(scale_shape)
        return cls(qdata, scale.view(scale_shape), weight.dtype, zero_point=zero, **options)

    @staticmethod
    def _scales(low: Tensor, high: Tensor, reach: float) -> tuple[Tensor, Tensor | None]:
        """Each group's scale and zero point, from its extremes."""
        return (high.maximum(-low) / reach).clamp(min=TINY), None

    @staticmethod
    def _codes(values: Tensor, low: Tensor, scale: Tensor, dtype: dtypes.dtype) -> Tensor:
        raise NotImplementedError


class Int8Tensor(QuantizedTensor):
    """Int8 codes. A scale is the largest magnitude of its elements, over 127.5."""

    __module__ = "rushlight.quant"
    _CODES = (dtypes.int8,)

    @classmethod
    def from_hp(cls, hp_tensor: Tensor, granularity: Granularity | None = None) -> Self:
        """Quantize a floating matrix, by default with a scale for each row."""
        return cls._quantized(hp_tensor, granularity or PerRow(), dtypes.int8)

    @staticmethod
    def _codes(values: Tensor, low: Tensor, scale: Tensor, dtype: dtypes.dtype) -> Tensor:
        return (values * scale.reciprocal()).round().clamp(-128, 127).to(dtypes.int32)


class Float8Tensor(QuantizedTensor):
    """Float8 codes. A scale is the largest magnitude of its elements, over the largest code."""

    __module__ = "rushlight.quant"
    _CODES = FLOAT8

    @classmethod
    def from_hp(
        cls,
        hp_tensor: Tensor,
        float8_dtype: dtypes.dtype = dtypes.float8_e4m3fn,
        granularity: Granularity | None = None,
    ) -> Self:
        """Quantize a floating matrix, by default with a scale for each row."""
        check_float8("float8_dtype", float8_dtype)
        return cls._quantized(hp_tensor, granularity or PerRow(), float8_dtype)

    @staticmethod
    def _codes(values: Tensor, low: Tensor, scale: Tensor, dtype: dtypes.dtype) -> Tensor:
        reach = CODES[dtype._name].reach
        return (values / scale).clamp(-reach, reach)


def check_float8(name: str, dtype: object) -> None:
    if dtype not in FLOAT8:
        raise ValueError(f"{name} must be one of {list(FLOAT8)}, not {dtype!r}")


class Int4Tensor(QuantizedTensor):
    """Int4 codes, two to a byte. Each group's 16 levels run from its least element to its most."""

    __module__ = "rushlight.quant"
    _CODES = (dtypes.uint8,)

    @classmethod
    def from_hp(cls, w: Tensor, block_size: Sequence[int] = (1, 128)) -> Self:
        """Quantize a floating matrix, in groups of `block_size[1]` along its rows."""
        if len(block_size) != 2 or block_size[0] != 1:
            raise ValueError(f"block_size must be [1, group_size], not {block_size}")
        return cls._quantized(w, PerGroup(block_size[1]), dtypes.uint8)

    @staticmethod
    def _scales(low: Tensor, high: Tensor, reach: float) -> tuple[Tensor, Tensor | None]:
        scale = (high - low) / 15
        return scale, low + 8 * scale

    @staticmethod
    def _codes(values: Tensor, low: Tensor, scale: Tensor, dtype: dtypes.dtype) -> Tensor:
        levels = ((values - low) / scale.clamp(min=TINY)).round().clamp(0, 15).to(dtypes.int32)
        return (levels[..., 0::2] + 16 * levels[..., 1::2]) ^ 0x88  # each level less 8
