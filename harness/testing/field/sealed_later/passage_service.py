"""Serve late-interaction passage scores over HTTP to a few local clients."""

import functools
import http.client
import random
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import torch
import uvicorn
from fastapi import FastAPI
from torch import nn

torch.manual_seed(0)
encoder = nn.Sequential(
    nn.Embedding(8000, 192),
    nn.TransformerEncoderLayer(192, 4, 384, batch_first=True),
).eval()
app = FastAPI()


@torch.inference_mode()
def encode(seed, length):
    ids = torch.randint(8000, (1, length), generator=torch.Generator().manual_seed(seed))
    return nn.functional.normalize(encoder(ids)[0], dim=-1)


@functools.lru_cache(maxsize=400)
def passage_vectors(passage):
    return encode(passage, 80 + passage % 120)


@app.get("/score")
def score(query: int, passage: int):
    similarity = encode(query, 12) @ passage_vectors(passage).T
    return {"score": similarity.amax(1).sum().item()}


def client(port, seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        passage = rng.randrange(60) if rng.random() < 0.3 else rng.randrange(10**7)
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        connection.request("GET", f"/score?query={rng.randrange(10**6)}&passage={passage}")
        response = connection.getresponse()
        response.read()
        connection.close()
        if response.status != 200:
            raise RuntimeError(response.status)
    return count


def main(scale):
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    with ThreadPoolExecutor(3) as pool:
        jobs = [pool.submit(client, port, seed, 1300 * scale) for seed in range(3)]
        print("served", sum(job.result() for job in jobs))
    server.should_exit = True
    thread.join()


if __name__ == "__main__":
    main(int(sys.argv[-1]))
