"""transformers: a tiny model of each of several families, run forward, backward and to generate."""

import json
import sys

import numpy as np
import torch
import transformers as hf

rng = np.random.default_rng(0)


def floats(*shape):
    return torch.from_numpy(rng.normal(size=shape).astype(np.float32))


ids = torch.from_numpy(rng.integers(3, 40, (2, 7)))
mask = torch.tensor([[1] * 7, [0] * 2 + [1] * 5])
text = {"input_ids": ids, "attention_mask": mask}
pixels = {"pixel_values": floats(2, 3, 16, 16)}
SIZES = {
    "vocab_size": 40,
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
DECODER = {**SIZES, "num_key_value_heads": 1, "head_dim": 8, "pad_token_id": 0}
HALVES = {
    f"{half}_{size}": n
    for half in ("encoder", "decoder")
    for size, n in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 24))
}
TOKENS = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 1}

FAMILIES = {
    "GPT2LMHeadModel": (SIZES, text),
    "Qwen3ForCausalLM": (DECODER, text),
    "Gemma2ForCausalLM": ({**DECODER, "sliding_window": 4}, text),
    "MixtralForCausalLM": ({**DECODER, "num_local_experts": 4}, text),
    "MambaForCausalLM": ({**SIZES, "state_size": 4}, text),
    "BertForMaskedLM": (SIZES, text),
    "T5ForConditionalGeneration": (
        {**SIZES, **TOKENS, "d_kv": 8, "d_ff": 24, "num_decoder_layers": 2},
        text,
    ),
    "WhisperForConditionalGeneration": (
        {
            **HALVES,
            **TOKENS,
            "vocab_size": 40,
            "d_model": 16,
            "num_mel_bins": 8,
            "max_source_positions": 10,
            "begin_suppress_tokens": None,
        },
        {"input_features": floats(2, 8, 20)},
    ),
    "ViTForImageClassification": ({**SIZES, "image_size": 16, "patch_size": 4}, pixels),
}


def exercise(name, options, inputs):
    kind = getattr(hf, name)
    model, weights = kind(kind.config_class(**options)).eval(), np.random.default_rng(1)
    for p in model.parameters():
        p.data.copy_(torch.from_numpy(weights.normal(p.ndim == 1, 0.3, tuple(p.shape))))
    targets = {"decoder_input_ids": ids} if model.config.is_encoder_decoder else {}
    output = model(**inputs, **targets)[0][:, -1]
    output.square().mean().backward()
    grads = [p.grad.norm() for p in model.parameters() if p.grad is not None]
    found = [output.norm().item(), output.max().item(), torch.stack(grads).sum().item()]
    if model.can_generate():
        for beams in (1, 2):
            tokens = model.generate(**inputs, max_new_tokens=4, num_beams=beams, do_sample=False)
            found.append(str(tokens.tolist()))
    return found


if __name__ == "__main__":
    print(json.dumps({name: exercise(name, *FAMILIES[name]) for name in sys.argv[1:] or FAMILIES}))
