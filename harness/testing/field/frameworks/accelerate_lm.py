"""Train a small GPT from scratch with Accelerate, gradient accumulation and saved state."""

import sys
import tempfile

import torch
from accelerate import Accelerator
from torch.utils.data import DataLoader
from transformers import GPT2Config, GPT2LMHeadModel, get_cosine_schedule_with_warmup

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
EPOCHS = max(1, round(21 * SCALE))

torch.manual_seed(0)
accelerator = Accelerator(cpu=True, gradient_accumulation_steps=2)
sequences = torch.randint(1, 4, (96, 64)).cumsum(1)
loader = DataLoader(sequences, batch_size=8, shuffle=True)
config = GPT2Config(
    vocab_size=512, n_positions=64, n_embd=128, n_layer=3, n_head=4, bos_token_id=0, eos_token_id=0
)
model = GPT2LMHeadModel(config)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
scheduler = get_cosine_schedule_with_warmup(optimizer, 4, EPOCHS * len(loader) // 2)
model, optimizer, loader, scheduler = accelerator.prepare(model, optimizer, loader, scheduler)
losses = []

with tempfile.TemporaryDirectory() as folder:
    for epoch in range(EPOCHS):
        for tokens in loader:
            with accelerator.accumulate(model):
                loss = model(input_ids=tokens, labels=tokens).loss
                accelerator.backward(loss)
                if accelerator.sync_gradients:
                    accelerator.clip_grad_norm_(model.parameters(), 1.0)
                optimizer.step()
                scheduler.step()
                optimizer.zero_grad()
            losses.append(loss.item())
        accelerator.print(f"epoch {epoch}: loss {sum(losses[-len(loader) :]) / len(loader):.3f}")
        accelerator.save_state(folder, safe_serialization=False)
accelerator.end_training()
