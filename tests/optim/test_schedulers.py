"""What schedulers promise without an oracle, and where they go beyond PyTorch."""

import math
import pickle
import weakref

import pytest

import rushlight as torch
from rushlight.optim import lr_scheduler as s

pytestmark = pytest.mark.filterwarnings("error")


def sgd(lr=1.0, groups=1):
    params = [{"params": [torch.zeros(1, requires_grad=True)]} for _ in range(groups)]
    return torch.optim.SGD(params, lr=lr, momentum=0.9)


def rates(scheduler, count):
    seen = []
    for _ in range(count):
        seen.append(float(scheduler.optimizer.param_groups[0]["lr"]))
        scheduler.optimizer.step()
        scheduler.step()
    return seen


def chain(o):
    return s.ChainedScheduler([s.ConstantLR(o, 0.5, 2), s.ExponentialLR(o, 0.1)])


def sequence(o):
    return s.SequentialLR(o, [s.ExponentialLR(o, 0.5), s.ConstantLR(o, 0.1, 9)], [2])


SCHEDULES = {
    "step": (lambda o: s.StepLR(o, 2, 0.5), [1, 1, 0.5, 0.5, 0.25]),
    "multi-step": (lambda o: s.MultiStepLR(o, [1, 3, 3], 0.5), [1, 0.5, 0.5, 0.125]),
    "linear": (lambda o: s.LinearLR(o, 0.5, 1, 2), [0.5, 0.75, 1, 1]),
    "polynomial": (lambda o: s.PolynomialLR(o, 2, 2), [1, 0.25, 0, 0]),
    "cosine": (lambda o: s.CosineAnnealingLR(o, 2), [1, 0.5, 0, 0.5, 1]),
    "restarts": (lambda o: s.CosineAnnealingWarmRestarts(o, 1, 2), [1, 1, 0.5, 1]),
    "cyclic": (lambda o: s.CyclicLR(o, 1, 3, 1, mode="triangular2"), [1, 3, 1, 2, 1]),
    "multiplicative": (lambda o: s.MultiplicativeLR(o, math.factorial), [1, 1, 2, 12]),
    "chain": (chain, [0.5, 0.05, 0.01, 0.001]),
    "sequence": (sequence, [1, 0.5, 0.1, 0.1]),
    "zero factor": (lambda o: s.ConstantLR(o, 0, 2), [0, 0, 1, 1]),
    "no constant phase": (lambda o: s.ConstantLR(o, 0.5, 0), [1, 1]),
    "no linear phase": (lambda o: s.LinearLR(o, 0.5, 1, 0), [1, 1]),
    "no way up": (lambda o: s.CyclicLR(o, 1, 3, 0, 2), [3, 2, 3]),
    "rise of one step": (
        lambda o: s.OneCycleLR(
            o, 1, 4, pct_start=0.25, anneal_strategy="linear", div_factor=2, final_div_factor=2
        ),
        [1, 0.75, 0.5, 0.25],
    ),
    "no warm-up": (
        lambda o: s.SequentialLR(o, [s.ConstantLR(o), s.ExponentialLR(o, 0.5)], [0]),
        [1, 0.5, 0.25],
    ),
}


@pytest.mark.parametrize("rate", [float, torch.tensor, lambda lr: torch.tensor([lr])])
@pytest.mark.parametrize("name", SCHEDULES)
def test_rates(name, rate):
    make, expected = SCHEDULES[name]
    assert rates(make(sgd(rate(1.0))), len(expected)) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("name", SCHEDULES)
def test_a_saved_state_continues_the_schedule(name):
    make, expected = SCHEDULES[name]
    first, second = make(sgd()), make(sgd())
    rates(first, 1)
    second.optimizer.load_state_dict(first.optimizer.state_dict())
    second.load_state_dict(pickle.loads(pickle.dumps(first.state_dict())))
    assert rates(second, len(expected) - 1) == pytest.approx(expected[1:])


@pytest.mark.parametrize("inner", [chain, sequence])
def test_a_combination_keeps_its_schedule_inside_a_sequence(inner):
    alone, o = rates(inner(sgd()), 4), sgd()
    assert rates(s.SequentialLR(o, [inner(o), inner(o)], [4]), 8) == pytest.approx(alone * 2)


def test_restarts_resume_in_the_right_run():
    whole, o = rates(s.CosineAnnealingWarmRestarts(sgd(), 2, 2), 20), sgd()
    o.param_groups[0]["initial_lr"] = 1.0
    assert rates(s.CosineAnnealingWarmRestarts(o, 2, 2, last_epoch=8), 11) == whole[9:]


def test_groups_share_a_tensor_rate_until_their_schedules_part():
    rate = torch.tensor(1.0)
    o = sgd(rate, groups=3)
    scheduler = s.LambdaLR(o, [lambda e: 0.5**e, lambda e: 0.25**e, lambda e: 0.5**e])
    rates(scheduler, 2)
    assert [float(lr) for lr in scheduler.get_last_lr()] == [0.25, 0.0625, 0.25]
    assert [group["lr"] is rate for group in o.param_groups] == [True, False, True]


def test_plateau_covers_a_group_added_later():
    o = sgd()
    scheduler = s.ReduceLROnPlateau(o, factor=0.5, patience=0)
    o.add_param_group({"params": [torch.zeros(1)], "lr": 4.0})
    for metric in (1.0, torch.tensor(2.0)):
        scheduler.step(metric)
    assert scheduler.get_last_lr() == [0.5, 2.0]


def test_stepping_before_the_optimizer_warns_at_the_caller():
    with pytest.warns(UserWarning, match="before `optimizer.step") as caught:
        s.StepLR(sgd(), 1).step()
    assert caught[0].filename == __file__


def test_a_refused_scheduler_leaves_the_optimizer_alone():
    o = sgd()
    before = o.state_dict()
    for make in (s.CyclicLR, s.OneCycleLR):
        with pytest.raises(ValueError, match="base_momentum must have the same length"):
            make(o, 0.1, 10, base_momentum=[0.1, 0.2])
    assert o.state_dict() == before


def test_watching_steps_does_not_keep_the_optimizer_alive():
    reference = weakref.ref(s.StepLR(sgd(), 1).optimizer)
    assert reference() is None
