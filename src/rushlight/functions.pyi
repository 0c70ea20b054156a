# Written by `make stubs`. Do not edit.
# mypy: ignore-errors
# ruff: noqa
# fmt: off
import builtins
import collections.abc
import rushlight.core.devices
import rushlight.core.dtypes
import rushlight.core.tensor
import typing

__all__ = ['add', 'addcdiv', 'addcmul', 'addmm', 'arange', 'bfloat16', 'bmm', 'bool', 'broadcast_to', 'cat', 'cdouble', 'cfloat', 'chalf', 'chunk', 'clone', 'complex128', 'complex32', 'complex64', 'concat', 'concatenate', 'cos', 'cos_', 'detach', 'div', 'divide', 'dot', 'double', 'empty', 'empty_like', 'empty_strided', 'eq', 'equal', 'exp', 'exp_', 'eye', 'fill_', 'flatten', 'float', 'float16', 'float32', 'float64', 'float8_e4m3fn', 'float8_e4m3fnuz', 'float8_e5m2', 'float8_e5m2fnuz', 'float8_e8m0fnu', 'full', 'full_like', 'ge', 'ger', 'greater', 'greater_equal', 'gt', 'half', 'int', 'int16', 'int32', 'int64', 'int8', 'is_complex', 'is_floating_point', 'le', 'lerp', 'less', 'less_equal', 'linspace', 'log', 'log_', 'long', 'lt', 'masked_fill', 'matmul', 'mean', 'mm', 'moveaxis', 'movedim', 'mul', 'multiply', 'mv', 'narrow', 'ne', 'neg', 'neg_', 'negative', 'negative_', 'not_equal', 'ones', 'ones_like', 'outer', 'permute', 'ravel', 'reciprocal', 'reciprocal_', 'relu', 'relu_', 'reshape', 'rsqrt', 'rsqrt_', 'select', 'select_scatter', 'short', 'sigmoid', 'sigmoid_', 'sin', 'sin_', 'slice_scatter', 'split', 'split_with_sizes', 'sqrt', 'sqrt_', 'square', 'squeeze', 'stack', 'sub', 'subtract', 'sum', 'swapaxes', 'swapdims', 't', 'tanh', 'tanh_', 'tensor', 'transpose', 'true_divide', 'uint16', 'uint32', 'uint64', 'uint8', 'unbind', 'unflatten', 'unsqueeze', 'where', 'zero_', 'zeros', 'zeros_like']

