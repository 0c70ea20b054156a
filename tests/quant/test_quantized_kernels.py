"""The kernels against float64 formulas, on each kind of CPU that this one can stand in for."""

import os
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

from rushlight import settings
from rushlight.jit import loader, target
from rushlight.jit.language import Fixed, kernel
from rushlight.kernels.quantized import Weights, decode_rows, product, reference, streaming
from rushlight.kernels.quantized.formats import INT8, Format

DTYPES = {"int8": np.int8, "e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2}
# The kind of code, the columns, and the groups in a row.
LAYOUTS = [
    ("int8", 331, 1), ("e4m3", 331, 1), ("e5m2", 288, 9), ("int4", 512, 4), ("int4", 352, 11),
]  # fmt: skip
ODD_LAYOUTS = [("int8", 7, 1), ("int8", 30, 3), ("int4", 30, 5), ("int4", 192, 2), ("int8", 0, 1)]


def random_weights(kind, rows, columns, groups):
    """Weights that use every finite code, and their values."""
    rng = np.random.default_rng(rows + columns)
    scales = rng.uniform(0.5, 2, (rows, groups)).astype(np.float32)
    zeros = None
    if kind == "int4":
        values = rng.integers(-8, 8, (rows, columns))
        codes = (values[:, ::2] & 15 | (values[:, 1::2] & 15) << 4).astype(np.uint8)
        zeros = rng.normal(size=scales.shape).astype(np.float32)
    else:
        codes = rng.integers(0, 256, (rows, columns), np.uint8).view(DTYPES[kind])
        codes[~np.isfinite(codes.astype(np.float32))] = 0
        values = codes.astype(np.float64)
    values = values * scales.astype(np.float64).repeat(columns // groups, 1)
    if zeros is not None:
        values += zeros.repeat(columns // groups, 1)
    return Weights(codes, scales, zeros), values


def noise(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(np.float32)


def run(x, w, bias, transpose, *rounding):
    """The product, computed between two rows that must stay untouched."""
    padded = np.full((len(x) + 2, len(w.codes) if transpose else w.columns), 7, np.float32)
    product(padded[1:-1], x, w, bias, transpose, *rounding)
    assert (padded[[0, -1]] == 7).all()
    return padded[1:-1]


def check(got, x, values, bias):
    bound = 2e-6 * (np.abs(x) @ np.abs(values) + 1)
    assert (np.abs(got - (x @ values + bias)) <= bound).all()


@pytest.mark.parametrize("layout", LAYOUTS + ODD_LAYOUTS, ids=str)
def test_every_cpu_multiplies(layout):
    w, values = random_weights(layout[0], 71, *layout[1:])
    for rows in (1, 7, 67):
        x, bias = noise(rows, w.columns), noise(71)
        check(run(x, w, bias, True), x, values.T, bias)
    for x in (noise(3, 71), noise(7, 71)):
        check(run(x, w, None, False), x, values, 0)


@pytest.mark.parametrize("layout", LAYOUTS + ODD_LAYOUTS, ids=str)
def test_every_cpu_decodes_rows(layout):
    w, values = random_weights(layout[0], 71, *layout[1:])
    index = np.array([70, 0, 3, 3])
    out = np.empty((4, w.columns), np.float32)
    decode_rows(out, w, index)
    np.testing.assert_allclose(out, values[index], rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("kind", DTYPES)
def test_every_cpu_quantizes_inputs(kind):
    w, values = random_weights("int8" if kind == "int8" else "e4m3", 71, 331, 1)
    dtype, bias = np.dtype(DTYPES[kind]), noise(71)
    for rows, sharing in [(1, 1), (70, 1), (6, 3)]:
        x = noise(rows, 331) ** 5  # wide enough to reach the subnormal codes
        rounded = reference.rounded(x.reshape(rows // sharing, -1), dtype).reshape(x.shape)
        assert 0 < np.abs(rounded - x).max() <= np.abs(x).max() / 8
        check(run(x, w, bias, True, dtype, sharing), rounded, values.T, bias)


@pytest.mark.parametrize("columns", [64, streaming.MOST_INTEGER_COLUMNS, 1 << 18])
def test_every_cpu_sums_extreme_codes_without_saturating(columns):
    codes = np.repeat(np.array([[-128], [127], [-128], [1]], np.int8), columns, 1)
    w = Weights(codes, np.ones((4, 1), np.float32), None)
    got = run(np.full((1, columns), -127.5, np.float32), w, noise(4) * 0, True, np.dtype(np.int8))
    np.testing.assert_allclose(got[0], codes[:, 0] * -128.0 * columns, rtol=1e-3)


@pytest.mark.skipif(bool(settings.CPU) or not settings.JIT, reason="already on a lesser target")
@pytest.mark.parametrize("setting", ["CPU=avx2", "CPU=baseline", "JIT=0"])
def test_lesser_targets(setting):
    name, value = setting.split("=")
    if name == "CPU" and "avx2" not in target.current().features:
        pytest.skip("needs x86-64 with AVX2")
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "every_cpu"]
    environment = os.environ | {f"RUSHLIGHT_{name}": value}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    "triple,features,instruction",
    [
        ("aarch64-unknown-linux-gnu", "neon dotprod", "sdot"),
        ("aarch64-unknown-linux-gnu", "neon", "smull"),
        ("x86_64-unknown-linux-gnu", "avx2 avxvnni", "vpdpbusd"),
        ("x86_64-unknown-linux-gnu", "avx2 avx512f avx512bw avx512vnni", "vpdpbusd"),
        ("x86_64-unknown-linux-gnu", "avx2", "vpmaddwd"),
    ],
)
def test_integer_products_compile_to_dot_instructions(monkeypatch, triple, features, instruction):
    import llvmlite.binding as llvm

    class TracedError(Exception):
        pass

    def load(label, trace):
        raise TracedError(loader.traced(trace, other).text())

    other = target.Target(triple, "", frozenset(features.split()))
    monkeypatch.setattr("rushlight.jit.pool.start", lambda: None)
    monkeypatch.setattr(loader, "load", load)
    codes, vector, matrix = np.zeros((4, 64), np.int8), noise(4), noise(4, 4)
    weights = codes, matrix, None, Format(INT8, 0)
    arguments = matrix, codes, vector, weights, None, vector, vector.view(np.int32), Fixed((1,))
    with pytest.raises(TracedError) as traced:
        kernel(streaming.integer_dots.function)(*arguments)
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    flags = ",".join(f"+{name}" for name in features.split())
    machine = llvm.Target.from_triple(triple).create_target_machine("", flags)
    assert instruction in machine.emit_assembly(llvm.parse_assembly(traced.value.args[0]))


@pytest.mark.parametrize("layout", [LAYOUTS[0], LAYOUTS[3]], ids=str)
def test_shapes_at_the_edges_of_tiles_and_tasks(layout):
    for outputs in (1, 3, 4, 33, 300):
        w, values = random_weights(layout[0], outputs, *layout[1:])
        for rows in (0, 1, 2, 3, 24, 25, 290):
            x, bias, grad = noise(rows, w.columns), noise(outputs), noise(rows, outputs)
            check(run(x, w, bias, True), x, values.T, bias)
            check(run(grad, w, None, False), grad, values, 0)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_inputs_of_any_size_keep_their_precision(layout):
    w, values = random_weights(layout[0], 71, *layout[1:])
    for size in (1e-25, 1e15):
        x = noise(1, w.columns) ** 7 * np.float32(size)
        check(run(x, w, None, True) / size, x / size, values.T, 0)
    x[0, 5] = np.nan
    assert np.isnan(run(x, w, None, True)).all()


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_results_are_the_same_at_any_thread_count(layout, set_threads):
    w, _ = random_weights(layout[0], 1031, *layout[1:])
    results = []
    for threads in (1, 3):
        set_threads(threads)
        forward = [run(noise(rows, w.columns), w, noise(1031), True) for rows in (1, 7, 67)]
        results.append([out.tobytes() for out in (*forward, run(noise(9, 1031), w, None, False))])
    assert results[0] == results[1]
