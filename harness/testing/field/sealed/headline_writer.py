"""Draft headlines with a text-generation pipeline and keep the most varied ones."""

import heapq
import random
import sys

from transformers import pipeline, set_seed

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
PROMPTS = max(1, int(27 * SCALE))
WHO = ["Scientists", "City officials", "Local farmers", "Two students", "Investors in Asia"]
WHAT = ["warn that", "discover why", "are asking whether", "celebrate as", "cannot explain how"]

set_seed(0)
writer = pipeline("text-generation", model="distilbert/distilgpt2", device="cpu")
best = []
for number in range(PROMPTS):
    prompt = f"Today's news: {random.choice(WHO)} {random.choice(WHAT)}"
    drafts = writer(
        prompt,
        max_new_tokens=random.randint(6, 14),
        num_return_sequences=3,
        do_sample=True,
        top_k=40,
        pad_token_id=writer.tokenizer.eos_token_id,
    )
    for draft in drafts:
        text = draft["generated_text"]
        heapq.heappush(best, (len(set(text.lower().split())), text))
        if len(best) > 10:
            heapq.heappop(best)
for score, text in sorted(best, reverse=True):
    print(score, repr(text))
