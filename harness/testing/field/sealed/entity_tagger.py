"""Train a BiLSTM tagger on sentences of varying length with Accelerate."""

import random
import sys
import tempfile

import torch
from accelerate import Accelerator
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
EPOCHS = max(1, int(15 * SCALE))


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(8000, 96, padding_idx=0)
        self.lstm = nn.LSTM(96, 128, batch_first=True, bidirectional=True)
        self.head = nn.Linear(256, 9)

    def forward(self, words):
        return self.head(self.lstm(self.embed(words))[0]).transpose(1, 2)


def collate(sentences):
    words = pad_sequence(sentences, batch_first=True)
    return words, (words % 9).masked_fill(words == 0, -100)


random.seed(0)
lengths = sorted(min(150, 4 + int(random.lognormvariate(3.2, 0.7))) for _ in range(1024))
corpus = [torch.randint(1, 8000, (length,)) for length in lengths]
buckets = [corpus[start : start + 16] for start in range(0, len(corpus), 16)]
accelerator = Accelerator(cpu=True, gradient_accumulation_steps=4)
model = Tagger()
model, optimizer = accelerator.prepare(model, torch.optim.Adam(model.parameters(), lr=2e-3))
loader = DataLoader(buckets, batch_size=None, shuffle=True, collate_fn=collate)
losses = []
with tempfile.TemporaryDirectory() as folder:
    for epoch in range(EPOCHS):
        for words, tags in loader:
            with accelerator.accumulate(model):
                loss = nn.functional.cross_entropy(model(words), tags)
                accelerator.backward(loss)
                optimizer.step()
                optimizer.zero_grad()
            losses.append(loss.item())
        accelerator.save_state(folder)
        accelerator.print(epoch, sum(losses[-len(loader) :]) / len(loader))
