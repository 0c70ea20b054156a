"""Times eager control flow against Python loops, and measures a large model without data.

python benchmarks/control_flow.py
"""

import resource
import sys
import time

from bandwidth import ratio

import rushlight as torch
from rushlight import nn

F = nn.functional


class Block(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.heads, self.norms = heads, nn.ModuleList(nn.RMSNorm(width) for _ in range(2))
        self.mix, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 2 * hidden), nn.Linear(hidden, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = (
            self.mix(self.norms[0](x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        gate, value = self.up(self.norms[1](x)).chunk(2, -1)
        return x + self.down(F.silu(gate) * value)


def fake_model() -> bool:
    start = time.perf_counter()
    with torch._subclasses.FakeTensorMode():
        blocks = [Block(4096, 32, 11008) for _ in range(34)]
        model = nn.Sequential(nn.Embedding(32000, 4096), *blocks, nn.Linear(4096, 32000))
        tokens = torch.zeros(4, 2048, dtype=torch.int64)
        F.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten()).backward()
    seconds, count = time.perf_counter() - start, sum(p.grad.numel() for p in model.parameters())
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    print(f"{count / 1e9:.1f} billion fake parameters, forward and backward: ", end="")
    print(f"{seconds:.1f} s, and {peak:.0f} MB for the whole process (target 200)")
    return peak < 200


def eager_scan(steps: int, width: int) -> bool:
    start, xs = torch.ones(width), torch.ones(steps, width)

    def step(carry: torch.Tensor, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return carry * 0.5 + x, carry * x

    def loop() -> torch.Tensor:
        carry, ys = start, []
        for x in xs:
            carry, y = step(carry, x)
            ys.append(y)
        return torch.stack(ys)

    found = ratio(lambda: torch._higher_order_ops.scan(step, start, xs), loop)
    print(f"scan of {steps} steps on {width} elements: {found:.2f} times a loop (target 1.2)")
    return found <= 1.2


if __name__ == "__main__":
    met = [fake_model(), eager_scan(1000, 16), eager_scan(100, 4096), eager_scan(20, 16)]
    sys.exit(not all(met))
