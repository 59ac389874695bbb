"""Classify uploaded page scans behind gunicorn, rejecting those that are too dark."""

import io
import json
import multiprocessing
import socket
import sys

import numpy as np
import requests
import torch
from gunicorn.app.base import BaseApplication
from PIL import Image
from torch import nn

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
UPLOADS = max(1, int(1250 * SCALE))
model = nn.Sequential(
    nn.Conv2d(1, 16, 5, 2),
    nn.ReLU(),
    nn.Conv2d(16, 32, 3, 2),
    nn.ReLU(),
    nn.AdaptiveAvgPool2d(2),
    nn.Flatten(),
    nn.Linear(128, 8),
).eval()
errors = []


def classify(payload):
    page = torch.from_numpy(np.array(Image.open(io.BytesIO(payload)))).float() / 255
    if page.mean() < 0.3:
        raise ValueError("scan is too dark")
    with torch.no_grad():
        return model(page[None, None]).argmax().item()


def app(environ, start_response):
    try:
        status, result = "200 OK", {"kind": classify(environ["wsgi.input"].read())}
    except ValueError as error:
        errors.append(error)
        status, result = "422 Unprocessable Entity", {"error": str(error), "number": len(errors)}
    start_response(status, [("Content-Type", "application/json")])
    return [json.dumps(result).encode()]


class Server(BaseApplication):
    def load_config(self):
        self.cfg.set("bind", f"fd://{listener.fileno()}")
        self.cfg.set("workers", 2)
        self.cfg.set("control_socket_disable", True)

    def load(self):
        return app


listener = socket.create_server(("127.0.0.1", 0))
url = f"http://127.0.0.1:{listener.getsockname()[1]}/classify"
server = multiprocessing.get_context("fork").Process(target=Server().run, daemon=True)
server.start()
rng = np.random.default_rng(0)
with requests.Session() as client:
    client.trust_env = False
    for _ in range(UPLOADS):
        brightest = 90 if rng.random() < 0.08 else 256
        scan = io.BytesIO()
        Image.fromarray(rng.integers(0, brightest, (512, 384), dtype=np.uint8)).save(scan, "JPEG")
        assert client.post(url, data=scan.getvalue(), timeout=60).status_code in (200, 422)
server.terminate()
server.join()
