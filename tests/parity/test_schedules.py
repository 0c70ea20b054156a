"""Schedulers give PyTorch's rates, momenta, states, warnings and errors."""

import copy
import inspect
import warnings

import pytest
import torch

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
BOTH = (rushlight, torch)


class Decay:
    def __init__(self, base):
        self.base = base

    def __call__(self, epoch):
        return self.base**epoch


def swalr(schedulers, *args, **kwargs):
    m = torch if schedulers is torch.optim.lr_scheduler else rushlight
    return m.optim.swa_utils.SWALR(*args, **kwargs)


def subclass(s, o, **k):
    class Halved(s.CosineAnnealingLR):
        def get_lr(self):
            return [rate / 2 for rate in super().get_lr()]

    return Halved(o, 30, **k)


def own_rule(s, o, **k):
    class Harmonic(s._LRScheduler):
        def get_lr(self):
            return [base / (1 + self.last_epoch + self._step_count) for base in self.base_lrs]

    return Harmonic(o, **k)


SINGLE = {
    "lambda": lambda s, o, **k: s.LambdaLR(o, [lambda e: 1 / (e + 2), Decay(0.9)], **k),
    "multiplicative": lambda s, o, **k: s.MultiplicativeLR(o, Decay(0.99), **k),
    "step": lambda s, o, **k: s.StepLR(o, 3, 0.5, **k),
    "multi-step": lambda s, o, **k: s.MultiStepLR(o, [9, 0, 4, 4], 0.5, **k),
    "constant": lambda s, o, **k: s.ConstantLR(o, 0.25, 6, **k),
    "linear": lambda s, o, **k: s.LinearLR(o, 0.2, 0.9, 7, **k),
    "linear-to-zero": lambda s, o, **k: s.LinearLR(o, 1.0, 0.0, 12, **k),
    "exponential": lambda s, o, **k: s.ExponentialLR(o, 0.9, **k),
    "polynomial": lambda s, o, **k: s.PolynomialLR(o, 12, 1.7, **k),
    "cosine": lambda s, o, **k: s.CosineAnnealingLR(o, 5, 0.01, **k),
    "restarts": lambda s, o, **k: s.CosineAnnealingWarmRestarts(o, 4, 1, 0.01, **k),
    "longer-restarts": lambda s, o, **k: s.CosineAnnealingWarmRestarts(o, 5, 2, **k),
    "cyclic": lambda s, o, **k: s.CyclicLR(o, 0.01, [0.2, 0.3], 3, 5, **k),
    "cyclic-halving": lambda s, o, **k: s.CyclicLR(o, 0.01, 0.2, 2, mode="triangular2", **k),
    "cyclic-exp": lambda s, o, **k: s.CyclicLR(o, 0.01, 0.2, 3, mode="exp_range", gamma=0.9, **k),
    "cyclic-own": lambda s, o, **k: s.CyclicLR(
        o, 0.01, 0.2, 4, scale_fn=Decay(0.8), scale_mode="iterations", cycle_momentum=False, **k
    ),
    "one-cycle": lambda s, o, **k: s.OneCycleLR(o, [1.0, 0.5], 20, **k),
    "three-phase": lambda s, o, **k: s.OneCycleLR(
        o, 1.0, None, 3, 7, 0.25, "linear", three_phase=True, base_momentum=[0.7, 0.8], **k
    ),
    "swa": lambda s, o, **k: swalr(s, o, [0.01, 0.9], 6, **k),
    "swa-linear": lambda s, o, **k: swalr(s, o, 0.01, 4, "linear", **k),
    "swa-at-once": lambda s, o, **k: swalr(s, o, 0.01, 0, **k),
    "subclass": subclass,
    "own-rule": own_rule,
}


def members(s, o, names):
    return [SCHEDULES[name](s, o) for name in names]


def chain(*names):
    return lambda s, o: s.ChainedScheduler(members(s, o, names))


def sequence(*names):
    return lambda s, o: s.SequentialLR(o, members(s, o, names), [4, 11][: len(names) - 1])


SCHEDULES = {
    **SINGLE,
    **{f"chain-{name}": chain("exponential", name, "step") for name in SINGLE},
    **{f"first-{name}": sequence(name, "polynomial") for name in SINGLE},
    **{f"then-{name}": sequence("linear", name, "cosine") for name in SINGLE},
    "warm-up": chain("constant", "linear"),
    "sequence-in-chain": chain("then-step", "exponential"),
}


def optimizer(m, kind="SGD", rate=float):
    groups = [{"params": [m.zeros(1, requires_grad=True)], "lr": rate(lr)} for lr in (0.1, 0.5)]
    return getattr(m.optim, kind)(groups)


def flat(value, path=""):
    if isinstance(value, dict | list | tuple):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, item in items for k, v in flat(item, f"{path}/{key}").items()}
    if isinstance(value, torch.Tensor | rushlight.Tensor):
        return {f"{path}:tensor": value.item()}
    return {path: value}


