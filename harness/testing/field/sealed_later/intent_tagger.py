"""Train a BERT token tagger on length-bucketed batches, with periodic validation."""

import copy
import random
import sys

import torch
from transformers import BertConfig, BertForTokenClassification

VOCAB, TAGS = 6000, 12


def make_batch(size, length):
    ids = torch.randint(1, VOCAB, (size, length))
    mask = torch.arange(length) < torch.randint(length // 2, length + 1, (size, 1))
    labels = (ids % TAGS).masked_fill(~mask, -100)
    return {"input_ids": ids * mask, "attention_mask": mask.long(), "labels": labels}


@torch.no_grad()
def validate(model, batches):
    model.eval()
    loss = sum(model(**batch).loss.item() for batch in batches) / len(batches)
    model.train()
    return loss


def main(scale):
    random.seed(0)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=VOCAB,
        hidden_size=128,
        num_hidden_layers=2,
        num_attention_heads=4,
        intermediate_size=512,
        num_labels=TAGS,
    )
    model = BertForTokenClassification(config)
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-4)
    held_out = [make_batch(16, 96) for _ in range(2)]
    losses, best = [], []
    for step in range(1, 250 * scale + 1):
        length = random.choice([32, 64, 96, 128])
        loss = model(**make_batch(8, length)).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % 10 == 0:
            best.append((validate(model, held_out), copy.deepcopy(model.state_dict())))
            best = sorted(best, key=lambda item: item[0])[:3]
            print(f"step {step} train {losses[-1]:.3f} best {best[0][0]:.3f}")
    model.load_state_dict(best[0][1])


if __name__ == "__main__":
    main(int(sys.argv[-1]))
