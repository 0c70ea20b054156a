"""timm: small models of three families, each trained for some steps by timm's own recipe."""

import json

import numpy as np
import timm
import torch
from timm.data import Mixup
from timm.loss import SoftTargetCrossEntropy
from timm.optim import create_optimizer_v2
from timm.scheduler import CosineLRScheduler
from timm.utils import ModelEmaV3

results = {}
for name, optimizer_name, options in [
    ("test_vit", "adamw", {"img_size": 32}),
    ("test_convnext", "lamb", {}),
    ("test_efficientnet", "sgd", {}),
]:
    torch.manual_seed(0)
    np.random.seed(0)
    model = timm.create_model(name, num_classes=5, **options)
    images, labels = torch.randn(8, 3, 32, 32), torch.randint(5, (8,))
    optimizer = create_optimizer_v2(model, optimizer_name, lr=1e-3, weight_decay=0.05)
    schedule = CosineLRScheduler(optimizer, t_initial=4, warmup_t=1, warmup_lr_init=1e-4)
    mixup, average = Mixup(0.8, 1.0, num_classes=5), ModelEmaV3(model, decay=0.5)
    results[name] = []
    for step in range(3):
        inputs, targets = mixup(images.clone(), labels)
        loss = SoftTargetCrossEntropy()(model(inputs), targets)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step(step + 1)
        average.update(model)
        results[name].append(loss.item())
    with torch.inference_mode():
        results[name].append(average.module(images).abs().mean().item())

pyramid = timm.create_model("test_resnet", features_only=True).eval()
results["pyramid"] = [level.abs().mean().item() for level in pyramid(images)]
print(json.dumps(results))
