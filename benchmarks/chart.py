"""Draws the speed-ups that `benchmarks/speed --json FILE` recorded.

python benchmarks/chart.py FILE [FILE ...] --output docs/speed.svg
"""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+", type=Path)
parser.add_argument("--output", type=Path, required=True)
args = parser.parse_args()

ratios = {name: x for path in args.files for name, x in json.loads(path.read_text()).items()}
names = sorted(ratios)
plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 8})
figure, axes = plt.subplots(figsize=(7, 0.18 * len(names) + 0.6), layout="constrained")
colours = ["#3b7ea1" if ratios[name] >= 1 else "#c4553b" for name in names]
axes.barh(names, [ratios[name] - 1 for name in names], left=1, color=colours)
axes.set(xscale="log", xlabel="times as fast as PyTorch", ylim=(len(names), -1))
ticks = [0.5, 1, 2, 5, 10, 20, 50, 100]
axes.set_xticks(ticks, map(str, ticks))
axes.set_xticks([], minor=True)
axes.grid(axis="x", alpha=0.3)
axes.spines[["top", "right"]].set_visible(False)
figure.savefig(args.output, metadata={"Date": None})
