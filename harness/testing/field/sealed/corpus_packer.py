"""Drop repeated lines from a crawl, tokenize it and pack it into training blocks."""

import hashlib
import random
import sys
import tempfile
from pathlib import Path

import torch
from transformers import AutoTokenizer

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
PAGES = max(1, int(13000 * SCALE))
BLOCK, BLOCKS_PER_SHARD = 512, 128

tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
WORDS = sorted(w[1:] for w in tokenizer.get_vocab() if w[0] == "Ġ" and w[1:].isalpha())[::8]


def crawl():
    rng = random.Random(0)
    for _ in range(PAGES):
        lines = [
            " ".join(rng.choices(WORDS, k=rng.randint(4, 10))) for _ in range(rng.randint(10, 90))
        ]
        yield ["Home | About | Contact", *lines, "All rights reserved."]


seen, pending, shards = set(), [], 0
with tempfile.TemporaryDirectory() as folder:
    for page in crawl():
        kept = []
        for line in page:
            digest = hashlib.sha1(line.lower().encode()).hexdigest()
            if digest not in seen:
                seen.add(digest)
                kept.append(line)
        pending += tokenizer("\n".join(kept), truncation=True)["input_ids"]
        pending.append(tokenizer.eos_token_id)
        if len(pending) >= BLOCK * BLOCKS_PER_SHARD:
            shard = torch.tensor(pending[: BLOCK * BLOCKS_PER_SHARD], dtype=torch.int32)
            torch.save(shard.view(-1, BLOCK), Path(folder) / f"shard{shards}.pt")
            del pending[: BLOCK * BLOCKS_PER_SHARD]
            shards += 1
print(shards, "shards")
