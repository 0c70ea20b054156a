"""Quantizes a language model's weights, and compares its perplexity, speed and words.

Needs `transformers`. Run it with `rushlight run examples/quantize_language_model.py`.
"""

import argparse
import time

import torch
from torch import nn
from torchao.quantization import Int4WeightOnlyConfig, Int8WeightOnlyConfig, quantize_
from transformers import AutoModelForCausalLM, AutoTokenizer

FORMATS = {"int8": Int8WeightOnlyConfig(), "int4": Int4WeightOnlyConfig(group_size=32)}
PASSAGE = (
    "Before gas and electricity, most households made their own lights. They cut rushes in summer, "
    "peeled and dried them, and drew them through melted fat. Each one burned for half an hour."
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("prompt", nargs="?", default="The three primary colours are")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="name or folder")
parser.add_argument("--format", choices=FORMATS, default="int8")
parser.add_argument("--tokens", type=int, default=24, help="how many to generate")
args = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(args.model)
model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32)
passage, prompt = (tokenizer(text, return_tensors="pt") for text in (PASSAGE, args.prompt))


def generate(count):
    return model.generate(**prompt, min_new_tokens=count, max_new_tokens=count, do_sample=False)


@torch.no_grad()
def report(name):
    perplexity = model(**passage, labels=passage["input_ids"]).loss.exp()
    generate(2)  # the first call loads kernels
    start = time.perf_counter()
    tokens = generate(args.tokens)
    rate = args.tokens / (time.perf_counter() - start)
    print(f"{name}: perplexity {perplexity:.1f}, {rate:.1f} tokens a second")
    print(f"  {tokenizer.decode(tokens[0])!r}")


report("float32")
# The embedding shares its weight with the last layer, and goes on sharing it if both are chosen.
quantize_(model, FORMATS[args.format], lambda layer, _: isinstance(layer, nn.Linear | nn.Embedding))
report(args.format)
