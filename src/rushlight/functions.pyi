# Written by `make stubs`. Do not edit.
# mypy: ignore-errors
# ruff: noqa
# fmt: off
import builtins
import collections.abc
import numpy
import rushlight.core.devices
import rushlight.core.dtypes
import rushlight.core.generator
import rushlight.core.geometry
import rushlight.core.tensor
import typing

__all__ = ['_amp_foreach_non_finite_check_and_unscale_', '_amp_update_scale_', '_batch_norm_impl_index', '_foreach_abs', '_foreach_abs_', '_foreach_acos', '_foreach_acos_', '_foreach_add', '_foreach_add_', '_foreach_addcdiv', '_foreach_addcdiv_', '_foreach_addcmul', '_foreach_addcmul_', '_foreach_asin', '_foreach_asin_', '_foreach_atan', '_foreach_atan_', '_foreach_ceil', '_foreach_ceil_', '_foreach_clamp', '_foreach_clamp_', '_foreach_clamp_max', '_foreach_clamp_max_', '_foreach_clamp_min', '_foreach_clamp_min_', '_foreach_clone', '_foreach_copy_', '_foreach_cos', '_foreach_cos_', '_foreach_cosh', '_foreach_cosh_', '_foreach_div', '_foreach_div_', '_foreach_erf', '_foreach_erf_', '_foreach_erfc', '_foreach_erfc_', '_foreach_exp', '_foreach_exp_', '_foreach_expm1', '_foreach_expm1_', '_foreach_floor', '_foreach_floor_', '_foreach_frac', '_foreach_frac_', '_foreach_lerp', '_foreach_lerp_', '_foreach_lgamma', '_foreach_lgamma_', '_foreach_log', '_foreach_log10', '_foreach_log10_', '_foreach_log1p', '_foreach_log1p_', '_foreach_log2', '_foreach_log2_', '_foreach_log_', '_foreach_max', '_foreach_maximum', '_foreach_maximum_', '_foreach_minimum', '_foreach_minimum_', '_foreach_mm', '_foreach_mul', '_foreach_mul_', '_foreach_neg', '_foreach_neg_', '_foreach_norm', '_foreach_pow', '_foreach_pow_', '_foreach_powsum', '_foreach_reciprocal', '_foreach_reciprocal_', '_foreach_round', '_foreach_round_', '_foreach_rsqrt', '_foreach_rsqrt_', '_foreach_sigmoid', '_foreach_sigmoid_', '_foreach_sign', '_foreach_sign_', '_foreach_sin', '_foreach_sin_', '_foreach_sinh', '_foreach_sinh_', '_foreach_sqrt', '_foreach_sqrt_', '_foreach_sub', '_foreach_sub_', '_foreach_tan', '_foreach_tan_', '_foreach_tanh', '_foreach_tanh_', '_foreach_trunc', '_foreach_trunc_', '_foreach_where', '_foreach_where_', '_foreach_zero_', '_weight_norm', 'abs', 'abs_', 'absolute', 'acos', 'acos_', 'acosh', 'acosh_', 'add', 'addbmm', 'addcdiv', 'addcmul', 'addmm', 'addmv', 'addmv_', 'addr', 'adjoint', 'all', 'allclose', 'alpha_dropout', 'alpha_dropout_', 'amax', 'amin', 'angle', 'any', 'arange', 'arccos', 'arccos_', 'arccosh', 'arccosh_', 'arcsin', 'arcsin_', 'arcsinh', 'arcsinh_', 'arctan', 'arctan2', 'arctan_', 'arctanh', 'arctanh_', 'argmax', 'argmin', 'argsort', 'argwhere', 'as_strided', 'as_strided_', 'as_strided_scatter', 'as_tensor', 'asarray', 'asin', 'asin_', 'asinh', 'asinh_', 'atan', 'atan2', 'atan_', 'atanh', 'atanh_', 'baddbmm', 'batch_norm', 'batch_norm_update_stats', 'bernoulli', 'bfloat16', 'bilinear', 'binary_cross_entropy_with_logits', 'bitwise_and', 'bitwise_left_shift', 'bitwise_not', 'bitwise_or', 'bitwise_right_shift', 'bitwise_xor', 'bmm', 'bool', 'broadcast_shapes', 'broadcast_tensors', 'broadcast_to', 'cat', 'cdouble', 'ceil', 'ceil_', 'celu', 'celu_', 'cfloat', 'chain_matmul', 'chalf', 'chunk', 'clamp', 'clamp_', 'clamp_max', 'clamp_max_', 'clamp_min', 'clamp_min_', 'clip', 'clip_', 'clone', 'complex', 'complex128', 'complex32', 'complex64', 'concat', 'concatenate', 'conj', 'conj_physical', 'conj_physical_', 'constant_pad_nd', 'conv1d', 'conv2d', 'conv3d', 'convolution', 'copysign', 'corrcoef', 'cos', 'cos_', 'cosh', 'cosh_', 'cosine_embedding_loss', 'cosine_similarity', 'count_nonzero', 'cov', 'cross', 'cumsum', 'deg2rad', 'deg2rad_', 'detach', 'diag', 'diag_embed', 'diagonal', 'diagonal_scatter', 'digamma', 'div', 'divide', 'dot', 'double', 'dropout', 'dropout_', 'einsum', 'empty', 'empty_like', 'empty_strided', 'eq', 'equal', 'erf', 'erf_', 'erfc', 'erfc_', 'erfinv', 'exp', 'exp2', 'exp2_', 'exp_', 'expm1', 'expm1_', 'eye', 'feature_alpha_dropout', 'feature_alpha_dropout_', 'feature_dropout', 'feature_dropout_', 'fill_', 'fix', 'fix_', 'flatten', 'flip', 'float', 'float16', 'float32', 'float64', 'float8_e4m3fn', 'float8_e4m3fnuz', 'float8_e5m2', 'float8_e5m2fnuz', 'float8_e8m0fnu', 'float_power', 'floor', 'floor_', 'floor_divide', 'fmax', 'fmin', 'fmod', 'frac', 'frac_', 'frexp', 'from_dlpack', 'from_numpy', 'frombuffer', 'full', 'full_like', 'gather', 'gcd', 'gcd_', 'ge', 'ger', 'get_device', 'greater', 'greater_equal', 'group_norm', 'gt', 'half', 'hardshrink', 'heaviside', 'hinge_embedding_loss', 'hypot', 'i0', 'i0_', 'igamma', 'igammac', 'imag', 'index_add', 'index_copy', 'index_fill', 'index_put', 'index_put_', 'index_select', 'inner', 'instance_norm', 'int', 'int16', 'int32', 'int64', 'int8', 'is_complex', 'is_conj', 'is_floating_point', 'is_neg', 'is_nonzero', 'is_signed', 'is_storage', 'is_tensor', 'isclose', 'isfinite', 'isinf', 'isnan', 'isneginf', 'isposinf', 'isreal', 'kl_div', 'kron', 'layer_norm', 'lcm', 'lcm_', 'ldexp', 'ldexp_', 'le', 'lerp', 'less', 'less_equal', 'lgamma', 'linspace', 'log', 'log10', 'log10_', 'log1p', 'log1p_', 'log2', 'log2_', 'log_', 'log_softmax', 'logaddexp', 'logaddexp2', 'logical_and', 'logical_not', 'logical_or', 'logical_xor', 'logit', 'logit_', 'logspace', 'logsumexp', 'long', 'lt', 'margin_ranking_loss', 'masked_fill', 'masked_select', 'matmul', 'max', 'maximum', 'mean', 'min', 'minimum', 'mm', 'moveaxis', 'movedim', 'mul', 'multinomial', 'multiply', 'mv', 'mvlgamma', 'nan_to_num', 'nan_to_num_', 'narrow', 'native_batch_norm', 'native_dropout', 'native_group_norm', 'native_layer_norm', 'ne', 'neg', 'neg_', 'negative', 'negative_', 'nextafter', 'nonzero', 'norm', 'norm_except_dim', 'normal', 'not_equal', 'numel', 'ones', 'ones_like', 'outer', 'pairwise_distance', 'pdist', 'permute', 'poisson_nll_loss', 'polar', 'polygamma', 'positive', 'pow', 'prelu', 'prod', 'rad2deg', 'rad2deg_', 'rand', 'rand_like', 'randint', 'randint_like', 'randn', 'randn_like', 'randperm', 'ravel', 'real', 'reciprocal', 'reciprocal_', 'relu', 'relu_', 'remainder', 'reshape', 'resize_as_', 'resolve_conj', 'resolve_neg', 'result_type', 'rms_norm', 'roll', 'round', 'round_', 'rrelu', 'rrelu_', 'rsqrt', 'rsqrt_', 'rsub', 'scalar_tensor', 'scatter', 'scatter_add', 'select', 'select_scatter', 'selu', 'selu_', 'set_printoptions', 'sgn', 'short', 'sigmoid', 'sigmoid_', 'sign', 'signbit', 'sin', 'sin_', 'sinc', 'sinc_', 'sinh', 'sinh_', 'slice_scatter', 'softmax', 'sort', 'split', 'split_with_sizes', 'sqrt', 'sqrt_', 'square', 'square_', 'squeeze', 'stack', 'std', 'std_mean', 'sub', 'subtract', 'sum', 'swapaxes', 'swapdims', 't', 'take_along_dim', 'tan', 'tan_', 'tanh', 'tanh_', 'tensor', 'tensordot', 'threshold', 'threshold_', 'to_dlpack', 'topk', 'trace', 'transpose', 'tril', 'triplet_margin_loss', 'triu', 'true_divide', 'trunc', 'trunc_', 'uint16', 'uint32', 'uint64', 'uint8', 'unbind', 'unflatten', 'unsqueeze', 'var', 'var_mean', 'vdot', 'view_as_complex', 'view_as_real', 'where', 'xlogy', 'xlogy_', 'zero_', 'zeros', 'zeros_like']

