"""Upscale thumbnails over HTTP for clients that arrive in bursts."""

import io
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import torch
from PIL import Image
from torch import nn
from torchvision.transforms.functional import to_pil_image, to_tensor

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
BURSTS = max(1, int(16 * SCALE))
model = nn.Sequential(
    nn.Conv2d(3, 32, 5, padding=2),
    nn.ReLU(),
    nn.Conv2d(32, 32, 3, padding=1),
    nn.ReLU(),
    nn.Conv2d(32, 12, 3, padding=1),
    nn.PixelShuffle(2),
).eval()
inference = ThreadPoolExecutor(1)


def jpeg(image):
    out = io.BytesIO()
    image.save(out, "JPEG")
    return out.getvalue()


@torch.inference_mode()
def upscale(payload):
    small = to_tensor(Image.open(io.BytesIO(payload)))[None]
    large = nn.functional.interpolate(small, scale_factor=2, mode="bilinear") + model(small)
    return jpeg(to_pil_image(large[0].clamp(0, 1)))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        payload = self.rfile.read(int(self.headers["Content-Length"]))
        body = inference.submit(upscale, payload).result()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def send(thumbnail):
    return len(client.post("/upscale", content=thumbnail).raise_for_status().content)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
random.seed(0)
thumbnails = [jpeg(to_pil_image(torch.rand(3, side, side))) for side in (96, 128, 160, 224)]
url = f"http://127.0.0.1:{server.server_port}"
with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
    with ThreadPoolExecutor(3) as users:
        for burst in range(BURSTS):
            print(burst, sum(users.map(send, random.choices(thumbnails, k=random.randint(20, 60)))))
            time.sleep(random.uniform(0.1, 0.5))
server.shutdown()
server.server_close()
