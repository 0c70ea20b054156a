"""Each optimizer with options that reach every branch of its rule, and a problem to run it on."""

import numpy as np

DECAY = {"weight_decay": 0.1, "maximize": True}
ELEMENTWISE = [
    ("SGD", {}),
    ("SGD", {"momentum": 0.9, "dampening": 0.3, **DECAY}),
    ("SGD", {"momentum": 0.9, "nesterov": True}),
    ("Adam", {}),
    ("Adam", {"amsgrad": True, "betas": (0.5, 0.6), "eps": 0.01, **DECAY}),
    ("AdamW", DECAY),
    ("Adagrad", {}),
    ("Adagrad", {"lr_decay": 0.2, "initial_accumulator_value": 0.5, "eps": 0.01, **DECAY}),
    ("RMSprop", {}),
    ("RMSprop", {"centered": True, "momentum": 0.5, "alpha": 0.8, "eps": 0.01, **DECAY}),
    ("Adadelta", {}),
    ("Adadelta", {"rho": 0.5, "eps": 0.01, **DECAY}),
    ("Adamax", {}),
    ("Adamax", {"betas": (0.5, 0.6), "eps": 0.01, **DECAY}),
    ("NAdam", {"weight_decay": 0.1}),
    ("NAdam", {"momentum_decay": 0.5, "decoupled_weight_decay": True, "eps": 0.01, **DECAY}),
    ("RAdam", {"betas": (0.9, 0.6), "weight_decay": 0.1}),
    ("RAdam", {"decoupled_weight_decay": True, "eps": 0.01, **DECAY}),
    ("ASGD", {}),
    ("ASGD", {"t0": 2, "lambd": 0.5, "alpha": 0.6, **DECAY}),
    ("Rprop", {}),
    ("Rprop", {"etas": (0.3, 1.7), "step_sizes": (0.02, 0.1), "maximize": True}),
]
#: The last and fullest options of each.
FULLEST = list(dict(ELEMENTWISE).items())
ON_OPS = [
    ("Adafactor", {}),
    ("Adafactor", {"beta2_decay": -0.5, "eps": (0.5, 2.0), "d": 1.5, **DECAY}),
    ("Muon", {}),
    ("Muon", {"nesterov": False, "adjust_lr_fn": "match_rms_adamw", "ns_steps": 3}),
]


def label(row):
    return f"{row[0]}-{'-'.join(row[1])}"


def shapes_for(name):
    return [(3, 5), (6, 2)] if name == "Muon" else [(3, 5), (37,), (), (2, 3, 2)]


def random(torch, shape, dtype, seed):
    """The same values in either framework."""
    real, imaginary = np.random.default_rng(seed).normal(size=(2, *shape))
    return torch.tensor(np.array(real + 1j * imaginary if dtype.is_complex else real)).to(dtype)


def parameters(torch, shapes, dtype):
    return [random(torch, shape, dtype, 1000 + n) for n, shape in enumerate(shapes)]


def train(torch, optimizer, steps):
    """Step on random gradients. The first parameter has none at every third step."""
    params = [param for group in optimizer.param_groups for param in group["params"]]
    for step in steps:
        for n, param in enumerate(params):
            skipped = n == 0 and step % 3 == 0
            param.grad = None if skipped else random(torch, param.shape, param.dtype, (step, n))
        optimizer.step()