def add(input: rushlight.core.tensor.Tensor, other: typing.Any, *, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input + alpha * other`.'
def addcdiv(input: rushlight.core.tensor.Tensor, tensor1: typing.Any, tensor2: typing.Any, *, value: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input + value * tensor1 / tensor2`.'
def addcmul(input: rushlight.core.tensor.Tensor, tensor1: typing.Any, tensor2: typing.Any, *, value: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input + value * tensor1 * tensor2`.'
def addmm(input: rushlight.core.tensor.Tensor, mat1: rushlight.core.tensor.Tensor, mat2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`beta * input + alpha * (mat1 @ mat2)`.'
def arange(start: typing.Any = 0, end: typing.Any = None, step: typing.Any = 1, *, requires_grad: builtins.bool = False, out: typing.Any = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'The values from `start`, `step` apart, that come before `end`.'
bfloat16: rushlight.core.dtypes.dtype
def bmm(input: rushlight.core.tensor.Tensor, mat2: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The products of two equal batches of matrices.'
bool: rushlight.core.dtypes.dtype
def broadcast_to(input: rushlight.core.tensor.Tensor, size: collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
    '`input.expand(size)`.'
def cat(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], dim: builtins.int = 0, *, axis: builtins.int | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors along a dimension that they already have.'
cdouble: rushlight.core.dtypes.dtype
cfloat: rushlight.core.dtypes.dtype
chalf: rushlight.core.dtypes.dtype
def chunk(input: rushlight.core.tensor.Tensor, chunks: builtins.int, dim: builtins.int = 0) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
    'At most `chunks` views along `dim`, all but the last of one length.'
def clone(input: rushlight.core.tensor.Tensor, *, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
    'A copy that gradients flow through.'
complex128: rushlight.core.dtypes.dtype
complex32: rushlight.core.dtypes.dtype
complex64: rushlight.core.dtypes.dtype
def concat(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], dim: builtins.int = 0, *, axis: builtins.int | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors along a dimension that they already have.'
def concatenate(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], dim: builtins.int = 0, *, axis: builtins.int | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors along a dimension that they already have.'
def cos(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The cosine.'
def cos_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`cos` in place.'
def detach(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A tensor with the same memory and version, and no history.'
def div(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input / other`. Integers give the default floating dtype.'
def divide(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input / other`. Integers give the default floating dtype.'
def dot(input: rushlight.core.tensor.Tensor, tensor: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The inner product of two vectors.'
double: rushlight.core.dtypes.dtype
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
def exp(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'e to the power of each element.'
def exp_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`exp` in place.'
def eye(n: builtins.int, m: builtins.int | None = None, *, dtype: rushlight.core.dtypes.dtype | None = None, requires_grad: builtins.bool = False, out: typing.Any = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'An `n` by `m` matrix with ones on its diagonal.'
def fill_(input: rushlight.core.tensor.Tensor, value: typing.Any) -> rushlight.core.tensor.Tensor:
    'Set every element to `value`, a number or a 0-dim tensor.'
def flatten(input: rushlight.core.tensor.Tensor, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> rushlight.core.tensor.Tensor:
    'Merge the dimensions from `start_dim` to `end_dim`.'
float: rushlight.core.dtypes.dtype
float16: rushlight.core.dtypes.dtype
float32: rushlight.core.dtypes.dtype
float64: rushlight.core.dtypes.dtype
float8_e4m3fn: rushlight.core.dtypes.dtype
float8_e4m3fnuz: rushlight.core.dtypes.dtype
float8_e5m2: rushlight.core.dtypes.dtype
float8_e5m2fnuz: rushlight.core.dtypes.dtype
float8_e8m0fnu: rushlight.core.dtypes.dtype
def full(size: collections.abc.Sequence[builtins.int], fill_value: typing.Any, *, requires_grad: builtins.bool = False, out: typing.Any = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'A tensor that holds `fill_value` everywhere.'
def full_like(input: rushlight.core.tensor.Tensor, fill_value: typing.Any, *, requires_grad: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    '`full`, with the shape, layout and dtype of `input`.'
def ge(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input >= other`, for each element.'
def ger(input: rushlight.core.tensor.Tensor, vec2: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The outer product of two vectors.'
def greater(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input > other`, for each element.'
def greater_equal(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input >= other`, for each element.'
def gt(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input > other`, for each element.'
half: rushlight.core.dtypes.dtype
int: rushlight.core.dtypes.dtype
int16: rushlight.core.dtypes.dtype
int32: rushlight.core.dtypes.dtype
int64: rushlight.core.dtypes.dtype
int8: rushlight.core.dtypes.dtype
def is_complex(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether the dtype is complex.'
def is_floating_point(input: rushlight.core.tensor.Tensor) -> builtins.bool:
    'Whether the dtype is a real floating one.'
def le(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input <= other`, for each element.'
def lerp(input: rushlight.core.tensor.Tensor, end: typing.Any, weight: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input + weight * (end - input)`.'
def less(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input < other`, for each element.'
def less_equal(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input <= other`, for each element.'
def linspace(start: typing.Any, end: typing.Any, steps: builtins.int, *, dtype: rushlight.core.dtypes.dtype | None = None, requires_grad: builtins.bool = False, out: typing.Any = None, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    '`steps` evenly spaced values from `start` to `end`, both included.'
def log(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The natural logarithm.'
def log_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`log` in place.'
long: rushlight.core.dtypes.dtype
def lt(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input < other`, for each element.'
def masked_fill(input: rushlight.core.tensor.Tensor, mask: rushlight.core.tensor.Tensor, value: typing.Any) -> rushlight.core.tensor.Tensor:
    '`input` with `value`, a number or a 0-dim tensor, wherever `mask` holds.'
def matmul(input: rushlight.core.tensor.Tensor, other: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The matrix product, broadcast over leading dimensions. A vector counts as a row or column.'
def mean(input: rushlight.core.tensor.Tensor, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
    'The mean over `dim`, or of everything.'
def mm(input: rushlight.core.tensor.Tensor, mat2: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The product of two matrices.'
def moveaxis(input: rushlight.core.tensor.Tensor, source: builtins.int | collections.abc.Sequence[builtins.int], destination: builtins.int | collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
    'A view with some dimensions moved to new places, and the rest in their order.'
def movedim(input: rushlight.core.tensor.Tensor, source: builtins.int | collections.abc.Sequence[builtins.int], destination: builtins.int | collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
    'A view with some dimensions moved to new places, and the rest in their order.'
def mul(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input * other`.'
def multiply(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input * other`.'
def mv(input: rushlight.core.tensor.Tensor, vec: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The product of a matrix and a vector.'
def narrow(input: rushlight.core.tensor.Tensor, dim: builtins.int, start: typing.Any, length: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view of `length` positions along `dim`.'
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
def not_equal(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input != other`, for each element.'
def ones(*shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, out: rushlight.core.tensor.Tensor | None = None, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'A tensor of ones.'
def ones_like(input: rushlight.core.tensor.Tensor, *, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
    'A tensor of ones, with the shape, layout and dtype of `input`.'
def outer(input: rushlight.core.tensor.Tensor, vec2: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The outer product of two vectors.'
def permute(input: rushlight.core.tensor.Tensor, *order: typing.Any, dims: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
    'A view with the dimensions in the given order.'
def ravel(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'A contiguous 1-dim tensor of all the elements.'
def reciprocal(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`1 / input`.'
def reciprocal_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`reciprocal` in place.'
def relu(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`max(input, 0)`.'
def relu_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`relu` in place.'
def reshape(input: rushlight.core.tensor.Tensor, *size: typing.Any, shape: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
    'The same elements with another shape: a view if the strides allow it, or else a copy.'
def rsqrt(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`1 / sqrt(input)`.'
def rsqrt_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`rsqrt` in place.'
def select(input: rushlight.core.tensor.Tensor, dim: builtins.int, index: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view of one position along `dim`, without that dimension.'
def select_scatter(input: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor, dim: builtins.int, index: builtins.int) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with `src` in place of `input.select(dim, index)`.'
short: rushlight.core.dtypes.dtype
def sigmoid(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`1 / (1 + exp(-input))`.'
def sigmoid_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`sigmoid` in place.'
def sin(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The sine.'
def sin_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`sin` in place.'
def slice_scatter(input: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor, dim: builtins.int = 0, start: builtins.int | None = None, end: builtins.int | None = None, step: builtins.int = 1) -> rushlight.core.tensor.Tensor:
    'A copy of `input` with `src` in place of `start:end:step` along `dim`.'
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
def squeeze(input: rushlight.core.tensor.Tensor, *dims: typing.Any, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
    'A view without the dimensions of size 1: all of them, or those among `dim`.'
def stack(tensors: collections.abc.Sequence[rushlight.core.tensor.Tensor], dim: builtins.int = 0, *, axis: builtins.int | None = None, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'Join tensors of one shape along a new dimension.'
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
def tanh(input: rushlight.core.tensor.Tensor, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    'The hyperbolic tangent.'
def tanh_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    '`tanh` in place.'
def tensor(data: typing.Any, *, dtype: rushlight.core.dtypes.dtype | None = None, requires_grad: builtins.bool = False) -> rushlight.core.tensor.Tensor:
    'A copy of `data`.'
def transpose(input: rushlight.core.tensor.Tensor, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
    'A view with two dimensions swapped.'
def true_divide(input: rushlight.core.tensor.Tensor, other: typing.Any, *, out: typing.Any = None) -> rushlight.core.tensor.Tensor:
    '`input / other`. Integers give the default floating dtype.'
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
def where(condition: rushlight.core.tensor.Tensor, input: typing.Any = None, other: typing.Any = None, *, out: typing.Any = None) -> typing.Any:
    '`input` where `condition` holds and `other` elsewhere; alone, the indices where it holds.'
def zero_(input: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
    'Set every element to zero.'
def zeros(*shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, out: rushlight.core.tensor.Tensor | None = None, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
    'A tensor of zeros.'
def zeros_like(input: rushlight.core.tensor.Tensor, *, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
    'A tensor of zeros, with the shape, layout and dtype of `input`.'
