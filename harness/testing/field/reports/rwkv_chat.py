"""Feed a stream of messages through a tiny RWKV model in recurrent mode.
https://github.com/huggingface/transformers/issues/26588"""

import sys
import time

import torch
from transformers import RwkvConfig, RwkvForCausalLM

FIXED = "fixed" in sys.argv[1:]
STEPS = 200


class Chat:
    def __init__(self):
        config = RwkvConfig(vocab_size=256, hidden_size=64, num_hidden_layers=2, context_length=64)
        self.model = RwkvForCausalLM(config).eval()
        self.context = None

    def reply(self, message):
        ids = torch.tensor([list(message.encode())])
        out = self.model(ids, state=self.context, use_cache=True)
        self.context = out.state
        return int(out.logits[0, -1].argmax())


def main():
    if FIXED:
        torch.set_grad_enabled(False)
    chat = Chat()
    for step in range(STEPS):
        time.sleep(0.03)  # wait for the next message
        chat.reply(f"sensor {step:05d} is fine")
        print(f"step {step}", flush=True)


main()
