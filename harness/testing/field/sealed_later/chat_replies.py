"""Generate replies for interleaved multi-turn conversations with a small Llama."""

import random
import sys

import torch
from transformers import DynamicCache, LlamaConfig, LlamaForCausalLM

VOCAB = 2000


class Engine:
    def __init__(self):
        config = LlamaConfig(
            vocab_size=VOCAB,
            hidden_size=192,
            intermediate_size=384,
            num_hidden_layers=3,
            num_attention_heads=4,
        )
        self.model = LlamaForCausalLM(config).eval()
        self.sessions = {}

    @torch.inference_mode()
    def reply(self, session, ids, length):
        if session not in self.sessions:
            self.sessions[session] = DynamicCache(config=self.model.config)
        tokens = []
        for _ in range(length):
            output = self.model(ids, past_key_values=self.sessions[session], logits_to_keep=1)
            ids = torch.multinomial(output.logits[:, -1].softmax(-1), 1)
            tokens.append(int(ids))
        return tokens

    def close(self, session):
        self.sessions.pop(session, None)


def main(scale):
    random.seed(0)
    torch.manual_seed(0)
    engine = Engine()
    active, opened, produced = {}, 0, 0
    for _ in range(720 * scale):
        while len(active) < 12:
            active[opened] = random.randint(1, 4)
            opened += 1
        session = random.choice(list(active))
        prompt = torch.randint(VOCAB, (1, random.randint(30, 120)))
        produced += len(engine.reply(session, prompt, random.randint(4, 10)))
        active[session] -= 1
        if active[session] == 0:
            del active[session]
            if random.random() < 0.75:
                engine.close(session)
    print(opened, "conversations,", produced, "tokens")


if __name__ == "__main__":
    main(int(sys.argv[-1]))
