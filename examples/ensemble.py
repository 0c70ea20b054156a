"""Trains several networks at once, batch norm included, as one batched model.

Run it with `rushlight run examples/ensemble.py`.
"""

import copy

import torch
import torch.nn.functional as F
from torch import nn
from torch.func import functional_call, stack_module_state, vmap

MEMBERS, STEPS = 5, 60

torch.manual_seed(0)
points = torch.randn(128, 2, dtype=torch.float64)
labels = (points[:, 0] * points[:, 1] > 0).long()
models = [
    nn.Sequential(nn.Linear(2, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Linear(16, 2)).double()
    for _ in range(MEMBERS)
]

# Each tensor gains a first dimension, with an entry for each member. The template lends only code.
params, buffers = stack_module_state(models)
template = copy.deepcopy(models[0]).to("meta")


def scores(params, buffers):
    return functional_call(template, (params, buffers), points)


def member_loss(params, buffers):
    return F.cross_entropy(scores(params, buffers), labels)


def train(parameters, loss):
    optimizer = torch.optim.SGD(parameters, lr=0.2, momentum=0.9)
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()


train(params.values(), lambda: vmap(member_loss)(params, buffers).sum())

alone = models[-1]
train(alone.parameters(), lambda: F.cross_entropy(alone(points), labels))
for name, value in alone.state_dict().items():
    assert torch.allclose((params | buffers)[name][-1], value, atol=1e-8), name
print("the last member matches the same network trained alone")

template.eval()
with torch.no_grad():
    votes = vmap(scores)(params, buffers).softmax(-1).mean(0)
accuracy = (votes.argmax(-1) == labels).double().mean().item()
assert accuracy > 0.9
print(f"training accuracy of {MEMBERS} members together: {accuracy:.0%}")
