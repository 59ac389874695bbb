"""Translate product manuals into German with T5 and beam search."""

import json
import random
import sys
import tempfile

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
BATCHES = max(1, int(24 * SCALE))
VERBS = ["Open", "Clean", "Remove", "Check", "Replace", "Close"]
PARTS = ["the filter", "the front door", "the water tank", "the battery", "the small cover"]
TIMES = ["before use", "every week", "after washing", "when the light is red"]

tokenizer = AutoTokenizer.from_pretrained("google-t5/t5-small")
model = AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small").eval()


def paragraph():
    return " ".join(
        f"{random.choice(VERBS)} {random.choice(PARTS)} {random.choice(TIMES)}."
        for _ in range(random.randint(1, 3))
    )


random.seed(0)
with tempfile.TemporaryFile("w", encoding="utf-8") as output:
    for number in range(BATCHES):
        sources = [paragraph() for _ in range(random.randint(1, 4))]
        batch = tokenizer(
            [f"translate English to German: {text}" for text in sources],
            padding=True,
            return_tensors="pt",
        )
        ids = model.generate(**batch, num_beams=2, max_new_tokens=20)
        for source, german in zip(sources, tokenizer.batch_decode(ids, skip_special_tokens=True)):
            output.write(json.dumps({"en": source, "de": german}) + "\n")
        print(number, len(sources))
