"""Sums of products of narrow numbers, by the CPU's dot-product instruction if it has one."""

from __future__ import annotations

from .builder import KernelError, active
from .values import Type, Value, float32, int8, int16, int32, intrinsic, uint8, uint32


def dot_types() -> tuple[Type, Type]:
    """The operand types that `dot` is fastest for on this CPU."""
    target = active().target
    if ("avx512vnni" if target.width == 16 else "avxvnni") in target.features:
        return uint8, int8
    return (int8, int8) if "dotprod" in target.features else (int16, int16)


def dot(total: Value, a: Value, b: Value) -> Value:
    """Add to each int32 lane of `total` the products of the lanes of `a` and `b` in its place.

    The three vectors have the same number of bits. Nothing saturates: sums wrap round.
    """
    builder, lanes, each = active(), total.lanes, 32 // a.type.bits
    if total.type != int32 or a.type.bits != b.type.bits or not a.lanes == b.lanes == each * lanes:
        raise KernelError(f"dot cannot add products of {a.llvm} and {b.llvm} to {total.llvm}")
    is_native = lanes == builder.target.width and not builder.target.imitated
    if each == 4 and is_native and (a.type, b.type) == dot_types():
        if builder.target.is_x86:
            symbol = f"llvm.x86.avx512.vpdpbusd.{32 * lanes}"
            a, b = a.regrouped(int32), b.regrouped(int32)
        else:
            symbol = "llvm.aarch64.neon.sdot.v4i32.v16i8"
        result = builder.call(symbol, total.llvm, total.argument, a.argument, b.argument)
        return Value(result, int32, lanes)
    if a.type == b.type == int16 and lanes == 8 and builder.target.may_use("avx2"):
        # LLVM finds this instruction in the form below too, but not where an operand is constant.
        result = builder.call("llvm.x86.avx2.pmadd.wd", total.llvm, a.argument, b.argument)
        return total + Value(result, int32, lanes)
    products = a.to(int32) * b.to(int32)
    while products.lanes > lanes:
        products = _paired(products)
    return total + products


def pair_dots(a: Value, b: Value) -> Value:
    """Products of uint8 and int8 lanes, summed in pairs. Every sum must fit int16."""
    builder, lanes = active(), a.lanes // 2
    if builder.target.may_use({16: "avx2", 32: "avx512bw"}.get(lanes, "")):
        symbol = "avx2.pmadd.ub.sw" if lanes == 16 else "avx512.pmaddubs.w.512"
        result = builder.call(f"llvm.x86.{symbol}", int16.llvm(lanes), a.argument, b.argument)
        return Value(result, int16, lanes)
    return _paired(a.to(int16) * b.to(int16))


def has_pair_fma() -> bool:
    """Whether `pair_fma` is one instruction."""
    return "avx512bf16" in active().target.features


def pair_fma(a: Value, b: Value, total: Value) -> Value:
    """Add to each float32 lane of `total` two products: each lane of `a` and `b` is two bfloat16.

    The instruction takes subnormal numbers for zero.
    """
    builder = active()
    if builder.target.may_use("avx512bf16") and total.lanes == 16:
        vector = "<32 x bfloat>"
        pairs = [(vector, builder.let(f"bitcast {x.llvm} {x.ref} to {vector}")) for x in (a, b)]
        result = builder.call(
            "llvm.x86.avx512bf16.dpbf16ps.512", total.llvm, total.argument, *pairs
        )
        return Value(result, float32, total.lanes)
    for half in (lambda bits: bits & 0xFFFF0000, lambda bits: bits << 16):
        x, y = (half(operand.view(uint32)).view(float32) for operand in (a, b))
        total = intrinsic("fmuladd", x, y, total)
    return total


def _paired(vector: Value) -> Value:
    even, odd = (vector.pick(*range(first, vector.lanes, 2)) for first in (0, 1))
    return even + odd
