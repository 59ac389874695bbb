"""Clean support tickets with pandas, tokenize them with datasets.map and flush tensor shards."""

import random
import sys
import tempfile
from pathlib import Path

import pandas as pd
import torch
from datasets import Dataset, disable_progress_bars
from transformers import AutoTokenizer

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
WORDS = [
    "Hello",
    "<br>",
    "my",
    "ORDER",
    "1042",
    "never",
    "arrived",
    "and",
    "the",
    "refund",
    "is",
    "late",
    "please",
    "help",
    "thanks",
]
tokenizer = AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")


def read_chunk(rows):
    texts = [" ".join(random.choices(WORDS, k=random.randint(2, 80))) for _ in range(rows)]
    return pd.DataFrame({"text": texts, "queue": random.choices(range(5), k=rows)})


def clean(frame):
    text = frame.text.str.replace(r"<\w+>|\d+", "", regex=True).str.lower().str.strip()
    frame = frame.assign(text=text).drop_duplicates("text")
    return frame[frame.text.str.len() > 20]


def tokenize(rows):
    return tokenizer(rows["text"], truncation=True, padding="max_length", max_length=64)


def flush(frames, path):
    data = Dataset.from_pandas(pd.concat(frames), preserve_index=False)
    columns = data.map(tokenize, batched=True, remove_columns=["text"]).with_format("torch")[:]
    torch.save({name: columns[name].short() for name in ("input_ids", "queue")}, path)
    print(f"{path.name}: {len(data)} rows")


random.seed(0)
disable_progress_bars()
chunks = max(1, round(92 * SCALE))
pending = []
with tempfile.TemporaryDirectory() as folder:
    for number in range(1, chunks + 1):
        pending.append(clean(read_chunk(800)))
        if len(pending) == 4 or number == chunks:
            flush(pending, Path(folder) / f"shard-{number:05}.pt")
            pending.clear()
