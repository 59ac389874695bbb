"""Transformers' Trainer on texts of many lengths, with evaluations and checkpoints."""

import sys
import tempfile

import datasets
import numpy as np
import torch
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

random = np.random.default_rng(0)


def texts(count):
    ids = [random.integers(5, 2000, random.integers(16, 96)).tolist() for _ in range(count)]
    return datasets.Dataset.from_dict({"input_ids": ids, "labels": random.integers(0, 2, count)})


def collate(rows):
    ids = [torch.tensor(row["input_ids"]) for row in rows]
    padded = torch.nn.utils.rnn.pad_sequence(ids, batch_first=True)
    labels = torch.tensor([row["labels"] for row in rows])
    return {"input_ids": padded, "attention_mask": (padded != 0).long(), "labels": labels}


def accuracy(result):
    return {"accuracy": float((result.predictions.argmax(-1) == result.label_ids).mean())}


sizes = {"hidden_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
model = BertForSequenceClassification(BertConfig(vocab_size=2000, intermediate_size=256, **sizes))
with tempfile.TemporaryDirectory() as folder:
    arguments = TrainingArguments(
        folder,
        max_steps=round(1200 * float(sys.argv[1])),
        per_device_train_batch_size=8,
        per_device_eval_batch_size=32,
        eval_strategy="steps",
        eval_steps=100,
        save_steps=100,
        save_total_limit=2,
        logging_steps=20,
        load_best_model_at_end=True,
        report_to="none",
        use_cpu=True,
    )
    trainer = Trainer(model, arguments, collate, texts(2000), texts(400), compute_metrics=accuracy)
    trainer.train()
    print(trainer.evaluate())