def observe(scheduler):
    options = [
        {key: group[key] for key in group if any(w in key for w in ("lr", "momentum", "betas"))}
        for group in scheduler.optimizer.param_groups
    ]
    return flat([options, scheduler.get_last_lr(), scheduler.state_dict()])


def run(scheduler, steps):
    seen = [observe(scheduler)]
    for arguments in [()] * steps if isinstance(steps, int) else steps:
        scheduler.optimizer.step()
        scheduler.step(*arguments)
        seen.append(observe(scheduler))
    return flat(seen)


def differences(ours, theirs):
    def close(a, b):
        return a == b or (isinstance(b, float) and a == pytest.approx(b, rel=1e-11, abs=1e-14))

    assert ours.keys() == theirs.keys()
    return [(key, ours[key], theirs[key]) for key in theirs if not close(ours[key], theirs[key])]


def agree(call):
    ours, theirs = (call(m, m.optim.lr_scheduler) for m in BOTH)
    assert not differences(ours, theirs)


@pytest.mark.parametrize("kind", ["SGD", "Adam"])
@pytest.mark.parametrize("name", SCHEDULES)
def test_every_step(name, kind):
    agree(lambda m, s: run(SCHEDULES[name](s, optimizer(m, kind)), 20))


@pytest.mark.parametrize("name", [*SINGLE, "then-cosine", "warm-up"])
def test_tensor_rates(name):
    def call(m, s):
        o = optimizer(m, rate=lambda lr: m.tensor(lr, dtype=m.float64))
        held = [group["lr"] for group in o.param_groups]
        seen = run(SCHEDULES[name](s, o), 12)
        assert all(group["lr"] is rate for group, rate in zip(o.param_groups, held))
        return seen

    agree(call)


def test_a_chain_in_a_sequence():
    def call(m, s):
        seen = run(sequence("warm-up", "step")(s, optimizer(m)), 12)
        return {key: rate for key, rate in seen.items() if key.endswith("/lr")}

    agree(call)


@pytest.mark.parametrize("name", SINGLE)
def test_a_group_added_later(name):
    def call(m, s):
        scheduler = SINGLE[name](s, optimizer(m))
        scheduler.optimizer.add_param_group({"params": [m.zeros(1)], "lr": 1.0})
        try:
            return run(scheduler, 4)
        except (ValueError, KeyError) as error:
            return {"error": type(error)}

    agree(call)


@pytest.mark.parametrize("name", SINGLE)
def test_given_epochs(name):
    agree(lambda m, s: run(SINGLE[name](s, optimizer(m)), [(3,), (), (17,), (0,), (8,), (), ()]))


@pytest.mark.parametrize("name", ["restarts", "longer-restarts"])
def test_fractional_epochs(name):
    agree(lambda m, s: run(SINGLE[name](s, optimizer(m)), [(e * 0.7,) for e in range(60)] + [()]))


@pytest.mark.parametrize("last_epoch", [0, 2, 3, 5])
@pytest.mark.parametrize("name", SINGLE)
def test_resuming_by_last_epoch(name, last_epoch):
    def call(m, s):
        o = optimizer(m)
        run(SINGLE[name](s, o), last_epoch)
        return run(SINGLE[name](s, o, last_epoch=last_epoch), 8)

    agree(call)


@pytest.mark.parametrize(("source", "target"), [BOTH, BOTH[::-1]], ids=["to", "from"])
@pytest.mark.parametrize("name", [*SINGLE, "then-lambda", "chain-cyclic"])
def test_states_load_in_both_directions(name, source, target):
    saved, loaded = (SCHEDULES[name](m.optim.lr_scheduler, optimizer(m)) for m in (source, target))
    run(saved, 7)
    loaded.optimizer.load_state_dict(saved.optimizer.state_dict())
    loaded.load_state_dict(copy.deepcopy(saved.state_dict()))
    assert not differences(run(loaded, 9), run(saved, 9))


@pytest.mark.parametrize("mode", ["min", "max"])
@pytest.mark.parametrize("threshold_mode", ["rel", "abs"])
@pytest.mark.parametrize("options", [{}, {"cooldown": 2}, {"min_lr": [0.04, 0.6]}, {"eps": 0.03}])
def test_plateau(mode, threshold_mode, options):
    metrics = [5, 4.8, 4.4, 4.4, 5.3, 6, float("nan"), 3, 3, 2.9, -1, -1, -1, 7, 7, 7, 7, 7, 7]

    def call(m, s):
        plateau = s.ReduceLROnPlateau(optimizer(m), mode, 0.5, 1, 0.1, threshold_mode, **options)
        return run(plateau, [(metric,) for metric in metrics])

    agree(call)


