"""Derivatives of functions of tensors, by ordinary autograd. See also `torch.func`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core.backward import grad
from ..core.grad_mode import enable_grad, set_grad_enabled
from ..core.tensor import Tensor
from ..transforms.differentiate import forward_mode
from ..transforms.jacobians import input_last, matrix_of

__all__ = ["hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"]

_Func = Callable[..., Any]


def _tensors(name: str, role: str, given: Any) -> list[Tensor]:
    found = list(given) if isinstance(given, tuple) else [given]
    for t in found:
        if not isinstance(t, Tensor):
            raise TypeError(
                f"The {role} given to {name} must be either a Tensor or a tuple of Tensors, but "
                f"got {type(t).__name__}"
            )
    return found


def _like(model: Any, items: Sequence[Any]) -> Any:
    return tuple(items) if isinstance(model, tuple) else items[0]


def _variable(t: Tensor, create_graph: bool) -> Tensor:
    """A tensor of its own to differentiate by, which is still tied to `t` if `create_graph`."""
    return (t.clone() if create_graph else t.detach()).requires_grad_()


class _Evaluation:
    """A function's outputs, with a history that leads to its inputs."""

    def __init__(
        self, name: str, func: _Func, inputs: Any, create_graph: bool, strict: bool
    ) -> None:
        self.name, self.create_graph, self.strict = name, create_graph, strict
        with enable_grad():
            self.inputs = [_variable(t, create_graph) for t in _tensors(name, "inputs", inputs)]
            self.result = func(*self.inputs)
        self.outputs = _tensors(name, "outputs of the user-provided function", self.result)

    def kept(self, model: Any, tensors: Sequence[Tensor]) -> Any:
        """Tensors as the caller gets them."""
        return _like(model, [t if self.create_graph else t.detach() for t in tensors])

    def vector(self, v: Any, models: Sequence[Tensor]) -> list[Tensor]:
        if v is None:
            if len(models) != 1 or models[0].numel() != 1:
                raise RuntimeError(
                    f"{self.name}: The vector v can only be None if it stands for a single Tensor "
                    "with a single element"
                )
            return [models[0].new_ones(models[0].shape)]
        vector = _tensors(self.name, "v", v)
        shapes, wanted = ([list(t.shape) for t in group] for group in (vector, models))
        if shapes != wanted:
            raise RuntimeError(f"{self.name}: v has invalid size: should be {wanted}, got {shapes}")
        return vector

    def pull(
        self,
        outputs: Sequence[Tensor],
        inputs: Sequence[Tensor],
        seeds: Sequence[Tensor],
        record: bool,
    ) -> list[Tensor]:
        """The gradient for each of `inputs`: zeros where there is none, unless `strict`."""
        live = [n for n, t in enumerate(outputs) if t.requires_grad]
        found: Sequence[Tensor | None] = [None] * len(inputs)
        if live:
            roots, weights = [outputs[n] for n in live], [seeds[n] for n in live]
            found = grad(roots, inputs, weights, True, record, allow_unused=True)
        if self.strict and (len(live) < len(outputs) or any(t is None for t in found)):
            raise RuntimeError(
                f"{self.name}: an output of the user-provided function, or its gradient, is "
                "independent of an input. This is not allowed in strict mode."
            )
        return [t.new_zeros(t.shape) if g is None else g for t, g in zip(inputs, found)]

    def vjp(self, seeds: Sequence[Tensor]) -> list[Tensor]:
        return self.pull(self.outputs, self.inputs, seeds, self.create_graph)

    def jvp(self, tangents: Sequence[Tensor]) -> list[Tensor]:
        """A gradient is linear in its seeds, so its own gradient is the product that we want."""
        with enable_grad():
            live = [t for t in self.outputs if t.requires_grad or self.strict]
            seeds = [t.new_zeros(t.shape).requires_grad_(t.requires_grad) for t in live]
            grads = self.pull(live, self.inputs, seeds, True)
        found = iter(self.pull(grads, seeds, tangents, self.create_graph))
        return [next(found) if t.requires_grad else t.new_zeros(t.shape) for t in self.outputs]


def _gradient(name: str, func: _Func, strict: bool, values: list[Tensor]) -> _Func:
    """The differentiable gradient of scalar `func`. It leaves that scalar in `values`."""

    def gradient(*inputs: Tensor) -> tuple[Tensor, ...]:
        run = _Evaluation(name, func, inputs, True, strict)
        if isinstance(run.result, tuple) or run.result.numel() != 1:
            raise RuntimeError(
                f"The function given to {name} should return a single Tensor with a single element"
            )
        values[:] = run.outputs
        return tuple(run.vjp(run.vector(None, run.outputs)))

    return gradient


