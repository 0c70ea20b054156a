# Written by `make stubs`. Do not edit.
# mypy: ignore-errors
# ruff: noqa
# fmt: off
import builtins
import collections.abc
import numpy
import rushlight.core.devices
import rushlight.core.dtypes
import rushlight.core.graph
import rushlight.core.tensor
import typing

class TensorMethods:
    @builtins.property
    def T(self) -> rushlight.core.tensor.Tensor:
        'A view with the dimensions reversed.'
    def __add__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __eq__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __ge__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __gt__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __iadd__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __imul__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __isub__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __itruediv__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __le__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __lt__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __matmul__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __mul__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __ne__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __neg__(self) -> rushlight.core.tensor.Tensor:
        '`-input`.'
    def __radd__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rmatmul__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rmul__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rsub__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rtruediv__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __sub__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __truediv__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    @builtins.property
    def _base(self) -> rushlight.core.tensor.Tensor | None: ...
    @builtins.property
    def _grad(self) -> rushlight.core.tensor.Tensor | None:
        'The gradient that backward passes have accumulated here.'
    @_grad.setter
    def _grad(self, value: typing.Any) -> None: ...
    def _is_view(self) -> builtins.bool: ...
    def add(self, other: typing.Any, *, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`input + alpha * other`.'
    def add_(self, other: typing.Any, *, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`add` in place.'
    def addcdiv(self, tensor1: typing.Any, tensor2: typing.Any, *, value: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`input + value * tensor1 / tensor2`.'
    def addcdiv_(self, tensor1: typing.Any, tensor2: typing.Any, *, value: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`addcdiv` in place.'
    def addcmul(self, tensor1: typing.Any, tensor2: typing.Any, *, value: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`input + value * tensor1 * tensor2`.'
    def addcmul_(self, tensor1: typing.Any, tensor2: typing.Any, *, value: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`addcmul` in place.'
    def addmm(self, mat1: rushlight.core.tensor.Tensor, mat2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`beta * input + alpha * (mat1 @ mat2)`.'
    def addmm_(self, mat1: rushlight.core.tensor.Tensor, mat2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`addmm` in place.'
    def backward(self, gradient: rushlight.core.tensor.Tensor | None = None, retain_graph: builtins.bool | None = None, create_graph: builtins.bool = False, inputs: rushlight.core.tensor.Tensor | collections.abc.Sequence[rushlight.core.tensor.Tensor] | None = None) -> None:
        'Add the gradient of this tensor to the `grad` of each leaf that it came from.'
    def bfloat16(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.bfloat16)`.'
    def bmm(self, mat2: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The products of two equal batches of matrices.'
    def bool(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.bool)`.'
    def broadcast_to(self, size: collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
        '`input.expand(size)`.'
    def byte(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.uint8)`.'
    def cdouble(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.complex128)`.'
    def cfloat(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.complex64)`.'
    def chalf(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.complex32)`.'
    def char(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.int8)`.'
    def chunk(self, chunks: builtins.int, dim: builtins.int = 0) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        'At most `chunks` views along `dim`, all but the last of one length.'
    def clone(self, *, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        'A copy that gradients flow through.'
    def contiguous(self, memory_format: rushlight.core.devices.memory_format = ...) -> rushlight.core.tensor.Tensor:
        'This tensor if it is dense in `memory_format`, and otherwise a copy that is.'
    def copy_(self, src: typing.Any, non_blocking: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'Overwrite this tensor with `src`, broadcast and converted.'
    def cos(self) -> rushlight.core.tensor.Tensor:
        'The cosine.'
    def cos_(self) -> rushlight.core.tensor.Tensor:
        '`cos` in place.'
    def cpu(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        "`to('cpu')`."
    def cuda(self, *args: typing.Any, **kwargs: typing.Any) -> rushlight.core.tensor.Tensor:
        'Raises: there is no CUDA device.'
    def detach(self) -> rushlight.core.tensor.Tensor:
        'A tensor with the same memory and version, and no history.'
    def detach_(self) -> rushlight.core.tensor.Tensor:
        "Forget this tensor's history, making it a leaf that requires no gradient."
    def div(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input / other`. Integers give the default floating dtype.'
    def div_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`div` in place.'
    def divide(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input / other`. Integers give the default floating dtype.'
    def divide_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`div` in place.'
    def dot(self, tensor: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The inner product of two vectors.'
    def double(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.float64)`.'
    def eq(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input == other`, for each element.'
    def eq_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`eq` in place.'
    def equal(self, other: rushlight.core.tensor.Tensor) -> builtins.bool:
        'Whether two tensors have the same shape and elements.'
    def exp(self) -> rushlight.core.tensor.Tensor:
        'e to the power of each element.'
    def exp_(self) -> rushlight.core.tensor.Tensor:
        '`exp` in place.'
    def expand(self, *shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
        'A view that repeats dimensions of size 1. A size of -1 is left as it is.'
    def expand_as(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        '`expand(other.shape)`.'
    def fill_(self, value: typing.Any) -> rushlight.core.tensor.Tensor:
        'Set every element to `value`, a number or a 0-dim tensor.'
    def flatten(self, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> rushlight.core.tensor.Tensor:
        'Merge the dimensions from `start_dim` to `end_dim`.'
    def float(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.float32)`.'
    def ge(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input >= other`, for each element.'
    def ge_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`ge` in place.'
    def ger(self, vec2: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The outer product of two vectors.'
    @builtins.property
    def grad(self) -> rushlight.core.tensor.Tensor | None:
        'The gradient that backward passes have accumulated here.'
    @grad.setter
    def grad(self, value: typing.Any) -> None: ...
    @builtins.property
    def grad_fn(self) -> rushlight.core.graph.Node | None:
        'The node that sends gradients back from this tensor; None for a leaf.'
    def greater(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input > other`, for each element.'
    def greater_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`gt` in place.'
    def greater_equal(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input >= other`, for each element.'
    def greater_equal_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`ge` in place.'
    def gt(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input > other`, for each element.'
    def gt_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`gt` in place.'
    def half(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.float16)`.'
    def int(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.int32)`.'
    def is_complex(self) -> builtins.bool:
        'Whether the dtype is complex.'
    def is_floating_point(self) -> builtins.bool:
        'Whether the dtype is a real floating one.'
    @builtins.property
    def is_leaf(self) -> builtins.bool:
        'Whether this tensor has no history.'
    def item(self) -> typing.Any:
        'The only element, as a Python number.'
    def le(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input <= other`, for each element.'
    def le_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`le` in place.'
    def lerp(self, end: typing.Any, weight: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input + weight * (end - input)`.'
    def lerp_(self, end: typing.Any, weight: typing.Any) -> rushlight.core.tensor.Tensor:
        '`lerp` in place.'
    def less(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input < other`, for each element.'
    def less_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`lt` in place.'
    def less_equal(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input <= other`, for each element.'
    def less_equal_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`le` in place.'
    def log(self) -> rushlight.core.tensor.Tensor:
        'The natural logarithm.'
    def log_(self) -> rushlight.core.tensor.Tensor:
        '`log` in place.'
    def long(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.int64)`.'
    def lt(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input < other`, for each element.'
    def lt_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`lt` in place.'
    @builtins.property
    def mT(self) -> rushlight.core.tensor.Tensor:
        'A view with the last two dimensions swapped.'
    def masked_fill(self, mask: rushlight.core.tensor.Tensor, value: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input` with `value`, a number or a 0-dim tensor, wherever `mask` holds.'
    def masked_fill_(self, mask: rushlight.core.tensor.Tensor, value: typing.Any) -> rushlight.core.tensor.Tensor:
        '`masked_fill` in place.'
    def matmul(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The matrix product, broadcast over leading dimensions. A vector counts as a row or column.'
    def mean(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'The mean over `dim`, or of everything.'
    def mm(self, mat2: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The product of two matrices.'
    def moveaxis(self, source: builtins.int | collections.abc.Sequence[builtins.int], destination: builtins.int | collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
        'A view with some dimensions moved to new places, and the rest in their order.'
    def movedim(self, source: builtins.int | collections.abc.Sequence[builtins.int], destination: builtins.int | collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
        'A view with some dimensions moved to new places, and the rest in their order.'
    def mul(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input * other`.'
    def mul_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`mul` in place.'
    def multiply(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input * other`.'
    def multiply_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`mul` in place.'
    def mv(self, vec: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The product of a matrix and a vector.'
    def narrow(self, dim: builtins.int, start: typing.Any, length: builtins.int) -> rushlight.core.tensor.Tensor:
        'A view of `length` positions along `dim`.'
    def ne(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input != other`, for each element.'
    def ne_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`ne` in place.'
    def neg(self) -> rushlight.core.tensor.Tensor:
        '`-input`.'
    def neg_(self) -> rushlight.core.tensor.Tensor:
        '`neg` in place.'
    def negative(self) -> rushlight.core.tensor.Tensor:
        '`-input`.'
    def negative_(self) -> rushlight.core.tensor.Tensor:
        '`neg` in place.'
    def new_empty(self, *shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'An uninitialised tensor, with the dtype and device of this one.'
    def new_empty_strided(self, size: collections.abc.Sequence[builtins.int], stride: collections.abc.Sequence[builtins.int], *, requires_grad: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
        '`empty_strided`, with the dtype and device of this tensor.'
    def new_full(self, size: collections.abc.Sequence[builtins.int], fill_value: typing.Any, *, requires_grad: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
        '`full`, with the dtype and device of this tensor.'
    def new_ones(self, *shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'A tensor of ones, with the dtype and device of this one.'
    def new_zeros(self, *shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'A tensor of zeros, with the dtype and device of this one.'
    def not_equal(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input != other`, for each element.'
    def not_equal_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`ne` in place.'
    def numpy(self, *, force: builtins.bool = False) -> numpy.ndarray:
        'An array on the same memory.'
    def outer(self, vec2: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The outer product of two vectors.'
    @builtins.property
    def output_nr(self) -> builtins.int:
        'Which result of `grad_fn` this tensor is.'
    def permute(self, *order: typing.Any, dims: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
        'A view with the dimensions in the given order.'
    def ravel(self) -> rushlight.core.tensor.Tensor:
        'A contiguous 1-dim tensor of all the elements.'
    def reciprocal(self) -> rushlight.core.tensor.Tensor:
        '`1 / input`.'
    def reciprocal_(self) -> rushlight.core.tensor.Tensor:
        '`reciprocal` in place.'
    def register_hook(self, hook: collections.abc.Callable[[rushlight.core.tensor.Tensor], rushlight.core.tensor.Tensor | None]) -> rushlight.core.graph.RemovableHandle:
        "Call `hook(grad)` whenever this tensor's gradient is computed. It may return another."
    def register_post_accumulate_grad_hook(self, hook: collections.abc.Callable[[rushlight.core.tensor.Tensor], None]) -> rushlight.core.graph.RemovableHandle:
        "Call `hook(tensor)` each time a backward pass has updated this leaf's `grad`."
    def relu(self) -> rushlight.core.tensor.Tensor:
        '`max(input, 0)`.'
    def relu_(self) -> rushlight.core.tensor.Tensor:
        '`relu` in place.'
    @builtins.property
    def requires_grad(self) -> builtins.bool:
        'Whether gradients are computed for this tensor.'
    @requires_grad.setter
    def requires_grad(self, value: typing.Any) -> None: ...
    def requires_grad_(self, requires_grad: builtins.bool = True) -> rushlight.core.tensor.Tensor:
        'Set `requires_grad`, and return this tensor.'
    def reshape(self, *size: typing.Any, shape: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
        'The same elements with another shape: a view if the strides allow it, or else a copy.'
    def reshape_as(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        '`reshape(other.shape)`.'
    def retain_grad(self) -> None:
        'Have backward passes fill `grad`, although this tensor is not a leaf.'
    @builtins.property
    def retains_grad(self) -> builtins.bool:
        'Whether this tensor keeps its gradient although it is not a leaf.'
    def rsqrt(self) -> rushlight.core.tensor.Tensor:
        '`1 / sqrt(input)`.'
    def rsqrt_(self) -> rushlight.core.tensor.Tensor:
        '`rsqrt` in place.'
    def select(self, dim: builtins.int, index: builtins.int) -> rushlight.core.tensor.Tensor:
        'A view of one position along `dim`, without that dimension.'
    def select_scatter(self, src: rushlight.core.tensor.Tensor, dim: builtins.int, index: builtins.int) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with `src` in place of `input.select(dim, index)`.'
    def short(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.int16)`.'
    def sigmoid(self) -> rushlight.core.tensor.Tensor:
        '`1 / (1 + exp(-input))`.'
    def sigmoid_(self) -> rushlight.core.tensor.Tensor:
        '`sigmoid` in place.'
    def sin(self) -> rushlight.core.tensor.Tensor:
        'The sine.'
    def sin_(self) -> rushlight.core.tensor.Tensor:
        '`sin` in place.'
    def slice_scatter(self, src: rushlight.core.tensor.Tensor, dim: builtins.int = 0, start: builtins.int | None = None, end: builtins.int | None = None, step: builtins.int = 1) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with `src` in place of `start:end:step` along `dim`.'
    def split(self, split_size: builtins.int | collections.abc.Sequence[builtins.int], dim: builtins.int = 0) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        'Views along `dim` of the given lengths, or of one length with a shorter last piece.'
    def split_with_sizes(self, split_size: builtins.int | collections.abc.Sequence[builtins.int], dim: builtins.int = 0) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        'Views along `dim` of the given lengths, or of one length with a shorter last piece.'
    def sqrt(self) -> rushlight.core.tensor.Tensor:
        'The square root.'
    def sqrt_(self) -> rushlight.core.tensor.Tensor:
        '`sqrt` in place.'
    def square(self) -> rushlight.core.tensor.Tensor:
        '`input * input`.'
    def squeeze(self, *dims: typing.Any, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
        'A view without the dimensions of size 1: all of them, or those among `dim`.'
    def sub(self, other: typing.Any, *, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`input - alpha * other`.'
    def sub_(self, other: typing.Any, *, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`sub` in place.'
    def subtract(self, other: typing.Any, *, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`input - alpha * other`.'
    def subtract_(self, other: typing.Any, *, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`sub` in place.'
    def sum(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'The sum over `dim`, or of everything. Integers and bools sum as int64.'
    def sum_to_size(self, *shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
        'Undo a broadcast from `size` by summing.'
    def swapaxes(self, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
        'A view with two dimensions swapped.'
    def swapdims(self, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
        'A view with two dimensions swapped.'
    def t(self) -> rushlight.core.tensor.Tensor:
        'The transpose of a matrix, as a view.'
    def tanh(self) -> rushlight.core.tensor.Tensor:
        'The hyperbolic tangent.'
    def tanh_(self) -> rushlight.core.tensor.Tensor:
        '`tanh` in place.'
    def to(self, *args: typing.Any, **kwargs: typing.Any) -> rushlight.core.tensor.Tensor:
        'This tensor with another dtype, device or memory format; itself if nothing changes.'
    def transpose(self, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
        'A view with two dimensions swapped.'
    def true_divide(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input / other`. Integers give the default floating dtype.'
    def true_divide_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`div` in place.'
    def type_as(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        '`to(other)`.'
    def unbind(self, dim: builtins.int = 0) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        'A view of each position along `dim`.'
    def unflatten(self, dim: builtins.int, sizes: collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
        'Split one dimension into several.'
    def unsqueeze(self, dim: builtins.int) -> rushlight.core.tensor.Tensor:
        'A view with a new dimension of size 1.'
    def view(self, *shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, dtype: rushlight.core.dtypes.dtype | None = None) -> rushlight.core.tensor.Tensor:
        'The same elements with another shape, or the same bytes as another dtype.'
    def view_as(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        '`view(other.shape)`.'
    def where(self, condition: rushlight.core.tensor.Tensor, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'This tensor where `condition` holds, and `other` elsewhere.'
    def zero_(self) -> rushlight.core.tensor.Tensor:
        'Set every element to zero.'
