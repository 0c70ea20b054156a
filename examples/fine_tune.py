"""Fine-tunes a sentence encoder to tell praise from complaint, with the Hugging Face `Trainer`.

Needs `transformers` and `accelerate`. Run it with `rushlight run examples/fine_tune.py`.
"""

import argparse
import tempfile

from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    pipeline,
    set_seed,
)

THINGS = ["meal", "room", "film", "service", "book", "journey"]
WORDS = {
    "complaint": ["awful", "dull", "a waste of money", "disappointing"],
    "praise": ["wonderful", "great fun", "worth every penny", "excellent"],
}
UNSEEN = ["What a lovely concert!", "The kettle was useless."]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
parser.add_argument("--save", help="a folder for the trained model")
args = parser.parse_args()

set_seed(0)
tokenizer = AutoTokenizer.from_pretrained(args.model)
model = AutoModelForSequenceClassification.from_pretrained(
    args.model, id2label=dict(enumerate(WORDS))
)
rows = [
    {**tokenizer(f"The {thing} was {word}."), "label": label}
    for label, words in enumerate(WORDS.values())
    for word in words
    for thing in THINGS
]

with tempfile.TemporaryDirectory() as scratch:
    settings = TrainingArguments(
        scratch,
        num_train_epochs=4,
        learning_rate=2e-4,
        logging_strategy="epoch",
        save_strategy="no",
        use_cpu=True,
    )
    trainer = Trainer(model, settings, train_dataset=rows, processing_class=tokenizer)
    trainer.train()
    if args.save:
        trainer.save_model(args.save)

classify = pipeline("text-classification", model.eval(), tokenizer=tokenizer)
for text, verdict in zip(UNSEEN, classify(UNSEEN)):
    print(f"{verdict['label']:9} {verdict['score']:4.0%}  {text}")
