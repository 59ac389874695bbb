"""Rerank search results of varying length with a cross-encoder text-classification pipeline."""

import random
import sys
from collections import Counter

from transformers import pipeline

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
WORDS = [
    "how",
    "to",
    "repair",
    "a",
    "bicycle",
    "chain",
    "brake",
    "wheel",
    "with",
    "simple",
    "tools",
    "at",
    "home",
    "the",
    "best",
    "river",
    "route",
    "for",
    "summer",
    "travel",
    "costs",
    "less",
    "than",
    "train",
    "tickets",
    "in",
    "most",
    "european",
    "cities",
]


def text(shortest, longest):
    return " ".join(random.choices(WORDS, k=random.randint(shortest, longest)))


random.seed(0)
ranker = pipeline("text-classification", "cross-encoder/ms-marco-MiniLM-L6-v2", device="cpu")
winners = Counter()

for number in range(max(1, round(72 * SCALE))):
    query = text(3, 9)
    if number % 5 == 0:
        print(f"query {number}: {query}")
    pairs = [{"text": query, "text_pair": text(10, 120)} for _ in range(random.randint(3, 8))]
    results = ranker(pairs, batch_size=4, truncation=True, function_to_apply="none")
    winners[max(range(len(results)), key=lambda i: results[i]["score"])] += 1

print("original position of the best passage:", winners.most_common())
