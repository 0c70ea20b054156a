"""Ranks sentences by how close they are in meaning to a query.

Needs `transformers`. Run it with `rushlight run examples/embed_sentences.py "a query"`.
"""

import argparse

import torch
import torch.nn.functional as F
from transformers import AutoModel, AutoTokenizer

SENTENCES = [
    "The train to Leeds leaves from platform four.",
    "Knead the dough, then let it rise for an hour.",
    "The linker could not find the symbol.",
    "Heavy rain is expected by the evening.",
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("query", nargs="?", default="How do I bake bread?")
parser.add_argument("sentences", nargs="*", default=SENTENCES)
parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
args = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(args.model)
model = AutoModel.from_pretrained(args.model)


@torch.inference_mode()
def embed(texts):
    """A unit vector for each text: the direction of the mean of its tokens."""
    batch = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
    tokens = model(**batch).last_hidden_state
    return F.normalize((tokens * batch["attention_mask"][..., None]).sum(1))


scores = embed(args.sentences) @ embed([args.query])[0]
for position in scores.argsort(descending=True).tolist():
    print(f"{scores[position]:5.2f}  {args.sentences[position]}")
