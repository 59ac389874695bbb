"""Continue story prompts of varying length with distilgpt2 and write them to a JSONL file."""

import json
import random
import sys
import tempfile

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
NAME = "distilbert/distilgpt2"
SENTENCES = [
    "The lighthouse keeper had not seen a ship in weeks.",
    "Rain fell on the empty market square.",
    "Nobody in the village remembered who had built the bridge.",
    "She opened the letter and read it twice.",
    "It was late.",
]

random.seed(0)
torch.manual_seed(0)
tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForCausalLM.from_pretrained(NAME).eval()

with tempfile.TemporaryFile("w") as out:
    for number in range(max(1, round(36 * SCALE))):
        prompt = " ".join(random.choices(SENTENCES, k=random.randint(1, 10)))
        inputs = tokenizer(prompt, return_tensors="pt")
        print(f"story {number}: {inputs.input_ids.shape[1]} prompt tokens")
        tokens = model.generate(
            **inputs,
            max_new_tokens=random.randint(6, 16),
            do_sample=True,
            top_k=40,
            pad_token_id=tokenizer.eos_token_id,
        )
        story = tokenizer.decode(tokens[0], skip_special_tokens=True)
        out.write(json.dumps({"prompt": prompt, "story": story}) + "\n")
