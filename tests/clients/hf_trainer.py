"""transformers and accelerate: `Trainer` trains a tiny Llama, evaluates it, and resumes a run."""

import json
import tempfile

import numpy as np
import torch
from transformers import LlamaConfig, LlamaForCausalLM, Trainer, TrainingArguments

rng = np.random.default_rng(0)
counts = (rng.integers(0, 32, (56, 1)) + np.arange(12) * rng.integers(1, 3, (56, 1))) % 32
rows = [{"input_ids": row, "labels": row} for row in counts.tolist()]


def fresh():
    config = LlamaConfig(
        vocab_size=32,
        hidden_size=32,
        intermediate_size=48,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
    )
    model, weights = LlamaForCausalLM(config), np.random.default_rng(1)
    for p in model.parameters():
        if p.ndim > 1:
            p.data.copy_(torch.from_numpy(weights.normal(0, 0.1, tuple(p.shape))))
    return model


def accuracy(outcome):
    guesses = outcome.predictions.argmax(-1)
    return {"accuracy": float((guesses[:, :-1] == outcome.label_ids[:, 1:]).mean())}


def trainer(folder):
    arguments = TrainingArguments(
        folder,
        num_train_epochs=2,
        per_device_train_batch_size=6,
        gradient_accumulation_steps=2,
        gradient_checkpointing=True,
        learning_rate=1e-2,
        weight_decay=0.01,
        lr_scheduler_type="cosine",
        warmup_steps=1,
        logging_steps=1,
        eval_strategy="epoch",
        save_steps=5,
        disable_tqdm=True,
        report_to="none",
    )
    return Trainer(
        fresh(),
        arguments,
        train_dataset=rows[:48],
        eval_dataset=rows[48:],
        compute_metrics=accuracy,
    )


def logged(run, key):
    return [entry[key] for entry in run.state.log_history if key in entry]


with tempfile.TemporaryDirectory() as folder:
    whole = trainer(folder)
    whole.train()
    resumed = trainer(folder)
    resumed.train(resume_from_checkpoint=f"{folder}/checkpoint-5")

keys = ("loss", "grad_norm", "learning_rate", "eval_loss", "eval_accuracy")
result = {key: logged(whole, key) for key in keys}
result["resumed_loss"] = logged(resumed, "loss")
result["largest_logits"] = resumed.predict(rows[48:]).predictions.max((1, 2)).tolist()
print(json.dumps(result))
