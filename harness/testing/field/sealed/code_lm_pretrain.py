"""Pretrain a tiny GPT-2 with the Trainer, evaluating and checkpointing as it goes."""

import sys
import tempfile

import numpy as np
from datasets import Dataset
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
STEPS = max(1, int(240 * SCALE))

rng = np.random.default_rng(0)
tokens = rng.integers(1, 6, (2000, 64)).cumsum(1) + rng.integers(0, 600, (2000, 1))
data = Dataset.from_dict({"input_ids": tokens, "labels": tokens}).train_test_split(64, seed=0)
model = GPT2LMHeadModel(
    GPT2Config(
        vocab_size=1024,
        n_positions=64,
        n_embd=128,
        n_layer=2,
        n_head=4,
        bos_token_id=0,
        eos_token_id=0,
        use_cache=False,
    )
)


def next_token_accuracy(result):
    guesses = result.predictions[:, :-1].argmax(-1)
    return {"accuracy": float((guesses == result.label_ids[:, 1:]).mean())}


with tempfile.TemporaryDirectory() as folder:
    args = TrainingArguments(
        folder,
        max_steps=STEPS,
        per_device_train_batch_size=8,
        learning_rate=1e-3,
        logging_steps=20,
        eval_strategy="steps",
        eval_steps=20,
        save_steps=40,
        save_total_limit=2,
        report_to=[],
        use_cpu=True,
        disable_tqdm=True,
    )
    Trainer(
        model=model,
        args=args,
        train_dataset=data["train"],
        eval_dataset=data["test"],
        compute_metrics=next_token_accuracy,
    ).train()
