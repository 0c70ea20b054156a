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

__all__ = ['_addmm_activation', '_amp_foreach_non_finite_check_and_unscale_', '_amp_update_scale_', '_batch_norm_impl_index', '_dirichlet_grad', '_foreach_abs', '_foreach_abs_', '_foreach_acos', '_foreach_acos_', '_foreach_add', '_foreach_add_', '_foreach_addcdiv', '_foreach_addcdiv_', '_foreach_addcmul', '_foreach_addcmul_', '_foreach_asin', '_foreach_asin_', '_foreach_atan', '_foreach_atan_', '_foreach_ceil', '_foreach_ceil_', '_foreach_clamp', '_foreach_clamp_', '_foreach_clamp_max', '_foreach_clamp_max_', '_foreach_clamp_min', '_foreach_clamp_min_', '_foreach_clone', '_foreach_copy_', '_foreach_cos', '_foreach_cos_', '_foreach_cosh', '_foreach_cosh_', '_foreach_div', '_foreach_div_', '_foreach_erf', '_foreach_erf_', '_foreach_erfc', '_foreach_erfc_', '_foreach_exp', '_foreach_exp_', '_foreach_expm1', '_foreach_expm1_', '_foreach_floor', '_foreach_floor_', '_foreach_frac', '_foreach_frac_', '_foreach_lerp', '_foreach_lerp_', '_foreach_lgamma', '_foreach_lgamma_', '_foreach_log', '_foreach_log10', '_foreach_log10_', '_foreach_log1p', '_foreach_log1p_', '_foreach_log2', '_foreach_log2_', '_foreach_log_', '_foreach_max', '_foreach_maximum', '_foreach_maximum_', '_foreach_minimum', '_foreach_minimum_', '_foreach_mm', '_foreach_mul', '_foreach_mul_', '_foreach_neg', '_foreach_neg_', '_foreach_norm', '_foreach_pow', '_foreach_pow_', '_foreach_powsum', '_foreach_reciprocal', '_foreach_reciprocal_', '_foreach_round', '_foreach_round_', '_foreach_rsqrt', '_foreach_rsqrt_', '_foreach_sigmoid', '_foreach_sigmoid_', '_foreach_sign', '_foreach_sign_', '_foreach_sin', '_foreach_sin_', '_foreach_sinh', '_foreach_sinh_', '_foreach_sqrt', '_foreach_sqrt_', '_foreach_sub', '_foreach_sub_', '_foreach_tan', '_foreach_tan_', '_foreach_tanh', '_foreach_tanh_', '_foreach_trunc', '_foreach_trunc_', '_foreach_where', '_foreach_where_', '_foreach_zero_', '_sample_dirichlet', '_standard_gamma', '_standard_gamma_grad', '_weight_norm', 'abs', 'abs_', 'absolute', 'acos', 'acos_', 'acosh', 'acosh_', 'adaptive_avg_pool1d', 'adaptive_max_pool1d', 'add', 'addbmm', 'addcdiv', 'addcmul', 'addmm', 'addmv', 'addmv_', 'addr', 'adjoint', 'affine_grid_generator', 'alias_copy', 'all', 'allclose', 'alpha_dropout', 'alpha_dropout_', 'amax', 'amin', 'aminmax', 'angle', 'any', 'arange', 'arccos', 'arccos_', 'arccosh', 'arccosh_', 'arcsin', 'arcsin_', 'arcsinh', 'arcsinh_', 'arctan', 'arctan2', 'arctan_', 'arctanh', 'arctanh_', 'argmax', 'argmin', 'argsort', 'argwhere', 'as_strided', 'as_strided_', 'as_strided_copy', 'as_strided_scatter', 'as_tensor', 'asarray', 'asin', 'asin_', 'asinh', 'asinh_', 'atan', 'atan2', 'atan_', 'atanh', 'atanh_', 'atleast_1d', 'atleast_2d', 'atleast_3d', 'avg_pool1d', 'baddbmm', 'bartlett_window', 'batch_norm', 'batch_norm_update_stats', 'bernoulli', 'bfloat16', 'bilinear', 'binary_cross_entropy_with_logits', 'bincount', 'binomial', 'bitwise_and', 'bitwise_left_shift', 'bitwise_not', 'bitwise_or', 'bitwise_right_shift', 'bitwise_xor', 'blackman_window', 'block_diag', 'bmm', 'bool', 'broadcast_shapes', 'broadcast_tensors', 'broadcast_to', 'bucketize', 'cartesian_prod', 'cat', 'cdist', 'cdouble', 'ceil', 'ceil_', 'celu', 'celu_', 'cfloat', 'chain_matmul', 'chalf', 'channel_shuffle', 'cholesky', 'cholesky_inverse', 'cholesky_solve', 'chunk', 'clamp', 'clamp_', 'clamp_max', 'clamp_max_', 'clamp_min', 'clamp_min_', 'clip', 'clip_', 'clone', 'column_stack', 'combinations', 'complex', 'complex128', 'complex32', 'complex64', 'concat', 'concatenate', 'conj', 'conj_physical', 'conj_physical_', 'constant_pad_nd', 'conv1d', 'conv2d', 'conv3d', 'conv_tbc', 'conv_transpose1d', 'conv_transpose2d', 'conv_transpose3d', 'convolution', 'copysign', 'corrcoef', 'cos', 'cos_', 'cosh', 'cosh_', 'cosine_embedding_loss', 'cosine_similarity', 'count_nonzero', 'cov', 'cross', 'ctc_loss', 'cummax', 'cummin', 'cumprod', 'cumsum', 'cumulative_trapezoid', 'deg2rad', 'deg2rad_', 'det', 'detach', 'detach_copy', 'diag', 'diag_embed', 'diagflat', 'diagonal', 'diagonal_copy', 'diagonal_scatter', 'diff', 'digamma', 'dist', 'div', 'divide', 'dot', 'double', 'dropout', 'dropout_', 'dsplit', 'dstack', 'eig', 'einsum', 'embedding', 'embedding_bag', 'embedding_renorm_', 'empty', 'empty_like', 'empty_permuted', 'empty_strided', 'eq', 'equal', 'erf', 'erf_', 'erfc', 'erfc_', 'erfinv', 'exp', 'exp2', 'exp2_', 'exp_', 'expand_copy', 'expm1', 'expm1_', 'eye', 'feature_alpha_dropout', 'feature_alpha_dropout_', 'feature_dropout', 'feature_dropout_', 'fill', 'fill_', 'fix', 'fix_', 'flatten', 'flip', 'fliplr', 'flipud', 'float', 'float16', 'float32', 'float4_e2m1fn_x2', 'float64', 'float8_e4m3fn', 'float8_e4m3fnuz', 'float8_e5m2', 'float8_e5m2fnuz', 'float8_e8m0fnu', 'float_power', 'floor', 'floor_', 'floor_divide', 'fmax', 'fmin', 'fmod', 'frac', 'frac_', 'frexp', 'frobenius_norm', 'from_dlpack', 'from_numpy', 'frombuffer', 'full', 'full_like', 'gather', 'gcd', 'gcd_', 'ge', 'geqrf', 'ger', 'get_device', 'gradient', 'greater', 'greater_equal', 'grid_sampler', 'grid_sampler_2d', 'grid_sampler_3d', 'group_norm', 'gru', 'gru_cell', 'gt', 'half', 'hamming_window', 'hann_window', 'hardshrink', 'hash_tensor', 'heaviside', 'hinge_embedding_loss', 'histc', 'histogram', 'histogramdd', 'hsplit', 'hstack', 'hypot', 'i0', 'i0_', 'igamma', 'igammac', 'imag', 'index_add', 'index_copy', 'index_fill', 'index_put', 'index_put_', 'index_reduce', 'index_select', 'inner', 'instance_norm', 'int', 'int1', 'int16', 'int2', 'int3', 'int32', 'int4', 'int5', 'int6', 'int64', 'int7', 'int8', 'inverse', 'is_complex', 'is_conj', 'is_distributed', 'is_floating_point', 'is_inference', 'is_neg', 'is_nonzero', 'is_same_size', 'is_signed', 'is_storage', 'is_tensor', 'isclose', 'isfinite', 'isin', 'isinf', 'isnan', 'isneginf', 'isposinf', 'isreal', 'istft', 'kaiser_window', 'kl_div', 'kron', 'kthvalue', 'layer_norm', 'lcm', 'lcm_', 'ldexp', 'ldexp_', 'le', 'lerp', 'less', 'less_equal', 'lgamma', 'linspace', 'log', 'log10', 'log10_', 'log1p', 'log1p_', 'log2', 'log2_', 'log_', 'log_softmax', 'logaddexp', 'logaddexp2', 'logcumsumexp', 'logdet', 'logical_and', 'logical_not', 'logical_or', 'logical_xor', 'logit', 'logit_', 'logspace', 'logsumexp', 'long', 'lstm', 'lstm_cell', 'lstsq', 'lt', 'lu', 'lu_solve', 'lu_unpack', 'margin_ranking_loss', 'masked_fill', 'masked_scatter', 'masked_select', 'matmul', 'matrix_exp', 'matrix_power', 'matrix_rank', 'max', 'max_pool1d', 'max_pool1d_with_indices', 'max_pool2d', 'max_pool3d', 'maximum', 'mean', 'median', 'meshgrid', 'min', 'minimum', 'mm', 'mode', 'moveaxis', 'movedim', 'msort', 'mul', 'multinomial', 'multiply', 'mv', 'mvlgamma', 'nan_to_num', 'nan_to_num_', 'nanmean', 'nanmedian', 'nanquantile', 'nansum', 'narrow', 'narrow_copy', 'native_batch_norm', 'native_channel_shuffle', 'native_dropout', 'native_group_norm', 'native_layer_norm', 'ne', 'neg', 'neg_', 'negative', 'negative_', 'nextafter', 'nonzero', 'nonzero_static', 'norm', 'norm_except_dim', 'normal', 'not_equal', 'nuclear_norm', 'numel', 'ones', 'ones_like', 'orgqr', 'ormqr', 'outer', 'pairwise_distance', 'pca_lowrank', 'pdist', 'permute', 'permute_copy', 'pinverse', 'pixel_shuffle', 'pixel_unshuffle', 'poisson', 'poisson_nll_loss', 'polar', 'polygamma', 'positive', 'pow', 'prelu', 'prod', 'put', 'qint32', 'qint8', 'qr', 'quantile', 'quint4x2', 'quint8', 'rad2deg', 'rad2deg_', 'rand', 'rand_like', 'randint', 'randint_like', 'randn', 'randn_like', 'randperm', 'range', 'ravel', 'real', 'reciprocal', 'reciprocal_', 'relu', 'relu_', 'remainder', 'renorm', 'repeat_interleave', 'reshape', 'resize_as_', 'resolve_conj', 'resolve_neg', 'result_type', 'rms_norm', 'rnn_relu', 'rnn_relu_cell', 'rnn_tanh', 'rnn_tanh_cell', 'roll', 'rot90', 'round', 'round_', 'row_stack', 'rrelu', 'rrelu_', 'rsqrt', 'rsqrt_', 'rsub', 'scalar_tensor', 'scatter', 'scatter_add', 'scatter_reduce', 'searchsorted', 'select', 'select_copy', 'select_scatter', 'selu', 'selu_', 'set_printoptions', 'sgn', 'short', 'sigmoid', 'sigmoid_', 'sign', 'signbit', 'sin', 'sin_', 'sinc', 'sinc_', 'sinh', 'sinh_', 'slice_copy', 'slice_scatter', 'slogdet', 'softmax', 'solve', 'sort', 'split', 'split_copy', 'split_with_sizes', 'split_with_sizes_copy', 'sqrt', 'sqrt_', 'square', 'square_', 'squeeze', 'squeeze_copy', 'stack', 'std', 'std_mean', 'stft', 'sub', 'subtract', 'sum', 'svd', 'svd_lowrank', 'swapaxes', 'swapdims', 'symeig', 't', 't_copy', 'take', 'take_along_dim', 'tan', 'tan_', 'tanh', 'tanh_', 'tensor', 'tensor_split', 'tensordot', 'threshold', 'threshold_', 'tile', 'to_dlpack', 'topk', 'trace', 'transpose', 'transpose_copy', 'trapezoid', 'trapz', 'triangular_solve', 'tril', 'tril_indices', 'triplet_margin_loss', 'triu', 'triu_indices', 'true_divide', 'trunc', 'trunc_', 'uint1', 'uint16', 'uint2', 'uint3', 'uint32', 'uint4', 'uint5', 'uint6', 'uint64', 'uint7', 'uint8', 'unbind', 'unbind_copy', 'unflatten', 'unfold_copy', 'unique', 'unique_consecutive', 'unravel_index', 'unsafe_chunk', 'unsafe_split', 'unsafe_split_with_sizes', 'unsqueeze', 'unsqueeze_copy', 'vander', 'var', 'var_mean', 'vdot', 'view_as_complex', 'view_as_complex_copy', 'view_as_real', 'view_as_real_copy', 'view_copy', 'vsplit', 'vstack', 'where', 'xlogy', 'xlogy_', 'zero_', 'zeros', 'zeros_like']

