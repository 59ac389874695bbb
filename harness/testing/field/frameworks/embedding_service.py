"""Serve MiniLM embeddings with FastAPI and uvicorn, under bursts of requests with pauses."""

import random
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import torch
import uvicorn
from fastapi import FastAPI
from transformers import AutoModel, AutoTokenizer

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
NAME = "sentence-transformers/all-MiniLM-L6-v2"
WORDS = [
    "please",
    "reset",
    "my",
    "password",
    "the",
    "invoice",
    "is",
    "late",
    "and",
    "our",
    "account",
    "shows",
    "a",
    "wrong",
    "address",
]

tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModel.from_pretrained(NAME).eval()
lock = threading.Lock()
app = FastAPI()


@app.post("/embed")
def embed(texts: list[str]):
    with lock, torch.inference_mode():
        inputs = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        mask = inputs.attention_mask.unsqueeze(-1)
        pooled = (model(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1)
        return {"embeddings": torch.nn.functional.normalize(pooled).tolist()}


def send(client):
    lengths = random.choices(range(4, 48), k=random.randint(1, 4))
    texts = [" ".join(random.choices(WORDS, k=length)) for length in lengths]
    return len(client.post("/embed", json=texts).raise_for_status().json()["embeddings"])


listener = socket.create_server(("127.0.0.1", 0))
url = f"http://127.0.0.1:{listener.getsockname()[1]}"
server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
thread = threading.Thread(target=server.run, args=([listener],))
thread.start()
try:
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        with ThreadPoolExecutor(3) as pool:
            for burst in range(max(1, round(13 * SCALE))):
                print(f"burst {burst}: {sum(pool.map(send, [client] * 22))} texts")
                time.sleep(0.6)
finally:
    server.should_exit = True
    thread.join()
