"""The gradient of each example's loss in one batched pass, clipped as private training does.

Run it with `rushlight run examples/per_sample_gradients.py`.
"""

import torch
import torch.nn.functional as F
from torch import nn
from torch.func import functional_call, grad, vmap

torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(1, 4, 3), nn.Tanh(), nn.Flatten(), nn.Linear(4 * 6 * 6, 10))
images, labels = torch.randn(16, 1, 8, 8), torch.randint(10, (16,))


def loss(params, image, label):
    """The loss of a single example."""
    scores = functional_call(model, params, image.unsqueeze(0))
    return F.cross_entropy(scores, label.unsqueeze(0))


# `None` shares the parameters among the examples, and 0 gives each its own image and label.
params = {name: p.detach() for name, p in model.named_parameters()}
gradients = vmap(grad(loss), in_dims=(None, 0, 0))(params, images, labels)

for index, (image, label) in enumerate(zip(images, labels)):
    model.zero_grad()
    F.cross_entropy(model(image.unsqueeze(0)), label.unsqueeze(0)).backward()
    for name, p in model.named_parameters():
        assert torch.allclose(gradients[name][index], p.grad, atol=1e-5), name
print(f"{len(images)} per-sample gradients match one backward pass each")

norms = torch.cat([g.flatten(1) for g in gradients.values()], dim=1).norm(dim=1)
weights = (1 / norms).clamp(max=1) / len(images)
clipped_mean = torch.cat([weights @ g.flatten(1) for g in gradients.values()])
assert clipped_mean.norm() <= 1
print(f"norms from {norms.min():.2f} to {norms.max():.2f}; clipped mean {clipped_mean.norm():.2f}")
