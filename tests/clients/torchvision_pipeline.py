"""torchvision: images from a folder, through both kinds of transforms, into its models."""

import json
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torchvision import datasets, models, ops, transforms, tv_tensors, utils
from torchvision.models.feature_extraction import create_feature_extractor
from torchvision.transforms import v2


def digest(t):
    t = t.detach().double().flatten()
    return [t.abs().mean().item(), (t.abs() * torch.linspace(0, 1, len(t))).mean().item()]


random = np.random.default_rng(0)
for n in range(8):
    Path(f"images/{n % 2}").mkdir(parents=True, exist_ok=True)
    Image.fromarray(random.integers(0, 256, (40, 48, 3), np.uint8)).save(f"images/{n % 2}/{n}.png")

results = {}
torch.manual_seed(0)
augment = transforms.Compose([
    transforms.RandomResizedCrop(32), transforms.RandomHorizontalFlip(),
    transforms.ColorJitter(0.3, 0.3, 0.3, 0.1), transforms.ToTensor(),
    transforms.Normalize([0.5] * 3, [0.25] * 3),
])  # fmt: skip
loader = torch.utils.data.DataLoader(datasets.ImageFolder("images", augment), 8, shuffle=True)
images, labels = next(iter(loader))
results["batch"], results["grid"] = digest(images), digest(utils.make_grid(images, normalize=True))

sample = {
    "image": tv_tensors.Image(torch.randint(0, 256, (3, 40, 48), dtype=torch.uint8)),
    "boxes": tv_tensors.BoundingBoxes(
        [[4, 5, 30, 28], [10, 12, 44, 36]], format="XYXY", canvas_size=(40, 48)
    ),
    "mask": tv_tensors.Mask(torch.randint(0, 3, (40, 48), dtype=torch.uint8)),
}
sample = v2.Compose([
    v2.RandomHorizontalFlip(1.0), v2.RandomRotation(20), v2.Resize((32, 32)),
    v2.RandomPhotometricDistort(), v2.ToDtype(torch.float32, scale=True), v2.GaussianBlur(3),
])(sample)  # fmt: skip
assert type(sample["boxes"]) is tv_tensors.BoundingBoxes
results |= {name: digest(value) for name, value in sample.items()}
results["iou"] = digest(ops.box_iou(sample["boxes"], sample["boxes"]))

model = models.ResNet(models.resnet.BasicBlock, [1, 1, 1, 1], num_classes=2)
optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
results["losses"] = []
for _ in range(2):
    loss = torch.nn.functional.cross_entropy(model(images), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    results["losses"].append(loss.item())

extractor = create_feature_extractor(model.eval(), {"layer2": "middle"})
results["features"] = digest(extractor(images)["middle"])
results["kept"] = len(list(extractor.parameters()))
results["mobilenet"] = digest(models.mobilenet_v3_small(dropout=0.0).features(images))
print(json.dumps(results))
