import numpy as np
from op_table import Case

CASES = [
    Case("tensor", lambda m, x: x * m.tensor([1, 2, 3]), [(2, 3)], lambda x: x * [1, 2, 3]),
    Case("new_tensor", lambda m, x: x + x.new_tensor([1, 0]), [(2,)], lambda x: x + np.eye(2)[0]),
    Case(
        "scalar_tensor",
        lambda m, x: x * m.scalar_tensor(2, dtype=x.dtype),
        [(3,)],
        lambda x: x * 2,
    ),
    Case("iter", lambda m, x: tuple(iter(x)), [(3, 2), (2,)], tuple),
    Case(
        "item",
        lambda m, x: x.new_full((2,), x.item()),
        [(), (1, 1)],
        lambda x: np.full(2, x.item()),
        smooth=False,
        batches=False,
        static=False,
    ),
]
