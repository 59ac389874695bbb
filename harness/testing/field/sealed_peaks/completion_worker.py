"""Serve batches of completion requests from a queue."""

import time

import torch
from torch import nn

device = torch.device("cuda")
LAYERS, DIM, VOCAB, CONTEXT = 16, 512, 16_000, 1024


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(VOCAB, DIM)
        self.qkv = nn.ModuleList(nn.Linear(DIM, 3 * DIM) for _ in range(LAYERS))
        self.head = nn.Linear(DIM, VOCAB)

    def forward(self, tokens, past, position):
        x = self.embed(tokens)
        for project, kv in zip(self.qkv, past):
            q, k, v = project(x).chunk(3, dim=-1)
            kv[0, :, position] = k
            kv[1, :, position] = v
            keys, values = kv[:, :, : position + 1]
            weights = ((q[:, None] * keys).sum(-1) / DIM**0.5).softmax(-1)
            x = x + (weights[..., None] * values).sum(1)
        return self.head(x)


@torch.inference_mode()
def complete(model, prompts, new_tokens=16):
    tokens = prompts.to(device)
    past = [torch.zeros(2, len(prompts), CONTEXT, DIM, device=device) for _ in range(LAYERS)]
    output = []
    for position in range(new_tokens):
        tokens = model(tokens, past, position).argmax(-1)
        output.append(tokens)
        time.sleep(0.015)
    return torch.stack(output, 1).cpu()


def main():
    model = Decoder().to(device).eval()
    served = rejected = 0
    for waiting in [4, 8, 6, 12, 5, 9, 7, 48, 6, 10, 4]:
        try:
            served += len(complete(model, torch.randint(0, VOCAB, (waiting,))))
        except torch.OutOfMemoryError:
            rejected += waiting
            print(f"could not serve {waiting} requests")
    print(f"served {served}, rejected {rejected}")


if __name__ == "__main__":
    main()
