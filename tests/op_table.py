"""The table of samples that drives the tests of every op.

Each file of `ops/cases` lists `CASES`. A new row gets every check in `ops/`, and the comparison
with PyTorch in `parity/test_ops.py`; a new check covers every row.
"""

import importlib
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

LAYOUTS = ("dense", "transposed", "gapped")


@dataclass(frozen=True)
class Case:
    """`call(m, *tensors)` for each entry of `shapes`, with `m` either framework's namespace.

    An entry gives one shape for each tensor; a lone shape stands for one tensor. `call` returns a
    tensor or a tuple of them, and must not write to its arguments: it may write to a clone.
    """

    name: str
    call: object
    shapes: list
    reference: object = None  # the same on float64 arrays
    span: tuple = (-2, 2)  # of the values
    random: bool = False
    smooth: bool = True  # False where finite differences mean nothing
    batches: bool = True  # False where vmap must refuse
    static: bool = True  # False where the result's shape depends on the values
    strides: bool = True  # False where the result's layout differs from PyTorch's on purpose
    dtypes: tuple = ("float32", "float64", "bfloat16", "int64", "bool", "complex128")


@dataclass(frozen=True)
class Sample:
    case: Case
    shapes: tuple
    layout: str

    def __str__(self):
        return f"{self.case.name}-{'-'.join(map(str, self.shapes))}-{self.layout}".replace(" ", "")

    def inputs(self, m, dtype="float64", seed=0):
        rng = np.random.default_rng([seed, zlib.crc32(str(self).encode())])
        tensors = []
        for shape in self.shapes:
            values = rng.uniform(*self.case.span, shape)
            if dtype.startswith("complex"):
                values = values + 1j * rng.uniform(0.2, 0.8, shape)
            elif dtype == "bool":
                values = values > np.mean(self.case.span)
            elif "int" in dtype:
                values = np.where(abs(values) < 1, 1, values * 2)
            tensors.append(
                lay_out(m, m.tensor(np.array(values)).to(getattr(m, dtype)), self.layout)
            )
        return tensors

    def call(self, m, *tensors):
        """The results, always as a tuple."""
        if self.case.random:
            m.manual_seed(0)
        out = self.case.call(m, *tensors)
        return tuple(out) if isinstance(out, tuple | list) else (out,)


def lay_out(m, t, layout):
    if layout == "transposed" and t.ndim > 1:
        return t.transpose(0, -1).contiguous().transpose(0, -1).detach()
    if layout == "gapped":
        return m.stack([t, t, t], -1).select(-1, 1).detach()
    return t


def samples(**wanted):
    """The samples of the cases whose fields have the wanted values."""
    found = []
    for path in sorted((Path(__file__).parent / "ops" / "cases").glob("[a-z]*.py")):
        for case in importlib.import_module(f"ops.cases.{path.stem}").CASES:
            if all(getattr(case, field) == value for field, value in wanted.items()):
                for number, entry in enumerate(case.shapes):
                    shapes = tuple(entry) if isinstance(entry, list) else (entry,)
                    layouts = LAYOUTS if number == 0 else LAYOUTS[:1]
                    found += [Sample(case, shapes, layout) for layout in layouts]
    return found


def values(t):
    """A tensor of either framework as a NumPy array that can hold any of its values."""
    t = t.detach()
    wide = t.cdouble() if t.dtype.is_complex else t.double() if t.dtype.is_floating_point else t
    return wide.numpy(force=True).copy()


def assert_close(actual, expected, tolerance=1e-9):
    """Compare tuples of tensors or arrays."""
    assert len(actual) == len(expected)
    for got, want in zip(actual, expected):
        got, want = (values(t) if hasattr(t, "detach") else np.asarray(t) for t in (got, want))
        assert got.shape == want.shape
        np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
