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
import rushlight.core.graph
import rushlight.core.storage
import rushlight.core.tensor
import typing

class TensorMethods:
    @builtins.property
    def H(self) -> rushlight.core.tensor.Tensor:
        'The conjugate transpose of a matrix. For a real one it is a view.'
    @builtins.property
    def T(self) -> rushlight.core.tensor.Tensor:
        'A view with the dimensions reversed.'
    def __abs__(self) -> rushlight.core.tensor.Tensor:
        'The absolute value, which is real for complex numbers.'
    def __add__(self, other: typing.Any) -> typing.Any: ...
    def __and__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __array__(self, dtype: typing.Any = None, copy: builtins.bool | None = None) -> numpy.ndarray: ...
    def __array_wrap__(self, array: typing.Any, context: typing.Any = None, return_scalar: builtins.bool = False) -> typing.Any: ...
    def __bool__(self) -> builtins.bool:
        'Whether the only element is not zero.'
    def __complex__(self) -> builtins.complex: ...
    def __contains__(self, element: typing.Any) -> builtins.bool: ...
    def __deepcopy__(self, memo: builtins.dict[builtins.int, typing.Any]) -> rushlight.core.tensor.Tensor: ...
    def __delitem__(self, key: typing.Any) -> None:
        "Raises: a tensor's elements cannot be removed."
    def __div__(self, other: typing.Any) -> typing.Any: ...
    def __dlpack__(self, *, stream: typing.Any = None, max_version: builtins.tuple[builtins.int, builtins.int] | None = None, dl_device: builtins.tuple[builtins.int, builtins.int] | None = None, copy: builtins.bool | None = None) -> typing.Any: ...
    def __dlpack_device__(self) -> builtins.tuple[builtins.int, builtins.int]: ...
    def __eq__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __float__(self) -> builtins.float: ...
    def __floordiv__(self, other: typing.Any) -> typing.Any: ...
    def __format__(self, format_spec: builtins.str) -> builtins.str: ...
    def __ge__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __getitem__(self, key: typing.Any) -> rushlight.core.tensor.Tensor:
        'A view if `key` holds only integers, slices, None and Ellipsis, and otherwise a copy.'
    def __getstate__(self) -> typing.Any:
        'What users have set on this tensor, in the form that `pickle` restores.'
    def __gt__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __iadd__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __iand__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __idiv__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __ifloordiv__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __ilshift__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __imod__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __imul__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __index__(self) -> builtins.int: ...
    def __int__(self) -> builtins.int: ...
    def __invert__(self) -> rushlight.core.tensor.Tensor:
        '`~input`.'
    def __ior__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __ipow__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __irshift__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __isub__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __iter__(self) -> collections.abc.Iterator[rushlight.core.tensor.Tensor]: ...
    def __itruediv__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __ixor__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __le__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __len__(self) -> builtins.int: ...
    def __lshift__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __lt__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __matmul__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __mod__(self, other: typing.Any) -> typing.Any: ...
    def __mul__(self, other: typing.Any) -> typing.Any: ...
    def __ne__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __neg__(self) -> rushlight.core.tensor.Tensor:
        '`-input`.'
    __new__: typing.Any
    def __or__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __pos__(self) -> rushlight.core.tensor.Tensor:
        '`input` itself.'
    def __pow__(self, other: typing.Any) -> typing.Any: ...
    def __radd__(self, other: typing.Any) -> typing.Any: ...
    def __rand__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rdiv__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __reduce_ex__(self, protocol: typing.Any) -> builtins.tuple[typing.Any, ...]: ...
    def __repr__(self, *, tensor_contents: builtins.str | None = None) -> builtins.str: ...
    def __reversed__(self) -> rushlight.core.tensor.Tensor: ...
    def __rfloordiv__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rlshift__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rmatmul__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rmod__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rmul__(self, other: typing.Any) -> typing.Any: ...
    def __ror__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rpow__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rrshift__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rshift__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rsub__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rtruediv__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __rxor__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    def __setitem__(self, key: typing.Any, value: typing.Any) -> None:
        'Overwrite the elements that `key` picks with a number, or with a tensor, broadcast.'
    def __sub__(self, other: typing.Any) -> typing.Any: ...
    def __truediv__(self, other: typing.Any) -> typing.Any: ...
    def __xor__(self, other: typing.Any) -> rushlight.core.tensor.Tensor: ...
    @builtins.property
    def _base(self) -> rushlight.core.tensor.Tensor | None: ...
    @builtins.property
    def _grad(self) -> rushlight.core.tensor.Tensor | None:
        'The gradient that backward passes have accumulated here.'
    @_grad.setter
    def _grad(self, value: typing.Any) -> None: ...
    def _is_view(self) -> builtins.bool: ...
    _make_subclass: typing.Any
    _make_wrapper_subclass: typing.Any
    def abs(self) -> rushlight.core.tensor.Tensor:
        'The absolute value, which is real for complex numbers.'
    def abs_(self) -> rushlight.core.tensor.Tensor:
        '`abs` in place.'
    def absolute(self) -> rushlight.core.tensor.Tensor:
        'The absolute value, which is real for complex numbers.'
    def absolute_(self) -> rushlight.core.tensor.Tensor:
        '`abs` in place.'
    def acos(self) -> rushlight.core.tensor.Tensor:
        'The inverse cosine.'
    def acos_(self) -> rushlight.core.tensor.Tensor:
        '`acos` in place.'
    def acosh(self) -> rushlight.core.tensor.Tensor:
        'The inverse hyperbolic cosine.'
    def acosh_(self) -> rushlight.core.tensor.Tensor:
        '`acosh` in place.'
    def add(self, other: typing.Any, *, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`input + alpha * other`.'
    def add_(self, other: typing.Any, *, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`add` in place.'
    def addbmm(self, batch1: rushlight.core.tensor.Tensor, batch2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`beta * input + alpha * bmm(batch1, batch2).sum(0)`.'
    def addbmm_(self, batch1: rushlight.core.tensor.Tensor, batch2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`addbmm` in place.'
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
    def addmv(self, mat: rushlight.core.tensor.Tensor, vec: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`beta * input + alpha * mv(mat, vec)`.'
    def addmv_(self, mat: rushlight.core.tensor.Tensor, vec: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`addmv` in place.'
    def addr(self, vec1: rushlight.core.tensor.Tensor, vec2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`beta * input + alpha * outer(vec1, vec2)`.'
    def addr_(self, vec1: rushlight.core.tensor.Tensor, vec2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`addr` in place.'
    def adjoint(self) -> rushlight.core.tensor.Tensor:
        'The conjugate transpose of the last two dimensions.'
    def all(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'Whether every element is nonzero, over `dim` or in all.'
    def allclose(self, other: rushlight.core.tensor.Tensor, rtol: builtins.float = ..., atol: builtins.float = ..., equal_nan: builtins.bool = False) -> builtins.bool:
        'Whether `isclose` holds for every element.'
    def amax(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = ..., keepdim: builtins.bool = False, *, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'The largest value over `dim`, or of all. Ties share the gradient.'
    def amin(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = ..., keepdim: builtins.bool = False, *, out: typing.Any = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'The smallest value over `dim`, or of all. Ties share the gradient.'
    def aminmax(self, *, dim: builtins.int | None = None, keepdim: builtins.bool = False, out: typing.Any = None) -> typing.Any:
        'The smallest and the largest value, along `dim` or of all.'
    def angle(self) -> rushlight.core.tensor.Tensor:
        'The argument of each complex number, in radians: pi for a negative real one.'
    def any(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'Whether some element is nonzero, over `dim` or in all.'
    def apply_(self, callable: collections.abc.Callable[[typing.Any], typing.Any]) -> rushlight.core.tensor.Tensor:
        'Overwrite each element with `callable(element)`, one Python call at a time.'
    def arccos(self) -> rushlight.core.tensor.Tensor:
        'The inverse cosine.'
    def arccos_(self) -> rushlight.core.tensor.Tensor:
        '`acos` in place.'
    def arccosh(self) -> rushlight.core.tensor.Tensor:
        'The inverse hyperbolic cosine.'
    def arccosh_(self) -> rushlight.core.tensor.Tensor:
        '`acosh` in place.'
    def arcsin(self) -> rushlight.core.tensor.Tensor:
        'The inverse sine.'
    def arcsin_(self) -> rushlight.core.tensor.Tensor:
        '`asin` in place.'
    def arcsinh(self) -> rushlight.core.tensor.Tensor:
        'The inverse hyperbolic sine.'
    def arcsinh_(self) -> rushlight.core.tensor.Tensor:
        '`asinh` in place.'
    def arctan(self) -> rushlight.core.tensor.Tensor:
        'The inverse tangent.'
    def arctan2(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'The angle of the point (`other`, `input`), between -pi and pi.'
    def arctan2_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`atan2` in place.'
    def arctan_(self) -> rushlight.core.tensor.Tensor:
        '`atan` in place.'
    def arctanh(self) -> rushlight.core.tensor.Tensor:
        'The inverse hyperbolic tangent.'
    def arctanh_(self) -> rushlight.core.tensor.Tensor:
        '`atanh` in place.'
    def argmax(self, dim: builtins.int | None = None, keepdim: builtins.bool = False, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'Where the first largest value is, along `dim` or when flattened.'
    def argmin(self, dim: builtins.int | None = None, keepdim: builtins.bool = False, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'Where the first smallest value is, along `dim` or when flattened.'
    def argsort(self, dim: builtins.int = -1, descending: builtins.bool = False, *, stable: builtins.bool = False, axis: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
        'The indices that sort along `dim`.'
    def argwhere(self) -> rushlight.core.tensor.Tensor:
        'The positions of the nonzero elements, a row for each.'
    def as_strided(self, size: collections.abc.Sequence[builtins.int], stride: collections.abc.Sequence[builtins.int], storage_offset: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
        'A view of the storage of `input` with any sizes and strides that stay inside it.'
    def as_strided_(self, size: collections.abc.Sequence[builtins.int], stride: collections.abc.Sequence[builtins.int], storage_offset: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
        '`as_strided` in place.'
    def as_strided_scatter(self, src: rushlight.core.tensor.Tensor, size: collections.abc.Sequence[builtins.int], stride: collections.abc.Sequence[builtins.int], storage_offset: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with `src` in place of `input.as_strided(size, stride, storage_offset)`.'
    def as_subclass(self, cls: builtins.type[rushlight.core.tensor.Tensor]) -> typing.Any:
        'A view of this tensor, with its history, whose class is `cls`.'
    def asin(self) -> rushlight.core.tensor.Tensor:
        'The inverse sine.'
    def asin_(self) -> rushlight.core.tensor.Tensor:
        '`asin` in place.'
    def asinh(self) -> rushlight.core.tensor.Tensor:
        'The inverse hyperbolic sine.'
    def asinh_(self) -> rushlight.core.tensor.Tensor:
        '`asinh` in place.'
    def atan(self) -> rushlight.core.tensor.Tensor:
        'The inverse tangent.'
    def atan2(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'The angle of the point (`other`, `input`), between -pi and pi.'
    def atan2_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`atan2` in place.'
    def atan_(self) -> rushlight.core.tensor.Tensor:
        '`atan` in place.'
    def atanh(self) -> rushlight.core.tensor.Tensor:
        'The inverse hyperbolic tangent.'
    def atanh_(self) -> rushlight.core.tensor.Tensor:
        '`atanh` in place.'
    def backward(self, gradient: rushlight.core.tensor.Tensor | None = None, retain_graph: builtins.bool | None = None, create_graph: builtins.bool = False, inputs: rushlight.core.tensor.Tensor | collections.abc.Sequence[rushlight.core.tensor.Tensor] | None = None) -> None:
        'Add the gradient of this tensor to the `grad` of each leaf that it came from.'
    def baddbmm(self, batch1: rushlight.core.tensor.Tensor, batch2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`beta * input + alpha * bmm(batch1, batch2)`.'
    def baddbmm_(self, batch1: rushlight.core.tensor.Tensor, batch2: rushlight.core.tensor.Tensor, *, beta: typing.Any = 1, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`baddbmm` in place.'
    def bernoulli(self, p: builtins.float | None = None, *, generator: rushlight.core.generator.Generator | None = None) -> rushlight.core.tensor.Tensor:
        'Ones and zeros, where `p`, or else each element of `input`, is the probability of a one.'
    def bernoulli_(self, p: rushlight.core.tensor.Tensor | builtins.float = ..., *, generator: rushlight.core.generator.Generator | None = None) -> rushlight.core.tensor.Tensor:
        'Overwrite with ones, each with probability `p`, and otherwise zeros.'
    def bfloat16(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.bfloat16)`.'
    def bincount(self, weights: rushlight.core.tensor.Tensor | None = None, minlength: builtins.int = 0) -> rushlight.core.tensor.Tensor:
        'How often each of 0, 1, 2... occurs in a vector, or the sum of its `weights` there.'
    def bitwise_and(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input & other`.'
    def bitwise_and_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`bitwise_and` in place.'
    def bitwise_left_shift(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input << other`. A negative or overlong shift moves every bit out.'
    def bitwise_left_shift_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`bitwise_left_shift` in place.'
    def bitwise_not(self) -> rushlight.core.tensor.Tensor:
        '`~input`.'
    def bitwise_not_(self) -> rushlight.core.tensor.Tensor:
        '`bitwise_not` in place.'
    def bitwise_or(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input | other`.'
    def bitwise_or_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`bitwise_or` in place.'
    def bitwise_right_shift(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input >> other`. A negative or overlong shift moves every bit out.'
    def bitwise_right_shift_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`bitwise_right_shift` in place.'
    def bitwise_xor(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input ^ other`.'
    def bitwise_xor_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`bitwise_xor` in place.'
    def bmm(self, mat2: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The products of two equal batches of matrices.'
    def bool(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.bool)`.'
    def broadcast_to(self, size: collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
        '`input.expand(size)`.'
    def byte(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.uint8)`.'
    def cauchy_(self, median: builtins.float = ..., sigma: builtins.float = ..., *, generator: rushlight.core.generator.Generator | None = None) -> rushlight.core.tensor.Tensor:
        'Overwrite with numbers from a Cauchy distribution, whose half width is `sigma`.'
    def cdouble(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.complex128)`.'
    def ceil(self) -> rushlight.core.tensor.Tensor:
        'The smallest whole number that is no less.'
    def ceil_(self) -> rushlight.core.tensor.Tensor:
        '`ceil` in place.'
    def cfloat(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.complex64)`.'
    def chalf(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.complex32)`.'
    def char(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.int8)`.'
    def cholesky(self, upper: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'The triangular L with `L @ L.mH == input`, which must be positive-definite; or `L.mH`.'
    def cholesky_inverse(self, upper: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'The inverse of the matrix whose Cholesky factor is `input`.'
    def cholesky_solve(self, input2: rushlight.core.tensor.Tensor, upper: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'X in `AX = input`, where `input2` is the Cholesky factor of A.'
    def chunk(self, chunks: builtins.int, dim: builtins.int = 0, *, axis: builtins.int | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        'At most `chunks` views along `dim`, all but the last of one length.'
    def clamp(self, min: typing.Any = None, max: typing.Any = None) -> rushlight.core.tensor.Tensor:
        '`input` kept between bounds, which are numbers or tensors. Where they cross, `max` wins.'
    def clamp_(self, min: typing.Any = None, max: typing.Any = None) -> rushlight.core.tensor.Tensor:
        '`clamp` in place.'
    def clamp_max(self, max: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input`, lowered to `max` where it is greater.'
    def clamp_max_(self, max: typing.Any) -> rushlight.core.tensor.Tensor:
        '`clamp_max` in place.'
    def clamp_min(self, min: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input`, raised to `min` where it is less.'
    def clamp_min_(self, min: typing.Any) -> rushlight.core.tensor.Tensor:
        '`clamp_min` in place.'
    def clip(self, min: typing.Any = None, max: typing.Any = None) -> rushlight.core.tensor.Tensor:
        '`input` kept between bounds, which are numbers or tensors. Where they cross, `max` wins.'
    def clip_(self, min: typing.Any = None, max: typing.Any = None) -> rushlight.core.tensor.Tensor:
        '`clamp` in place.'
    def clone(self, *, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        'A copy that gradients flow through.'
    def conj(self) -> rushlight.core.tensor.Tensor:
        'The complex conjugate, as a copy. A real tensor is its own.'
    def conj_physical(self) -> rushlight.core.tensor.Tensor:
        'The complex conjugate. A real tensor is its own.'
    def conj_physical_(self) -> rushlight.core.tensor.Tensor:
        '`conj_physical` in place.'
    def contiguous(self, memory_format: rushlight.core.devices.memory_format = ...) -> rushlight.core.tensor.Tensor:
        'This tensor if it is dense in `memory_format`, and otherwise a copy that is.'
    def copy_(self, src: typing.Any, non_blocking: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'Overwrite this tensor with `src`, broadcast and converted.'
    def copysign(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'The size of `input` with the sign of `other`, whose zeros have signs too.'
    def copysign_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`copysign` in place.'
    def corrcoef(self) -> rushlight.core.tensor.Tensor:
        'The Pearson correlation coefficients of the rows.'
    def cos(self) -> rushlight.core.tensor.Tensor:
        'The cosine.'
    def cos_(self) -> rushlight.core.tensor.Tensor:
        '`cos` in place.'
    def cosh(self) -> rushlight.core.tensor.Tensor:
        'The hyperbolic cosine.'
    def cosh_(self) -> rushlight.core.tensor.Tensor:
        '`cosh` in place.'
    def count_nonzero(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
        'How many elements are nonzero, over `dim` or in all.'
    def cov(self, *, correction: builtins.int = 1, fweights: rushlight.core.tensor.Tensor | None = None, aweights: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
        "The covariances of the rows. The weights are each column's frequency and importance."
    def cpu(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        "`to('cpu')`."
    def cross(self, other: rushlight.core.tensor.Tensor, dim: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
        'The cross products along `dim`, which by default is the first dimension of size 3.'
    def cuda(self, *args: typing.Any, **kwargs: typing.Any) -> rushlight.core.tensor.Tensor:
        'Raises: there is no CUDA device.'
    def cummax(self, dim: builtins.int | None = None, **aliases: typing.Any) -> typing.Any:
        'The largest value so far along `dim`, and where it was last seen.'
    def cummin(self, dim: builtins.int | None = None, **aliases: typing.Any) -> typing.Any:
        'The smallest value so far along `dim`, and where it was last seen.'
    def cumprod(self, dim: builtins.int | None = None, *, dtype: rushlight.core.dtypes.dtype | None = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'The running product along `dim`. Integers and bools multiply as int64.'
    def cumprod_(self, dim: builtins.int, *, dtype: rushlight.core.dtypes.dtype | None = None) -> rushlight.core.tensor.Tensor:
        '`cumprod` in place.'
    def cumsum(self, dim: builtins.int | None = None, *, dtype: rushlight.core.dtypes.dtype | None = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'The running sum along `dim`. Integers and bools sum as int64.'
    def cumsum_(self, dim: builtins.int, *, dtype: rushlight.core.dtypes.dtype | None = None) -> rushlight.core.tensor.Tensor:
        '`cumsum` in place.'
    @builtins.property
    def data(self) -> rushlight.core.tensor.Tensor:
        'The same memory with no history, and a version of its own: autograd misses its writes.'
    @data.setter
    def data(self, value: typing.Any) -> None: ...
    def data_ptr(self) -> builtins.int:
        'The address of the first element; 0 if there is none.'
    def deg2rad(self) -> rushlight.core.tensor.Tensor:
        'Degrees as radians.'
    def deg2rad_(self) -> rushlight.core.tensor.Tensor:
        '`deg2rad` in place.'
    def dense_dim(self) -> builtins.int:
        'The number of dense dimensions: all of them.'
    def det(self) -> rushlight.core.tensor.Tensor:
        'The determinants of square matrices.'
    def detach(self) -> rushlight.core.tensor.Tensor:
        'A tensor with the same memory and version, and no history.'
    def detach_(self) -> rushlight.core.tensor.Tensor:
        "Forget this tensor's history, making it a leaf that requires no gradient."
    def diag(self, diagonal: builtins.int = 0) -> rushlight.core.tensor.Tensor:
        'The matrix with a vector on a diagonal, or a copy of that diagonal of a matrix.'
    def diag_embed(self, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1) -> rushlight.core.tensor.Tensor:
        'Square matrices of zeros, with the last dimension of `input` on a diagonal.'
    def diagflat(self, offset: builtins.int = 0) -> rushlight.core.tensor.Tensor:
        'A matrix with all the elements of `input` along a diagonal.'
    def diagonal(self, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1) -> rushlight.core.tensor.Tensor:
        'A view of a diagonal of two dimensions, laid along a new last one.'
    def diagonal_scatter(self, src: rushlight.core.tensor.Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with `src` in place of `input.diagonal(offset, dim1, dim2)`.'
    def diff(self, n: builtins.int = 1, dim: builtins.int = -1, prepend: rushlight.core.tensor.Tensor | None = None, append: rushlight.core.tensor.Tensor | None = None, *, axis: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
        'The differences of neighbours along `dim`, taken `n` times, after joining on the extras.'
    def digamma(self) -> rushlight.core.tensor.Tensor:
        'The derivative of `lgamma`.'
    def digamma_(self) -> rushlight.core.tensor.Tensor:
        '`digamma` in place.'
    def dim_order(self, *, ambiguity_check: builtins.bool | builtins.list[rushlight.core.devices.memory_format] = False) -> builtins.tuple[builtins.int, ...]:
        'The dimensions, from the outermost in memory to the innermost.\n\n`ambiguity_check` refuses a tensor that fits several orders, or several of the listed formats.'
    def dist(self, other: rushlight.core.tensor.Tensor, p: builtins.float = 2) -> rushlight.core.tensor.Tensor:
        'The `p`-norm of `input - other`.'
    def div(self, other: typing.Any, *, rounding_mode: builtins.str | None = None) -> rushlight.core.tensor.Tensor:
        '`input / other`: exact, or with `rounding_mode` "trunc" or "floor" a whole number.'
    def div_(self, other: typing.Any, *, rounding_mode: builtins.str | None = None) -> typing.Any:
        '`div` in place.'
    def divide(self, other: typing.Any, *, rounding_mode: builtins.str | None = None) -> rushlight.core.tensor.Tensor:
        '`input / other`: exact, or with `rounding_mode` "trunc" or "floor" a whole number.'
    def divide_(self, other: typing.Any, *, rounding_mode: builtins.str | None = None) -> typing.Any:
        '`div` in place.'
    def dot(self, tensor: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The inner product of two vectors.'
    def double(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.float64)`.'
    def dsplit(self, *indices_or_sections: typing.Any, sections: builtins.int | None = None, indices: collections.abc.Sequence[builtins.int] | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        '`tensor_split` along the third dimension. Sections must be of one length.'
    def eig(self, **kwargs: typing.Any) -> typing.Any:
        'Removed: use `linalg.eig`.'
    def element_size(self) -> builtins.int:
        'The size of one element, in bytes.'
    def eq(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input == other`, for each element.'
    def eq_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`eq` in place.'
    def equal(self, other: rushlight.core.tensor.Tensor) -> builtins.bool:
        'Whether two tensors have the same shape and elements.'
    def erf(self) -> rushlight.core.tensor.Tensor:
        'The error function.'
    def erf_(self) -> rushlight.core.tensor.Tensor:
        '`erf` in place.'
    def erfc(self) -> rushlight.core.tensor.Tensor:
        '`1 - erf(input)`, accurate for large inputs.'
    def erfc_(self) -> rushlight.core.tensor.Tensor:
        '`erfc` in place.'
    def erfinv(self) -> rushlight.core.tensor.Tensor:
        'The inverse of `erf`.'
    def erfinv_(self) -> rushlight.core.tensor.Tensor:
        '`erfinv` in place.'
    def exp(self) -> rushlight.core.tensor.Tensor:
        'e to the power of each element.'
    def exp2(self) -> rushlight.core.tensor.Tensor:
        '2 to the power of each element.'
    def exp2_(self) -> rushlight.core.tensor.Tensor:
        '`exp2` in place.'
    def exp_(self) -> rushlight.core.tensor.Tensor:
        '`exp` in place.'
    def expand(self, *shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
        'A view that repeats dimensions of size 1. A size of -1 is left as it is.'
    def expand_as(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        '`expand(other.shape)`.'
    def expm1(self) -> rushlight.core.tensor.Tensor:
        '`exp(input) - 1`, accurate near 0.'
    def expm1_(self) -> rushlight.core.tensor.Tensor:
        '`expm1` in place.'
    def exponential_(self, lambd: builtins.float = ..., *, generator: rushlight.core.generator.Generator | None = None) -> rushlight.core.tensor.Tensor:
        'Overwrite with exponentially distributed numbers, whose mean is `1 / lambd`.'
    def fill_(self, value: typing.Any) -> rushlight.core.tensor.Tensor:
        'Set every element to `value`, a number or a 0-dim tensor.'
    def fill_diagonal_(self, fill_value: typing.Any, wrap: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'Fill the main diagonal. With `wrap`, it starts again after a gap in a tall matrix.'
    def fix(self) -> rushlight.core.tensor.Tensor:
        'The whole part, rounding towards zero.'
    def fix_(self) -> rushlight.core.tensor.Tensor:
        '`trunc` in place.'
    def flatten(self, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> rushlight.core.tensor.Tensor:
        'Merge the dimensions from `start_dim` to `end_dim`.'
    def flip(self, *axes: typing.Any, dims: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
        'A copy with the order of the elements reversed along `dims`.'
    def fliplr(self) -> rushlight.core.tensor.Tensor:
        '`flip` along the second dimension.'
    def flipud(self) -> rushlight.core.tensor.Tensor:
        '`flip` along the first dimension.'
    def float(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.float32)`.'
    def float_power(self, exponent: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input ** exponent` in float64 or complex128.'
    def float_power_(self, exponent: typing.Any) -> rushlight.core.tensor.Tensor:
        '`float_power` in place.'
    def floor(self) -> rushlight.core.tensor.Tensor:
        'The largest whole number that is no greater.'
    def floor_(self) -> rushlight.core.tensor.Tensor:
        '`floor` in place.'
    def floor_divide(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input // other`.'
    def floor_divide_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`floor_divide` in place.'
    def fmax(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'The larger of each pair of elements. If just one is NaN, the other.'
    def fmin(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'The smaller of each pair of elements. If just one is NaN, the other.'
    def fmod(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'What truncating division leaves, which has the sign of `input`.'
    def fmod_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`fmod` in place.'
    def frac(self) -> rushlight.core.tensor.Tensor:
        'The fractional part, which has the sign of `input`.'
    def frac_(self) -> rushlight.core.tensor.Tensor:
        '`frac` in place.'
    def frexp(self) -> typing.Any:
        '`(mantissa, exponent)` with `input = mantissa * 2 ** exponent`, and sizes in [1/2, 1).'
    def gather(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, *, sparse_grad: builtins.bool = False, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
        '`out[i][j] = input[index[i][j]][j]` for dim 0, and likewise for other dims and ranks.'
    def gcd(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'The greatest common divisor of each pair of integers.'
    def gcd_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`gcd` in place.'
    def ge(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input >= other`, for each element.'
    def ge_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`ge` in place.'
    def geometric_(self, p: builtins.float, *, generator: rushlight.core.generator.Generator | None = None) -> rushlight.core.tensor.Tensor:
        'Overwrite with the numbers of trials that it takes to succeed, each with probability `p`.'
    def geqrf(self) -> typing.Any:
        'R, with the reflections that make up Q packed beneath it, and their scales.'
    def ger(self, vec2: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The outer product of two vectors.'
    def get_device(self) -> builtins.int:
        "The index of the tensor's accelerator: -1, since there is none."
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
    def hardshrink(self, lambd: builtins.float = ...) -> rushlight.core.tensor.Tensor:
        '`input`, with zeros wherever it is within `lambd` of zero.'
    def hash_tensor(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, *, keepdim: builtins.bool = False, mode: builtins.int = 0) -> rushlight.core.tensor.Tensor:
        "The exclusive or of the elements' bits, widened to 64, over `dim` or of all."
    def heaviside(self, values: typing.Any) -> rushlight.core.tensor.Tensor:
        'The step function: 1 where `input` is positive, `values` where it is zero, and otherwise 0.'
    def heaviside_(self, values: typing.Any) -> rushlight.core.tensor.Tensor:
        '`heaviside` in place.'
    def histc(self, bins: builtins.int = 100, min: typing.Any = 0, max: typing.Any = 0) -> rushlight.core.tensor.Tensor:
        "Counts in equal bins from `min` to `max`, or over the values' own range if those agree."
    def histogram(self, bins: rushlight.core.tensor.Tensor | builtins.int = 100, *, range: collections.abc.Sequence[builtins.float] | None = None, weight: rushlight.core.tensor.Tensor | None = None, density: builtins.bool = False) -> typing.Any:
        'The counts and the edges of so many equal bins, or of the bins between the given edges.'
    def hsplit(self, *indices_or_sections: typing.Any, sections: builtins.int | None = None, indices: collections.abc.Sequence[builtins.int] | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        '`tensor_split` along the second dimension, or along a vector. Sections must be of one length.'
    def hypot(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`sqrt(input ** 2 + other ** 2)`, without overflow.'
    def hypot_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`hypot` in place.'
    def i0(self) -> rushlight.core.tensor.Tensor:
        'The modified Bessel function of the first kind, of order 0.'
    def i0_(self) -> rushlight.core.tensor.Tensor:
        '`i0` in place.'
    def igamma(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'The regularised lower incomplete gamma function of shape `input`, at `other`.'
    def igamma_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`igamma` in place.'
    def igammac(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'The regularised upper incomplete gamma function of shape `input`, at `other`.'
    def igammac_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`igammac` in place.'
    @builtins.property
    def imag(self) -> rushlight.core.tensor.Tensor:
        'A view of the imaginary parts.'
    @imag.setter
    def imag(self, value: typing.Any) -> None: ...
    def index_add(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor, *, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with the slices of `alpha * source` added at the given positions.'
    def index_add_(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor, *, alpha: typing.Any = 1) -> rushlight.core.tensor.Tensor:
        '`index_add` in place.'
    def index_copy(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with the slices of `source` written at the given positions.'
    def index_copy_(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        '`index_copy` in place.'
    def index_fill(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, value: typing.Any) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with `value` throughout the slices at the given positions.'
    def index_fill_(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, value: typing.Any) -> rushlight.core.tensor.Tensor:
        '`index_fill` in place.'
    def index_put(self, indices: typing.Any, values: rushlight.core.tensor.Tensor, accumulate: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with `values` written, or added, at `input[indices]`.'
    def index_put_(self, indices: typing.Any, values: rushlight.core.tensor.Tensor, accumulate: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        '`index_put` in place.'
    def index_reduce(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor, reduce: builtins.str, *, include_self: builtins.bool = True) -> rushlight.core.tensor.Tensor:
        '`index_add`, combining the slices that meet by "prod", "mean", "amax" or "amin".'
    def index_reduce_(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor, reduce: builtins.str, *, include_self: builtins.bool = True) -> rushlight.core.tensor.Tensor:
        '`index_reduce` in place.'
    def index_select(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, *, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
        'The slices along `dim` at the given positions.'
    def inner(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The sums of products over the last dimensions, for every pair of rows.'
    def int(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.int32)`.'
    def inverse(self) -> rushlight.core.tensor.Tensor:
        'The inverses of square matrices.'
    def is_complex(self) -> builtins.bool:
        'Whether the dtype is complex.'
    def is_conj(self) -> builtins.bool:
        'Whether a conjugation or negation is pending, which it never is.'
    @builtins.property
    def is_cpu(self) -> builtins.bool:
        'Whether the device is the CPU.'
    @builtins.property
    def is_cuda(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    def is_distributed(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    def is_floating_point(self) -> builtins.bool:
        'Whether the dtype is a real floating one.'
    def is_inference(self) -> builtins.bool:
        'False: `inference_mode` makes ordinary tensors.'
    @builtins.property
    def is_ipu(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    @builtins.property
    def is_leaf(self) -> builtins.bool:
        'Whether this tensor has no history.'
    @builtins.property
    def is_maia(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    @builtins.property
    def is_meta(self) -> builtins.bool:
        'Whether the device is `meta`, where tensors have no data.'
    @builtins.property
    def is_mkldnn(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    @builtins.property
    def is_mps(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    @builtins.property
    def is_mtia(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    def is_neg(self) -> builtins.bool:
        'Whether a conjugation or negation is pending, which it never is.'
    @builtins.property
    def is_nested(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    def is_nonzero(self) -> builtins.bool:
        'Whether the only element is not zero.'
    def is_pinned(self, device: typing.Any = None) -> builtins.bool:
        'Whether the memory is locked for an accelerator to read: False.'
    @builtins.property
    def is_quantized(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    def is_same_size(self, other: rushlight.core.tensor.Tensor) -> builtins.bool:
        'Whether the shapes are equal.'
    def is_set_to(self, tensor: rushlight.core.tensor.Tensor) -> builtins.bool:
        'Whether both view the same elements of one storage, in the same way.'
    def is_shared(self) -> builtins.bool:
        'Whether the storage is in shared memory.'
    def is_signed(self) -> builtins.bool:
        'Whether the dtype has negative values.'
    @builtins.property
    def is_sparse(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    @builtins.property
    def is_sparse_csr(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    @builtins.property
    def is_vulkan(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    @builtins.property
    def is_xla(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    @builtins.property
    def is_xpu(self) -> builtins.bool:
        'False: every tensor is dense and unquantised, on `cpu` or `meta`.'
    def isclose(self, other: rushlight.core.tensor.Tensor, rtol: builtins.float = ..., atol: builtins.float = ..., equal_nan: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'Whether `abs(input - other) <= atol + rtol * abs(other)`, or the two are equal.'
    def isfinite(self) -> rushlight.core.tensor.Tensor:
        'Whether each element is neither infinite nor NaN.'
    def isinf(self) -> rushlight.core.tensor.Tensor:
        'Whether each element, or either part of it, is infinite.'
    def isnan(self) -> rushlight.core.tensor.Tensor:
        'Whether each element, or either part of it, is NaN.'
    def isneginf(self) -> rushlight.core.tensor.Tensor:
        'Whether each element is negative infinity.'
    def isposinf(self) -> rushlight.core.tensor.Tensor:
        'Whether each element is positive infinity.'
    def isreal(self) -> rushlight.core.tensor.Tensor:
        'Whether each element has no imaginary part.'
    def istft(self, n_fft: builtins.int, hop_length: builtins.int | None = None, win_length: builtins.int | None = None, window: rushlight.core.tensor.Tensor | None = None, center: builtins.bool = True, normalized: builtins.bool = False, onesided: builtins.bool | None = None, length: builtins.int | None = None, return_complex: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'The signal whose `stft`, with the same arguments, is nearest to `input`.'
    def item(self) -> typing.Any:
        'The only element, as a Python number.'
    @builtins.property
    def itemsize(self) -> builtins.int:
        'The size of one element, in bytes.'
    def kron(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The Kronecker product: a copy of `other` for each element of `input`, scaled by it.'
    def kthvalue(self, k: builtins.int, dim: builtins.int = -1, keepdim: builtins.bool = False, *, out: typing.Any = None) -> typing.Any:
        'The `k`th smallest value along `dim`, counting from 1, and where it is.'
    @builtins.property
    def layout(self) -> rushlight.core.devices.layout:
        'How the elements are stored: always `strided`.'
    def lcm(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'The least common multiple of each pair of integers.'
    def lcm_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`lcm` in place.'
    def ldexp(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        '`input * 2 ** other`.'
    def ldexp_(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        '`ldexp` in place.'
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
    def lgamma(self) -> rushlight.core.tensor.Tensor:
        "The logarithm of the gamma function's absolute value."
    def lgamma_(self) -> rushlight.core.tensor.Tensor:
        '`lgamma` in place.'
    def log(self) -> rushlight.core.tensor.Tensor:
        'The natural logarithm.'
    def log10(self) -> rushlight.core.tensor.Tensor:
        'The logarithm to base 10.'
    def log10_(self) -> rushlight.core.tensor.Tensor:
        '`log10` in place.'
    def log1p(self) -> rushlight.core.tensor.Tensor:
        '`log(1 + input)`, accurate near 0.'
    def log1p_(self) -> rushlight.core.tensor.Tensor:
        '`log1p` in place.'
    def log2(self) -> rushlight.core.tensor.Tensor:
        'The logarithm to base 2.'
    def log2_(self) -> rushlight.core.tensor.Tensor:
        '`log2` in place.'
    def log_(self) -> rushlight.core.tensor.Tensor:
        '`log` in place.'
    def log_normal_(self, mean: builtins.float = ..., std: builtins.float = ..., *, generator: rushlight.core.generator.Generator | None = None) -> rushlight.core.tensor.Tensor:
        'Overwrite with numbers whose logarithms are normal, with this `mean` and `std`.'
    def log_softmax(self, dim: builtins.int, dtype: rushlight.core.dtypes.dtype | None = None) -> rushlight.core.tensor.Tensor:
        'The logarithm of `softmax`, which stays accurate where that underflows.'
    def logaddexp(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`log(exp(input) + exp(other))`, without overflow.'
    def logaddexp2(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`log2(2 ** input + 2 ** other)`, without overflow.'
    def logcumsumexp(self, dim: builtins.int) -> rushlight.core.tensor.Tensor:
        '`input.exp().cumsum(dim).log()`, without overflow.'
    def logdet(self) -> rushlight.core.tensor.Tensor:
        'The logarithms of the determinants: NaN for a negative one.'
    def logical_and(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'Whether both elements of each pair are nonzero.'
    def logical_and_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`logical_and` in place.'
    def logical_not(self) -> rushlight.core.tensor.Tensor:
        'Whether each element is zero.'
    def logical_not_(self) -> rushlight.core.tensor.Tensor:
        '`logical_not` in place.'
    def logical_or(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'Whether either element of each pair is nonzero.'
    def logical_or_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`logical_or` in place.'
    def logical_xor(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'Whether exactly one element of each pair is nonzero.'
    def logical_xor_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`logical_xor` in place.'
    def logit(self, eps: typing.Any = None) -> rushlight.core.tensor.Tensor:
        '`log(input / (1 - input))`. Given `eps`, `input` is first kept that far inside 0 and 1.'
    def logit_(self, eps: typing.Any = None) -> rushlight.core.tensor.Tensor:
        '`logit` in place.'
    def logsumexp(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None, keepdim: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        '`log(sum(exp(input)))` over `dim`, without overflow.'
    def long(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.int64)`.'
    def lstsq(self, **kwargs: typing.Any) -> typing.Any:
        'Removed: use `linalg.lstsq`.'
    def lt(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input < other`, for each element.'
    def lt_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`lt` in place.'
    def lu(self, pivot: builtins.bool = True, get_infos: builtins.bool = False) -> typing.Any:
        'The packed LU factors and the pivots, and if asked, where each has a zero pivot.'
    def lu_solve(self, LU_data: rushlight.core.tensor.Tensor, LU_pivots: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'X in `AX = input`, given `linalg.lu_factor(A)`.'
    @builtins.property
    def mH(self) -> rushlight.core.tensor.Tensor:
        'The conjugate transpose of the last two dimensions. For a real tensor it is a view.'
    @builtins.property
    def mT(self) -> rushlight.core.tensor.Tensor:
        'A view with the last two dimensions swapped.'
    def map2_(self, x: rushlight.core.tensor.Tensor, y: rushlight.core.tensor.Tensor, callable: collections.abc.Callable[..., typing.Any]) -> rushlight.core.tensor.Tensor:
        '`apply_`, with the matching elements of `x` and `y` as further arguments.'
    def map_(self, other: rushlight.core.tensor.Tensor, callable: collections.abc.Callable[[typing.Any, typing.Any], typing.Any]) -> rushlight.core.tensor.Tensor:
        '`apply_`, with the matching element of `other` as a second argument.'
    def masked_fill(self, mask: rushlight.core.tensor.Tensor, value: typing.Any) -> rushlight.core.tensor.Tensor:
        'A contiguous copy of `input`, with `value` (a number or 0-dim tensor) where `mask` holds.'
    def masked_fill_(self, mask: rushlight.core.tensor.Tensor, value: typing.Any) -> rushlight.core.tensor.Tensor:
        '`masked_fill` in place.'
    def masked_scatter(self, mask: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with the elements of `source`, in order, wherever `mask` is true.'
    def masked_scatter_(self, mask: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        '`masked_scatter` in place.'
    def masked_select(self, mask: rushlight.core.tensor.Tensor, *, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
        'The elements where `mask` is true, in one dimension. The two are broadcast together.'
    def matmul(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The matrix product, broadcast over leading dimensions. A vector counts as a row or column.'
    def matrix_exp(self) -> rushlight.core.tensor.Tensor:
        'The exponentials of square matrices.'
    def matrix_power(self, n: builtins.int) -> rushlight.core.tensor.Tensor:
        'Square matrices to an integer power. A negative one is a power of the inverse.'
    def max(self, dim: builtins.int | rushlight.core.tensor.Tensor | None = None, keepdim: builtins.bool = False, *, other: rushlight.core.tensor.Tensor | None = None, **aliases: typing.Any) -> typing.Any:
        'The largest value; with `dim`, values and indices; with a tensor, `maximum`.'
    def maximum(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'The larger of each pair of elements, or NaN if either is.'
    def mean(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'The mean over `dim`, or of everything.'
    def median(self, dim: builtins.int | None = None, keepdim: builtins.bool = False, **aliases: typing.Any) -> typing.Any:
        'The lower middle value; with `dim`, values and indices.'
    def min(self, dim: builtins.int | rushlight.core.tensor.Tensor | None = None, keepdim: builtins.bool = False, *, other: rushlight.core.tensor.Tensor | None = None, **aliases: typing.Any) -> typing.Any:
        'The smallest value; with `dim`, values and indices; with a tensor, `minimum`.'
    def minimum(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'The smaller of each pair of elements, or NaN if either is.'
    def mm(self, mat2: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The product of two matrices.'
    def mode(self, dim: builtins.int = -1, keepdim: builtins.bool = False) -> typing.Any:
        'The smallest of the commonest values along `dim`, and where it last is.'
    def module_load(self, other: rushlight.core.tensor.Tensor, assign: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'What this parameter or buffer becomes when `other` is loaded into it.'
    def moveaxis(self, source: builtins.int | collections.abc.Sequence[builtins.int], destination: builtins.int | collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
        'A view with some dimensions moved to new places, and the rest in their order.'
    def movedim(self, source: builtins.int | collections.abc.Sequence[builtins.int], destination: builtins.int | collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
        'A view with some dimensions moved to new places, and the rest in their order.'
    def msort(self) -> rushlight.core.tensor.Tensor:
        'The values, sorted along the first dimension.'
    def mul(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input * other`.'
    def mul_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`mul` in place.'
    def multinomial(self, num_samples: builtins.int, replacement: builtins.bool = False, *, generator: rushlight.core.generator.Generator | None = None, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
        'Positions in each row of `input`, drawn in proportion to the weights that it holds.'
    def multiply(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input * other`.'
    def multiply_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`mul` in place.'
    def mv(self, vec: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The product of a matrix and a vector.'
    def mvlgamma(self, p: builtins.int) -> rushlight.core.tensor.Tensor:
        'The logarithm of the gamma function of dimension `p`, for inputs above `(p - 1) / 2`.'
    def mvlgamma_(self, p: builtins.int) -> rushlight.core.tensor.Tensor:
        '`mvlgamma` in place.'
    def nan_to_num(self, nan: builtins.float | None = ..., posinf: builtins.float | None = None, neginf: builtins.float | None = None) -> rushlight.core.tensor.Tensor:
        "`input` with NaN and the infinities replaced: by default with 0 and the dtype's extremes."
    def nan_to_num_(self, nan: builtins.float | None = ..., posinf: builtins.float | None = None, neginf: builtins.float | None = None) -> rushlight.core.tensor.Tensor:
        '`nan_to_num` in place.'
    def nanmean(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'The mean of the elements that are not NaN, over `dim` or in all.'
    def nanmedian(self, dim: builtins.int | None = None, keepdim: builtins.bool = False, **aliases: typing.Any) -> typing.Any:
        '`median` of the elements that are not NaN.'
    def nanquantile(self, q: rushlight.core.tensor.Tensor | builtins.float, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, interpolation: builtins.str = 'linear', **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        '`quantile` of the elements that are not NaN.'
    def nansum(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        '`sum`, taking NaN as zero.'
    def narrow(self, dim: builtins.int, start: typing.Any, length: builtins.int) -> rushlight.core.tensor.Tensor:
        'A view of `length` positions along `dim`.'
    def narrow_copy(self, dim: builtins.int, start: builtins.int, length: builtins.int) -> rushlight.core.tensor.Tensor:
        'A contiguous copy of what `narrow` would show.'
    @builtins.property
    def nbytes(self) -> builtins.int:
        'The size of all the elements, in bytes.'
    def ndimension(self) -> builtins.int:
        'The number of dimensions.'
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
    def nelement(self) -> builtins.int:
        'The number of elements.'
    def new(self, *args: typing.Any, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None) -> rushlight.core.tensor.Tensor:
        'A tensor of this dtype and device: uninitialised if given sizes, or else of the data.'
    def new_empty(self, *shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'An uninitialised tensor, with the dtype and device of this one.'
    def new_empty_strided(self, size: collections.abc.Sequence[builtins.int], stride: collections.abc.Sequence[builtins.int], *, requires_grad: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
        '`empty_strided`, with the dtype and device of this tensor.'
    def new_full(self, size: collections.abc.Sequence[builtins.int], fill_value: typing.Any, *, requires_grad: builtins.bool = False, **options: typing.Any) -> rushlight.core.tensor.Tensor:
        '`full`, with the dtype and device of this tensor.'
    def new_ones(self, *shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'A tensor of ones, with the dtype and device of this one.'
    def new_tensor(self, data: typing.Any, *, dtype: rushlight.core.dtypes.dtype | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        '`tensor`, with the dtype and device of this one.'
    def new_zeros(self, *shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, dtype: rushlight.core.dtypes.dtype | None = None, layout: rushlight.core.devices.layout | None = None, device: rushlight.core.devices.device | builtins.str | builtins.int | None = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'A tensor of zeros, with the dtype and device of this one.'
    def nextafter(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'The neighbour of `input` in the direction of `other`.'
    def nextafter_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`nextafter` in place.'
    def nonzero(self, *, as_tuple: builtins.bool = False) -> typing.Any:
        'The positions of the nonzero elements: a row for each, or a tensor for each dimension.'
    def nonzero_static(self, *, size: builtins.int, fill_value: builtins.int = -1) -> rushlight.core.tensor.Tensor:
        '`nonzero` with exactly `size` rows: the first ones, and then rows of `fill_value`.'
    def norm(self, p: builtins.float | builtins.str | None = 'fro', dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, dtype: rushlight.core.dtypes.dtype | None = None) -> rushlight.core.tensor.Tensor:
        'The `p`-norm of the elements over `dim`, or of all. "nuc" is the nuclear norm.'
    def normal_(self, mean: builtins.float = ..., std: builtins.float = ..., *, generator: rushlight.core.generator.Generator | None = None) -> rushlight.core.tensor.Tensor:
        'Overwrite with normal numbers.'
    def not_equal(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input != other`, for each element.'
    def not_equal_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`ne` in place.'
    def numpy(self, *, force: builtins.bool = False) -> numpy.ndarray:
        'An array on the same memory. `force` allows a tensor that requires gradients.'
    def orgqr(self, input2: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'Q, from what `geqrf` returns.'
    def ormqr(self, input2: rushlight.core.tensor.Tensor, input3: rushlight.core.tensor.Tensor, left: builtins.bool = True, transpose: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'The product of `input3` and Q or `Q.mH`, where Q is given as `geqrf` returns it.'
    def outer(self, vec2: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The outer product of two vectors.'
    @builtins.property
    def output_nr(self) -> builtins.int:
        'Which result of `grad_fn` this tensor is.'
    def permute(self, *order: typing.Any, dims: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
        'A view with the dimensions in the given order.'
    def pin_memory(self, device: typing.Any = None) -> rushlight.core.tensor.Tensor:
        'Refuse: there is no accelerator to lock memory for.'
    def pinverse(self, rcond: builtins.float = ...) -> rushlight.core.tensor.Tensor:
        'The pseudoinverse. Singular values up to `rcond` times the largest count as zero.'
    def polygamma(self, n: builtins.int) -> rushlight.core.tensor.Tensor:
        'The `n`th derivative of `digamma`.'
    def polygamma_(self, n: builtins.int) -> rushlight.core.tensor.Tensor:
        '`polygamma` in place.'
    def positive(self) -> rushlight.core.tensor.Tensor:
        '`input` itself.'
    def pow(self, exponent: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input ** exponent`. Either may be a number.'
    def pow_(self, exponent: typing.Any) -> rushlight.core.tensor.Tensor:
        '`pow` in place.'
    def prelu(self, weight: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        '`leaky_relu` with learned slopes: one for each channel (dimension 1), or one for all.'
    def prod(self, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, dtype: rushlight.core.dtypes.dtype | None = None, **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'The product along `dim`, or of everything. Integers and bools multiply as int64.'
    def put(self, index: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor, accumulate: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with `source` written, or added, where `take` would read.'
    def put_(self, index: rushlight.core.tensor.Tensor, source: rushlight.core.tensor.Tensor, accumulate: builtins.bool = False) -> rushlight.core.tensor.Tensor:
        '`put` in place.'
    def qr(self, some: builtins.bool = True) -> typing.Any:
        'Q with orthonormal columns and upper triangular R. Q is square unless `some`.'
    def quantile(self, q: rushlight.core.tensor.Tensor | builtins.float, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, interpolation: builtins.str = 'linear', **aliases: typing.Any) -> rushlight.core.tensor.Tensor:
        'The value that a fraction `q` of the elements lie below, along `dim` or of all.'
    def rad2deg(self) -> rushlight.core.tensor.Tensor:
        'Radians as degrees.'
    def rad2deg_(self) -> rushlight.core.tensor.Tensor:
        '`rad2deg` in place.'
    def random_(self, *ends: builtins.int | None, generator: rushlight.core.generator.Generator | None = None, **named: builtins.int | None) -> rushlight.core.tensor.Tensor:
        '`random_(from=0, to=None)`: overwrite with whole numbers drawn uniformly from [from, to).\n\nWithout `to`, they go up to the last that the dtype holds with none missing below it.'
    def ravel(self) -> rushlight.core.tensor.Tensor:
        'A contiguous 1-dim tensor of all the elements.'
    @builtins.property
    def real(self) -> rushlight.core.tensor.Tensor:
        'A view of the real parts. A real tensor is its own.'
    @real.setter
    def real(self, value: typing.Any) -> None: ...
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
    def remainder(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input % other`, which has the sign of `other`.'
    def remainder_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`remainder` in place.'
    def renorm(self, p: builtins.float, dim: builtins.int, maxnorm: builtins.float) -> rushlight.core.tensor.Tensor:
        'Scale down each slice along `dim` whose `p`-norm is above `maxnorm`, to that norm.'
    def renorm_(self, p: builtins.float, dim: builtins.int, maxnorm: builtins.float) -> rushlight.core.tensor.Tensor:
        '`renorm` in place.'
    def repeat(self, *counts: typing.Any, repeats: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
        'Copies of this tensor side by side, so many along each dimension.'
    def repeat_interleave(self, repeats: rushlight.core.tensor.Tensor | builtins.int | None = None, dim: builtins.int | None = None, *, output_size: builtins.int | None = None, axis: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
        'Repeat each slice along `dim`, or each element, in its place. Given counts alone, indices.'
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
    def resize_(self, *shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        'Lay a new shape densely over the storage, which grows if it must. New elements are unset.'
    def resize_as_(self, the_template: rushlight.core.tensor.Tensor, *, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`resize_` to the shape of another tensor.'
    def resolve_conj(self) -> rushlight.core.tensor.Tensor:
        '`input` itself, since no conjugation or negation is ever pending.'
    def resolve_neg(self) -> rushlight.core.tensor.Tensor:
        '`input` itself, since no conjugation or negation is ever pending.'
    def retain_grad(self) -> None:
        'Have backward passes fill `grad`, although this tensor is not a leaf.'
    @builtins.property
    def retains_grad(self) -> builtins.bool:
        'Whether this tensor keeps its gradient although it is not a leaf.'
    def roll(self, shifts: typing.Any, dims: typing.Any = None) -> rushlight.core.tensor.Tensor:
        'A copy shifted along `dims`, wrapping round. Without `dims` it rolls as if it were flat.'
    def rot90(self, k: builtins.int = 1, dims: collections.abc.Sequence[builtins.int] = ...) -> rushlight.core.tensor.Tensor:
        'A copy turned `k` quarter turns, from the first of `dims` towards the second.'
    def round(self, *, decimals: builtins.int = 0) -> rushlight.core.tensor.Tensor:
        'The nearest number with `decimals` places. Halves go to the even neighbour.'
    def round_(self, *, decimals: builtins.int = 0) -> rushlight.core.tensor.Tensor:
        '`round` in place.'
    def rsqrt(self) -> rushlight.core.tensor.Tensor:
        '`1 / sqrt(input)`.'
    def rsqrt_(self) -> rushlight.core.tensor.Tensor:
        '`rsqrt` in place.'
    def scatter(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, src: typing.Any = None, *, value: typing.Any = None, reduce: builtins.str | None = None, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with a tensor or a number written where `gather` would read.'
    def scatter_(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, src: typing.Any = None, *, value: typing.Any = None, reduce: builtins.str | None = None) -> rushlight.core.tensor.Tensor:
        '`scatter` in place.'
    def scatter_add(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with `src` added where `gather` would read.'
    def scatter_add_(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        '`scatter_add` in place.'
    def scatter_reduce(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor, reduce: builtins.str, *, include_self: builtins.bool = True) -> rushlight.core.tensor.Tensor:
        '`scatter`, combining what meets by "sum", "prod", "mean", "amax" or "amin".'
    def scatter_reduce_(self, dim: builtins.int, index: rushlight.core.tensor.Tensor, src: rushlight.core.tensor.Tensor, reduce: builtins.str, *, include_self: builtins.bool = True) -> rushlight.core.tensor.Tensor:
        '`scatter_reduce` in place.'
    def select(self, dim: builtins.int, index: builtins.int) -> rushlight.core.tensor.Tensor:
        'A view of one position along `dim`, without that dimension.'
    def select_scatter(self, src: rushlight.core.tensor.Tensor, dim: builtins.int, index: builtins.int) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with `src` in place of `input.select(dim, index)`.'
    def set_(self, source: rushlight.core.tensor.Tensor | rushlight.core.storage.UntypedStorage | None = None, storage_offset: builtins.int = 0, size: collections.abc.Sequence[builtins.int] | None = None, stride: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
        'Make this tensor view other memory. Its existing views stay on the old.'
    def sgn(self) -> rushlight.core.tensor.Tensor:
        '`sign`, or for complex numbers `input / abs(input)` with 0 at 0.'
    def sgn_(self) -> rushlight.core.tensor.Tensor:
        '`sgn` in place.'
    def share_memory_(self) -> rushlight.core.tensor.Tensor:
        'Move the storage to shared memory, so that writes show in every process that is sent it.'
    def short(self, memory_format: rushlight.core.devices.memory_format | None = None) -> rushlight.core.tensor.Tensor:
        '`to(torch.int16)`.'
    def sigmoid(self) -> rushlight.core.tensor.Tensor:
        '`1 / (1 + exp(-input))`.'
    def sigmoid_(self) -> rushlight.core.tensor.Tensor:
        '`sigmoid` in place.'
    def sign(self) -> rushlight.core.tensor.Tensor:
        '1 for positive elements, -1 for negative ones, and otherwise 0.'
    def sign_(self) -> rushlight.core.tensor.Tensor:
        '`sign` in place.'
    def signbit(self) -> rushlight.core.tensor.Tensor:
        'Whether each element is negative, counting -0.'
    def sin(self) -> rushlight.core.tensor.Tensor:
        'The sine.'
    def sin_(self) -> rushlight.core.tensor.Tensor:
        '`sin` in place.'
    def sinc(self) -> rushlight.core.tensor.Tensor:
        '`sin(pi * input) / (pi * input)`, and 1 at 0.'
    def sinc_(self) -> rushlight.core.tensor.Tensor:
        '`sinc` in place.'
    def sinh(self) -> rushlight.core.tensor.Tensor:
        'The hyperbolic sine.'
    def sinh_(self) -> rushlight.core.tensor.Tensor:
        '`sinh` in place.'
    def slice_scatter(self, src: rushlight.core.tensor.Tensor, dim: builtins.int = 0, start: builtins.int | None = None, end: builtins.int | None = None, step: builtins.int = 1) -> rushlight.core.tensor.Tensor:
        'A copy of `input` with `src` in place of `start:end:step` along `dim`.'
    def slogdet(self) -> typing.Any:
        'The signs of the determinants, and the logarithms of their absolute values.'
    def softmax(self, dim: builtins.int, dtype: rushlight.core.dtypes.dtype | None = None) -> rushlight.core.tensor.Tensor:
        '`exp(input)`, scaled to sum to 1 along `dim`. The input is first converted to `dtype`.'
    def solve(self, **kwargs: typing.Any) -> typing.Any:
        'Removed: use `linalg.solve`.'
    def sort(self, dim: builtins.int = -1, descending: builtins.bool = False, *, stable: builtins.bool = False, axis: builtins.int | None = None) -> typing.Any:
        'The sorted values along `dim`, and the indices that they came from. It is always stable.'
    def sparse_dim(self) -> builtins.int:
        'The number of sparse dimensions: 0.'
    def split(self, split_size: typing.Any = None, dim: builtins.int = 0, *, split_size_or_sections: typing.Any = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        'Views along `dim` of the given lengths, or of one length with a shorter last piece.'
    def split_with_sizes(self, split_sizes: collections.abc.Sequence[builtins.int], dim: builtins.int = 0) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        'Views along `dim` of the given lengths.'
    def sqrt(self) -> rushlight.core.tensor.Tensor:
        'The square root.'
    def sqrt_(self) -> rushlight.core.tensor.Tensor:
        '`sqrt` in place.'
    def square(self) -> rushlight.core.tensor.Tensor:
        '`input * input`.'
    def square_(self) -> rushlight.core.tensor.Tensor:
        '`square` in place.'
    def squeeze(self, *dims: typing.Any, dim: typing.Any = None, axis: typing.Any = None) -> rushlight.core.tensor.Tensor:
        'A view without the dimensions of size 1: all of them, or those among `dim`.'
    def squeeze_(self, *dims: typing.Any, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
        '`squeeze` in place.'
    def std(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, *, correction: builtins.float | None = None, **aliases: typing.Any) -> typing.Any:
        'The standard deviation over `dim`. Squares are divided by their count less `correction` (1).'
    def stft(self, n_fft: builtins.int, hop_length: builtins.int | None = None, win_length: builtins.int | None = None, window: rushlight.core.tensor.Tensor | None = None, center: builtins.bool = True, pad_mode: builtins.str = 'reflect', normalized: builtins.bool = False, onesided: builtins.bool | None = None, return_complex: builtins.bool | None = None, align_to_window: builtins.bool | None = None) -> rushlight.core.tensor.Tensor:
        'The spectra of overlapping frames of a signal, with shape ([batch,] frequencies, frames).'
    def storage(self) -> typing.Any:
        'The memory that this tensor views, as elements of its dtype.'
    def storage_type(self) -> typing.Any:
        'The class of `storage()`, such as `FloatStorage`.'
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
    def svd(self, some: builtins.bool = True, compute_uv: builtins.bool = True) -> typing.Any:
        'U, S and V with `U @ diag(S) @ V.mH == input`. Without `compute_uv`, U and V are zeros.'
    def swapaxes(self, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
        'A view with two dimensions swapped.'
    def swapaxes_(self, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
        '`transpose` in place.'
    def swapdims(self, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
        'A view with two dimensions swapped.'
    def swapdims_(self, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
        '`transpose` in place.'
    def symeig(self, **kwargs: typing.Any) -> typing.Any:
        'Removed: use `linalg.eigh`.'
    def t(self) -> rushlight.core.tensor.Tensor:
        'The transpose of a matrix, as a view.'
    def t_(self) -> rushlight.core.tensor.Tensor:
        '`t` in place.'
    def take(self, index: rushlight.core.tensor.Tensor, *, out: rushlight.core.tensor.Tensor | None = None) -> rushlight.core.tensor.Tensor:
        'The elements at the given positions of `input`, read as if it were flat.'
    def take_along_dim(self, indices: rushlight.core.tensor.Tensor, dim: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
        '`gather`, broadcasting the other dimensions. Without `dim`, both tensors are flattened.'
    def tan(self) -> rushlight.core.tensor.Tensor:
        'The tangent.'
    def tan_(self) -> rushlight.core.tensor.Tensor:
        '`tan` in place.'
    def tanh(self) -> rushlight.core.tensor.Tensor:
        'The hyperbolic tangent.'
    def tanh_(self) -> rushlight.core.tensor.Tensor:
        '`tanh` in place.'
    def tensor_split(self, indices_or_sections: typing.Any = None, dim: builtins.int = 0, *, sections: builtins.int | None = None, indices: collections.abc.Sequence[builtins.int] | None = None, tensor_indices_or_sections: rushlight.core.tensor.Tensor | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        'Views along `dim`: so many of nearly one length, or those between the given positions.'
    def tile(self, *counts: typing.Any, dims: collections.abc.Sequence[builtins.int] | None = None) -> rushlight.core.tensor.Tensor:
        '`repeat`, with ones in front of the counts if there are too few.'
    def to(self, *args: typing.Any, **kwargs: typing.Any) -> rushlight.core.tensor.Tensor:
        'This tensor with another dtype, device or memory format; itself if nothing changes.'
    def to_dense(self, dtype: rushlight.core.dtypes.dtype | None = None, *, masked_grad: builtins.bool | None = None) -> rushlight.core.tensor.Tensor:
        'This tensor, which is dense already, in `dtype` if that is given.'
    def tolist(self) -> typing.Any:
        'The elements as nested lists of Python numbers; a number if there are no dimensions.'
    def topk(self, k: builtins.int, dim: builtins.int = -1, largest: builtins.bool = True, sorted: builtins.bool = True, *, axis: builtins.int | None = None) -> typing.Any:
        'The `k` largest or smallest values along `dim`, always in order, and their indices.'
    def trace(self) -> rushlight.core.tensor.Tensor:
        "The sum of a matrix's diagonal."
    def transpose(self, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
        'A view with two dimensions swapped.'
    def transpose_(self, dim0: builtins.int, dim1: builtins.int) -> rushlight.core.tensor.Tensor:
        '`transpose` in place.'
    def triangular_solve(self, A: rushlight.core.tensor.Tensor, upper: builtins.bool = True, transpose: builtins.bool = False, unitriangular: builtins.bool = False) -> typing.Any:
        'X in `AX = input` for one triangle of A or of its transpose, and a copy of A.'
    def tril(self, diagonal: builtins.int = 0) -> rushlight.core.tensor.Tensor:
        'A copy with zeros above a diagonal of the last two dimensions.'
    def tril_(self, diagonal: builtins.int = 0) -> rushlight.core.tensor.Tensor:
        '`tril` in place.'
    def triu(self, diagonal: builtins.int = 0) -> rushlight.core.tensor.Tensor:
        'A copy with zeros below a diagonal of the last two dimensions.'
    def triu_(self, diagonal: builtins.int = 0) -> rushlight.core.tensor.Tensor:
        '`triu` in place.'
    def true_divide(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input / other`. Integers give the default floating dtype.'
    def true_divide_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`div` in place.'
    def trunc(self) -> rushlight.core.tensor.Tensor:
        'The whole part, rounding towards zero.'
    def trunc_(self) -> rushlight.core.tensor.Tensor:
        '`trunc` in place.'
    def type(self, dtype: typing.Any = None, non_blocking: builtins.bool = False) -> typing.Any:
        "The name of this tensor's type; or, given a dtype, a type or its name, `to` that."
    def type_as(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        '`to(other)`.'
    def unbind(self, dim: builtins.int = 0, *, axis: builtins.int | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        'A view of each position along `dim`.'
    def unflatten(self, dim: builtins.int, sizes: collections.abc.Sequence[builtins.int]) -> rushlight.core.tensor.Tensor:
        'Split one dimension into several.'
    def unfold(self, dimension: builtins.int, size: builtins.int, step: builtins.int) -> rushlight.core.tensor.Tensor:
        'A view of the windows of `size` that start `step` apart, laid along a new last dimension.'
    def uniform_(self, *ends: builtins.float, generator: rushlight.core.generator.Generator | None = None, **named: builtins.float) -> rushlight.core.tensor.Tensor:
        '`uniform_(from=0, to=1)`: overwrite with numbers drawn uniformly from [from, to).'
    def unique(self, sorted: builtins.bool = True, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, dim: builtins.int | None = None) -> typing.Any:
        'The distinct elements or slices, always sorted; if asked, which each was, and counts.'
    def unique_consecutive(self, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, dim: builtins.int | None = None) -> typing.Any:
        '`unique` without sorting: only runs of equal neighbours become one.'
    def unsafe_chunk(self, chunks: builtins.int, dim: builtins.int = 0, *, axis: builtins.int | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        'At most `chunks` views along `dim`, all but the last of one length.'
    def unsafe_split(self, split_size: typing.Any = None, dim: builtins.int = 0, *, split_size_or_sections: typing.Any = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        'Views along `dim` of the given lengths, or of one length with a shorter last piece.'
    def unsafe_split_with_sizes(self, split_sizes: collections.abc.Sequence[builtins.int], dim: builtins.int = 0) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        'Views along `dim` of the given lengths.'
    def unsqueeze(self, dim: builtins.int | None = None, *, axis: builtins.int | None = None) -> rushlight.core.tensor.Tensor:
        'A view with a new dimension of size 1.'
    def unsqueeze_(self, dim: builtins.int) -> rushlight.core.tensor.Tensor:
        '`unsqueeze` in place.'
    def var(self, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, *, correction: builtins.float | None = None, **aliases: typing.Any) -> typing.Any:
        'The variance over `dim`. Squares are divided by their count less `correction` (1).'
    def vdot(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        'The inner product of two vectors, with the first conjugated.'
    def view(self, *shape: typing.Any, size: collections.abc.Sequence[builtins.int] | None = None, dtype: rushlight.core.dtypes.dtype | None = None) -> rushlight.core.tensor.Tensor:
        'The same elements with another shape, or the same bytes as another dtype.'
    def view_as(self, other: rushlight.core.tensor.Tensor) -> rushlight.core.tensor.Tensor:
        '`view(other.shape)`.'
    def vsplit(self, *indices_or_sections: typing.Any, sections: builtins.int | None = None, indices: collections.abc.Sequence[builtins.int] | None = None) -> builtins.tuple[rushlight.core.tensor.Tensor, ...]:
        '`tensor_split` along the first dimension. Sections must be of one length.'
    def where(self, condition: rushlight.core.tensor.Tensor, other: typing.Any) -> rushlight.core.tensor.Tensor:
        'This tensor where `condition` holds, and `other` elsewhere.'
    def xlogy(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`input * log(other)`, and 0 where `input` is 0, unless `other` is NaN.'
    def xlogy_(self, other: typing.Any) -> rushlight.core.tensor.Tensor:
        '`xlogy` in place.'
    def xpu(self, *args: typing.Any, **kwargs: typing.Any) -> rushlight.core.tensor.Tensor:
        'Refuse: there is no such device.'
    def zero_(self) -> rushlight.core.tensor.Tensor:
        'Set every element to zero.'
