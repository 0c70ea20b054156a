"""Collects the LLVM IR text of one module while a kernel's Python runs."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .target import Target


class KernelError(TypeError):
    """A kernel uses the language wrongly."""


class Function:
    """One LLVM function under construction."""

    def __init__(self, header: str, parent: Function | None = None) -> None:
        self.header = header
        self.parent = parent
        self.current = True  # False while a parallel loop inside it is being traced
        self.entry: list[str] = []  # stack slots and captures, which dominate everything
        self.body: list[str] = []
        # For the body of a parallel loop: each outer register it reads, with its type and copy.
        self.captures: dict[str, tuple[str, str]] = {}


class Scope:
    """A loop body or branch. Its values may not be used once it has closed."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.open = True


class Builder:
    """The module being traced, and the place in it where instructions go."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.declarations: dict[str, str] = {}
        self.imports: dict[str, int] = {}  # the addresses of symbols that the process lacks
        self.functions: list[Function] = []
        self.scopes: list[Scope] = []
        self.mask: str | None = None  # which lanes are live, in the tail of a vector loop
        self.copy = 0  # which copy of an unrolled vector loop is being traced
        self._numbers = itertools.count()

    @property
    def function(self) -> Function:
        return self.scopes[-1].function

    def name(self, prefix: str = "%v") -> str:
        return f"{prefix}{next(self._numbers)}"

    def do(self, instruction: str) -> None:
        self.function.body.append(instruction)

    def let(self, instruction: str) -> str:
        """Emit an instruction and return the register that holds its result."""
        register = f"%v{next(self._numbers)}"
        self.scopes[-1].function.body.append(f"{register} = {instruction}")
        return register

    def label(self, name: str) -> None:
        self.do(f"{name}:")

    def leave(self, instruction: str) -> None:
        """Emit a return or a jump, after which the rest of the scope is never reached."""
        self.do(instruction)
        self.label(self.name("unreachable"))

    def stack_slot(self, llvm_type: str) -> str:
        register = self.name()
        self.function.entry.append(f"{register} = alloca {llvm_type}, align 64")
        return register

    def call(
        self, symbol: str, returns: str, *arguments: tuple[str, str], pure: bool = False
    ) -> str:
        """Call an external function or intrinsic on (type, operand) pairs."""
        types = ", ".join(llvm_type for llvm_type, _ in arguments)
        attributes = "nounwind willreturn speculatable memory(none)" if pure else "nounwind"
        self.declarations[symbol] = f"declare {returns} @{symbol}({types}) {attributes}"
        call = f"call {returns} @{symbol}({', '.join(map(' '.join, arguments))})"
        if returns == "void":
            self.do(call)
            return ""
        return self.let(call)

    def address_of(self, symbol: str) -> str:
        """The name of a pointer to external data."""
        self.declarations[symbol] = f"@{symbol} = external global i64"
        return f"@{symbol}"

    def use(self, register: str, llvm_type: str, scope: Scope) -> str:
        """The name by which the current function reads a register defined in `scope`."""
        if not scope.open:
            raise KernelError(
                "a value was used after the loop or branch that made it; carry it in a Variable"
            )
        function = self.function
        if scope.function is function:
            return register
        if llvm_type.startswith("<") or scope.function is not function.parent:
            raise KernelError("a parallel loop can read only scalars from outside itself")
        if register not in function.captures:
            place, copy = self.name(), self.name()
            function.entry += [
                f"{place} = getelementptr i64, ptr %captures, i64 {len(function.captures)}",
                f"{copy} = load {llvm_type}, ptr {place}",
            ]
            function.captures[register] = (llvm_type, copy)
        return function.captures[register][1]

    @contextmanager
    def scope(self, function: Function | None = None) -> Iterator[None]:
        """Open a scope: of the current function, or the outermost one of a new function."""
        if function:
            self.functions.append(function)
        paused = function.parent if function else None
        if paused:
            paused.current = False
        scope = Scope(function or self.function)
        self.scopes.append(scope)
        try:
            yield
        finally:
            scope.open = False
            if paused:
                paused.current = True
            self.scopes.remove(scope)

    def text(self) -> str:
        lines = list(self.declarations.values())
        for function in self.functions:
            lines += [f"define {function.header} #0 {{", *function.entry, *function.body, "}"]
        bits = 32 * self.target.width
        lines.append(
            f'attributes #0 = {{ nounwind "prefer-vector-width"="{bits}" '
            f'"min-legal-vector-width"="{bits}" }}'
        )
        return "\n".join(lines)


_local = threading.local()


def active() -> Builder:
    """The builder of the kernel that this thread is tracing."""
    builder: Builder | None = getattr(_local, "builder", None)
    if builder is None:
        raise KernelError("the kernel language can be used only inside a @kernel function")
    return builder


@contextmanager
def building(target: Target) -> Iterator[Builder]:
    previous = getattr(_local, "builder", None)
    _local.builder = Builder(target)
    try:
        yield _local.builder
    finally:
        _local.builder = previous
