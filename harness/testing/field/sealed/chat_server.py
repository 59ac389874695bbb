"""Serve multi-turn chat completions from DistilGPT2 over plain HTTP."""

import json
import random
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import requests
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
VISITORS = max(1, int(60 * SCALE))
WORDS = [
    "how",
    "do",
    "I",
    "book",
    "change",
    "cancel",
    "a",
    "train",
    "ticket",
    "to",
    "the",
    "city",
    "on",
    "Monday",
    "morning",
]

tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").eval()
sessions = {}


def reply(user, message):
    history, cache = sessions.get(user, ([], DynamicCache()))
    ids = torch.tensor([history + tokenizer.encode(f"\nUser: {message}\nAgent:")])
    out = model.generate(
        ids,
        attention_mask=torch.ones_like(ids),
        past_key_values=cache,
        max_new_tokens=4,
        pad_token_id=tokenizer.eos_token_id,
    )
    sessions[user] = (out[0].tolist(), cache)
    return tokenizer.decode(out[0, ids.shape[1] :])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"reply": reply(request["user"], request["message"])}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


server = HTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
random.seed(0)
with requests.Session() as client:
    client.trust_env = False
    for visitor in range(VISITORS):
        for _ in range(random.randint(1, 3)):
            message = " ".join(random.choices(WORDS, k=random.randint(15, 45)))
            client.post(
                f"http://127.0.0.1:{server.server_port}/chat",
                timeout=60,
                json={"user": visitor, "message": message},
            ).raise_for_status()
server.shutdown()
server.server_close()
