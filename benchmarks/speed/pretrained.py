"""Pretrained models, fetched by name and run through transformers."""

import sys
from typing import Any

import torch
from registry import case, token_ids
from workloads import Step, forward, noise, seeded


def load(kind: str, name: str, **options: Any) -> Any:
    sys.modules["torchvision"] = None  # PyPI's does not load beside a CPU build of PyTorch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return getattr(transformers, kind).from_pretrained(name, dtype=torch.float32, **options)


@case("pretrained/distilgpt2-generate", 1.2, name="distilbert/distilgpt2")
@case("pretrained/smollm2-int8-generate", 2, name="HuggingFaceTB/SmolLM2-135M-Instruct", int8=True)
def generation(name: str, int8: bool = False, prompt: int = 16, tokens: int = 32) -> Step:
    """With `int8`, PyTorch still runs float32, which is its fastest."""
    model, ids = load("AutoModelForCausalLM", name), torch.from_numpy(token_ids(1, prompt))
    layers = torch.nn.Linear | torch.nn.Embedding
    if int8 and torch.__name__ == "torch":  # the same rounded weights, so that the values compare
        for weight in {m.weight for m in model.modules() if isinstance(m, layers)}:
            scale = weight.detach().abs().amax(1, True) / 127.5
            weight.detach().div_(scale).round_().clamp_(-128, 127).mul_(scale)
    elif int8:
        from torchao.quantization import Int8WeightOnlyConfig, quantize_

        quantize_(model, Int8WeightOnlyConfig(), lambda layer, _: isinstance(layer, layers))
    options = {"min_new_tokens": tokens, "max_new_tokens": tokens, "do_sample": False}
    options |= {"output_logits": True, "return_dict_in_generate": True, "pad_token_id": 0}
    mask = torch.ones_like(ids)
    # Rounding may change a word and all after it, so an int8 model is judged by its first.
    return lambda: model.generate(ids, attention_mask=mask, **options).logits[0 if int8 else -1]


@case("pretrained/minilm-1x16", 1.2, batch=1, length=16)
@case("pretrained/minilm-32x64", 1.2, batch=32, length=64)
def embedding(batch: int, length: int) -> Step:
    model = load("AutoModel", "sentence-transformers/all-MiniLM-L6-v2")
    ids = torch.from_numpy(token_ids(batch, length))
    return forward(lambda: model(ids, torch.ones_like(ids)).last_hidden_state.mean(1))


@case("pretrained/resnet50-1", 1.2, batch=1)
@case("pretrained/resnet50-8", 1.2, batch=8)
def classification(batch: int) -> Step:
    model = load("AutoModelForImageClassification", "microsoft/resnet-50")
    return forward(lambda images: model(images).logits, noise(batch, 3, 224, 224))


@case("pretrained/bert-fine-tune", 1.2, batch=8, length=128)
def fine_tuning(batch: int, length: int) -> Step:
    model = load("AutoModelForSequenceClassification", "google-bert/bert-base-uncased").train()
    seeded(model.classifier)
    # The fastest optimizer that PyTorch has, and the one that transformers' Trainer picks.
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    ids, labels = torch.from_numpy(token_ids(batch, length)), torch.arange(batch) % 2
    torch.manual_seed(0)

    def step() -> torch.Tensor:
        optimizer.zero_grad()
        model(ids, torch.ones_like(ids), labels=labels).loss.backward()
        optimizer.step()
        return model.classifier.weight.grad

    return step
