"""Serve a small classifier over HTTP while four client threads send it requests."""

import json
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import torch
from torch import nn


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        rows = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with torch.inference_mode():
            scores = model(torch.tensor(rows)).softmax(dim=1)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(scores.tolist()).encode())


def ask(seed: int) -> int:
    rng = random.Random(seed)
    rows = [[rng.random() for _ in range(64)] for _ in range(rng.randint(1, 8))]
    with closing(HTTPConnection("127.0.0.1", server.server_port)) as connection:
        connection.request("POST", "/predict", json.dumps(rows).encode())
        return len(json.load(connection.getresponse()))


scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
torch.manual_seed(0)
model = nn.Sequential(nn.Linear(64, 1024), nn.ReLU(), nn.Linear(1024, 10)).eval()
with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, ThreadPoolExecutor(4) as clients:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    seeds = [range(client, round(2400 * scale), 4) for client in range(4)]
    print(sum(clients.map(lambda mine: sum(map(ask, mine)), seeds)), "rows scored")
    server.shutdown()
