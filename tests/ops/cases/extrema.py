import numpy as np
from op_table import Case

from .arithmetic import ONE, THREE, TWO, written

CASES = [
    Case("abs", lambda m, a: abs(a), ONE, np.abs),
    Case("sign", lambda m, a: a.sign(), ONE, np.sign),
    Case("sgn", lambda m, a: a.sgn(), ONE, np.sign),
    Case("positive", lambda m, a: +a, ONE, np.positive),
    Case("maximum", lambda m, a, b: m.maximum(a, b), TWO, np.maximum),
    Case("maximum-tied", lambda m, a: m.maximum(a, a), ONE, np.copy),
    Case("minimum", lambda m, a, b: a.minimum(b), TWO, np.minimum),
    Case("clamp", lambda m, a: a.clamp(-1, 0.5), ONE, lambda a: a.clip(-1, 0.5)),
    Case("clamp-above", lambda m, a: a.clip(max=1), ONE, lambda a: a.clip(None, 1)),
    Case("clamp-tensors", lambda m, *t: m.clamp(*t), [THREE[0], [(2, 3), (2, 1), ()]], np.clip),
    Case("clamp-one-tensor", lambda m, a, b: a.clamp(min=b), TWO, np.maximum),
    Case("clamp_", written("clamp_", -1, 1), ONE, lambda a: a.clip(-1, 1)),
    Case("clamp_min", lambda m, a, b: (a.clamp_min(b), a.clamp_min(0.5)), TWO),
    Case("clamp_max", lambda m, a, b: (a.clamp_max(b), a.clamp_max(max=1)), TWO),
]
