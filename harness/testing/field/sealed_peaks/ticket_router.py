"""Train a hashed bag-of-words router for support tickets and export the unsure ones."""

import random
import zlib

import numpy as np
import torch
from torch import nn

BUCKETS = 4096
WORDS = "refund login invoice crash password shipping late broken upgrade cancel".split()


def fetch_tickets(count):
    rng = random.Random(0)
    tickets = []
    for i in range(count):
        length = 1100 if i % 9000 == 8999 else rng.randint(5, 25)
        tickets.append(" ".join(rng.choices(WORDS, k=length)))
    return tickets


def encode(batch):
    ids = [[zlib.crc32(word.encode()) % BUCKETS for word in text.split()] for text in batch]
    offsets = torch.tensor([0] + [len(row) for row in ids[:-1]]).cumsum(0)
    return torch.tensor([i for row in ids for i in row]), offsets


tickets = fetch_tickets(40_000)
labels = torch.tensor([WORDS.index(text.split()[0]) % 4 for text in tickets])
model = nn.EmbeddingBag(BUCKETS, 4)
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)

for epoch in range(4):
    for start in range(0, len(tickets), 128):
        logits = model(*encode(tickets[start : start + 128]))
        loss = nn.functional.cross_entropy(logits, labels[start : start + 128])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"epoch {epoch} loss {loss.item():.3f}")

with torch.no_grad():
    confidence = model(*encode(tickets)).softmax(1).amax(1).numpy()
order = np.argsort(confidence)
texts = np.array(tickets)
for text in texts[order[:5]]:
    print("review:", text[:60])
print("refund mentions:", int((np.char.find(texts, "refund") >= 0).sum()))
