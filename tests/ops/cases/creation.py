import numpy as np
from op_table import Case

from .arithmetic import ONE, written

IMAGE = [(2, 3, 2, 2)]

CASES = [
    Case("clone", lambda m, a: a.clone(), ONE, np.copy),
    Case("channels-last", lambda m, a: a.contiguous(memory_format=m.channels_last), IMAGE, np.copy),
    Case("to", lambda m, a: a.to(m.complex128).to(m.float64), ONE, np.copy),
    Case("copy_", written("copy_"), [[(2, 3), (3,)]], lambda a, b: b + 0 * a),
    Case("fill_", written("fill_", 3), ONE, lambda a: 0 * a + 3),
    Case("zero_", written("zero_"), ONE, np.zeros_like),
    Case("like", lambda m, a: (m.zeros_like(a), m.ones_like(a), m.full_like(a, 1)), ONE),
    Case("empty_like", lambda m, a: m.empty_like(a).copy_(a), ONE, np.copy),
    Case("new", lambda m, a: (a.new_zeros(2), a.new_ones(2, 1), a.new_full((3,), 1)), ONE),
    Case("new_empty", lambda m, a: a.new_empty(a.shape).copy_(a), ONE, np.copy),
    Case(
        "zeros",
        lambda m, a: a + m.zeros(3) + m.ones(2, 1) + m.full((), 2),
        ONE[:1],
        lambda a: a + 3,
    ),
    Case(
        "empty",
        lambda m, a: a * m.empty(3).fill_(2) * m.empty_strided((3,), (2,)).fill_(1),
        ONE[:1],
    ),
    Case("arange", lambda m, a: a * m.arange(1, 7, 2), ONE[:1], lambda a: a * [1, 3, 5]),
    Case("linspace", lambda m, a: a * m.linspace(0, 1, 3), ONE[:1], lambda a: a * [0, 0.5, 1]),
    Case("eye", lambda m, a: a * m.eye(2, 3), ONE[:1], lambda a: a * np.eye(2, 3)),
]
