"""Names what a picture shows, with a network trained on ImageNet.

Needs `transformers` and `pillow`. Run it with `rushlight run examples/classify_image.py photo.jpg`.
"""

import argparse

import torch
from PIL import Image, ImageDraw
from transformers import AutoImageProcessor, AutoModelForImageClassification


def drawn_clock():
    picture = Image.new("RGB", (256, 256), "tan")
    pen = ImageDraw.Draw(picture)
    pen.circle((128, 128), 100, fill="white", outline="black", width=6)
    for hour in range(1, 13):
        spot = 128 + 128j + 78 * 1j ** (hour / 3 - 1)
        pen.text((spot.real, spot.imag), str(hour), fill="black", anchor="mm", font_size=20)
    pen.line([(90, 105), (128, 128), (180, 92)], fill="black", width=5)
    return picture


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture", nargs="?", help="default: a drawing of a clock")
parser.add_argument("--model", default="microsoft/resnet-50", help="name or folder")
args = parser.parse_args()

picture = Image.open(args.picture).convert("RGB") if args.picture else drawn_clock()
inputs = AutoImageProcessor.from_pretrained(args.model)(picture, return_tensors="pt")
model = AutoModelForImageClassification.from_pretrained(args.model)

with torch.inference_mode():
    best = model(**inputs).logits[0].softmax(-1).topk(3)
for probability, label in zip(best.values.tolist(), best.indices.tolist()):
    print(f"{probability:6.1%}  {model.config.id2label[label]}")