def vjp(
    func: _Func, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """`func(*inputs)`, and the product of `v` with its Jacobian."""
    run = _Evaluation("vjp", func, inputs, create_graph, strict)
    product = run.vjp(run.vector(v, run.outputs))
    return run.kept(run.result, run.outputs), run.kept(inputs, product)


def jvp(
    func: _Func, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """`func(*inputs)`, and the product of its Jacobian with `v`, by two backward passes."""
    run = _Evaluation("jvp", func, inputs, create_graph, strict)
    product = run.jvp(run.vector(v, run.inputs))
    return run.kept(run.result, run.outputs), run.kept(run.result, product)


def _hessian_product(
    name: str, product: _Func, func: _Func, inputs: Any, v: Any, create_graph: bool, strict: bool
) -> tuple[Any, Any]:
    values: list[Tensor] = []
    run = _Evaluation(name, _gradient(name, func, strict, values), inputs, create_graph, strict)
    return run.kept(None, values), run.kept(inputs, product(run, run.vector(v, run.inputs)))


def vhp(
    func: _Func, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """Scalar `func(*inputs)`, and the product of `v` with its Hessian."""
    return _hessian_product("vhp", _Evaluation.vjp, func, inputs, v, create_graph, strict)


def hvp(
    func: _Func, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """Scalar `func(*inputs)`, and the product of its Hessian with `v`. `vhp` is quicker."""
    return _hessian_product("hvp", _Evaluation.jvp, func, inputs, v, create_graph, strict)


def _by_rows(
    name: str, func: _Func, inputs: Any, create_graph: bool, strict: bool, chunk_size: int | None
) -> tuple[Any, list[list[Tensor]]]:
    run = _Evaluation(name, func, inputs, create_graph, strict)

    def rows_of(output: Tensor) -> list[Tensor]:
        def product(seeds: list[Tensor]) -> list[Tensor]:
            return run.pull([output], run.inputs, seeds, create_graph)

        return matrix_of(product, [output], chunk_size)[0]

    with set_grad_enabled(bool(create_graph)):
        return run.result, list(map(rows_of, run.outputs))


def _by_columns(
    name: str, func: _Func, inputs: Any, create_graph: bool, chunk_size: int | None
) -> tuple[Any, list[list[Tensor]]]:
    primals = tuple(_tensors(name, "inputs", inputs))
    results: list[Any] = []

    def product(tangents: list[Tensor]) -> list[Tensor]:
        with enable_grad():
            _, pushed = forward_mode(name, func, primals, tuple(tangents), False)
        results[:] = [pushed]
        return _tensors(name, "outputs of the user-provided function", pushed)

    with set_grad_enabled(bool(create_graph)):
        columns = matrix_of(product, primals, chunk_size)
        return results[0], [list(map(input_last, row, primals)) for row in zip(*columns)]


def _jacobian(
    name: str,
    func: _Func,
    inputs: Any,
    create_graph: bool,
    strict: bool,
    vectorize: bool,
    strategy: str,
) -> tuple[Any, list[Any]]:
    """A model of the result, and for each output the blocks of its Jacobian, like the inputs."""
    if strategy not in ("forward-mode", "reverse-mode"):
        raise AssertionError(
            f'{name}: Expected strategy to be either "forward-mode" or "reverse-mode", got '
            f"{strategy!r}"
        )
    chunk_size = None if vectorize else 1
    if strategy == "reverse-mode":
        result, rows = _by_rows(name, func, inputs, create_graph, strict, chunk_size)
    elif strict:
        raise RuntimeError(f'{name}: strict=True is not supported with "forward-mode"')
    else:
        result, rows = _by_columns(name, func, inputs, create_graph, chunk_size)
    return result, [_like(inputs, [t if create_graph else t.detach() for t in row]) for row in rows]


def jacobian(
    func: _Func,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    """The Jacobian of `func` at `inputs`. With tuples, `[i][j]` is of output `i` by input `j`."""
    return _like(*_jacobian("jacobian", func, inputs, create_graph, strict, vectorize, strategy))


def hessian(
    func: _Func,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    outer_jacobian_strategy: str = "reverse-mode",
) -> Any:
    """The Hessian of scalar `func` at `inputs`. With a tuple, `[i][j]` is by inputs `i` and `j`."""
    gradient = _gradient("hessian", func, strict, [])
    options = create_graph, strict, vectorize, outer_jacobian_strategy
    return _like(inputs, _jacobian("hessian", gradient, inputs, *options)[1])
