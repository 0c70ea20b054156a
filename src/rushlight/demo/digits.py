"""Train a small convolutional network to read handwritten digits.

This is an ordinary PyTorch script: `rushlight demo` runs it on rushlight, and `python digits.py`
runs it on PyTorch. The data is by E. Alpaydin and C. Kaynak (CC BY 4.0; see digits.txt).
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from tqdm import tqdm

BATCH_SIZE = 64
LEARNING_RATE = 1e-3
DARKEST_PIXEL = 16


def load_digits() -> tuple[Tensor, Tensor]:
    """1,797 images of 1×8×8 pixels from 0 to 1, and the digit that each shows."""
    with np.load(Path(__file__).with_name("digits.npz")) as data:
        images, labels = torch.from_numpy(data["images"]), torch.from_numpy(data["labels"])
    return images.float().unsqueeze(1) / DARKEST_PIXEL, labels.long()


def build_model() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 32, kernel_size=3, padding=1, bias=False),
        nn.BatchNorm2d(32),
        nn.ReLU(),
        nn.Conv2d(32, 64, kernel_size=3, padding=1, bias=False),
        nn.BatchNorm2d(64),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Dropout(0.25),
        nn.Linear(64 * 4 * 4, 10),
    )


def train(model: nn.Module, images: Tensor, labels: Tensor, epochs: int) -> list[float]:
    """Fit the model, and return the loss at each step."""
    optimizer = torch.optim.AdamW(model.parameters(), lr=LEARNING_RATE)
    starts = range(0, len(images), BATCH_SIZE)
    steps = epochs * len(starts)
    losses: list[float] = []
    model.train()
    with tqdm(total=steps, desc="training", unit="step") as progress:
        for epoch in range(epochs):
            order = torch.randperm(len(images))
            for start in starts:
                for group in optimizer.param_groups:
                    group["lr"] = LEARNING_RATE * (1 - len(losses) / steps)
                batch = order[start : start + BATCH_SIZE]
                loss = F.cross_entropy(model(images[batch]), labels[batch])
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                losses.append(loss.item())
                progress.set_postfix(epoch=epoch + 1, loss=f"{losses[-1]:.3f}", refresh=False)
                progress.update()
    return losses


def predict(model: nn.Module, images: Tensor) -> Tensor:
    model.eval()
    with torch.no_grad():
        return model(images).argmax(dim=1)


def save_plot(
    path: Path, losses: list[float], images: Tensor, labels: Tensor, guesses: Tensor
) -> None:
    """Draw the loss beside some held-out digits, the misread ones first."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.5), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False)[0]
    left.suptitle("Training loss")
    curve = left.subplots()
    curve.plot(range(1, len(losses) + 1), losses, linewidth=1)
    curve.set(xlabel="step", ylabel="cross-entropy", yscale="log")

    right.suptitle("Held-out digits and their predictions (mistakes first)")
    samples = zip(images.numpy(), labels.tolist(), guesses.tolist())
    mistakes_first = sorted(samples, key=lambda sample: sample[1] == sample[2])
    for axes, (image, label, guess) in zip(right.subplots(4, 6).flat, mistakes_first):
        axes.imshow(image[0], cmap="gray_r")
        axes.set(xticks=[], yticks=[])
        if guess == label:
            axes.set_title(str(guess))
        else:
            axes.set_title(f"{guess} (is {label})", color="tab:red")
    figure.savefig(path, dpi=120, format=path.suffix[1:] or "png")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Train a small network on handwritten digits.")
    add = parser.add_argument
    add("--seed", type=int, default=0, help="for the split, weights and batches (default: 0)")
    add("--epochs", type=int, default=12, help="passes over the training set (default: 12)")
    add("--plot", type=Path, default="digits.png", help="where to save it (default: digits.png)")
    options = parser.parse_args()
    if options.epochs < 1:
        parser.error(f"--epochs must be at least 1, not {options.epochs}")
    if not 0 <= options.seed < 2**64:
        parser.error(f"--seed must be from 0 to 2**64 - 1, not {options.seed}")
    return options


def main() -> None:
    options = parse_options()
    torch.manual_seed(options.seed)
    images, labels = load_digits()
    order = torch.randperm(len(images))
    held_out, training = order[: len(order) // 5], order[len(order) // 5 :]

    model = build_model()
    began = time.perf_counter()
    losses = train(model, images[training], labels[training], options.epochs)
    seconds = time.perf_counter() - began
    print(f"trained on {len(training):,} digits in {seconds:.1f} s, on {torch.__name__}")

    images, labels = images[held_out], labels[held_out]
    guesses = predict(model, images)
    print(f"held-out accuracy: {(guesses == labels).sum().item() / len(labels):.1%}")

    try:
        save_plot(options.plot, losses, images, labels, guesses)
    except ImportError:
        print("no plot: install matplotlib (the `plot` extra) to get one")
    except (OSError, ValueError) as error:  # an unwritable path, or an unknown image format
        print(f"no plot: could not save {options.plot}: {error}", file=sys.stderr)
    else:
        print(f"plot saved to {options.plot.resolve()}")


if __name__ == "__main__":
    main()
