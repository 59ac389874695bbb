"""Serve DINOv2 image features with FastAPI and uvicorn, under bursts of uploads with pauses."""

import io
import random
import socket
import sys
import threading
import time
import uuid

import httpx
import torch
import uvicorn
from fastapi import FastAPI, Request
from PIL import Image
from torchvision.transforms.functional import to_tensor
from transformers import AutoModel

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1

model = AutoModel.from_pretrained("facebook/dinov2-small").eval()
app = FastAPI()
audit = {}


@app.post("/features")
async def features(request: Request):
    image = Image.open(io.BytesIO(await request.body())).convert("RGB")
    pixels = (to_tensor(image.resize((112, 112))) - 0.45) / 0.225
    with torch.inference_mode():
        vector = model(pixel_values=pixels[None]).pooler_output[0]
    request_id = uuid.uuid4().hex
    audit[request_id] = {"input": pixels, "output": vector}
    return {"id": request_id, "features": vector.tolist()}


def photo():
    jpeg = io.BytesIO()
    Image.frombytes("RGB", (8, 8), random.randbytes(192)).resize((320, 240)).save(jpeg, "JPEG")
    return jpeg.getvalue()


listener = socket.create_server(("127.0.0.1", 0))
url = f"http://127.0.0.1:{listener.getsockname()[1]}"
server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
thread = threading.Thread(target=server.run, args=([listener],))
thread.start()
try:
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        for burst in range(max(1, round(15 * SCALE))):
            for _ in range(16):
                client.post("/features", content=photo()).raise_for_status()
            print(f"burst {burst} done")
            time.sleep(0.7)
finally:
    server.should_exit = True
    thread.join()
