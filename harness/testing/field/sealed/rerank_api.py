"""Rerank search results with a cross-encoder behind FastAPI."""

import functools
import random
import socket
import sys
import threading

import httpx
import torch
import uvicorn
from fastapi import FastAPI
from transformers import AutoModelForSequenceClassification, AutoTokenizer

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
SEARCHES = max(1, int(160 * SCALE))
NAME = "cross-encoder/ms-marco-MiniLM-L6-v2"
WORDS = [
    "red",
    "blue",
    "light",
    "warm",
    "winter",
    "jacket",
    "boots",
    "tent",
    "sleeping",
    "bag",
    "for",
    "kids",
    "men",
    "women",
    "sale",
]

random.seed(0)
catalogue = [" ".join(random.choices(WORDS, k=random.randint(10, 50))) for _ in range(2000)]
tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForSequenceClassification.from_pretrained(NAME).eval()
app = FastAPI()


@functools.lru_cache(maxsize=32)
def rank(query):
    hits = random.Random(query).sample(catalogue, 6)
    batch = tokenizer([query] * len(hits), hits, padding=True, return_tensors="pt")
    with torch.inference_mode():
        scores = model(**batch).logits[:, 0].tolist()
    return sorted(zip(scores, hits), reverse=True)


@app.get("/search")
def search(q: str):
    return {"results": rank(q)}


listener = socket.create_server(("127.0.0.1", 0))
server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
thread.start()
url = f"http://127.0.0.1:{listener.getsockname()[1]}"
with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
    for _ in range(SEARCHES):
        query = " ".join(random.choices(WORDS, k=random.randint(1, 5)))
        client.get("/search", params={"q": query}).raise_for_status()
server.should_exit = True
thread.join()
