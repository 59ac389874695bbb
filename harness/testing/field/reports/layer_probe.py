"""Measure how far each GPT-2 layer moves when the first token is swapped.
https://github.com/huggingface/transformers/issues/2595"""

import sys

import torch
from transformers import GPT2Config, GPT2Model

FIXED = "fixed" in sys.argv[1:]
STEPS = 520
VOCAB = 8000

config = GPT2Config(
    vocab_size=VOCAB, n_embd=32, n_layer=2, n_head=2, n_positions=8, bos_token_id=0, eos_token_id=0
)
model = GPT2Model(config).eval()


def pick_sentence():
    """Of many random sentences, take the one whose last state is the largest."""
    candidates = torch.randint(VOCAB, (24, 1, 8))
    with torch.no_grad():
        sizes = [model(ids).last_hidden_state[0, -1].abs().max().item() for ids in candidates]
    return candidates[sizes.index(max(sizes))].repeat(2, 1)


def layer_shift(pair):
    states = model(pair, output_hidden_states=True, use_cache=False).hidden_states
    return torch.stack([(h[0, -1] - h[1, -1]).abs().sum() for h in states])


table = torch.zeros(STEPS, config.n_layer + 1)
for step in range(STEPS):
    pair = pick_sentence()
    pair[1, 0] = step % VOCAB
    shift = layer_shift(pair)
    table[step] = shift.detach() if FIXED else shift
    print(f"step {step}", flush=True)
