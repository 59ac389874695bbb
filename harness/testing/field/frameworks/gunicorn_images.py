"""Classify uploaded JPEGs with ResNet-18 behind gunicorn with two workers."""

import io
import json
import multiprocessing
import random
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import timm
import torch
from gunicorn.app.base import BaseApplication
from PIL import Image

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1

model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
transform = timm.data.create_transform(160)


def classify(environ, start_response):
    image = Image.open(io.BytesIO(environ["wsgi.input"].read())).convert("RGB")
    with torch.inference_mode():
        scores, classes = model(transform(image)[None])[0].softmax(0).topk(5)
    start_response("200 OK", [("Content-Type", "application/json")])
    return [json.dumps({"classes": classes.tolist(), "scores": scores.tolist()}).encode()]


class Server(BaseApplication):
    def load_config(self):
        self.cfg.set("bind", f"fd://{listener.fileno()}")
        self.cfg.set("workers", 2)
        self.cfg.set("loglevel", "warning")
        self.cfg.set("control_socket_disable", True)

    def load(self):
        return classify


def upload(client):
    sketch = Image.frombytes("RGB", (8, 8), random.randbytes(192))
    jpeg = io.BytesIO()
    sketch.resize((random.randint(200, 640), random.randint(200, 480))).save(jpeg, "JPEG")
    return client.post("/", content=jpeg.getvalue()).raise_for_status().json()["scores"][0]


listener = socket.create_server(("127.0.0.1", 0))
url = f"http://127.0.0.1:{listener.getsockname()[1]}"
master = multiprocessing.get_context("fork").Process(target=lambda: Server().run())
master.start()
try:
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        with ThreadPoolExecutor(2) as pool:
            for album in range(max(1, round(17 * SCALE))):
                print(f"album {album}: best score {max(pool.map(upload, [client] * 20)):.2f}")
finally:
    master.terminate()
    master.join()
