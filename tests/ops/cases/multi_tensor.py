from op_table import Case

PAIRS = [[(2, 3), (4,), (2, 3), (4,)]]
FLOATS = ("float32", "float64", "bfloat16")


def updated(m, a, b, c, d):
    targets = [a.clone(), b.clone()]
    m._foreach_mul_(targets, [c, d])
    m._foreach_addcmul_(targets, [a, b], [c, d], [2, 3])
    return targets


def kept_where(m, a, b, c, d):
    targets, conditions = [a.clone(), b.clone()], [a > c, b > d]
    if hasattr(m, "_foreach_where_"):
        return m._foreach_where_(targets, conditions, [c, d])
    return [t.where(mask, other) for t, mask, other in zip(targets, conditions, [c, d])]


CASES = [
    Case("foreach-lerp", lambda m, a, b, c, d: m._foreach_lerp([a, b], [c, d], 0.25), PAIRS),
    Case("foreach-in-place", updated, PAIRS, dtypes=FLOATS),
    Case("foreach-where", kept_where, PAIRS, dtypes=FLOATS),
    Case("foreach-norm", lambda m, *t: m._foreach_norm(t), PAIRS, dtypes=FLOATS),
    Case("foreach-max", lambda m, *t: m._foreach_max(t), PAIRS, dtypes=FLOATS),
]
