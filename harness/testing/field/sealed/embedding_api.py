"""Serve sentence embeddings with FastAPI to a client that sends batches of tickets."""

import random
import socket
import sys
import threading
import time

import httpx
import torch
import uvicorn
from fastapi import FastAPI
from transformers import AutoModel, AutoTokenizer

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
WAVES = max(1, int(14 * SCALE))
NAME = "sentence-transformers/all-MiniLM-L6-v2"
WORDS = [
    "my",
    "order",
    "invoice",
    "refund",
    "late",
    "broken",
    "account",
    "login",
    "cannot",
    "please",
    "help",
    "card",
    "twice",
]

tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModel.from_pretrained(NAME).eval()
app = FastAPI()
known = {}


@app.post("/embed")
async def embed(texts: list[str]):
    missing = [text for text in texts if text not in known]
    if missing:
        batch = tokenizer(missing, padding=True, return_tensors="pt")
        with torch.inference_mode():
            hidden = model(**batch).last_hidden_state
        mask = batch["attention_mask"][..., None]
        known.update(zip(missing, ((hidden * mask).sum(1) / mask.sum(1)).tolist()))
    return [known[text] for text in texts]


listener = socket.create_server(("127.0.0.1", 0))
server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
thread.start()
random.seed(0)
url = f"http://127.0.0.1:{listener.getsockname()[1]}"
with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
    for _ in range(WAVES):
        for _ in range(random.randint(8, 18)):
            texts = [" ".join(random.choices(WORDS, k=random.randint(4, 8))) for _ in range(16)]
            client.post("/embed", json=texts).raise_for_status()
        time.sleep(0.25)
server.should_exit = True
thread.join()
