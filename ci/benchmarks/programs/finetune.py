"""Fine-tune a pretrained MiniLM to tell good reviews from bad ones."""

import random
import sys

import torch
import transformers  # type: ignore[import-not-found]

NAME = "sentence-transformers/all-MiniLM-L6-v2"
THINGS = ["battery", "screen", "delivery", "price", "customer service", "keyboard"]
OPINIONS = [["awful", "a let-down", "worse than I feared"], ["great", "a joy", "better than ever"]]


def review(label: int) -> str:
    things = random.sample(THINGS, random.randint(1, 4))
    return " ".join(f"The {thing} was {random.choice(OPINIONS[label])}." for thing in things)


scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
transformers.set_seed(0)
tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
model = transformers.AutoModelForSequenceClassification.from_pretrained(NAME, num_labels=2).train()
optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5)
for step in range(round(6 * scale)):
    labels = [random.randrange(2) for _ in range(4)]
    batch = tokenizer([review(label) for label in labels], padding=True, return_tensors="pt")
    loss = model(**batch, labels=torch.tensor(labels)).loss
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    print(f"step {step} loss {loss.item():.4f}")
