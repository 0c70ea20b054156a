import numpy as np
from op_table import Case

ONE = [(2, 3), (), (0, 3)]
TWO = [[(2, 3), (2, 3)], [(2, 1, 3), (4, 1)], [(), (3,)], [(), ()]]
THREE = [[(2, 3), (2, 3), (2, 3)], [(3,), (2, 1), ()]]
POSITIVE = (0.5, 2)


def written(name, *extra, **options):
    """The in-place method, applied to a clone."""
    return lambda m, x, *others: getattr(x.clone(), name)(*others, *extra, **options)


CASES = [
    Case("add", lambda m, a, b: a + b, TWO, np.add),
    Case("add-alpha", lambda m, a, b: m.add(a, b, alpha=3), TWO, lambda a, b: a + 3 * b),
    Case("add-number", lambda m, a: 2 + a, ONE, lambda a: 2 + a),
    Case("sub", lambda m, a, b: a - b, TWO, np.subtract),
    Case("sub-from-number", lambda m, a: 1.5 - a, ONE, lambda a: 1.5 - a),
    Case("mul", lambda m, a, b: a * b, TWO, np.multiply),
    Case("div", lambda m, a, b: a / b, TWO, np.divide, POSITIVE),
    Case("div-number", lambda m, a: 3 / a, ONE, lambda a: 3 / a, POSITIVE),
    Case("neg", lambda m, a: -a, ONE, np.negative),
    Case("reciprocal", lambda m, a: a.reciprocal(), ONE, np.reciprocal, POSITIVE),
    Case("sqrt", lambda m, a: a.sqrt(), ONE, np.sqrt, POSITIVE),
    Case("rsqrt", lambda m, a: a.rsqrt(), ONE, lambda a: a**-0.5, POSITIVE),
    Case("addcmul", lambda m, *t: m.addcmul(*t, value=2), THREE, lambda x, a, b: x + 2 * a * b),
    Case("addcdiv", lambda m, *t: m.addcdiv(*t), THREE, lambda x, a, b: x + a / b, POSITIVE),
    Case("lerp", lambda m, *t: m.lerp(*t), THREE, lambda a, b, w: a + w * (b - a)),
    Case("lerp-number", lambda m, a, b: a.lerp(b, 0.75), TWO, lambda a, b: a + 0.75 * (b - a)),
    Case("add_", written("add_", alpha=2), TWO[:1], lambda a, b: a + 2 * b),
    Case("mul_", written("mul_"), [*TWO[:1], [(2, 3), (3,)]], np.multiply),
    Case("div_", written("div_"), TWO[:1], np.divide, POSITIVE),
    Case("sqrt_", written("sqrt_"), ONE, np.sqrt, POSITIVE),
]