def _addmm_activation(input: rushlight.core.tensor.Tensor, mat1: rushlight.core.tensor.Tensor, mat2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1, use_gelu: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    '`addmm` and then ReLU or GELU, in one pass where nothing needs the value between.'
def _amp_foreach_non_finite_check_and_unscale_(self: collections.abc.Sequence[rushlight.core.tensor.Tensor], found_inf: rushlight.core.tensor.Tensor, inv_scale: rushlight.core.tensor.Tensor) -> None:
    'Multiply each tensor by `inv_scale`, and set `found_inf` to 1 if any is not then finite.'
def _amp_update_scale_(self: rushlight.core.tensor.Tensor, growth_tracker: rushlight.core.tensor.Tensor, found_inf: rushlight.core.tensor.Tensor, scale_growth_factor: builtins.float, scale_backoff_factor: builtins.float, growth_interval: builtins.int) -> rushlight.core.tensor.Tensor:
    'Shrink the scale `self` if `found_inf`, or grow it after `growth_interval` calls without.\n\n`growth_tracker` counts those calls. The scale never grows to infinity.'
def _batch_norm_impl_index(input: rushlight.core.tensor.Tensor, weight: typing.Any, bias: typing.Any, running_mean: typing.Any, running_var: typing.Any, training: typing.Any, momentum: typing.Any, eps: typing.Any, cudnn_enabled: typing.Any) -> typing.Any:
    "`native_batch_norm`, with a reserve and the backend's index."
def _dirichlet_grad(x: rushlight.core.tensor.Tensor, alpha: rushlight.core.tensor.Tensor, total: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'The derivative of a Beta(alpha, total - alpha) sample `x` by `alpha`, over `1 - x`.'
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
def _sample_dirichlet(input: rushlight.core.tensor.Tensor, generator: rushlight.core.generator.Generator | None = None) -> rushlight.core.tensor.Tensor:
    'Dirichlet samples along the last dimension, differentiable in their concentration.'
def _standard_gamma(input: rushlight.core.tensor.Tensor, generator: rushlight.core.generator.Generator | None = None) -> rushlight.core.tensor.Tensor:
    'Gamma samples of rate 1, which are differentiable in their concentration.'
def _standard_gamma_grad(input: rushlight.core.tensor.Tensor, output: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'The derivative of the gamma sample `output` by its concentration `input`.'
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
def adaptive_avg_pool1d(input: rushlight.core.tensor.Tensor, output_size: builtins.int | collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
    'The means of windows that cover the sequence evenly.'
def adaptive_max_pool1d(input: rushlight.core.tensor.Tensor, output_size: builtins.int | collections.abc.Sequence[builtins.int]) -> builtins.tuple[rushlight.core.tensor.Tensor, rushlight.core.tensor.Tensor]:
    'The maxima of windows that cover the sequence evenly, and where they are.'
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
def affine_grid_generator(theta: rushlight.core.tensor.Tensor, size: collections.abc.Sequence[builtins.int], align_corners: builtins.bool) -> rushlight.core.tensor.Tensor:
    'Where each matrix of `theta` takes the centres of the pixels of an image of `size`.'
def alias_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `alias` would show.'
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
def aminmax(input: rushlight.core.tensor.Tensor, *, dim: builtins.int | None = None, keepdim: builtins.bool = False, out: typing.Any = None) -> typing.Any:
    'The smallest and the largest value, along `dim` or of all.'
def angle(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The argument of each complex number, in radians: pi for a negative real one.'
def any(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'Whether some element is nonzero, over `dim` or in all.'
def arange(start: typing.Any = 0, end: typing.Any = None, step: typing.Any = 1, *, out: rushlight.core.tensor.Tensor | None = None, requires_grad: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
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
def argsort(input: rushlight.core.tensor.Tensor, dim: builtins.int = -1, descending: builtins.bool = False, *, stable: builtins.bool = False, axis: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
    'The indices that sort along `dim`.'
def argwhere(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'The positions of the nonzero elements, a row for each.'
def as_strided(input: rushlight.core.tensor.Tensor, size: collections.abc.Sequence[builtins.int], stride: collections.abc.Sequence[builtins.int], storage_offset: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
    'A view of the storage of `input` with any sizes and strides that stay inside it.'
def as_strided_(input: rushlight.core.tensor.Tensor, size: collections.abc.Sequence[builtins.int], stride: collections.abc.Sequence[builtins.int], storage_offset: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
    '`as_strided` in place.'
def as_strided_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `as_strided` would show.'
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
def atleast_1d(*tensors: typing.Any) -> typing.Any:
    'A view of each tensor with at least one dimension.'
def atleast_2d(*tensors: typing.Any) -> typing.Any:
    'A view of each tensor with at least two dimensions. A vector becomes a row.'
def atleast_3d(*tensors: typing.Any) -> typing.Any:
    'A view of each tensor with at least three dimensions. A matrix gains a last one.'
def avg_pool1d(input: rushlight.core.tensor.Tensor, kernel_size: builtins.int | collections.abc.Sequence[builtins.int], stride: builtins.int | collections.abc.Sequence[builtins.int] | None = None, padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, ceil_mode: builtins.bool = False, count_include_pad: builtins.bool = True) -> rushlight.core.tensor.Tensor:
    'The mean of each window.'
def baddbmm(input: rushlight.core.tensor.Tensor, batch1: rushlight.core.tensor.Tensor, batch2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`beta * input + alpha * bmm(batch1, batch2)`.'
def bartlett_window(window_length: builtins.int, periodic: builtins.bool = True, *, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'A triangle that reaches zero at both ends.'
def batch_norm(input: rushlight.core.tensor.Tensor, weight: typing.Any, bias: typing.Any, running_mean: typing.Any, running_var: typing.Any, training: typing.Any, momentum: typing.Any, eps: typing.Any, cudnn_enabled: typing.Any) -> rushlight.core.tensor.Tensor:
    'Normalize each channel over the batch, or by its running statistics.'
def batch_norm_update_stats(input: rushlight.core.tensor.Tensor, running_mean: typing.Any, running_var: typing.Any, momentum: typing.Any) -> typing.Any:
    'Update running statistics; return the mean and biased variance.'
def bernoulli(input: rushlight.core.tensor.Tensor, p: builtins.float | None = None, *, generator: rushlight.core.generator.Generator | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Ones and zeros, where `p`, or else each element of `input`, is the probability of a one.'
bfloat16: rushlight.core.dtypes.dtype
def bilinear(input1: rushlight.core.tensor.Tensor, input2: rushlight.core.tensor.Tensor, weight: rushlight.core.tensor.Tensor, bias: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
    '`input1 @ weight[k] @ input2 + bias[k]` for each output k, over the last dimension.'
def binary_cross_entropy_with_logits(input: rushlight.core.tensor.Tensor, target: typing.Any, weight: typing.Any = None, pos_weight: typing.Any = None, reduction: typing.Any = 1) -> rushlight.core.tensor.Tensor:
    'The binary cross-entropy of logits.'
def bincount(input: rushlight.core.tensor.Tensor, weights: rushlight.core.tensor.Tensor | None = None, minlength: builtins.int = 0) -> rushlight.core.tensor.Tensor:
    'How often each of 0, 1, 2... occurs in a vector, or the sum of its `weights` there.'
def binomial(count: rushlight.core.tensor.Tensor, prob: rushlight.core.tensor.Tensor, generator: rushlight.core.generator.Generator | None = None) -> rushlight.core.tensor.Tensor:
    'The successes in `count` trials, each with probability `prob`.'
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
def blackman_window(window_length: builtins.int, periodic: builtins.bool = True, *, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    "Blackman's sum of three cosines."
def block_diag(*tensors: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A matrix with the given ones along its diagonal, and zeros elsewhere.'
def bmm(input: rushlight.core.tensor.Tensor, mat2: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The products of two equal batches of matrices.'
bool: rushlight.core.dtypes.dtype
def broadcast_shapes(*shapes: typing.Any) -> rushlight.core.geometry.Size:
    'The shape that tensors of these shapes broadcast to.'
def broadcast_tensors(*tensors: typing.Any) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Views of the tensors, all expanded to one shape.'
def broadcast_to(input: rushlight.core.tensor.Tensor, size: collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
    '`input.expand(size)`.'
def bucketize(input: typing.Any, boundaries: rushlight.core.tensor.Tensor, *, out_int32: builtins.bool = False, right: builtins.bool = False, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`searchsorted(boundaries, input)`, for a vector of boundaries.'
def cartesian_prod(*tensors: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A row for each way to take one element from each vector, as `itertools.product` gives.'
def cat(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], dim: builtins.int = 0, *, axis: builtins.int | None = None, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
    'Join tensors along a dimension that they already have.'
def cdist(x1: rushlight.core.tensor.Tensor, x2: rushlight.core.tensor.Tensor, p: builtins.float = ..., compute_mode: builtins.str = 'use_mm_for_euclid_dist_if_necessary') -> rushlight.core.tensor.Tensor:
    'The `p`-norm distance from each row of `x1` to each row of `x2`.'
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
def channel_shuffle(input: rushlight.core.tensor.Tensor, groups: builtins.int) -> rushlight.core.tensor.Tensor:
    'Split the channels into `groups` runs, and interleave those.'
def cholesky(input: rushlight.core.tensor.Tensor, upper: builtins.bool = False, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The triangular L with `L @ L.mH == input`, which must be positive-definite; or `L.mH`.'
def cholesky_inverse(input: rushlight.core.tensor.Tensor, upper: builtins.bool = False, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverse of the matrix whose Cholesky factor is `input`.'
def cholesky_solve(input: rushlight.core.tensor.Tensor, input2: rushlight.core.tensor.Tensor, upper: builtins.bool = False, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'X in `AX = input`, where `input2` is the Cholesky factor of A.'
def chunk(input: rushlight.core.tensor.Tensor, chunks: builtins.int, dim: builtins.int = 0, *, axis: builtins.int | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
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
def column_stack(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors along their second dimension, taking vectors as columns.'
def combinations(input: rushlight.core.tensor.Tensor, r: builtins.int = 2, with_replacement: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'A row for each choice of `r` elements of a vector, as `itertools.combinations` gives.'
def complex(real: rushlight.core.tensor.Tensor, imag: rushlight.core.tensor.Tensor, *, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
    '`real + 1j * imag`.'
complex128: rushlight.core.dtypes.dtype
complex32: rushlight.core.dtypes.dtype
complex64: rushlight.core.dtypes.dtype
def concat(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], dim: builtins.int = 0, *, axis: builtins.int | None = None, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
    'Join tensors along a dimension that they already have.'
def concatenate(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], dim: builtins.int = 0, *, axis: builtins.int | None = None, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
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
    'The cross-correlation of a batch, or of one sample, with `weight`.'
def conv2d(input: rushlight.core.tensor.Tensor, weight: rushlight.core.tensor.Tensor, bias: rushlight.core.tensor.Tensor | None = None, stride: builtins.int | collections.abc.Sequence[builtins.int] = 1, padding: builtins.int | collections.abc.Sequence[builtins.int] | builtins.str = 0, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1, groups: builtins.int = 1) -> rushlight.core.tensor.Tensor:
    'The cross-correlation of a batch, or of one sample, with `weight`.'
def conv3d(input: rushlight.core.tensor.Tensor, weight: rushlight.core.tensor.Tensor, bias: rushlight.core.tensor.Tensor | None = None, stride: builtins.int | collections.abc.Sequence[builtins.int] = 1, padding: builtins.int | collections.abc.Sequence[builtins.int] | builtins.str = 0, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1, groups: builtins.int = 1) -> rushlight.core.tensor.Tensor:
    'The cross-correlation of a batch, or of one sample, with `weight`.'
def conv_tbc(input: rushlight.core.tensor.Tensor, weight: rushlight.core.tensor.Tensor, bias: rushlight.core.tensor.Tensor, pad: builtins.int = 0) -> rushlight.core.tensor.Tensor:
    '`conv1d` of a (time, batch, channel) input with a (tap, channel, filter) weight.'
def conv_transpose1d(input: rushlight.core.tensor.Tensor, weight: rushlight.core.tensor.Tensor, bias: rushlight.core.tensor.Tensor | None = None, stride: builtins.int | collections.abc.Sequence[builtins.int] = 1, padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, output_padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, groups: builtins.int = 1, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1) -> rushlight.core.tensor.Tensor:
    'Add a scaled copy of `weight` to the output for each element of the input.'
def conv_transpose2d(input: rushlight.core.tensor.Tensor, weight: rushlight.core.tensor.Tensor, bias: rushlight.core.tensor.Tensor | None = None, stride: builtins.int | collections.abc.Sequence[builtins.int] = 1, padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, output_padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, groups: builtins.int = 1, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1) -> rushlight.core.tensor.Tensor:
    'Add a scaled copy of `weight` to the output for each element of the input.'
def conv_transpose3d(input: rushlight.core.tensor.Tensor, weight: rushlight.core.tensor.Tensor, bias: rushlight.core.tensor.Tensor | None = None, stride: builtins.int | collections.abc.Sequence[builtins.int] = 1, padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, output_padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, groups: builtins.int = 1, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1) -> rushlight.core.tensor.Tensor:
    'Add a scaled copy of `weight` to the output for each element of the input.'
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
def cosine_similarity(x1: rushlight.core.tensor.Tensor, x2: rushlight.core.tensor.Tensor, dim: builtins.int = 1, eps: builtins.float = ...) -> rushlight.core.tensor.Tensor:
    'The cosine of the angle between vectors along `dim`. No length counts as less than `eps`.'
def count_nonzero(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
    'How many elements are nonzero, over `dim` or in all.'
def cov(input: rushlight.core.tensor.Tensor, *, correction: builtins.int = 1, fweights: rushlight.core.tensor.Tensor | None = None, aweights: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
    "The covariances of the rows. The weights are each column's frequency and importance."
def cross(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The cross products along `dim`, which by default is the first dimension of size 3.'
def ctc_loss(log_probs: rushlight.core.tensor.Tensor, targets: rushlight.core.tensor.Tensor, input_lengths: typing.Any, target_lengths: typing.Any, blank: builtins.int = 0, reduction: builtins.int = 1, zero_infinity: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    '`nn.functional.ctc_loss`, with `reduction` as 0 (none), 1 (mean) or 2 (sum).'
def cummax(input: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, *, out: typing.Any = None, **aliases: typing.Any) -> typing.Any:
    'The largest value so far along `dim`, and where it was last seen.'
def cummin(input: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, *, out: typing.Any = None, **aliases: typing.Any) -> typing.Any:
    'The smallest value so far along `dim`, and where it was last seen.'
def cumprod(input: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, *, dtype: rushlight.core.dtypes.dtype | None = None, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'The running product along `dim`. Integers and bools multiply as int64.'
def cumsum(input: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, *, dtype: rushlight.core.dtypes.dtype | None = None, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'The running sum along `dim`. Integers and bools sum as int64.'
def cumulative_trapezoid(y: rushlight.core.tensor.Tensor, x: rushlight.core.tensor.Tensor | None = None, *, dx: typing.Any = None, dim: builtins.int = -1) -> rushlight.core.tensor.Tensor:
    'The running total of the areas that `trapezoid` adds up.'
def deg2rad(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Degrees as radians.'
def deg2rad_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`deg2rad` in place.'
def det(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'The determinants of square matrices.'
def detach(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A tensor with the same memory and version, and no history.'
def detach_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `detach` would show.'
def diag(input: rushlight.core.tensor.Tensor, diagonal: builtins.int = 0, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The matrix with a vector on a diagonal, or a copy of that diagonal of a matrix.'
def diag_embed(input: rushlight.core.tensor.Tensor, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1) -> rushlight.core.tensor.Tensor:
    'Square matrices of zeros, with the last dimension of `input` on a diagonal.'
def diagflat(input: rushlight.core.tensor.Tensor, offset: builtins.int = 0) -> rushlight.core.tensor.Tensor:
    'A matrix with all the elements of `input` along a diagonal.'
def diagonal(input: rushlight.core.tensor.Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1) -> rushlight.core.tensor.Tensor:
    'A view of a diagonal of two dimensions, laid along a new last one.'
def diagonal_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `diagonal` would show.'
def diagonal_scatter(input: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with `src` in place of `input.diagonal(offset, dim1, dim2)`.'
def diff(input: rushlight.core.tensor.Tensor, n: builtins.int = 1, dim: builtins.int = -1, prepend: rushlight.core.tensor.Tensor | None = None, append: rushlight.core.tensor.Tensor | None = None, *, axis: builtins.int | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The differences of neighbours along `dim`, taken `n` times, after joining on the extras.'
def digamma(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The derivative of `lgamma`.'
def dist(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, p: builtins.float = 2) -> rushlight.core.tensor.Tensor:
    'The `p`-norm of `input - other`.'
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
def dsplit(input: rushlight.core.tensor.Tensor, *indices_or_sections: typing.Any, sections: builtins.int | None = None, indices: collections.abc.Sequence[builtins.int] | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    '`tensor_split` along the third dimension. Sections must be of one length.'
def dstack(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors along their third dimension, after `atleast_3d`.'
def eig(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    'Removed: use `linalg.eig`.'
def einsum(*args: typing.Any) -> rushlight.core.tensor.Tensor:
    'Sums of products in Einstein\'s notation, as in `einsum("bij,bjk->bik", a, b)`.\n\nThe operands may come in one list, or each before its subscripts: `einsum(a, [0, 1], [1])`.'
def embedding(weight: rushlight.core.tensor.Tensor, indices: typing.Any, padding_idx: typing.Any = -1, scale_grad_by_freq: typing.Any = False, sparse: typing.Any = False) -> rushlight.core.tensor.Tensor:
    'The row of `weight` for each index. The row `padding_idx` gets no gradient.'
def embedding_bag(weight: rushlight.core.tensor.Tensor, indices: rushlight.core.tensor.Tensor, offsets: rushlight.core.tensor.Tensor, scale_grad_by_freq: builtins.bool = False, mode: builtins.int = 0, sparse: builtins.bool = False, per_sample_weights: rushlight.core.tensor.Tensor | None = None, include_last_offset: builtins.bool = False, padding_idx: builtins.int | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    "Each bag's sum (mode 0), mean (1) or maximum (2); each index's bag; sizes; winning rows."
def embedding_renorm_(input: rushlight.core.tensor.Tensor, indices: rushlight.core.tensor.Tensor, max_norm: builtins.float, norm_type: builtins.float) -> rushlight.core.tensor.Tensor:
    'Scale down, in place, each of the chosen rows whose norm is over `max_norm`.'
def empty(*shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, out: rushlight.core.tensor.Tensor | None = None, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'An uninitialised tensor.'
def empty_like(input: rushlight.core.tensor.Tensor, *, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
    'An uninitialised tensor, with the shape, layout and dtype of `input`.'
def empty_permuted(size: collections.abc.Sequence[builtins.int], physical_layout: collections.abc.Sequence[builtins.int], **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'An uninitialised tensor whose dimensions lie in memory in this order, outermost first.'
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
def expand_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `expand` would show.'
def expm1(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`exp(input) - 1`, accurate near 0.'
def expm1_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`expm1` in place.'
def eye(n: builtins.int, m: builtins.int | None = None, *, dtype: rushlight.core.dtypes.dtype | None = None, out: rushlight.core.tensor.Tensor | None = None, requires_grad: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'An `n` by `m` matrix with ones on its diagonal.'
def feature_alpha_dropout(input: rushlight.core.tensor.Tensor, p: builtins.float, train: builtins.bool) -> rushlight.core.tensor.Tensor:
    '`alpha_dropout` of whole channels.'
def feature_alpha_dropout_(input: rushlight.core.tensor.Tensor, p: builtins.float, train: builtins.bool) -> rushlight.core.tensor.Tensor:
    '`feature_alpha_dropout`, in place.'
def feature_dropout(input: rushlight.core.tensor.Tensor, p: builtins.float, train: builtins.bool) -> rushlight.core.tensor.Tensor:
    '`dropout` of whole channels: one draw for each index of the first two dimensions.'
def feature_dropout_(input: rushlight.core.tensor.Tensor, p: builtins.float, train: builtins.bool) -> rushlight.core.tensor.Tensor:
    '`feature_dropout`, in place.'
def fill(input: rushlight.core.tensor.Tensor, value: typing.Any) -> rushlight.core.tensor.Tensor:
    'A tensor like `input` that holds `value`, a number or a 0-dim tensor, everywhere.'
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
def fliplr(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`flip` along the second dimension.'
def flipud(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`flip` along the first dimension.'
float: rushlight.core.dtypes.dtype
float16: rushlight.core.dtypes.dtype
float32: rushlight.core.dtypes.dtype
float4_e2m1fn_x2: rushlight.core.dtypes.dtype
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
def frobenius_norm(input: rushlight.core.tensor.Tensor, dim: typing.Any, keepdim: builtins.bool = False, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The 2-norm over `dim`.'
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
def gather(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: rushlight.core.tensor.Tensor, *, sparse_grad: builtins.bool = False, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
    '`out[i][j] = input[index[i][j]][j]` for dim 0, and likewise for other dims and ranks.'
def gcd(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The greatest common divisor of each pair of integers.'
def gcd_(input: rushlight.core.tensor.Tensor, other: typing.Any) -> rushlight.core.tensor.Tensor:
    '`gcd` in place.'
def ge(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input >= other`, for each element.'
def geqrf(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> typing.Any:
    'R, with the reflections that make up Q packed beneath it, and their scales.'
def ger(input: rushlight.core.tensor.Tensor, vec2: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The outer product of two vectors.'
def get_device(input: rushlight.core.tensor.Tensor) -> builtins.int:
    "The index of the tensor's accelerator: -1, since there is none."
def gradient(input: rushlight.core.tensor.Tensor, *, spacing: typing.Any = None, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, edge_order: builtins.int = 1) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Estimates of the slope along each dim. `spacing` is a step, or for each a step or a grid.'
def greater(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input > other`, for each element.'
def greater_equal(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input >= other`, for each element.'
def grid_sampler(input: rushlight.core.tensor.Tensor, grid: rushlight.core.tensor.Tensor, interpolation_mode: builtins.int, padding_mode: builtins.int, align_corners: builtins.bool) -> rushlight.core.tensor.Tensor:
    '`nn.functional.grid_sample`, with its modes as numbers.'
def grid_sampler_2d(input: rushlight.core.tensor.Tensor, grid: typing.Any, interpolation_mode: typing.Any, padding_mode: typing.Any, align_corners: typing.Any) -> rushlight.core.tensor.Tensor:
    '`grid_sampler`, for 4-D input.'
def grid_sampler_3d(input: rushlight.core.tensor.Tensor, grid: typing.Any, interpolation_mode: typing.Any, padding_mode: typing.Any, align_corners: typing.Any) -> rushlight.core.tensor.Tensor:
    '`grid_sampler`, for 5-D input.'
def group_norm(input: rushlight.core.tensor.Tensor, num_groups: typing.Any, weight: typing.Any = None, bias: typing.Any = None, eps: typing.Any = ..., cudnn_enabled: typing.Any = True) -> rushlight.core.tensor.Tensor:
    "Normalize each sample's groups of channels."
def gru(input: rushlight.core.tensor.Tensor, *args: typing.Any) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Recurrent layers, given their parameters in one list: the outputs and final states.'
def gru_cell(input: rushlight.core.tensor.Tensor, hx: typing.Any, w_ih: rushlight.core.tensor.Tensor, w_hh: rushlight.core.tensor.Tensor, b_ih: rushlight.core.tensor.Tensor | None = None, b_hh: rushlight.core.tensor.Tensor | None = None) -> typing.Any:
    'One step of a recurrent layer: the next state.'
def gt(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input > other`, for each element.'
half: rushlight.core.dtypes.dtype
def hamming_window(window_length: builtins.int, periodic: builtins.bool = True, alpha: builtins.float = ..., beta: builtins.float = ..., *, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    '`alpha`, less a cosine of height `beta`.'
def hann_window(window_length: builtins.int, periodic: builtins.bool = True, *, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'A raised cosine that ends at zero.'
def hardshrink(input: rushlight.core.tensor.Tensor, lambd: builtins.float = ..., *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input`, with zeros wherever it is within `lambd` of zero.'
def hash_tensor(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, *, keepdim: builtins.bool = False, mode: builtins.int = 0, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    "The exclusive or of the elements' bits, widened to 64, over `dim` or of all."
def heaviside(input: rushlight.core.tensor.Tensor, values: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The step function: 1 where `input` is positive, `values` where it is zero, and otherwise 0.'
def hinge_embedding_loss(input: rushlight.core.tensor.Tensor, target: typing.Any, margin: typing.Any = ..., reduction: typing.Any = 1) -> rushlight.core.tensor.Tensor:
    '`input` where `target` is 1, and `max(0, margin - input)` where it is -1.'
def histc(input: rushlight.core.tensor.Tensor, bins: builtins.int = 100, min: typing.Any = 0, max: typing.Any = 0, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    "Counts in equal bins from `min` to `max`, or over the values' own range if those agree."
def histogram(input: rushlight.core.tensor.Tensor, bins: rushlight.core.tensor.Tensor | builtins.int = 100, *, range: collections.abc.Sequence[builtins.float] | None = None, weight: rushlight.core.tensor.Tensor | None = None, density: builtins.bool = False, out: typing.Any = None) -> typing.Any:
    'The counts and the edges of so many equal bins, or of the bins between the given edges.'
def histogramdd(input: rushlight.core.tensor.Tensor, bins: typing.Any, range: collections.abc.Sequence[builtins.float] | None = None, weight: rushlight.core.tensor.Tensor | None = None, density: builtins.bool = False) -> typing.Any:
    '`histogram` of points whose coordinates lie along the last dimension.'
def hsplit(input: rushlight.core.tensor.Tensor, *indices_or_sections: typing.Any, sections: builtins.int | None = None, indices: collections.abc.Sequence[builtins.int] | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    '`tensor_split` along the second dimension, or along a vector. Sections must be of one length.'
def hstack(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors along their second dimension, or vectors end to end.'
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
def index_reduce(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor, reduce: builtins.str, *, include_self: builtins.bool = True, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`index_add`, combining the slices that meet by "prod", "mean", "amax" or "amin".'
def index_select(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: rushlight.core.tensor.Tensor, *, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
    'The slices along `dim` at the given positions.'
def inner(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The sums of products over the last dimensions, for every pair of rows.'
def instance_norm(input: rushlight.core.tensor.Tensor, weight: typing.Any, bias: typing.Any, running_mean: typing.Any, running_var: typing.Any, use_input_stats: typing.Any, momentum: typing.Any, eps: typing.Any, cudnn_enabled: typing.Any) -> rushlight.core.tensor.Tensor:
    'Normalize each channel of each sample.'
int: rushlight.core.dtypes.dtype
int1: rushlight.core.dtypes.dtype
int16: rushlight.core.dtypes.dtype
int2: rushlight.core.dtypes.dtype
int3: rushlight.core.dtypes.dtype
int32: rushlight.core.dtypes.dtype
int4: rushlight.core.dtypes.dtype
int5: rushlight.core.dtypes.dtype
int6: rushlight.core.dtypes.dtype
int64: rushlight.core.dtypes.dtype
int7: rushlight.core.dtypes.dtype
int8: rushlight.core.dtypes.dtype
def inverse(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inverses of square matrices.'
def is_complex(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether the dtype is complex.'
def is_conj(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether a conjugation or negation is pending, which it never is.'
def is_distributed(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
def is_floating_point(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether the dtype is a real floating one.'
def is_inference(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'False: `inference_mode` makes ordinary tensors.'
def is_neg(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether a conjugation or negation is pending, which it never is.'
def is_nonzero(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether the only element is not zero.'
def is_same_size(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether the shapes are equal.'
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
def isin(elements: typing.Any, test_elements: typing.Any, *, assume_unique: builtins.bool = False, invert: builtins.bool = False, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Whether each of `elements` equals one of `test_elements`. Either may be a number.'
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
def istft(input: rushlight.core.tensor.Tensor, n_fft: builtins.int, hop_length: builtins.int | None = None, win_length: builtins.int | None = None, window: rushlight.core.tensor.Tensor | None = None, center: builtins.bool = True, normalized: builtins.bool = False, onesided: builtins.bool | None = None, length: builtins.int | None = None, return_complex: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'The signal whose `stft`, with the same arguments, is nearest to `input`.'
def kaiser_window(window_length: builtins.int, periodic: builtins.bool = True, beta: builtins.float = ..., *, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    "Kaiser's window, which narrows as `beta` grows."
def kl_div(input: rushlight.core.tensor.Tensor, target: typing.Any, reduction: typing.Any = 1, *, log_target: typing.Any = False) -> rushlight.core.tensor.Tensor:
    'The terms of the Kullback-Leibler divergence of `target` from log-probabilities.'
def kron(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The Kronecker product: a copy of `other` for each element of `input`, scaled by it.'
def kthvalue(input: rushlight.core.tensor.Tensor, k: builtins.int, dim: builtins.int = -1, keepdim: builtins.bool = False, *, out: typing.Any = None) -> typing.Any:
    'The `k`th smallest value along `dim`, counting from 1, and where it is.'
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
def linspace(start: typing.Any, end: typing.Any, steps: builtins.int, *, dtype: rushlight.core.dtypes.dtype | None = None, out: rushlight.core.tensor.Tensor | None = None, requires_grad: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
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
def logcumsumexp(input: rushlight.core.tensor.Tensor, dim: builtins.int, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input.exp().cumsum(dim).log()`, without overflow.'
def logdet(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'The logarithms of the determinants: NaN for a negative one.'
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
def logspace(start: typing.Any, end: typing.Any, steps: builtins.int, base: builtins.float = ..., *, dtype: rushlight.core.dtypes.dtype | None = None, out: rushlight.core.tensor.Tensor | None = None, requires_grad: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    '`base` to the power of each of `linspace(start, end, steps)`.'
def logsumexp(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None, keepdim: builtins.bool = False, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`log(sum(exp(input)))` over `dim`, without overflow.'
long: rushlight.core.dtypes.dtype
def lstm(input: rushlight.core.tensor.Tensor, *args: typing.Any) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Recurrent layers, given their parameters in one list: the outputs and final states.'
def lstm_cell(input: rushlight.core.tensor.Tensor, hx: typing.Any, w_ih: rushlight.core.tensor.Tensor, w_hh: rushlight.core.tensor.Tensor, b_ih: rushlight.core.tensor.Tensor | None = None, b_hh: rushlight.core.tensor.Tensor | None = None) -> typing.Any:
    'One step of a recurrent layer: the next state.'
def lstsq(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    'Removed: use `linalg.lstsq`.'
def lt(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input < other`, for each element.'
def lu(A: rushlight.core.tensor.Tensor, pivot: builtins.bool = True, get_infos: builtins.bool = False, out: typing.Any = None) -> typing.Any:
    'The packed LU factors and the pivots, and if asked, where each has a zero pivot.'
def lu_solve(input: rushlight.core.tensor.Tensor, LU_data: rushlight.core.tensor.Tensor, LU_pivots: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'X in `AX = input`, given `linalg.lu_factor(A)`.'
def lu_unpack(LU_data: rushlight.core.tensor.Tensor, LU_pivots: rushlight.core.tensor.Tensor, unpack_data: builtins.bool = True, unpack_pivots: builtins.bool = True, *, out: typing.Any = None) -> typing.Any:
    'P, L and U, from what `linalg.lu_factor` returns. Those not asked for are empty.'
def margin_ranking_loss(input1: rushlight.core.tensor.Tensor, input2: typing.Any, target: typing.Any, margin: typing.Any = ..., reduction: typing.Any = 1) -> rushlight.core.tensor.Tensor:
    '`max(0, margin - target * (input1 - input2))`.'
def masked_fill(input: rushlight.core.tensor.Tensor, mask: rushlight.core.tensor.Tensor, value: typing.Any) -> rushlight.core.tensor.Tensor:
    'A contiguous copy of `input`, with `value` (a number or 0-dim tensor) where `mask` holds.'
def masked_scatter(input: rushlight.core.tensor.Tensor, mask: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with the elements of `source`, in order, wherever `mask` is true.'
def masked_select(input: rushlight.core.tensor.Tensor, mask: rushlight.core.tensor.Tensor, *, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
    'The elements where `mask` is true, in one dimension. The two are broadcast together.'
def matmul(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The matrix product, broadcast over leading dimensions. A vector counts as a row or column.'
def matrix_exp(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'The exponentials of square matrices.'
def matrix_power(input: rushlight.core.tensor.Tensor, n: builtins.int, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Square matrices to an integer power. A negative one is a power of the inverse.'
def matrix_rank(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    'Removed: use `linalg.matrix_rank`.'
def max(input: rushlight.core.tensor.Tensor, dim: builtins.int | rushlight.core.tensor.Tensor | None = None, keepdim: builtins.bool = False, *, other: rushlight.core.tensor.Tensor | None = None, out: typing.Any = None, **aliases: typing.Any) -> typing.Any:
    'The largest value; with `dim`, values and indices; with a tensor, `maximum`.'
def max_pool1d(input: rushlight.core.tensor.Tensor, kernel_size: builtins.int | collections.abc.Sequence[builtins.int], stride: builtins.int | collections.abc.Sequence[builtins.int] | None = None, padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1, ceil_mode: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'The maximum of each window.'
def max_pool1d_with_indices(input: rushlight.core.tensor.Tensor, kernel_size: builtins.int | collections.abc.Sequence[builtins.int], stride: builtins.int | collections.abc.Sequence[builtins.int] | None = None, padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1, ceil_mode: builtins.bool = False) -> builtins.tuple[rushlight.core.tensor.Tensor, rushlight.core.tensor.Tensor]:
    'The maximum of each window, and where it is in its sequence.'
def max_pool2d(input: rushlight.core.tensor.Tensor, kernel_size: builtins.int | collections.abc.Sequence[builtins.int], stride: builtins.int | collections.abc.Sequence[builtins.int] | None = None, padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1, ceil_mode: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'The maximum of each window.'
def max_pool3d(input: rushlight.core.tensor.Tensor, kernel_size: builtins.int | collections.abc.Sequence[builtins.int], stride: builtins.int | collections.abc.Sequence[builtins.int] | None = None, padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1, ceil_mode: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'The maximum of each window.'
def maximum(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The larger of each pair of elements, or NaN if either is.'
def mean(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'The mean over `dim`, or of everything.'
def median(input: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: typing.Any = None, **aliases: typing.Any) -> typing.Any:
    'The lower middle value; with `dim`, values and indices.'
def meshgrid(*tensors: typing.Any, indexing: builtins.str | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Views of the vectors, each stretched over the grid of them all. "xy" swaps the first two.'
def min(input: rushlight.core.tensor.Tensor, dim: builtins.int | rushlight.core.tensor.Tensor | None = None, keepdim: builtins.bool = False, *, other: rushlight.core.tensor.Tensor | None = None, out: typing.Any = None, **aliases: typing.Any) -> typing.Any:
    'The smallest value; with `dim`, values and indices; with a tensor, `minimum`.'
def minimum(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The smaller of each pair of elements, or NaN if either is.'
def mm(input: rushlight.core.tensor.Tensor, mat2: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The product of two matrices.'
def mode(input: rushlight.core.tensor.Tensor, dim: builtins.int = -1, keepdim: builtins.bool = False, *, out: typing.Any = None) -> typing.Any:
    'The smallest of the commonest values along `dim`, and where it last is.'
def moveaxis(input: rushlight.core.tensor.Tensor, source: builtins.int | collections.abc.Sequence[builtins.int], destination: builtins.int | collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
    'A view with some dimensions moved to new places, and the rest in their order.'
def movedim(input: rushlight.core.tensor.Tensor, source: builtins.int | collections.abc.Sequence[builtins.int], destination: builtins.int | collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
    'A view with some dimensions moved to new places, and the rest in their order.'
def msort(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The values, sorted along the first dimension.'
def mul(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input * other`.'
def multinomial(input: rushlight.core.tensor.Tensor, num_samples: builtins.int, replacement: builtins.bool = False, *, generator: rushlight.core.generator.Generator | None = None, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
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
def nanmean(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'The mean of the elements that are not NaN, over `dim` or in all.'
def nanmedian(input: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: typing.Any = None, **aliases: typing.Any) -> typing.Any:
    '`median` of the elements that are not NaN.'
def nanquantile(input: rushlight.core.tensor.Tensor, q: rushlight.core.tensor.Tensor | builtins.float, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, interpolation: builtins.str = 'linear', out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    '`quantile` of the elements that are not NaN.'
def nansum(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    '`sum`, taking NaN as zero.'
def narrow(input: rushlight.core.tensor.Tensor, dim: builtins.int, start: typing.Any, length: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view of `length` positions along `dim`.'
def narrow_copy(input: rushlight.core.tensor.Tensor, dim: builtins.int, start: builtins.int, length: builtins.int, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'A contiguous copy of what `narrow` would show.'
def native_batch_norm(input: rushlight.core.tensor.Tensor, weight: typing.Any, bias: typing.Any, running_mean: typing.Any, running_var: typing.Any, training: typing.Any, momentum: typing.Any, eps: typing.Any) -> typing.Any:
    '`batch_norm`, with the mean and inverse deviation of a training batch.'
def native_channel_shuffle(input: rushlight.core.tensor.Tensor, groups: builtins.int) -> rushlight.core.tensor.Tensor:
    'Split the channels into `groups` runs, and interleave those.'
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
def nonzero_static(input: rushlight.core.tensor.Tensor, *, size: builtins.int, fill_value: builtins.int = -1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`nonzero` with exactly `size` rows: the first ones, and then rows of `fill_value`.'
def norm(input: rushlight.core.tensor.Tensor, p: builtins.float | builtins.str | None = 'fro', dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, out: rushlight.core.tensor.Tensor | None = None, dtype: rushlight.core.dtypes.dtype | None = None) -> rushlight.core.tensor.Tensor:
    'The `p`-norm of the elements over `dim`, or of all. "nuc" is the nuclear norm.'
def norm_except_dim(v: rushlight.core.tensor.Tensor, pow: typing.Any = 2, dim: typing.Any = 0) -> rushlight.core.tensor.Tensor:
    'The norm of each slice along `dim`, or with -1 that of all of `v`.'
def normal(mean: rushlight.core.tensor.Tensor | builtins.float, std: rushlight.core.tensor.Tensor | builtins.float = ..., size: collections.abc.Sequence[builtins.int] | None = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'Normal numbers, of the shape that `mean` and `std` broadcast to, or of the given `size`.'
def not_equal(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input != other`, for each element.'
def nuclear_norm(input: rushlight.core.tensor.Tensor, dim: typing.Any = None, keepdim: builtins.bool = False, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The sum of the singular values of a matrix, or of those over two dimensions.'
def numel(input: rushlight.core.tensor.Tensor) -> builtins.int:
    'The number of elements.'
def ones(*shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, out: rushlight.core.tensor.Tensor | None = None, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'A tensor of ones.'
def ones_like(input: rushlight.core.tensor.Tensor, *, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
    'A tensor of ones, with the shape, layout and dtype of `input`.'
def orgqr(input: rushlight.core.tensor.Tensor, input2: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Q, from what `geqrf` returns.'
def ormqr(input: rushlight.core.tensor.Tensor, input2: rushlight.core.tensor.Tensor, input3: rushlight.core.tensor.Tensor, left: builtins.bool = True, transpose: builtins.bool = False, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The product of `input3` and Q or `Q.mH`, where Q is given as `geqrf` returns it.'
def outer(input: rushlight.core.tensor.Tensor, vec2: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The outer product of two vectors.'
def pairwise_distance(x1: rushlight.core.tensor.Tensor, x2: rushlight.core.tensor.Tensor, p: builtins.float = ..., eps: builtins.float = ..., keepdim: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'The `p`-norm of `x1 - x2 + eps`, along the last dimension.'
def pca_lowrank(A: rushlight.core.tensor.Tensor, q: builtins.int | None = None, center: builtins.bool = True, niter: builtins.int = 2) -> builtins.tuple[rushlight.core.tensor.Tensor, rushlight.core.tensor.Tensor, rushlight.core.tensor.Tensor]:
    '`svd_lowrank` of samples in rows, less their mean. V holds the principal directions.'
def pdist(input: rushlight.core.tensor.Tensor, p: builtins.float = ...) -> rushlight.core.tensor.Tensor:
    'The `p`-norm distance from each row to every later one, as a vector.'
def permute(input: rushlight.core.tensor.Tensor, *order: typing.Any, dims: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
    'A view with the dimensions in the given order.'
def permute_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `permute` would show.'
def pinverse(input: rushlight.core.tensor.Tensor, rcond: builtins.float = ...) -> rushlight.core.tensor.Tensor:
    'The pseudoinverse. Singular values up to `rcond` times the largest count as zero.'
def pixel_shuffle(input: rushlight.core.tensor.Tensor, upscale_factor: builtins.int) -> rushlight.core.tensor.Tensor:
    'Lay each run of `upscale_factor ** 2` channels out as a square of pixels.'
def pixel_unshuffle(input: rushlight.core.tensor.Tensor, downscale_factor: builtins.int) -> rushlight.core.tensor.Tensor:
    'Stack each square of pixels as `downscale_factor ** 2` channels.'
def poisson(input: rushlight.core.tensor.Tensor, generator: rushlight.core.generator.Generator | None = None) -> rushlight.core.tensor.Tensor:
    'Counts of events, where each element of `input` is the mean of one.'
def poisson_nll_loss(input: rushlight.core.tensor.Tensor, target: typing.Any, log_input: typing.Any, full: typing.Any, eps: typing.Any, reduction: typing.Any) -> rushlight.core.tensor.Tensor:
    'The negative log-likelihood of counts, given Poisson rates or their logarithms.'
def polar(abs: rushlight.core.tensor.Tensor, angle: rushlight.core.tensor.Tensor, *, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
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
def put(input: rushlight.core.tensor.Tensor, index: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor, accumulate: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with `source` written, or added, where `take` would read.'
qint32: rushlight.core.dtypes.dtype
qint8: rushlight.core.dtypes.dtype
def qr(input: rushlight.core.tensor.Tensor, some: builtins.bool = True, *, out: typing.Any = None) -> typing.Any:
    'Q with orthonormal columns and upper triangular R. Q is square unless `some`.'
def quantile(input: rushlight.core.tensor.Tensor, q: rushlight.core.tensor.Tensor | builtins.float, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, interpolation: builtins.str = 'linear', out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'The value that a fraction `q` of the elements lie below, along `dim` or of all.'
quint4x2: rushlight.core.dtypes.dtype
quint8: rushlight.core.dtypes.dtype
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
def range(start: typing.Any, end: typing.Any, step: typing.Any = 1, *, dtype: rushlight.core.dtypes.dtype | None = None, requires_grad: builtins.bool = False, out: typing.Any = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'Deprecated: `arange`, but with `end` included, and floating by default.'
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
def renorm(input: rushlight.core.tensor.Tensor, p: builtins.float, dim: builtins.int, maxnorm: builtins.float, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Scale down each slice along `dim` whose `p`-norm is above `maxnorm`, to that norm.'
def repeat_interleave(input: rushlight.core.tensor.Tensor | None = None, repeats: rushlight.core.tensor.Tensor | builtins.int | None = None, dim: builtins.int | None = None, *, output_size: builtins.int | None = None, axis: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
    'Repeat each slice along `dim`, or each element, in its place. Given counts alone, indices.'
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
def rnn_relu(input: rushlight.core.tensor.Tensor, *args: typing.Any) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Recurrent layers, given their parameters in one list: the outputs and final states.'
def rnn_relu_cell(input: rushlight.core.tensor.Tensor, hx: typing.Any, w_ih: rushlight.core.tensor.Tensor, w_hh: rushlight.core.tensor.Tensor, b_ih: rushlight.core.tensor.Tensor | None = None, b_hh: rushlight.core.tensor.Tensor | None = None) -> typing.Any:
    'One step of a recurrent layer: the next state.'
def rnn_tanh(input: rushlight.core.tensor.Tensor, *args: typing.Any) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Recurrent layers, given their parameters in one list: the outputs and final states.'
def rnn_tanh_cell(input: rushlight.core.tensor.Tensor, hx: typing.Any, w_ih: rushlight.core.tensor.Tensor, w_hh: rushlight.core.tensor.Tensor, b_ih: rushlight.core.tensor.Tensor | None = None, b_hh: rushlight.core.tensor.Tensor | None = None) -> typing.Any:
    'One step of a recurrent layer: the next state.'
def roll(input: rushlight.core.tensor.Tensor, shifts: typing.Any, dims: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'A copy shifted along `dims`, wrapping round. Without `dims` it rolls as if it were flat.'
def rot90(input: rushlight.core.tensor.Tensor, k: builtins.int = 1, dims: collections.abc.Sequence[builtins.int] = ...) -> rushlight.core.tensor.Tensor:
    'A copy turned `k` quarter turns, from the first of `dims` towards the second.'
def round(input: rushlight.core.tensor.Tensor, *, decimals: builtins.int = 0, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The nearest number with `decimals` places. Halves go to the even neighbour.'
def round_(input: rushlight.core.tensor.Tensor, *, decimals: builtins.int = 0) -> rushlight.core.tensor.Tensor:
    '`round` in place.'
def row_stack(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors along their first dimension, taking vectors as rows.'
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
def scatter(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: rushlight.core.tensor.Tensor, src: typing.Any = None, *, value: typing.Any = None, reduce: builtins.str | None = None, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with a tensor or a number written where `gather` would read.'
def scatter_add(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with `src` added where `gather` would read.'
def scatter_reduce(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor, reduce: builtins.str, *, include_self: builtins.bool = True, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`scatter`, combining what meets by "sum", "prod", "mean", "amax" or "amin".'
def searchsorted(sorted_sequence: rushlight.core.tensor.Tensor, input: typing.Any, *, out_int32: builtins.bool = False, right: builtins.bool = False, side: builtins.str | None = None, sorter: rushlight.core.tensor.Tensor | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Where each value would go along the last dimension: before its equals, or to their right.'
def select(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view of one position along `dim`, without that dimension.'
def select_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `select` would show.'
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
def slice_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `slice` would show.'
def slice_scatter(input: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor, dim: builtins.int = 0, start: builtins.int | None = None, end: builtins.int | None = None, step: builtins.int = 1) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with `src` in place of `start:end:step` along `dim`.'
def slogdet(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> typing.Any:
    'The signs of the determinants, and the logarithms of their absolute values.'
def softmax(input: rushlight.core.tensor.Tensor, dim: builtins.int, dtype: rushlight.core.dtypes.dtype | None = None, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`exp(input)`, scaled to sum to 1 along `dim`. The input is first converted to `dtype`.'
def solve(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    'Removed: use `linalg.solve`.'
def sort(input: rushlight.core.tensor.Tensor, dim: builtins.int = -1, descending: builtins.bool = False, *, stable: builtins.bool = False, axis: builtins.int | None = None, out: typing.Any = None) -> typing.Any:
    'The sorted values along `dim`, and the indices that they came from. It is always stable.'
def split(input: rushlight.core.tensor.Tensor, split_size: typing.Any = None, dim: builtins.int = 0, *, split_size_or_sections: typing.Any = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Views along `dim` of the given lengths, or of one length with a shorter last piece.'
def split_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `split` would show.'
def split_with_sizes(input: rushlight.core.tensor.Tensor, split_sizes: collections.abc.Sequence[builtins.int], dim: builtins.int = 0) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Views along `dim` of the given lengths.'
def split_with_sizes_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `split_with_sizes` would show.'
def sqrt(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The square root.'
def sqrt_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`sqrt` in place.'
def square(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input * input`.'
def square_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`square` in place.'
def squeeze(input: rushlight.core.tensor.Tensor, *dims: typing.Any, dim: typing.Any = None, axis: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'A view without the dimensions of size 1: all of them, or those among `dim`.'
def squeeze_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `squeeze` would show.'
def stack(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], dim: builtins.int = 0, *, axis: builtins.int | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors of one shape along a new dimension.'
def std(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, *, correction: builtins.float | None = None, out: typing.Any = None, **aliases: typing.Any) -> typing.Any:
    'The standard deviation over `dim`. Squares are divided by their count less `correction` (1).'
def std_mean(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, *, correction: builtins.float | None = None, **aliases: typing.Any) -> typing.Any:
    'The standard deviation and mean over `dim`. Squares are divided by their count less `correction` (1).'
def stft(input: rushlight.core.tensor.Tensor, n_fft: builtins.int, hop_length: builtins.int | None = None, win_length: builtins.int | None = None, window: rushlight.core.tensor.Tensor | None = None, center: builtins.bool = True, pad_mode: builtins.str = 'reflect', normalized: builtins.bool = False, onesided: builtins.bool | None = None, return_complex: builtins.bool | None = None, align_to_window: builtins.bool | None = None) -> rushlight.core.tensor.Tensor:
    'The spectra of overlapping frames of a signal, with shape ([batch,] frequencies, frames).'
def sub(input: rushlight.core.tensor.Tensor, other: typing.Any, *, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input - alpha * other`.'
def subtract(input: rushlight.core.tensor.Tensor, other: typing.Any, *, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input - alpha * other`.'
def sum(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'The sum over `dim`, or of everything. Integers and bools sum as int64.'
def svd(input: rushlight.core.tensor.Tensor, some: builtins.bool = True, compute_uv: builtins.bool = True, *, out: typing.Any = None) -> typing.Any:
    'U, S and V with `U @ diag(S) @ V.mH == input`. Without `compute_uv`, U and V are zeros.'
def svd_lowrank(A: rushlight.core.tensor.Tensor, q: builtins.int | None = 6, niter: builtins.int | None = 2, M: rushlight.core.tensor.Tensor | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, rushlight.core.tensor.Tensor, rushlight.core.tensor.Tensor]:
    'Estimates of U, S and V for the `q` largest singular values of `A - M`. They are random.'
def swapaxes(input: rushlight.core.tensor.Tensor, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view with two dimensions swapped.'
def swapdims(input: rushlight.core.tensor.Tensor, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view with two dimensions swapped.'
def symeig(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:
    'Removed: use `linalg.eigh`.'
def t(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'The transpose of a matrix, as a view.'
def t_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `t` would show.'
def take(input: rushlight.core.tensor.Tensor, index: rushlight.core.tensor.Tensor, *, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
    'The elements at the given positions of `input`, read as if it were flat.'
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
def tensor_split(input: rushlight.core.tensor.Tensor, indices_or_sections: typing.Any = None, dim: builtins.int = 0, *, sections: builtins.int | None = None, indices: collections.abc.Sequence[builtins.int] | None = None, tensor_indices_or_sections: rushlight.core.tensor.Tensor | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Views along `dim`: so many of nearly one length, or those between the given positions.'
def tensordot(a: rushlight.core.tensor.Tensor, b: rushlight.core.tensor.Tensor, dims: typing.Any = 2, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Sums of products over the last `dims` of `a` and the first of `b`, or two lists of them.'
def threshold(input: rushlight.core.tensor.Tensor, threshold: builtins.float, value: builtins.float, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input` where it is above `threshold`, and `value` elsewhere.'
def threshold_(input: rushlight.core.tensor.Tensor, threshold: builtins.float, value: builtins.float) -> rushlight.core.tensor.Tensor:
    '`threshold` in place.'
def tile(input: rushlight.core.tensor.Tensor, *counts: typing.Any, dims: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
    '`repeat`, with ones in front of the counts if there are too few.'
def to_dlpack(tensor: rushlight.core.tensor.Tensor) -> typing.Any:
    "A DLPack capsule on the tensor's memory, which can be consumed once."
def topk(input: rushlight.core.tensor.Tensor, k: builtins.int, dim: builtins.int = -1, largest: builtins.bool = True, sorted: builtins.bool = True, *, axis: builtins.int | None = None, out: typing.Any = None) -> typing.Any:
    'The `k` largest or smallest values along `dim`, always in order, and their indices.'
def trace(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    "The sum of a matrix's diagonal."
def transpose(input: rushlight.core.tensor.Tensor, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view with two dimensions swapped.'
def transpose_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `transpose` would show.'
def trapezoid(y: rushlight.core.tensor.Tensor, x: rushlight.core.tensor.Tensor | None = None, *, dx: typing.Any = None, dim: builtins.int = -1) -> rushlight.core.tensor.Tensor:
    'The area under `y` along `dim`, sampled at `x`, or else every `dx` (1).'
def trapz(y: rushlight.core.tensor.Tensor, x: rushlight.core.tensor.Tensor | None = None, *, dx: typing.Any = None, dim: builtins.int = -1) -> rushlight.core.tensor.Tensor:
    'The area under `y` along `dim`, sampled at `x`, or else every `dx` (1).'
def triangular_solve(input: rushlight.core.tensor.Tensor, A: rushlight.core.tensor.Tensor, upper: builtins.bool = True, transpose: builtins.bool = False, unitriangular: builtins.bool = False, *, out: typing.Any = None) -> typing.Any:
    'X in `AX = input` for one triangle of A or of its transpose, and a copy of A.'
def tril(input: rushlight.core.tensor.Tensor, diagonal: builtins.int = 0, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'A copy with zeros above a diagonal of the last two dimensions.'
def tril_indices(row: builtins.int, col: builtins.int, offset: builtins.int = 0, *, dtype: rushlight.core.dtypes.dtype | None = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'The rows and the columns of the elements on and below a diagonal of such a matrix.'
def triplet_margin_loss(anchor: rushlight.core.tensor.Tensor, positive: typing.Any, negative: typing.Any, margin: typing.Any = ..., p: typing.Any = ..., eps: typing.Any = ..., swap: typing.Any = False, reduction: typing.Any = 1) -> rushlight.core.tensor.Tensor:
    'By how much `positive` fails to be `margin` nearer to `anchor` than `negative` is.'
def triu(input: rushlight.core.tensor.Tensor, diagonal: builtins.int = 0, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'A copy with zeros below a diagonal of the last two dimensions.'
def triu_indices(row: builtins.int, col: builtins.int, offset: builtins.int = 0, *, dtype: rushlight.core.dtypes.dtype | None = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'The rows and the columns of the elements on and above a diagonal of such a matrix.'
def true_divide(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input / other`. Integers give the default floating dtype.'
def trunc(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The whole part, rounding towards zero.'
def trunc_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`trunc` in place.'
uint1: rushlight.core.dtypes.dtype
uint16: rushlight.core.dtypes.dtype
uint2: rushlight.core.dtypes.dtype
uint3: rushlight.core.dtypes.dtype
uint32: rushlight.core.dtypes.dtype
uint4: rushlight.core.dtypes.dtype
uint5: rushlight.core.dtypes.dtype
uint6: rushlight.core.dtypes.dtype
uint64: rushlight.core.dtypes.dtype
uint7: rushlight.core.dtypes.dtype
uint8: rushlight.core.dtypes.dtype
def unbind(input: rushlight.core.tensor.Tensor, dim: builtins.int = 0, *, axis: builtins.int | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'A view of each position along `dim`.'
def unbind_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `unbind` would show.'
def unflatten(input: rushlight.core.tensor.Tensor, dim: builtins.int, sizes: collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
    'Split one dimension into several.'
def unfold_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `unfold` would show.'
def unique(input: rushlight.core.tensor.Tensor, sorted: builtins.bool = True, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, dim: builtins.int | None = None) -> typing.Any:
    'The distinct elements or slices, always sorted; if asked, which each was, and counts.'
def unique_consecutive(input: rushlight.core.tensor.Tensor, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, dim: builtins.int | None = None) -> typing.Any:
    '`unique` without sorting: only runs of equal neighbours become one.'
def unravel_index(indices: rushlight.core.tensor.Tensor, shape: builtins.int | collections.abc.Sequence[builtins.int]) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'For each dimension of `shape`, the coordinates of the given flat positions.'
def unsafe_chunk(input: rushlight.core.tensor.Tensor, chunks: builtins.int, dim: builtins.int = 0, *, axis: builtins.int | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'At most `chunks` views along `dim`, all but the last of one length.'
def unsafe_split(input: rushlight.core.tensor.Tensor, split_size: typing.Any = None, dim: builtins.int = 0, *, split_size_or_sections: typing.Any = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Views along `dim` of the given lengths, or of one length with a shorter last piece.'
def unsafe_split_with_sizes(input: rushlight.core.tensor.Tensor, split_sizes: collections.abc.Sequence[builtins.int], dim: builtins.int = 0) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'Views along `dim` of the given lengths.'
def unsqueeze(input: rushlight.core.tensor.Tensor, dim: builtins.int | None = None, *, axis: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
    'A view with a new dimension of size 1.'
def unsqueeze_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `unsqueeze` would show.'
def vander(x: rushlight.core.tensor.Tensor, N: builtins.int | None = None, increasing: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'The matrix whose columns are the first `N` powers of a vector, the highest first.'
def var(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, *, correction: builtins.float | None = None, out: typing.Any = None, **aliases: typing.Any) -> typing.Any:
    'The variance over `dim`. Squares are divided by their count less `correction` (1).'
def var_mean(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, *, correction: builtins.float | None = None, **aliases: typing.Any) -> typing.Any:
    'The variance and mean over `dim`. Squares are divided by their count less `correction` (1).'
def vdot(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inner product of two vectors, with the first conjugated.'
def view_as_complex(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A view with each pair in the last dimension as one complex number.'
def view_as_complex_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `view_as_complex` would show.'
def view_as_real(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A view with each complex number as a pair in a new last dimension.'
def view_as_real_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `view_as_real` would show.'
def view_copy(input: rushlight.core.tensor.Tensor, *args: typing.Any, out: typing.Any = None, **kwargs: typing.Any) -> typing.Any:
    'A contiguous copy of what `view` would show.'
def vsplit(input: rushlight.core.tensor.Tensor, *indices_or_sections: typing.Any, sections: builtins.int | None = None, indices: collections.abc.Sequence[builtins.int] | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    '`tensor_split` along the first dimension. Sections must be of one length.'
def vstack(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors along their first dimension, taking vectors as rows.'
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
