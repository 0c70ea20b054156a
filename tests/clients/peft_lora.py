"""peft: train LoRA and DoRA adapters on a tiny Llama, save and reload them, and merge them."""

import json
import tempfile

import numpy as np
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import LlamaConfig, LlamaForCausalLM

ids = torch.from_numpy(np.random.default_rng(0).integers(0, 32, (4, 9)))


def filled(model):
    rng = np.random.default_rng(1)
    for p in model.parameters():
        if p.ndim > 1 and p.requires_grad:
            p.data.copy_(torch.from_numpy(rng.normal(0, 0.1, tuple(p.shape))))
    return model


def base():
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 4}
    return filled(LlamaForCausalLM(LlamaConfig(vocab_size=32, num_hidden_layers=2, **sizes)))


result = {}
for name, options in {"lora": {}, "dora": {"use_dora": True}}.items():
    config = LoraConfig(task_type="CAUSAL_LM", r=4, target_modules="all-linear", **options)
    model = filled(get_peft_model(base(), config))
    optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=1e-2)
    losses = result[name] = []
    for _ in range(4):
        loss = model(ids, labels=ids).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        merged = PeftModel.from_pretrained(base(), folder).merge_and_unload()
    losses.append(merged(ids, labels=ids).loss.item())
print(json.dumps(result))