def other(s, o):
    return s.StepLR(type(o)(o.param_groups[0]["params"]), 1)


def no_momentum(o):
    del o.defaults["momentum"]
    return o


REFUSED = [
    ("int is not an Optimizer", lambda s, o: s.StepLR(1, 1)),
    ("'initial_lr' is not specified", lambda s, o: s.StepLR(o, 1, last_epoch=2)),
    ("Expected 2 lr_lambdas, but got 1", lambda s, o: s.LambdaLR(o, [abs])),
    ("should be a function", lambda s, o: s.MultiplicativeLR(o, 3)),
    ("between 0 and 1", lambda s, o: s.ConstantLR(o, 2)),
    ("Starting multiplicative", lambda s, o: s.LinearLR(o, 0)),
    ("Ending multiplicative", lambda s, o: s.LinearLR(o, 1, 2)),
    ("at least one scheduler", lambda s, o: s.SequentialLR(o, [], [])),
    ("at least one scheduler", lambda s, o: s.ChainedScheduler([])),
    ("one more than", lambda s, o: s.SequentialLR(o, [s.StepLR(o, 1)], [1])),
    ("should have `optimizer`", lambda s, o: s.SequentialLR(o, [1], [])),
    ("same optimizer", lambda s, o: s.ChainedScheduler([other(s, o)], o)),
    ("does not support", lambda s, o: s.ChainedScheduler([s.ReduceLROnPlateau(o)])),
    ("Factor should be < 1.0", lambda s, o: s.ReduceLROnPlateau(o, factor=1)),
    ("mode x is unknown", lambda s, o: s.ReduceLROnPlateau(o, "x")),
    ("threshold mode x", lambda s, o: s.ReduceLROnPlateau(o, threshold_mode="x")),
    ("expected 2 min_lrs", lambda s, o: s.ReduceLROnPlateau(o, min_lr=[1])),
    ("base_lr must have the same length", lambda s, o: s.CyclicLR(o, [1], 1)),
    ("mode is invalid", lambda s, o: s.CyclicLR(o, 1, 1, mode="x")),
    ("must support momentum", lambda s, o: s.CyclicLR(no_momentum(o), 1, 1)),
    ("must support momentum", lambda s, o: s.OneCycleLR(no_momentum(o), 1, 9)),
    ("integer T_0", lambda s, o: s.CosineAnnealingWarmRestarts(o, 0)),
    ("integer T_mult", lambda s, o: s.CosineAnnealingWarmRestarts(o, 1, 1.5)),
    ("int eta_min", lambda s, o: s.CosineAnnealingWarmRestarts(o, 1, 1, "a")),
    ("non-negative epoch", lambda s, o: s.CosineAnnealingWarmRestarts(o, 1).step(-1)),
    ("either total_steps", lambda s, o: s.OneCycleLR(o, 1)),
    ("integer total_steps", lambda s, o: s.OneCycleLR(o, 1, 0)),
    ("integer epochs", lambda s, o: s.OneCycleLR(o, 1, None, 0, 1)),
    ("pct_start", lambda s, o: s.OneCycleLR(o, 1, 5, pct_start=1.5)),
    ("anneal_strategy must be", lambda s, o: s.OneCycleLR(o, 1, 5, anneal_strategy="x")),
    ("Tried to step 6 times", lambda s, o: run(s.OneCycleLR(o, 1, 5), 6)),
    ("anneal_epochs must be", lambda s, o: swalr(s, o, 1, -1)),
]


@pytest.mark.parametrize(("phrase", "call"), REFUSED, ids=[row[0] for row in REFUSED])
def test_errors(phrase, call):
    kinds = []
    for m in BOTH:
        with pytest.raises(Exception, match=phrase) as caught:
            call(m.optim.lr_scheduler, optimizer(m))
        kinds.append(caught.type)
    assert kinds[0] is kinds[1]


USES = {
    "in order": lambda x: run(x, 3),
    "too early": lambda x: (x.step(), x.step()),
    "epoch": lambda x: run(x, [(2,)]),
    "get_lr": lambda x: x.get_lr(),
    "replaced": lambda x: (setattr(x.optimizer, "step", lambda: None), run(x, 2)),
}


@pytest.mark.parametrize("use", USES)
def test_warnings(use):
    def call(m, s):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            USES[use](s.StepLR(optimizer(m), 2))
        return flat([(w.category, str(w.message)[:60]) for w in caught])

    agree(call)


@pytest.mark.parametrize("module", ["lr_scheduler", "swa_utils"])
def test_names_and_signatures(module):
    def signatures(m):
        names = getattr(m.optim, module)
        found = {n: inspect.signature(getattr(names, n)).parameters for n in names.__all__}
        return {n: [(p.name, p.default) for p in found[n].values()] for n in found}

    assert signatures(rushlight) == signatures(torch)
