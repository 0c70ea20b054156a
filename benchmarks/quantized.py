"""Quantized layers against float32 ones: speed, resident memory and error.

    python benchmarks/quantized.py [--rows 1] [--width 4096] [--layers 8]

The default weights take 512 MiB in float32; choose more layers if a cache could hold an eighth of
that. A speed is the median, over several rounds, of a ratio of two times taken back to back.
It exits with 1 if a target is missed. The speed targets are for one row.
"""

import argparse
import copy
import gc
import statistics
import subprocess
import sys
import time

import rushlight as torch
from rushlight import nn, quant

ROUNDS = 5
# Each config, with the least speed and the most memory that it must have beside float32.
FORMATS = {
    "int8": (quant.Int8WeightOnlyConfig(), 2.5, 0.27),
    "float8 e4m3": (quant.Float8WeightOnlyConfig(), 2.5, 0.27),
    "float8 e5m2": (quant.Float8WeightOnlyConfig(torch.float8_e5m2), 2.5, 0.27),
    "int4": (quant.Int4WeightOnlyConfig(), 4, 0.16),
    "int8, dynamic": (quant.Int8DynamicActivationInt8WeightConfig(), 2.5, 0.27),
    "float8, dynamic": (quant.Float8DynamicActivationFloat8WeightConfig(), 2.5, 0.27),
}


def copies(layer: nn.Module, count: int) -> nn.Module:
    return nn.Sequential(*(copy.deepcopy(layer) for _ in range(count)))


def normal_layer(width: int) -> nn.Module:
    layer = nn.Linear(width, width, bias=False)
    nn.init.normal_(layer.weight, std=width**-0.5)
    return layer.requires_grad_(False)


def fastest(model: nn.Module, x: torch.Tensor) -> float:
    time.sleep(0.15)  # until BLAS's threads, which float32 uses, stop spinning
    times = []
    for _ in range(3):
        start = time.perf_counter()
        model(x)
        times.append(time.perf_counter() - start)
    return min(times)


def resident_bytes() -> int:
    gc.collect()
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmRSS")) << 10


def resident_share(name: str, width: int, layers: int) -> float:
    """What a process grows by when it builds, quantizes and runs a model, over its float32 size."""
    config, x = FORMATS[name][0], torch.ones(1, width)
    first = normal_layer(width)
    source = copy.deepcopy(first)
    quant.quantize_(first, config)
    first(x)  # so that LLVM and the kernels are resident already
    before = resident_bytes()
    model = copies(source, layers)
    quant.quantize_(model, config)
    model(x)
    return (resident_bytes() - before) / (4 * width * width * layers)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for option, default in {"--rows": 1, "--width": 4096, "--layers": 8}.items():
        parser.add_argument(option, type=int, default=default)
    parser.add_argument("--memory", choices=FORMATS, help="print only this format's memory")
    options = parser.parse_args()
    if options.memory:
        print(resident_share(options.memory, options.width, options.layers))
        return 0

    torch.manual_seed(0)
    layer, x = normal_layer(options.width), torch.randn(options.rows, options.width)
    floats, probe, missed = copies(layer, options.layers), torch.randn(64, options.width), False
    print(f"{'':16}{'speed':>8}{'memory':>9}{'error':>8}")
    for name, (config, least_speed, most_memory) in FORMATS.items():
        quantized = copy.deepcopy(layer)
        quant.quantize_(quantized, config)
        error = (quantized(probe) - layer(probe)).norm() / layer(probe).norm()
        model = copies(quantized, options.layers)
        speed = statistics.median(fastest(floats, x) / fastest(model, x) for _ in range(ROUNDS))
        command = [sys.executable, __file__, *sys.argv[1:], "--memory", name]
        memory = float(subprocess.check_output(command) if sys.platform == "linux" else "nan")
        miss = memory >= most_memory or (options.rows == 1 and speed < least_speed)
        missed = missed or miss
        print(
            f"{name:16}{speed:7.1f}x{memory:9.1%}{error.item():8.2%}", "MISSED" * miss, flush=True
        )
    return missed


if __name__ == "__main__":
    sys.exit(main())
