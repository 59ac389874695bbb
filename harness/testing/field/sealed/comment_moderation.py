"""Score user comments for moderation with a Transformers text-classification pipeline."""

import logging
import logging.handlers
import random
import sys

from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification, pipeline

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
BATCHES = max(1, int(680 * SCALE))
WORDS = [
    "this",
    "video",
    "is",
    "great",
    "awful",
    "thanks",
    "for",
    "sharing",
    "you",
    "are",
    "wrong",
    "never",
    "again",
    "love",
    "it",
]

audit = logging.getLogger("moderation.audit")
audit.setLevel(logging.INFO)
audit.propagate = False
audit.addHandler(logging.handlers.MemoryHandler(capacity=500))

tokenizer = AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
config = BertConfig(
    hidden_size=128,
    num_hidden_layers=3,
    num_attention_heads=2,
    intermediate_size=512,
    id2label={0: "fine", 1: "spam", 2: "abuse"},
)
classifier = pipeline(
    "text-classification",
    model=BertForSequenceClassification(config).eval(),
    tokenizer=tokenizer,
    device="cpu",
    top_k=None,
)

random.seed(0)
flagged = 0
for number in range(BATCHES):
    comments = [" ".join(random.choices(WORDS, k=random.randint(3, 30))) for _ in range(24)]
    for comment, scores in zip(comments, classifier(comments, batch_size=24)):
        audit.info("comment %r scored %s", comment, scores)
        flagged += scores[0]["label"] != "fine"
    if number % 100 == 0:
        print(number, flagged)
