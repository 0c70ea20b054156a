"""A character GPT, with nanoGPT's habits: a memory map, tied weights, accumulation, resuming."""

import inspect
import json
import math
from contextlib import nullcontext

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

WIDTH, HEADS, DEPTH, CONTEXT, STEPS = 32, 4, 2, 16, 12


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH, bias=False) for _ in range(2))
        self.qkv, self.attention_out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.wide, self.mlp_out = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x):
        batch, length, _ = x.size()
        parts = self.qkv(self.norms[0](x)).split(WIDTH, dim=2)
        heads = [part.view(batch, length, HEADS, -1).transpose(1, 2) for part in parts]
        mixed = F.scaled_dot_product_attention(*heads, dropout_p=0.0, is_causal=True)
        x = x + self.attention_out(mixed.transpose(1, 2).contiguous().view_as(x))
        return x + self.mlp_out(F.gelu(self.wide(self.norms[1](x))))


class GPT(nn.Module):
    def __init__(self, symbols):
        super().__init__()
        self.tables = nn.ModuleDict(
            {"token": nn.Embedding(symbols, WIDTH), "place": nn.Embedding(CONTEXT, WIDTH)}
        )
        self.body = nn.Sequential(*(Block() for _ in range(DEPTH)), nn.LayerNorm(WIDTH))
        self.head = nn.Linear(WIDTH, symbols, bias=False)
        self.tables.token.weight = self.head.weight
        for name, p in self.named_parameters():
            if p.dim() > 1:
                nn.init.normal_(p, std=0.02 / (math.sqrt(2 * DEPTH) if "_out" in name else 1))

    def forward(self, ids):
        places = torch.arange(ids.size(1), dtype=torch.long, device=ids.device)
        return self.head(self.body(self.tables.token(ids) + self.tables.place(places)))


def start():
    model = GPT(len(alphabet)).to(device)
    groups = [
        {"params": [p for p in model.parameters() if (p.dim() > 1) == decays], "weight_decay": rate}
        for decays, rate in ((True, 0.1), (False, 0.0))
    ]
    fused = "fused" in inspect.signature(torch.optim.AdamW).parameters
    return model, torch.optim.AdamW(groups, betas=(0.9, 0.95), fused=fused)


def loss_on_a_batch():
    text = np.memmap("train.bin", dtype=np.uint16, mode="r")
    starts = torch.randint(len(text) - CONTEXT, (8,))
    rows = torch.stack([torch.from_numpy(text[i : i + CONTEXT + 1].astype(int)) for i in starts])
    with nullcontext() if device == "cpu" else torch.amp.autocast(device):
        logits = model(rows[:, :-1].to(device, non_blocking=True))
        return F.cross_entropy(logits.flatten(0, 1), rows[:, 1:].flatten(), ignore_index=-1)


torch.manual_seed(1337)
torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = True
device = "cuda" if torch.cuda.is_available() and torch.cuda.is_bf16_supported() else "cpu"
corpus = " ".join(f"{a} times {b} is {a * b}." for a in range(12) for b in range(12))
alphabet = sorted(set(corpus))
np.array([alphabet.index(c) for c in corpus], np.uint16).tofile("train.bin")

model, optimizer = start()
scaler = torch.amp.GradScaler(device, enabled=False)
results = {"losses": [], "norms": []}
for step in range(STEPS):
    for group in optimizer.param_groups:
        group["lr"] = 5e-3 * min((step + 1) / 3, (1 + math.cos(math.pi * step / STEPS)) / 2)
    for _ in range(2):
        loss = loss_on_a_batch() / 2
        scaler.scale(loss).backward()
    scaler.unscale_(optimizer)
    results["norms"].append(nn.utils.clip_grad_norm_(model.parameters(), 1.0).item())
    scaler.step(optimizer)
    scaler.update()
    optimizer.zero_grad(set_to_none=True)
    results["losses"].append(2 * loss.item())
    if step == STEPS // 2:
        torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict()}, "ckpt.pt")
        model, optimizer = start()
        checkpoint = torch.load("ckpt.pt", map_location=device)
        model.load_state_dict(checkpoint["model"])
        optimizer.load_state_dict(checkpoint["optimizer"])

model.eval()
with torch.no_grad():
    estimates = torch.zeros(3)
    for k in range(3):
        estimates[k] = loss_on_a_batch().item()
    ids = torch.zeros((1, 1), dtype=torch.long)
    for _ in range(24):
        logits = model(ids[:, -CONTEXT:])[:, [-1], :].squeeze(1) / 0.8
        logits[logits < torch.topk(logits, 5).values[:, [-1]]] = -float("Inf")
        ids = torch.cat((ids, torch.multinomial(logits.softmax(-1), num_samples=1)), dim=1)
print(json.dumps(results | {"estimate": estimates.mean().item(), "sample": ids[0].tolist()}))
