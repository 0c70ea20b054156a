import numpy as np
from op_table import Case

from .arithmetic import ONE, POSITIVE, TWO

PARTS = ("float32", "float64", "int64")


def write_to_parts(m, a, b):
    z = m.complex(a, b) * 1
    z.real.mul_(b)
    z.imag = a * a
    return m.view_as_real(z)


def of_pairs(name, call, reference):
    """`call` on complex numbers made of two real inputs, with its result taken apart again."""

    def parts(z):
        return z.real, z.imag

    return Case(
        name,
        lambda m, a, b: parts(call(m.complex(a, b)) + 0j),
        TWO,
        lambda a, b: parts(reference(a + 1j * b) + 0j),
        strides=name != "complex-angle",  # PyTorch makes that one contiguous
        dtypes=PARTS,
    )


CASES = [
    Case("real", lambda m, a: a.real, ONE, np.real),
    Case("imag", lambda m, a: m.imag(a * (1 + 2j)), ONE, lambda a: 2 * a),
    Case("conj", lambda m, a: a.conj().resolve_conj(), ONE, np.conj),
    Case(
        "view_as_complex",
        lambda m, a: m.view_as_real(m.view_as_complex(a.clone().contiguous()) * 1j),
        [(3, 2), (2,)],
        lambda a: a[..., ::-1] * [-1, 1],
        dtypes=PARTS,
    ),
    Case("write-to-parts", write_to_parts, TWO[:1], dtypes=PARTS),
    Case("angle", lambda m, a: a.angle(), ONE, np.angle, strides=False),
    Case("polar", lambda m, a, b: m.polar(a, b).imag, TWO, lambda a, b: a * np.sin(b), POSITIVE,
         dtypes=PARTS),
    of_pairs("complex", lambda z: z, lambda z: z),
    of_pairs("complex-conj", lambda z: z.conj_physical(), np.conj),
    of_pairs("complex-abs", abs, abs),
    of_pairs("complex-sgn", lambda z: z.sgn(), np.sign),
    of_pairs("complex-angle", lambda z: z.angle(), np.angle),
    of_pairs("complex-pow", lambda z: z**1.5, lambda z: z**1.5),
]  # fmt: skip