def _amp_foreach_non_finite_check_and_unscale_(self: collections.abc.Sequence[rushlight.core.tensor.Tensor], found_inf: rushlight.core.tensor.Tensor, inv_scale: rushlight.core.tensor.Tensor) -> None:
    'Multiply each tensor by `inv_scale`, and set `found_inf` to 1 if any is not then finite.'
def _amp_update_scale_(self: rushlight.core.tensor.Tensor, growth_tracker: rushlight.core.tensor.Tensor, found_inf: rushlight.core.tensor.Tensor, scale_growth_factor: builtins.float, scale_backoff_factor: builtins.float, growth_interval: builtins.int) -> rushlight.core.tensor.Tensor:
    'Shrink the scale `self` if `found_inf`, or grow it after `growth_interval` calls without.\n\n`growth_tracker` counts those calls. The scale never grows to infinity.'
def _batch_norm_impl_index(input: rushlight.core.tensor.Tensor, weight: typing.Any, bias: typing.Any, running_mean: typing.Any, running_var: typing.Any, training: typing.Any, momentum: typing.Any, eps: typing.Any, cudnn_enabled: typing.Any) -> typing.Any:
    "`native_batch_norm`, with a reserve and the backend's index."
def _foreach_abs(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`abs` at each position of the lists.'
def _foreach_abs_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`abs` at each position of the lists, in place.'
def _foreach_acos(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`acos` at each position of the lists.'
def _foreach_acos_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`acos` at each position of the lists, in place.'
def _foreach_add(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`add` at each position of the lists.'
def _foreach_add_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`add` at each position of the lists, in place.'
def _foreach_addcdiv(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`addcdiv` at each position of the lists.'
def _foreach_addcdiv_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`addcdiv` at each position of the lists, in place.'
def _foreach_addcmul(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`addcmul` at each position of the lists.'
def _foreach_addcmul_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`addcmul` at each position of the lists, in place.'
def _foreach_asin(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`asin` at each position of the lists.'
def _foreach_asin_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`asin` at each position of the lists, in place.'
def _foreach_atan(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`atan` at each position of the lists.'
def _foreach_atan_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`atan` at each position of the lists, in place.'
def _foreach_ceil(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`ceil` at each position of the lists.'
def _foreach_ceil_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`ceil` at each position of the lists, in place.'
def _foreach_clamp(input: collections.abc.Sequence[rushlight.core.tensor.Tensor], min: typing.Any = None, max: typing.Any = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    '`clamp` at each position. A bound is a list of tensors or numbers, one number, or None.'
def _foreach_clamp_(input: collections.abc.Sequence[rushlight.core.tensor.Tensor], min: typing.Any = None, max: typing.Any = None) -> typing.Any:
    '`_foreach_clamp` in place.'
def _foreach_clamp_max(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`clamp_max` at each position of the lists.'
def _foreach_clamp_max_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`clamp_max` at each position of the lists, in place.'
def _foreach_clamp_min(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`clamp_min` at each position of the lists.'
def _foreach_clamp_min_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`clamp_min` at each position of the lists, in place.'
def _foreach_clone(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    'A copy of each tensor.'
def _foreach_copy_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    'Overwrite each tensor with its source, converted and broadcast.'
def _foreach_cos(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`cos` at each position of the lists.'
def _foreach_cos_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`cos` at each position of the lists, in place.'
def _foreach_cosh(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`cosh` at each position of the lists.'
def _foreach_cosh_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`cosh` at each position of the lists, in place.'
def _foreach_div(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`div` at each position of the lists.'
def _foreach_div_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`div` at each position of the lists, in place.'
def _foreach_erf(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`erf` at each position of the lists.'
def _foreach_erf_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`erf` at each position of the lists, in place.'
def _foreach_erfc(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`erfc` at each position of the lists.'
def _foreach_erfc_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`erfc` at each position of the lists, in place.'
def _foreach_exp(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`exp` at each position of the lists.'
def _foreach_exp_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`exp` at each position of the lists, in place.'
def _foreach_expm1(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`expm1` at each position of the lists.'
def _foreach_expm1_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`expm1` at each position of the lists, in place.'
def _foreach_floor(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`floor` at each position of the lists.'
def _foreach_floor_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`floor` at each position of the lists, in place.'
def _foreach_frac(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`frac` at each position of the lists.'
def _foreach_frac_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`frac` at each position of the lists, in place.'
def _foreach_lerp(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`lerp` at each position of the lists.'
def _foreach_lerp_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`lerp` at each position of the lists, in place.'
def _foreach_lgamma(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`lgamma` at each position of the lists.'
def _foreach_lgamma_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`lgamma` at each position of the lists, in place.'
def _foreach_log(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`log` at each position of the lists.'
def _foreach_log10(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`log10` at each position of the lists.'
def _foreach_log10_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`log10` at each position of the lists, in place.'
def _foreach_log1p(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`log1p` at each position of the lists.'
def _foreach_log1p_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`log1p` at each position of the lists, in place.'
def _foreach_log2(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`log2` at each position of the lists.'
def _foreach_log2_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`log2` at each position of the lists, in place.'
def _foreach_log_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`log` at each position of the lists, in place.'
def _foreach_max(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    'The largest element of each tensor.'
def _foreach_maximum(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`maximum` at each position of the lists.'
def _foreach_maximum_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`maximum` at each position of the lists, in place.'
def _foreach_minimum(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`minimum` at each position of the lists.'
def _foreach_minimum_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`minimum` at each position of the lists, in place.'
def _foreach_mm(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    'The matrix product at each position of two lists.'
def _foreach_mul(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`mul` at each position of the lists.'
def _foreach_mul_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`mul` at each position of the lists, in place.'
def _foreach_neg(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`neg` at each position of the lists.'
def _foreach_neg_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`neg` at each position of the lists, in place.'
def _foreach_norm(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    'The vector norm of each tensor.'
def _foreach_pow(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`pow` at each position of the lists.'
def _foreach_pow_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`pow` at each position of the lists, in place.'
def _foreach_powsum(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    'The sum of `abs(tensor) ** ord`, for each tensor.'
def _foreach_reciprocal(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`reciprocal` at each position of the lists.'
def _foreach_reciprocal_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`reciprocal` at each position of the lists, in place.'
def _foreach_round(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`round` at each position of the lists.'
def _foreach_round_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`round` at each position of the lists, in place.'
def _foreach_rsqrt(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`rsqrt` at each position of the lists.'
def _foreach_rsqrt_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`rsqrt` at each position of the lists, in place.'
def _foreach_sigmoid(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`sigmoid` at each position of the lists.'
def _foreach_sigmoid_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`sigmoid` at each position of the lists, in place.'
def _foreach_sign(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`sign` at each position of the lists.'
def _foreach_sign_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`sign` at each position of the lists, in place.'
def _foreach_sin(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`sin` at each position of the lists.'
def _foreach_sin_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`sin` at each position of the lists, in place.'
def _foreach_sinh(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`sinh` at each position of the lists.'
def _foreach_sinh_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`sinh` at each position of the lists, in place.'
def _foreach_sqrt(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`sqrt` at each position of the lists.'
def _foreach_sqrt_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`sqrt` at each position of the lists, in place.'
def _foreach_sub(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`sub` at each position of the lists.'
def _foreach_sub_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`sub` at each position of the lists, in place.'
def _foreach_tan(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`tan` at each position of the lists.'
def _foreach_tan_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`tan` at each position of the lists, in place.'
def _foreach_tanh(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`tanh` at each position of the lists.'
def _foreach_tanh_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`tanh` at each position of the lists, in place.'
def _foreach_trunc(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`trunc` at each position of the lists.'
def _foreach_trunc_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    '`trunc` at each position of the lists, in place.'
def _foreach_where(condition: collections.abc.Sequence[rushlight.core.tensor.Tensor], input: typing.Any, other: typing.Any) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    '`where` at each position. Each choice is a list of tensors or numbers, or one number.'
def _foreach_where_(input: collections.abc.Sequence[rushlight.core.tensor.Tensor], condition: collections.abc.Sequence[rushlight.core.tensor.Tensor], other: typing.Any) -> typing.Any:
    'Keep each tensor where its condition holds, and overwrite it with `other` elsewhere.'
def _foreach_zero_(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    'Fill each tensor with zeros.'
def _weight_norm(v: rushlight.core.tensor.Tensor, g: typing.Any, dim: typing.Any = 0) -> rushlight.core.tensor.Tensor:
    'Scale each slice of `v` along `dim` to the norm `g`.'
def abs(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The absolute value, which is real for complex numbers.'
def abs_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`abs` in place.'
def absolute(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The absolute value, which is real for complex numbers.'
def acos(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse cosine.'
def acos_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`acos` in place.'
def acosh(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse hyperbolic cosine.'
def acosh_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`acosh` in place.'
def add(input: rushlight.core.tensor.Tensor, other: typing.Any, *, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input + alpha * other`.'
def addbmm(input: rushlight.core.tensor.Tensor, batch1: rushlight.core.tensor.Tensor, batch2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`beta * input + alpha * bmm(batch1, batch2).sum(0)`.'
def addcdiv(input: rushlight.core.tensor.Tensor, tensor1: typing.Any, tensor2: typing.Any, *, value: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input + value * tensor1 / tensor2`.'
def addcmul(input: rushlight.core.tensor.Tensor, tensor1: typing.Any, tensor2: typing.Any, *, value: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input + value * tensor1 * tensor2`.'
def addmm(input: rushlight.core.tensor.Tensor, mat1: rushlight.core.tensor.Tensor, mat2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`beta * input + alpha * (mat1 @ mat2)`.'
def addmv(input: rushlight.core.tensor.Tensor, mat: rushlight.core.tensor.Tensor, vec: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`beta * input + alpha * mv(mat, vec)`.'
def addmv_(input: rushlight.core.tensor.Tensor, mat: rushlight.core.tensor.Tensor, vec: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
    '`addmv` in place.'
def addr(input: rushlight.core.tensor.Tensor, vec1: rushlight.core.tensor.Tensor, vec2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`beta * input + alpha * outer(vec1, vec2)`.'
def adjoint(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'The conjugate transpose of the last two dimensions.'
def all(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'Whether every element is nonzero, over `dim` or in all.'
def allclose(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, rtol: builtins.float = ..., atol: builtins.float = ..., equal_nan: builtins.bool = False) -> builtins.bool:
    'Whether `isclose` holds for every element.'
def alpha_dropout(input: rushlight.core.tensor.Tensor, p: builtins.float, train: builtins.bool) -> rushlight.core.tensor.Tensor:
    'The dropout for `selu` networks, which keeps a mean of 0 and a variance of 1.'
def alpha_dropout_(input: rushlight.core.tensor.Tensor, p: builtins.float, train: builtins.bool) -> rushlight.core.tensor.Tensor:
    '`alpha_dropout`, in place.'
def amax(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = ..., keepdim: builtins.bool = False, *, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'The largest value over `dim`, or of all. Ties share the gradient.'
def amin(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = ..., keepdim: builtins.bool = False, *, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'The smallest value over `dim`, or of all. Ties share the gradient.'
def angle(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The argument of each complex number, in radians: pi for a negative real one.'
def any(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'Whether some element is nonzero, over `dim` or in all.'
def arange(start: typing.Any = 0, end: typing.Any = None, step: typing.Any = 1, *, requires_grad: builtins.bool = False, out: typing.Any = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'The values from `start`, `step` apart, that come before `end`.'
def arccos(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse cosine.'
def arccos_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`acos` in place.'
def arccosh(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse hyperbolic cosine.'
def arccosh_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`acosh` in place.'
def arcsin(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse sine.'
def arcsin_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`asin` in place.'
def arcsinh(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse hyperbolic sine.'
def arcsinh_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`asinh` in place.'
def arctan(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse tangent.'
def arctan2(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The angle of the point (`other`, `input`), between -pi and pi.'
def arctan_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`atan` in place.'
def arctanh(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse hyperbolic tangent.'
def arctanh_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`atanh` in place.'
def argmax(input: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'Where the first largest value is, along `dim` or when flattened.'
def argmin(input: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'Where the first smallest value is, along `dim` or when flattened.'
def argsort(input: rushlight.core.tensor.Tensor, dim: builtins.int = -1, descending: builtins.bool = False, *, stable: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'The indices that sort along `dim`.'
def argwhere(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'The positions of the nonzero elements, a row for each.'
def as_strided(input: rushlight.core.tensor.Tensor, size: collections.abc.Sequence[builtins.int], stride: collections.abc.Sequence[builtins.int], storage_offset: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
    'A view of the storage of `input` with any sizes and strides that stay inside it.'
def as_strided_(input: rushlight.core.tensor.Tensor, size: collections.abc.Sequence[builtins.int], stride: collections.abc.Sequence[builtins.int], storage_offset: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
    '`as_strided` in place.'
def as_strided_scatter(input: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor, size: collections.abc.Sequence[builtins.int], stride: collections.abc.Sequence[builtins.int], storage_offset: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with `src` in place of `input.as_strided(size, stride, storage_offset)`.'
def as_tensor(data: typing.Any, dtype: rushlight.core.dtypes.dtype | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None) -> rushlight.core.tensor.Tensor:
    '`data` as a tensor, keeping its memory and history where that is possible.'
def asarray(obj: typing.Any, *, dtype: rushlight.core.dtypes.dtype | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, copy: builtins.bool | None = None, requires_grad: builtins.bool | None = None) -> rushlight.core.tensor.Tensor:
    '`as_tensor` that also takes buffers and DLPack. `copy` demands or forbids a copy.'
def asin(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse sine.'
def asin_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`asin` in place.'
def asinh(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse hyperbolic sine.'
def asinh_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`asinh` in place.'
def atan(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse tangent.'
def atan2(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The angle of the point (`other`, `input`), between -pi and pi.'
def atan_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`atan` in place.'
def atanh(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse hyperbolic tangent.'
def atanh_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`atanh` in place.'
def baddbmm(input: rushlight.core.tensor.Tensor, batch1: rushlight.core.tensor.Tensor, batch2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`beta * input + alpha * bmm(batch1, batch2)`.'
def batch_norm(input: rushlight.core.tensor.Tensor, weight: typing.Any, bias: typing.Any, running_mean: typing.Any, running_var: typing.Any, training: typing.Any, momentum: typing.Any, eps: typing.Any, cudnn_enabled: typing.Any) -> rushlight.core.tensor.Tensor:
    'Normalize each channel over the batch, or by its running statistics.'
def batch_norm_update_stats(input: rushlight.core.tensor.Tensor, running_mean: typing.Any, running_var: typing.Any, momentum: typing.Any) -> typing.Any:
    'Update running statistics; return the mean and biased variance.'
def bernoulli(input: rushlight.core.tensor.Tensor, p: builtins.float | None = None, *, generator: rushlight.core.generator.Generator | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Ones and zeros, where `p`, or else each element of `input`, is the probability of a one.'
bfloat16: rushlight.core.dtypes.dtype
def bilinear(input1: rushlight.core.tensor.Tensor, input2: typing.Any, weight: typing.Any, bias: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input1 @ weight[k] @ input2 + bias[k]` for each output k, over the last dimension.'
def binary_cross_entropy_with_logits(input: rushlight.core.tensor.Tensor, target: typing.Any, weight: typing.Any = None, pos_weight: typing.Any = None, reduction: typing.Any = 1) -> rushlight.core.tensor.Tensor:
    'The binary cross-entropy of logits.'
def bitwise_and(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input & other`.'
def bitwise_left_shift(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input << other`. A negative or overlong shift moves every bit out.'
def bitwise_not(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`~input`.'
def bitwise_or(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input | other`.'
def bitwise_right_shift(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input >> other`. A negative or overlong shift moves every bit out.'
def bitwise_xor(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input ^ other`.'
def bmm(input: rushlight.core.tensor.Tensor, mat2: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The products of two equal batches of matrices.'
bool: rushlight.core.dtypes.dtype
def broadcast_shapes(*shapes: typing.Any) -> rushlight.core.geometry.Size:
    'The shape that tensors of these shapes broadcast to.'
def broadcast_tensors(*tensors: typing.Any) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Views of the tensors, all expanded to one shape.'
def broadcast_to(input: rushlight.core.tensor.Tensor, size: collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
    '`input.expand(size)`.'
def cat(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], dim: builtins.int = 0, *, axis: builtins.int | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors along a dimension that they already have.'
cdouble: rushlight.core.dtypes.dtype
def ceil(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The smallest whole number that is no less.'
def ceil_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`ceil` in place.'
def celu(input: rushlight.core.tensor.Tensor, alpha: builtins.float = ...) -> rushlight.core.tensor.Tensor:
    '`input` where it is positive, and `alpha * (exp(input / alpha) - 1)` elsewhere.'
def celu_(input: rushlight.core.tensor.Tensor, alpha: builtins.float = ...) -> rushlight.core.tensor.Tensor:
    '`celu` in place.'
cfloat: rushlight.core.dtypes.dtype
def chain_matmul(*matrices: rushlight.core.tensor.Tensor, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The product of matrices, in the cheapest order.'
chalf: rushlight.core.dtypes.dtype
def chunk(input: rushlight.core.tensor.Tensor, chunks: builtins.int, dim: builtins.int = 0) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'At most `chunks` views along `dim`, all but the last of one length.'
def clamp(input: rushlight.core.tensor.Tensor, min: typing.Any = None, max: typing.Any = None, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input` kept between bounds, which are numbers or tensors. Where they cross, `max` wins.'
def clamp_(input: rushlight.core.tensor.Tensor, min: typing.Any = None, max: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`clamp` in place.'
def clamp_max(input: rushlight.core.tensor.Tensor, max: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input`, lowered to `max` where it is greater.'
def clamp_max_(input: rushlight.core.tensor.Tensor, max: typing.Any) -> rushlight.core.tensor.Tensor:
    '`clamp_max` in place.'
def clamp_min(input: rushlight.core.tensor.Tensor, min: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input`, raised to `min` where it is less.'
def clamp_min_(input: rushlight.core.tensor.Tensor, min: typing.Any) -> rushlight.core.tensor.Tensor:
    '`clamp_min` in place.'
def clip(input: rushlight.core.tensor.Tensor, min: typing.Any = None, max: typing.Any = None, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input` kept between bounds, which are numbers or tensors. Where they cross, `max` wins.'
def clip_(input: rushlight.core.tensor.Tensor, min: typing.Any = None, max: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`clamp` in place.'
def clone(input: rushlight.core.tensor.Tensor, *, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
    'A copy that gradients flow through.'
def complex(real: rushlight.core.tensor.Tensor, imag: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`real + 1j * imag`.'
complex128: rushlight.core.dtypes.dtype
complex32: rushlight.core.dtypes.dtype
complex64: rushlight.core.dtypes.dtype
def concat(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], dim: builtins.int = 0, *, axis: builtins.int | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors along a dimension that they already have.'
def concatenate(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], dim: builtins.int = 0, *, axis: builtins.int | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors along a dimension that they already have.'
def conj(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'The complex conjugate, as a copy. A real tensor is its own.'
def conj_physical(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The complex conjugate. A real tensor is its own.'
def conj_physical_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`conj_physical` in place.'
def constant_pad_nd(input: rushlight.core.tensor.Tensor, pad: collections.abc.Sequence[builtins.int], value: typing.Any = 0) -> rushlight.core.tensor.Tensor:
    'Add `pad[0]` and `pad[1]` elements around the last dimension, and so on. Negatives crop.'
def conv1d(input: rushlight.core.tensor.Tensor, weight: rushlight.core.tensor.Tensor, bias: rushlight.core.tensor.Tensor | None = None, stride: builtins.int | collections.abc.Sequence[builtins.int] = 1, padding: builtins.int | collections.abc.Sequence[builtins.int] | builtins.str = 0, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1, groups: builtins.int = 1) -> rushlight.core.tensor.Tensor:
    'The 1-D cross-correlation of a batch, or of one sample, with `weight`.'
def conv2d(input: rushlight.core.tensor.Tensor, weight: rushlight.core.tensor.Tensor, bias: rushlight.core.tensor.Tensor | None = None, stride: builtins.int | collections.abc.Sequence[builtins.int] = 1, padding: builtins.int | collections.abc.Sequence[builtins.int] | builtins.str = 0, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1, groups: builtins.int = 1) -> rushlight.core.tensor.Tensor:
    'The 2-D cross-correlation of a batch, or of one sample, with `weight`.'
def conv3d(input: rushlight.core.tensor.Tensor, weight: rushlight.core.tensor.Tensor, bias: rushlight.core.tensor.Tensor | None = None, stride: builtins.int | collections.abc.Sequence[builtins.int] = 1, padding: builtins.int | collections.abc.Sequence[builtins.int] | builtins.str = 0, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1, groups: builtins.int = 1) -> rushlight.core.tensor.Tensor:
    'The 3-D cross-correlation of a batch, or of one sample, with `weight`.'
def convolution(input: rushlight.core.tensor.Tensor, weight: rushlight.core.tensor.Tensor, bias: rushlight.core.tensor.Tensor | None, stride: collections.abc.Sequence[builtins.int], padding: collections.abc.Sequence[builtins.int], dilation: collections.abc.Sequence[builtins.int], transposed: builtins.bool, output_padding: collections.abc.Sequence[builtins.int], groups: builtins.int) -> rushlight.core.tensor.Tensor:
    'The cross-correlation of a batch with `weight`, in as many dimensions as that has.'
def copysign(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The size of `input` with the sign of `other`, whose zeros have signs too.'
def corrcoef(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'The Pearson correlation coefficients of the rows.'
def cos(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The cosine.'
def cos_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`cos` in place.'
def cosh(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The hyperbolic cosine.'
def cosh_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`cosh` in place.'
def cosine_embedding_loss(input1: rushlight.core.tensor.Tensor, input2: typing.Any, target: typing.Any, margin: typing.Any = ..., reduction: typing.Any = 1) -> rushlight.core.tensor.Tensor:
    '`1 - cosine` where `target` is 1, and `max(0, cosine - margin)` where it is -1.'
def cosine_similarity(x1: rushlight.core.tensor.Tensor, x2: typing.Any, dim: typing.Any = 1, eps: typing.Any = ...) -> rushlight.core.tensor.Tensor:
    'The cosine of the angle between vectors along `dim`. No length counts as less than `eps`.'
def count_nonzero(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
    'How many elements are nonzero, over `dim` or in all.'
def cov(input: rushlight.core.tensor.Tensor, *, correction: builtins.int = 1, fweights: rushlight.core.tensor.Tensor | None = None, aweights: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
    "The covariances of the rows. The weights are each column's frequency and importance."
def cross(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The cross products along `dim`, which by default is the first dimension of size 3.'
def cumsum(input: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, *, dtype: rushlight.core.dtypes.dtype | None = None, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'The running sum along `dim`. Integers and bools sum as int64.'
def deg2rad(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Degrees as radians.'
def deg2rad_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`deg2rad` in place.'
def detach(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A tensor with the same memory and version, and no history.'
def diag(input: rushlight.core.tensor.Tensor, diagonal: builtins.int = 0, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The matrix with a vector on a diagonal, or a copy of that diagonal of a matrix.'
def diag_embed(input: rushlight.core.tensor.Tensor, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1) -> rushlight.core.tensor.Tensor:
    'Square matrices of zeros, with the last dimension of `input` on a diagonal.'
def diagonal(input: rushlight.core.tensor.Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1) -> rushlight.core.tensor.Tensor:
    'A view of a diagonal of two dimensions, laid along a new last one.'
def diagonal_scatter(input: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with `src` in place of `input.diagonal(offset, dim1, dim2)`.'
def digamma(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The derivative of `lgamma`.'
def div(input: typing.Any, other: typing.Any, *, rounding_mode: builtins.str | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input / other`: exact, or with `rounding_mode` "trunc" or "floor" a whole number.'
def divide(input: typing.Any, other: typing.Any, *, rounding_mode: builtins.str | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input / other`: exact, or with `rounding_mode` "trunc" or "floor" a whole number.'
def dot(input: rushlight.core.tensor.Tensor, tensor: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inner product of two vectors.'
double: rushlight.core.dtypes.dtype
def dropout(input: rushlight.core.tensor.Tensor, p: builtins.float, train: builtins.bool) -> rushlight.core.tensor.Tensor:
    'If `train`, zero each element with probability `p`, and divide the rest by `1 - p`.'
def dropout_(input: rushlight.core.tensor.Tensor, p: builtins.float, train: builtins.bool) -> rushlight.core.tensor.Tensor:
    '`dropout`, in place.'
def einsum(*args: typing.Any) -> rushlight.core.tensor.Tensor:
    'Sums of products in Einstein\'s notation, as in `einsum("bij,bjk->bik", a, b)`.\n\nThe operands may come in one list, or each before its subscripts: `einsum(a, [0, 1], [1])`.'
def empty(*shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, out: rushlight.core.tensor.Tensor | None = None, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'An uninitialised tensor.'
def empty_like(input: rushlight.core.tensor.Tensor, *, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
    'An uninitialised tensor, with the shape, layout and dtype of `input`.'
def empty_strided(size: collections.abc.Sequence[builtins.int], stride: collections.abc.Sequence[builtins.int], *, requires_grad: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'An uninitialised tensor with the given strides.'
def eq(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input == other`, for each element.'
def equal(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether two tensors have the same shape and elements.'
def erf(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The error function.'
def erf_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`erf` in place.'
def erfc(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`1 - erf(input)`, accurate for large inputs.'
def erfc_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`erfc` in place.'
def erfinv(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse of `erf`.'
def exp(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'e to the power of each element.'
def exp2(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '2 to the power of each element.'
def exp2_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`exp2` in place.'
def exp_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`exp` in place.'
def expm1(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`exp(input) - 1`, accurate near 0.'
def expm1_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`expm1` in place.'
def eye(n: builtins.int, m: builtins.int | None = None, *, dtype: rushlight.core.dtypes.dtype | None = None, requires_grad: builtins.bool = False, out: typing.Any = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'An `n` by `m` matrix with ones on its diagonal.'
def feature_alpha_dropout(input: rushlight.core.tensor.Tensor, p: builtins.float, train: builtins.bool) -> rushlight.core.tensor.Tensor:
    '`alpha_dropout` of whole channels.'
def feature_alpha_dropout_(input: rushlight.core.tensor.Tensor, p: builtins.float, train: builtins.bool) -> rushlight.core.tensor.Tensor:
    '`feature_alpha_dropout`, in place.'
def feature_dropout(input: rushlight.core.tensor.Tensor, p: builtins.float, train: builtins.bool) -> rushlight.core.tensor.Tensor:
    '`dropout` of whole channels: one draw for each index of the first two dimensions.'
def feature_dropout_(input: rushlight.core.tensor.Tensor, p: builtins.float, train: builtins.bool) -> rushlight.core.tensor.Tensor:
    '`feature_dropout`, in place.'
def fill_(input: rushlight.core.tensor.Tensor, value: typing.Any) -> rushlight.core.tensor.Tensor:
    'Set every element to `value`, a number or a 0-dim tensor.'
def fix(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The whole part, rounding towards zero.'
def fix_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`trunc` in place.'
def flatten(input: rushlight.core.tensor.Tensor, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> rushlight.core.tensor.Tensor:
    'Merge the dimensions from `start_dim` to `end_dim`.'
def flip(input: rushlight.core.tensor.Tensor, *axes: typing.Any, dims: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
    'A copy with the order of the elements reversed along `dims`.'
float: rushlight.core.dtypes.dtype
float16: rushlight.core.dtypes.dtype
float32: rushlight.core.dtypes.dtype
float64: rushlight.core.dtypes.dtype
float8_e4m3fn: rushlight.core.dtypes.dtype
float8_e4m3fnuz: rushlight.core.dtypes.dtype
float8_e5m2: rushlight.core.dtypes.dtype
float8_e5m2fnuz: rushlight.core.dtypes.dtype
float8_e8m0fnu: rushlight.core.dtypes.dtype
def float_power(input: typing.Any, exponent: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input ** exponent` in float64 or complex128.'
def floor(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The largest whole number that is no greater.'
def floor_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`floor` in place.'
def floor_divide(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input // other`.'
def fmax(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The larger of each pair of elements. If just one is NaN, the other.'
def fmin(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The smaller of each pair of elements. If just one is NaN, the other.'
def fmod(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'What truncating division leaves, which has the sign of `input`.'
def frac(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The fractional part, which has the sign of `input`.'
def frac_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`frac` in place.'
def frexp(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> typing.Any:
    '`(mantissa, exponent)` with `input = mantissa * 2 ** exponent`, and sizes in [1/2, 1).'
def from_dlpack(ext_tensor: typing.Any, *, device: typing.Any = None, copy: builtins.bool | None = None) -> rushlight.core.tensor.Tensor:
    'A tensor on the memory of a DLPack capsule, or of an object that has `__dlpack__`.\n\nMemory with negative strides is copied. `copy` demands or forbids a copy.'
def from_numpy(ndarray: numpy.ndarray) -> rushlight.core.tensor.Tensor:
    'A tensor on the same memory. If the array is read-only, writing to the tensor raises.'
def frombuffer(buffer: typing.Any, *, dtype: rushlight.core.dtypes.dtype, count: builtins.int = -1, offset: builtins.int = 0, requires_grad: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    "A vector on a buffer's memory: `count` elements, or all, from `offset` bytes in."
def full(size: collections.abc.Sequence[builtins.int], fill_value: typing.Any, *, requires_grad: builtins.bool = False, out: typing.Any = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'A tensor that holds `fill_value` everywhere.'
def full_like(input: rushlight.core.tensor.Tensor, fill_value: typing.Any, *, requires_grad: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    '`full`, with the shape, layout and dtype of `input`.'
def gather(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: rushlight.core.tensor.Tensor, *, sparse_grad: builtins.bool = False, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`out[i][j] = input[index[i][j]][j]` for dim 0, and likewise for other dims and ranks.'
def gcd(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The greatest common divisor of each pair of integers.'
def gcd_(input: rushlight.core.tensor.Tensor, other: typing.Any) -> rushlight.core.tensor.Tensor:
    '`gcd` in place.'
def ge(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input >= other`, for each element.'
def ger(input: rushlight.core.tensor.Tensor, vec2: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The outer product of two vectors.'
def get_device(input: rushlight.core.tensor.Tensor) -> builtins.int:
    "The index of the tensor's accelerator: -1, since there is none."
def greater(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input > other`, for each element.'
def greater_equal(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input >= other`, for each element.'
def group_norm(input: rushlight.core.tensor.Tensor, num_groups: typing.Any, weight: typing.Any = None, bias: typing.Any = None, eps: typing.Any = ..., cudnn_enabled: typing.Any = True) -> rushlight.core.tensor.Tensor:
    "Normalize each sample's groups of channels."
def gt(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input > other`, for each element.'
half: rushlight.core.dtypes.dtype
def hardshrink(input: rushlight.core.tensor.Tensor, lambd: builtins.float = ..., *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input`, with zeros wherever it is within `lambd` of zero.'
def heaviside(input: rushlight.core.tensor.Tensor, values: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The step function: 1 where `input` is positive, `values` where it is zero, and otherwise 0.'
def hinge_embedding_loss(input: rushlight.core.tensor.Tensor, target: typing.Any, margin: typing.Any = ..., reduction: typing.Any = 1) -> rushlight.core.tensor.Tensor:
    '`input` where `target` is 1, and `max(0, margin - input)` where it is -1.'
def hypot(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`sqrt(input ** 2 + other ** 2)`, without overflow.'
def i0(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The modified Bessel function of the first kind, of order 0.'
def i0_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`i0` in place.'
def igamma(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The regularised lower incomplete gamma function of shape `input`, at `other`.'
def igammac(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The regularised upper incomplete gamma function of shape `input`, at `other`.'
def imag(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A view of the imaginary parts.'
def index_add(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor, *, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with the slices of `alpha * source` added at the given positions.'
def index_copy(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with the slices of `source` written at the given positions.'
def index_fill(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: rushlight.core.tensor.Tensor, value: typing.Any) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with `value` throughout the slices at the given positions.'
def index_put(input: rushlight.core.tensor.Tensor, indices: typing.Any, values: rushlight.core.tensor.Tensor, accumulate: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with `values` written, or added, at `input[indices]`.'
def index_put_(input: rushlight.core.tensor.Tensor, indices: typing.Any, values: rushlight.core.tensor.Tensor, accumulate: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    '`index_put` in place.'
def index_select(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The slices along `dim` at the given positions.'
def inner(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The sums of products over the last dimensions, for every pair of rows.'
def instance_norm(input: rushlight.core.tensor.Tensor, weight: typing.Any, bias: typing.Any, running_mean: typing.Any, running_var: typing.Any, use_input_stats: typing.Any, momentum: typing.Any, eps: typing.Any, cudnn_enabled: typing.Any) -> rushlight.core.tensor.Tensor:
    'Normalize each channel of each sample.'
int: rushlight.core.dtypes.dtype
int16: rushlight.core.dtypes.dtype
int32: rushlight.core.dtypes.dtype
int64: rushlight.core.dtypes.dtype
int8: rushlight.core.dtypes.dtype
def is_complex(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether the dtype is complex.'
def is_conj(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether a conjugation or negation is pending, which it never is.'
def is_floating_point(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether the dtype is a real floating one.'
def is_neg(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether a conjugation or negation is pending, which it never is.'
def is_nonzero(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether the only element is not zero.'
def is_signed(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether the dtype has negative values.'
def is_storage(obj: typing.Any) -> builtins.bool:
    'Whether `obj` is a storage, typed or not.'
def is_tensor(obj: typing.Any) -> builtins.bool:
    'Whether `obj` is a tensor.'
def isclose(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, rtol: builtins.float = ..., atol: builtins.float = ..., equal_nan: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'Whether `abs(input - other) <= atol + rtol * abs(other)`, or the two are equal.'
def isfinite(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Whether each element is neither infinite nor NaN.'
def isinf(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Whether each element, or either part of it, is infinite.'
def isnan(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Whether each element, or either part of it, is NaN.'
def isneginf(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Whether each element is negative infinity.'
def isposinf(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Whether each element is positive infinity.'
def isreal(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'Whether each element has no imaginary part.'
def kl_div(input: rushlight.core.tensor.Tensor, target: typing.Any, reduction: typing.Any = 1, *, log_target: typing.Any = False) -> rushlight.core.tensor.Tensor:
    'The terms of the Kullback-Leibler divergence of `target` from log-probabilities.'
def kron(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The Kronecker product: a copy of `other` for each element of `input`, scaled by it.'
def layer_norm(input: rushlight.core.tensor.Tensor, normalized_shape: typing.Any, weight: typing.Any = None, bias: typing.Any = None, eps: typing.Any = ..., cudnn_enable: typing.Any = True) -> rushlight.core.tensor.Tensor:
    'Normalize over the trailing dimensions.'
def lcm(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The least common multiple of each pair of integers.'
def lcm_(input: rushlight.core.tensor.Tensor, other: typing.Any) -> rushlight.core.tensor.Tensor:
    '`lcm` in place.'
def ldexp(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input * 2 ** other`.'
def ldexp_(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`ldexp` in place.'
def le(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input <= other`, for each element.'
def lerp(input: rushlight.core.tensor.Tensor, end: typing.Any, weight: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input + weight * (end - input)`.'
def less(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input < other`, for each element.'
def less_equal(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input <= other`, for each element.'
def lgamma(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    "The logarithm of the gamma function's absolute value."
def linspace(start: typing.Any, end: typing.Any, steps: builtins.int, *, dtype: rushlight.core.dtypes.dtype | None = None, requires_grad: builtins.bool = False, out: typing.Any = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    '`steps` evenly spaced values from `start` to `end`, both included.'
def log(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The natural logarithm.'
def log10(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The logarithm to base 10.'
def log10_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`log10` in place.'
def log1p(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`log(1 + input)`, accurate near 0.'
def log1p_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`log1p` in place.'
def log2(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The logarithm to base 2.'
def log2_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`log2` in place.'
def log_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`log` in place.'
def log_softmax(input: rushlight.core.tensor.Tensor, dim: builtins.int, dtype: rushlight.core.dtypes.dtype | None = None, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The logarithm of `softmax`, which stays accurate where that underflows.'
def logaddexp(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`log(exp(input) + exp(other))`, without overflow.'
def logaddexp2(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`log2(2 ** input + 2 ** other)`, without overflow.'
def logical_and(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Whether both elements of each pair are nonzero.'
def logical_not(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Whether each element is zero.'
def logical_or(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Whether either element of each pair is nonzero.'
def logical_xor(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Whether exactly one element of each pair is nonzero.'
def logit(input: rushlight.core.tensor.Tensor, eps: typing.Any = None, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`log(input / (1 - input))`. Given `eps`, `input` is first kept that far inside 0 and 1.'
def logit_(input: rushlight.core.tensor.Tensor, eps: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`logit` in place.'
def logspace(start: typing.Any, end: typing.Any, steps: builtins.int, base: builtins.float = ..., *, dtype: rushlight.core.dtypes.dtype | None = None, requires_grad: builtins.bool = False, out: typing.Any = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    '`base` to the power of each of `linspace(start, end, steps)`.'
def logsumexp(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None, keepdim: builtins.bool = False, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`log(sum(exp(input)))` over `dim`, without overflow.'
long: rushlight.core.dtypes.dtype
def lt(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input < other`, for each element.'
def margin_ranking_loss(input1: rushlight.core.tensor.Tensor, input2: typing.Any, target: typing.Any, margin: typing.Any = ..., reduction: typing.Any = 1) -> rushlight.core.tensor.Tensor:
    '`max(0, margin - target * (input1 - input2))`.'
def masked_fill(input: rushlight.core.tensor.Tensor, mask: rushlight.core.tensor.Tensor, value: typing.Any) -> rushlight.core.tensor.Tensor:
    'A contiguous copy of `input`, with `value` (a number or 0-dim tensor) where `mask` holds.'
def masked_select(input: rushlight.core.tensor.Tensor, mask: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The elements where `mask` is true, in one dimension. The two are broadcast together.'
def matmul(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The matrix product, broadcast over leading dimensions. A vector counts as a row or column.'
def max(input: rushlight.core.tensor.Tensor, dim: builtins.int | rushlight.core.tensor.Tensor | None = None, keepdim: builtins.bool = False, *, other: rushlight.core.tensor.Tensor | None = None, out: typing.Any = None, **aliases: typing.Any) -> typing.Any:
    'The largest value; with `dim`, values and indices; with a tensor, `maximum`.'
def maximum(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The larger of each pair of elements, or NaN if either is.'
def mean(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'The mean over `dim`, or of everything.'
def min(input: rushlight.core.tensor.Tensor, dim: builtins.int | rushlight.core.tensor.Tensor | None = None, keepdim: builtins.bool = False, *, other: rushlight.core.tensor.Tensor | None = None, out: typing.Any = None, **aliases: typing.Any) -> typing.Any:
    'The smallest value; with `dim`, values and indices; with a tensor, `minimum`.'
def minimum(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The smaller of each pair of elements, or NaN if either is.'
def mm(input: rushlight.core.tensor.Tensor, mat2: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The product of two matrices.'
def moveaxis(input: rushlight.core.tensor.Tensor, source: builtins.int | collections.abc.Sequence[builtins.int], destination: builtins.int | collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
    'A view with some dimensions moved to new places, and the rest in their order.'
def movedim(input: rushlight.core.tensor.Tensor, source: builtins.int | collections.abc.Sequence[builtins.int], destination: builtins.int | collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
    'A view with some dimensions moved to new places, and the rest in their order.'
def mul(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input * other`.'
def multinomial(input: rushlight.core.tensor.Tensor, num_samples: builtins.int, replacement: builtins.bool = False, *, generator: rushlight.core.generator.Generator | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Positions in each row of `input`, drawn in proportion to the weights that it holds.'
def multiply(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input * other`.'
def mv(input: rushlight.core.tensor.Tensor, vec: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The product of a matrix and a vector.'
def mvlgamma(input: rushlight.core.tensor.Tensor, p: builtins.int, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The logarithm of the gamma function of dimension `p`, for inputs above `(p - 1) / 2`.'
def nan_to_num(input: rushlight.core.tensor.Tensor, nan: builtins.float | None = ..., posinf: builtins.float | None = None, neginf: builtins.float | None = None, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    "`input` with NaN and the infinities replaced: by default with 0 and the dtype's extremes."
def nan_to_num_(input: rushlight.core.tensor.Tensor, nan: builtins.float | None = ..., posinf: builtins.float | None = None, neginf: builtins.float | None = None) -> rushlight.core.tensor.Tensor:
    '`nan_to_num` in place.'
def narrow(input: rushlight.core.tensor.Tensor, dim: builtins.int, start: typing.Any, length: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view of `length` positions along `dim`.'
def native_batch_norm(input: rushlight.core.tensor.Tensor, weight: typing.Any, bias: typing.Any, running_mean: typing.Any, running_var: typing.Any, training: typing.Any, momentum: typing.Any, eps: typing.Any) -> typing.Any:
    '`batch_norm`, with the mean and inverse deviation of a training batch.'
def native_dropout(input: rushlight.core.tensor.Tensor, p: builtins.float, train: builtins.bool | None) -> builtins.tuple[rushlight.core.tensor.Tensor, rushlight.core.tensor.Tensor]:
    '`dropout`, and a mask of the elements that it kept. None means that it is training.'
def native_group_norm(input: rushlight.core.tensor.Tensor, weight: typing.Any, bias: typing.Any, N: typing.Any, C: typing.Any, HxW: typing.Any, group: typing.Any, eps: typing.Any) -> typing.Any:
    '`group_norm`, with the mean and inverse deviation.'
def native_layer_norm(input: rushlight.core.tensor.Tensor, normalized_shape: typing.Any, weight: typing.Any, bias: typing.Any, eps: typing.Any) -> typing.Any:
    '`layer_norm`, with the mean and inverse deviation.'
def ne(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input != other`, for each element.'
def neg(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`-input`.'
def neg_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`neg` in place.'
def negative(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`-input`.'
def negative_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`neg` in place.'
def nextafter(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The neighbour of `input` in the direction of `other`.'
def nonzero(input: rushlight.core.tensor.Tensor, *, as_tuple: builtins.bool = False, out: typing.Any = None) -> typing.Any:
    'The positions of the nonzero elements: a row for each, or a tensor for each dimension.'
def norm(input: rushlight.core.tensor.Tensor, p: builtins.float | builtins.str | None = 'fro', dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, out: rushlight.core.tensor.Tensor | None = None, dtype: rushlight.core.dtypes.dtype | None = None) -> rushlight.core.tensor.Tensor:
    'The `p`-norm of the elements over `dim`, or of all. "fro" is the 2-norm.'
def norm_except_dim(v: rushlight.core.tensor.Tensor, pow: typing.Any = 2, dim: typing.Any = 0) -> rushlight.core.tensor.Tensor:
    'The norm of each slice along `dim`, or with -1 that of all of `v`.'
def normal(mean: rushlight.core.tensor.Tensor | builtins.float, std: rushlight.core.tensor.Tensor | builtins.float = ..., size: collections.abc.Sequence[builtins.int] | None = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'Normal numbers, of the shape that `mean` and `std` broadcast to, or of the given `size`.'
def not_equal(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input != other`, for each element.'
def numel(input: rushlight.core.tensor.Tensor) -> builtins.int:
    'The number of elements.'
def ones(*shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, out: rushlight.core.tensor.Tensor | None = None, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'A tensor of ones.'
def ones_like(input: rushlight.core.tensor.Tensor, *, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
    'A tensor of ones, with the shape, layout and dtype of `input`.'
def outer(input: rushlight.core.tensor.Tensor, vec2: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The outer product of two vectors.'
def pairwise_distance(x1: rushlight.core.tensor.Tensor, x2: typing.Any, p: typing.Any = ..., eps: typing.Any = ..., keepdim: typing.Any = False) -> rushlight.core.tensor.Tensor:
    'The `p`-norm of `x1 - x2 + eps`, along the last dimension.'
def pdist(input: rushlight.core.tensor.Tensor, p: typing.Any = ...) -> rushlight.core.tensor.Tensor:
    'The `p`-norm distance from each row to every later one, as a vector.'
def permute(input: rushlight.core.tensor.Tensor, *order: typing.Any, dims: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
    'A view with the dimensions in the given order.'
def poisson_nll_loss(input: rushlight.core.tensor.Tensor, target: typing.Any, log_input: typing.Any, full: typing.Any, eps: typing.Any, reduction: typing.Any) -> rushlight.core.tensor.Tensor:
    'The negative log-likelihood of counts, given Poisson rates or their logarithms.'
def polar(abs: rushlight.core.tensor.Tensor, angle: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`abs * exp(1j * angle)`.'
def polygamma(n: builtins.int, input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The `n`th derivative of `digamma`.'
def positive(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`input` itself.'
def pow(input: rushlight.core.tensor.Tensor, exponent: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input ** exponent`. Either may be a number.'
def prelu(input: rushlight.core.tensor.Tensor, weight: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`leaky_relu` with learned slopes: one for each channel (dimension 1), or one for all.'
def prod(input: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'The product along `dim`, or of everything. Integers and bools multiply as int64.'
def rad2deg(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Radians as degrees.'
def rad2deg_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`rad2deg` in place.'
def rand(*shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'Numbers drawn uniformly from [0, 1).'
def rand_like(input: rushlight.core.tensor.Tensor, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    '`rand`, with the shape, layout and dtype of `input`.'
def randint(*args: typing.Any, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    '`randint(low=0, high, size)`: whole numbers drawn uniformly from [low, high).'
def randint_like(input: rushlight.core.tensor.Tensor, *args: typing.Any, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    '`randint_like(input, low=0, high)`: `randint`, taking after `input`.'
def randn(*shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'Normal numbers with mean 0 and variance 1.'
def randn_like(input: rushlight.core.tensor.Tensor, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    '`randn`, with the shape, layout and dtype of `input`.'
def randperm(n: builtins.int, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'The numbers from 0 to `n - 1` in a random order.'
def ravel(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A contiguous 1-dim tensor of all the elements.'
def real(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A view of the real parts. A real tensor is its own.'
def reciprocal(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`1 / input`.'
def reciprocal_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`reciprocal` in place.'
def relu(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`max(input, 0)`.'
def relu_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`relu` in place.'
def remainder(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input % other`, which has the sign of `other`.'
def reshape(input: rushlight.core.tensor.Tensor, *size: typing.Any, shape: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
    'The same elements with another shape: a view if the strides allow it, or else a copy.'
def resize_as_(input: rushlight.core.tensor.Tensor, the_template: rushlight.core.tensor.Tensor, *, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
    '`resize_` to the shape of another tensor.'
def resolve_conj(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`input` itself, since no conjugation or negation is ever pending.'
def resolve_neg(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`input` itself, since no conjugation or negation is ever pending.'
def result_type(tensor: typing.Any, other: typing.Any) -> rushlight.core.dtypes.dtype:
    'The dtype of arithmetic on two tensors or numbers.'
def rms_norm(input: rushlight.core.tensor.Tensor, normalized_shape: typing.Any, weight: typing.Any = None, eps: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Divide by the root mean square of the trailing dimensions.'
def roll(input: rushlight.core.tensor.Tensor, shifts: typing.Any, dims: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'A copy shifted along `dims`, wrapping round. Without `dims` it rolls as if it were flat.'
def round(input: rushlight.core.tensor.Tensor, *, decimals: builtins.int = 0, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The nearest number with `decimals` places. Halves go to the even neighbour.'
def round_(input: rushlight.core.tensor.Tensor, *, decimals: builtins.int = 0) -> rushlight.core.tensor.Tensor:
    '`round` in place.'
def rrelu(input: rushlight.core.tensor.Tensor, lower: builtins.float = ..., upper: builtins.float = ..., training: builtins.bool = False, generator: rushlight.core.generator.Generator | None = None) -> rushlight.core.tensor.Tensor:
    '`leaky_relu` with slopes drawn from [lower, upper) in training, or else their mean.'
def rrelu_(input: rushlight.core.tensor.Tensor, lower: builtins.float = ..., upper: builtins.float = ..., training: builtins.bool = False, generator: rushlight.core.generator.Generator | None = None) -> rushlight.core.tensor.Tensor:
    '`rrelu` in place.'
def rsqrt(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`1 / sqrt(input)`.'
def rsqrt_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`rsqrt` in place.'
def rsub(input: rushlight.core.tensor.Tensor, other: typing.Any, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
    '`other - alpha * input`.'
def scalar_tensor(s: typing.Any, *, requires_grad: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'A 0-dim tensor that holds `s`, in the default floating dtype unless given another.'
def scatter(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: rushlight.core.tensor.Tensor, src: typing.Any = None, *, value: typing.Any = None, reduce: builtins.str | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with a tensor or a number written where `gather` would read.'
def scatter_add(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with `src` added where `gather` would read.'
def select(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view of one position along `dim`, without that dimension.'
def select_scatter(input: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor, dim: builtins.int, index: builtins.int) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with `src` in place of `input.select(dim, index)`.'
def selu(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`elu`, scaled so that standard normal inputs keep their mean and variance.'
def selu_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`selu` in place.'
def set_printoptions(precision: builtins.int | None = None, threshold: builtins.float | None = None, edgeitems: builtins.int | None = None, linewidth: builtins.int | None = None, profile: builtins.str | None = None, sci_mode: builtins.bool | None = None) -> None:
    'Choose how tensors print.\n\nA tensor of more than `threshold` elements shows `edgeitems` at each end of each dimension.\n`profile` ("default", "short" or "full") sets everything that is not given. `sci_mode` is set\nby every call: None chooses the notation by the values.'
def sgn(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`sign`, or for complex numbers `input / abs(input)` with 0 at 0.'
short: rushlight.core.dtypes.dtype
def sigmoid(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`1 / (1 + exp(-input))`.'
def sigmoid_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`sigmoid` in place.'
def sign(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '1 for positive elements, -1 for negative ones, and otherwise 0.'
def signbit(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Whether each element is negative, counting -0.'
def sin(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The sine.'
def sin_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`sin` in place.'
def sinc(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`sin(pi * input) / (pi * input)`, and 1 at 0.'
def sinc_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`sinc` in place.'
def sinh(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The hyperbolic sine.'
def sinh_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`sinh` in place.'
def slice_scatter(input: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor, dim: builtins.int = 0, start: builtins.int | None = None, end: builtins.int | None = None, step: builtins.int = 1) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with `src` in place of `start:end:step` along `dim`.'
def softmax(input: rushlight.core.tensor.Tensor, dim: builtins.int, dtype: rushlight.core.dtypes.dtype | None = None, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`exp(input)`, scaled to sum to 1 along `dim`. The input is first converted to `dtype`.'
def sort(input: rushlight.core.tensor.Tensor, dim: builtins.int = -1, descending: builtins.bool = False, *, stable: builtins.bool = False, out: typing.Any = None) -> typing.Any:
    'The sorted values along `dim`, and the indices that they came from. It is always stable.'
def split(input: rushlight.core.tensor.Tensor, split_size: builtins.int | collections.abc.Sequence[builtins.int], dim: builtins.int = 0) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Views along `dim` of the given lengths, or of one length with a shorter last piece.'
def split_with_sizes(input: rushlight.core.tensor.Tensor, split_size: builtins.int | collections.abc.Sequence[builtins.int], dim: builtins.int = 0) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Views along `dim` of the given lengths, or of one length with a shorter last piece.'
def sqrt(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The square root.'
def sqrt_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`sqrt` in place.'
def square(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input * input`.'
def square_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`square` in place.'
def squeeze(input: rushlight.core.tensor.Tensor, *dims: typing.Any, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
    'A view without the dimensions of size 1: all of them, or those among `dim`.'
def stack(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], dim: builtins.int = 0, *, axis: builtins.int | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors of one shape along a new dimension.'
def std(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, *, correction: builtins.float | None = None, out: typing.Any = None, **aliases: typing.Any) -> typing.Any:
    'The standard deviation over `dim`. Squares are divided by their count less `correction` (1).'
def std_mean(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, *, correction: builtins.float | None = None, **aliases: typing.Any) -> typing.Any:
    'The standard deviation and mean over `dim`. Squares are divided by their count less `correction` (1).'
def sub(input: rushlight.core.tensor.Tensor, other: typing.Any, *, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input - alpha * other`.'
def subtract(input: rushlight.core.tensor.Tensor, other: typing.Any, *, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input - alpha * other`.'
def sum(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'The sum over `dim`, or of everything. Integers and bools sum as int64.'
def swapaxes(input: rushlight.core.tensor.Tensor, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view with two dimensions swapped.'
def swapdims(input: rushlight.core.tensor.Tensor, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view with two dimensions swapped.'
def t(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'The transpose of a matrix, as a view.'
def take_along_dim(input: rushlight.core.tensor.Tensor, indices: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`gather`, broadcasting the other dimensions. Without `dim`, both tensors are flattened.'
def tan(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The tangent.'
def tan_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`tan` in place.'
def tanh(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The hyperbolic tangent.'
def tanh_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`tanh` in place.'
def tensor(data: typing.Any, *, dtype: rushlight.core.dtypes.dtype | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'A copy, with no history, of a number, nested sequences, an array or a tensor.'
def tensordot(a: rushlight.core.tensor.Tensor, b: rushlight.core.tensor.Tensor, dims: typing.Any = 2, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Sums of products over the last `dims` of `a` and the first of `b`, or two lists of them.'
def threshold(input: rushlight.core.tensor.Tensor, threshold: builtins.float, value: builtins.float, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input` where it is above `threshold`, and `value` elsewhere.'
def threshold_(input: rushlight.core.tensor.Tensor, threshold: builtins.float, value: builtins.float) -> rushlight.core.tensor.Tensor:
    '`threshold` in place.'
def to_dlpack(tensor: rushlight.core.tensor.Tensor) -> typing.Any:
    "A DLPack capsule on the tensor's memory, which can be consumed once."
def topk(input: rushlight.core.tensor.Tensor, k: builtins.int, dim: builtins.int = -1, largest: builtins.bool = True, sorted: builtins.bool = True, *, out: typing.Any = None) -> typing.Any:
    'The `k` largest or smallest values along `dim`, always in order, and their indices.'
def trace(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    "The sum of a matrix's diagonal."
def transpose(input: rushlight.core.tensor.Tensor, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view with two dimensions swapped.'
def tril(input: rushlight.core.tensor.Tensor, diagonal: builtins.int = 0, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'A copy with zeros above a diagonal of the last two dimensions.'
def triplet_margin_loss(anchor: rushlight.core.tensor.Tensor, positive: typing.Any, negative: typing.Any, margin: typing.Any = ..., p: typing.Any = ..., eps: typing.Any = ..., swap: typing.Any = False, reduction: typing.Any = 1) -> rushlight.core.tensor.Tensor:
    'By how much `positive` fails to be `margin` nearer to `anchor` than `negative` is.'
def triu(input: rushlight.core.tensor.Tensor, diagonal: builtins.int = 0, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'A copy with zeros below a diagonal of the last two dimensions.'
def true_divide(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input / other`. Integers give the default floating dtype.'
def trunc(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The whole part, rounding towards zero.'
def trunc_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`trunc` in place.'
uint16: rushlight.core.dtypes.dtype
uint32: rushlight.core.dtypes.dtype
uint64: rushlight.core.dtypes.dtype
uint8: rushlight.core.dtypes.dtype
def unbind(input: rushlight.core.tensor.Tensor, dim: builtins.int = 0) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'A view of each position along `dim`.'
def unflatten(input: rushlight.core.tensor.Tensor, dim: builtins.int, sizes: collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
    'Split one dimension into several.'
def unsqueeze(input: rushlight.core.tensor.Tensor, dim: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view with a new dimension of size 1.'
def var(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, *, correction: builtins.float | None = None, out: typing.Any = None, **aliases: typing.Any) -> typing.Any:
    'The variance over `dim`. Squares are divided by their count less `correction` (1).'
def var_mean(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, *, correction: builtins.float | None = None, **aliases: typing.Any) -> typing.Any:
    'The variance and mean over `dim`. Squares are divided by their count less `correction` (1).'
def vdot(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inner product of two vectors, with the first conjugated.'
def view_as_complex(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A view with each pair in the last dimension as one complex number.'
def view_as_real(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A view with each complex number as a pair in a new last dimension.'
def where(condition: rushlight.core.tensor.Tensor, input: typing.Any = None, other: typing.Any = None, *, out: typing.Any = None) -> typing.Any:
    '`input` where `condition` holds and `other` elsewhere; alone, the indices where it holds.'
def xlogy(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input * log(other)`, and 0 where `input` is 0, unless `other` is NaN.'
def xlogy_(input: rushlight.core.tensor.Tensor, other: typing.Any) -> rushlight.core.tensor.Tensor:
    '`xlogy` in place.'
def zero_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'Set every element to zero.'
def zeros(*shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, out: rushlight.core.tensor.Tensor | None = None, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'A tensor of zeros.'
def zeros_like(input: rushlight.core.tensor.Tensor, *, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
    'A tensor of zeros, with the shape, layout and dtype of `input`.'
