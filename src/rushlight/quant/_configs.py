"""The schemes that `quantize_` applies, with torchao's names and arguments.

Arguments that only choose a GPU kernel or its layout are accepted, and have no effect on values.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from ..core import dtypes
from ._checkpoints import MappingType
from ._tensors import Float8Tensor, Int4Tensor, Int8Tensor, QuantizedTensor, check_float8
from .granularity import Granularity, PerGroup, PerRow, PerTensor, _check


class Scheme(NamedTuple):
    """What a config asks for."""

    kind: type[QuantizedTensor]
    codes: dtypes.dtype
    granularity: Granularity
    activation_dtype: dtypes.dtype | None = None
    activations_per_row: bool = True


class AOBaseConfig:
    """The base of every config. `register_quantize_module_handler` gives a new one its meaning."""


class BuiltInConfig(AOBaseConfig):
    def __post_init__(self) -> None:
        _check(self._scheme().granularity)

    def _scheme(self) -> Scheme:
        raise NotImplementedError

    def _require(self, **supported: Any) -> None:
        """Refuse the options that would change values in a way that we do not implement."""
        for name, allowed in supported.items():
            if (value := getattr(self, name)) not in allowed:
                raise NotImplementedError(
                    f"{type(self).__name__}: {name}={value!r} is not supported"
                )


def _dynamic(
    kind: type[QuantizedTensor], codes: dtypes.dtype, activations: dtypes.dtype, granularity: Any
) -> Scheme:
    pair = granularity if isinstance(granularity, list | tuple) else [granularity] * 2
    if len(pair) != 2:
        raise ValueError(f"granularity must be one, or the input's and the weight's, not {pair}")
    _check(pair[0])
    if isinstance(pair[0], PerGroup):
        raise NotImplementedError("inputs are quantized PerRow or PerTensor, not PerGroup")
    return Scheme(kind, codes, pair[1], activations, pair[0] != PerTensor())


@dataclass
class Int8WeightOnlyConfig(BuiltInConfig):
    """Int8 weights, with a scale for each row, or for each `group_size` along it."""

    group_size: int | None = None
    granularity: Granularity | None = PerRow()  # noqa: RUF009 (it is frozen)
    set_inductor_config: bool = True
    version: int = 2

    def _scheme(self) -> Scheme:
        granularity = self.granularity or PerRow()
        if self.group_size is not None:
            if granularity not in (PerRow(), PerGroup(self.group_size)):
                raise ValueError(f"group_size={self.group_size} contradicts {granularity}")
            granularity = PerGroup(self.group_size)
        return Scheme(Int8Tensor, dtypes.int8, granularity)


@dataclass
class Float8WeightOnlyConfig(BuiltInConfig):
    """Float8 weights, e4m3 or e5m2, by default with a scale for each row."""

    weight_dtype: dtypes.dtype = dtypes.float8_e4m3fn
    set_inductor_config: bool = True
    version: int = 2
    granularity: Granularity | None = None

    def _scheme(self) -> Scheme:
        check_float8("weight_dtype", self.weight_dtype)
        return Scheme(Float8Tensor, self.weight_dtype, self.granularity or PerRow())


@dataclass
class Int4WeightOnlyConfig(BuiltInConfig):
    """Int4 weights, with a scale and a zero point for each `group_size` along a row."""

    group_size: int = 128
    set_inductor_config: bool = True
    int4_packing_format: Any = "plain"
    int4_choose_qparams_algorithm: Any = "tinygemm"
    int4_tile_packed_ntile: int = 8
    version: int = 2

    def _scheme(self) -> Scheme:
        self._require(int4_choose_qparams_algorithm=["tinygemm"])
        return Scheme(Int4Tensor, dtypes.uint8, PerGroup(self.group_size))


@dataclass
class Int8DynamicActivationInt8WeightConfig(BuiltInConfig):
    """Int8 weights, and inputs that are quantized to int8 at each call.

    `granularity` is for both, or is a list of the input's and the weight's.
    """

    act_mapping_type: MappingType | None = MappingType.SYMMETRIC
    weight_only_decode: bool = False
    granularity: Any = PerRow()  # noqa: RUF009 (it is frozen)
    set_inductor_config: bool = True
    version: int = 2
    reduce_range: bool | None = False

    def _scheme(self) -> Scheme:
        self._require(
            act_mapping_type=[MappingType.SYMMETRIC, None],
            weight_only_decode=[False],
            reduce_range=[False, None],
        )
        return _dynamic(Int8Tensor, dtypes.int8, dtypes.int8, self.granularity or PerRow())


@dataclass
class Float8DynamicActivationFloat8WeightConfig(BuiltInConfig):
    """Float8 weights, and inputs that are quantized to float8 at each call.

    `granularity` is for both, or is a list of the input's and the weight's. The default is
    `PerTensor()`.
    """

    activation_dtype: dtypes.dtype = dtypes.float8_e4m3fn
    weight_dtype: dtypes.dtype = dtypes.float8_e4m3fn
    granularity: Any = None
    packing_format: Any = "plain"
    mm_config: Any = None
    activation_value_lb: float | None = None
    activation_value_ub: float | None = None
    kernel_preference: Any = "auto"
    set_inductor_config: bool = True
    version: int = 2
    alg_id: int = 0

    def _scheme(self) -> Scheme:
        check_float8("activation_dtype", self.activation_dtype)
        check_float8("weight_dtype", self.weight_dtype)
        self._require(
            packing_format=["plain", None], activation_value_lb=[None], activation_value_ub=[None]
        )
        granularity = self.granularity or PerTensor()
        return _dynamic(Float8Tensor, self.weight_dtype, self.activation_dtype, granularity)
