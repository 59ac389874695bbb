"""Fine-tune MiniLM on review sentiment with the Trainer, with evaluation and checkpoints."""

import random
import sys
import tempfile

from datasets import Dataset
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
)

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
NAME = "sentence-transformers/all-MiniLM-L6-v2"
FILLER = [
    "the",
    "phone",
    "battery",
    "screen",
    "arrived",
    "today",
    "and",
    "my",
    "order",
    "was",
    "really",
    "quite",
    "box",
]
OPINIONS = [["awful", "broken", "slow"], ["great", "lovely", "fast"]]


def review():
    label = random.randrange(2)
    words = random.choices(FILLER, k=random.randint(6, 28)) + random.choices(OPINIONS[label], k=2)
    random.shuffle(words)
    return {"text": " ".join(words), "label": label}


def accuracy(result):
    return {"accuracy": float((result.predictions.argmax(-1) == result.label_ids).mean())}


random.seed(0)
tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForSequenceClassification.from_pretrained(NAME, num_labels=2)
data = Dataset.from_list([review() for _ in range(400)])
data = data.map(lambda rows: tokenizer(rows["text"], truncation=True), batched=True)
data = data.train_test_split(test_size=48, seed=0)

with tempfile.TemporaryDirectory() as folder:
    args = TrainingArguments(
        output_dir=folder,
        max_steps=max(1, round(36 * SCALE)),
        per_device_train_batch_size=8,
        eval_strategy="steps",
        eval_steps=6,
        save_steps=6,
        save_total_limit=2,
        logging_steps=4,
        report_to="none",
        disable_tqdm=True,
        use_cpu=True,
    )
    trainer = Trainer(
        model=model,
        args=args,
        train_dataset=data["train"],
        eval_dataset=data["test"],
        processing_class=tokenizer,
        compute_metrics=accuracy,
    )
    print("training")
    trainer.train()
