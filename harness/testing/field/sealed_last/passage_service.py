"""Serve passage scoring over HTTP and query it from client threads."""

import functools
import http.client
import json
import random
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import torch
import uvicorn
from fastapi import FastAPI
from transformers import BertConfig, BertModel

config = BertConfig(
    vocab_size=4000,
    hidden_size=256,
    num_hidden_layers=1,
    num_attention_heads=4,
    intermediate_size=256,
)
model = BertModel(config).eval()
app = FastAPI()


@functools.lru_cache(maxsize=256)
def encode(passage):
    generator = torch.Generator().manual_seed(passage)
    tokens = torch.randint(4000, (1, 96 + passage % 64), generator=generator)
    with torch.no_grad():
        return model(tokens).last_hidden_state[0]


@app.get("/score/{passage}")
async def score(passage: int, term: int):
    with torch.no_grad():
        query = model.embeddings.word_embeddings.weight[term]
        return {"score": (encode(passage) @ query).max().item()}


def client(port, seed, count):
    rng = random.Random(seed)
    connection = http.client.HTTPConnection("127.0.0.1", port)
    total = 0.0
    for _ in range(count):
        passage = rng.randrange(50 if rng.random() < 0.4 else 10**7)
        connection.request("GET", f"/score/{passage}?term={rng.randrange(4000)}")
        total += json.load(connection.getresponse())["score"]
    connection.close()
    return total / count


def main(scale):
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    with ThreadPoolExecutor(3) as pool:
        jobs = [pool.submit(client, port, seed, 1350 * scale) for seed in range(3)]
        print([job.result() for job in jobs])
    server.should_exit = True
    thread.join()


if __name__ == "__main__":
    main(int(sys.argv[-1]))
