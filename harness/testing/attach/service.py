# type: ignore
"""A service that leaks, for `ci/benchmark speed`. It is written as users write."""

import os
import uuid

import torch
from fastapi import FastAPI
from transformers import BertConfig, BertModel

config = BertConfig(
    vocab_size=2000,
    hidden_size=128,
    num_hidden_layers=2,
    num_attention_heads=4,
    intermediate_size=256,
)
model = BertModel(config).eval()
app = FastAPI()
app.state.recent = {}


@app.get("/embed")
def embed(n: int = 64):
    ids = torch.randint(2000, (4, n))
    with torch.no_grad():
        hidden = model(ids).last_hidden_state
    cls = hidden[:, 0]
    app.state.recent[uuid.uuid4().hex] = cls  # for the /debug page; never evicted, and a view
    return {"pid": os.getpid(), "v": cls[0, :4].tolist()}
