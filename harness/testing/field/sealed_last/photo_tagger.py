"""Tag uploaded photos through an HTTP endpoint driven by client threads."""

import http.client
import random
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue

import torch
from torchvision.models import squeezenet1_1


class Engine:
    def __init__(self):
        self.model = squeezenet1_1(num_classes=20).eval()
        self.queue, self.rejected = Queue(), []
        threading.Thread(target=self.serve, daemon=True).start()

    @torch.no_grad()
    def predict(self, body, channels):
        image = (
            torch.frombuffer(bytearray(body), dtype=torch.uint8).view(1, channels, 112, 112) / 255
        )
        return self.model(image).argmax().item()

    def serve(self):
        while True:
            body, channels, future = self.queue.get()
            try:
                future.set_result((200, self.predict(body, channels)))
            except RuntimeError as error:
                self.rejected.append(error)
                future.set_result((422, -1))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, future = self.rfile.read(int(self.headers["Content-Length"])), Future()
        self.server.engine.queue.put((body, int(self.headers["X-Channels"]), future))
        status, tag = future.result()
        self.send_response(status)
        self.end_headers()
        self.wfile.write(str(tag).encode())

    def log_message(self, *args):
        pass


def client(port, seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        channels = 4 if rng.random() < 0.12 else 3
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request(
            "POST", "/tag", rng.randbytes(channels * 112 * 112), {"X-Channels": str(channels)}
        )
        connection.getresponse().read()
        connection.close()


def main(scale):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.engine = Engine()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with ThreadPoolExecutor(2) as pool:
            for job in [
                pool.submit(client, server.server_port, seed, 720 * scale) for seed in range(2)
            ]:
                job.result()
        server.shutdown()
        print("rejected", len(server.engine.rejected))


if __name__ == "__main__":
    main(int(sys.argv[-1]))
