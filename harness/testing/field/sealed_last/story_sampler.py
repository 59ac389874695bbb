"""Sample continuations for batches of prompts and write them as JSON lines."""

import json
import random
import sys
import tempfile
from pathlib import Path

import torch
from transformers import GPT2Config, GPT2LMHeadModel


def main(scale):
    random.seed(3)
    torch.manual_seed(3)
    config = GPT2Config(
        vocab_size=4096, n_embd=192, n_layer=3, n_head=4, bos_token_id=1, eos_token_id=2
    )
    model = GPT2LMHeadModel(config).eval()
    scores = []
    with tempfile.TemporaryDirectory() as folder, (Path(folder) / "samples.jsonl").open("w") as out:
        for _ in range(74 * scale):
            prompts = torch.randint(
                3, 4096, (random.choice([2, 4, 8]), random.choice([16, 32, 64, 128, 256]))
            )
            result = model.generate(
                prompts,
                attention_mask=torch.ones_like(prompts),
                do_sample=True,
                top_k=40,
                max_new_tokens=random.randint(12, 36),
                pad_token_id=0,
                output_scores=True,
                return_dict_in_generate=True,
            )
            steps = model.compute_transition_scores(
                result.sequences, result.scores, normalize_logits=True
            )
            scores.append(steps.clamp(min=-20).mean().item())
            for row in result.sequences:
                out.write(json.dumps(row.tolist()) + "\n")
    print("mean log probability", sum(scores) / len(scores))


if __name__ == "__main__":
    main(int(sys.argv[-1]))
