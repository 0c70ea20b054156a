import numpy as np
from op_table import Case

from .arithmetic import ONE, POSITIVE, written

CASES = [
    Case("exp", lambda m, a: a.exp(), ONE, np.exp),
    Case("log", lambda m, a: a.log(), ONE, np.log, POSITIVE),
    Case("sin", lambda m, a: a.sin(), ONE, np.sin),
    Case("cos", lambda m, a: a.cos(), ONE, np.cos),
    Case("tanh", lambda m, a: a.tanh(), ONE, np.tanh),
    Case("tanh_", written("tanh_"), ONE, np.tanh),
    Case("sigmoid", lambda m, a: a.sigmoid(), ONE, lambda a: 1 / (1 + np.exp(-a))),
    Case("relu", lambda m, a: a.relu(), ONE, lambda a: np.maximum(a, 0)),
]
