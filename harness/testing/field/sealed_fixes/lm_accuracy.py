import sys
import tempfile
import time

import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments, set_seed
from transformers.trainer_callback import PrinterCallback

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1
set_seed(0)


class Passages(torch.utils.data.Dataset):
    def __len__(self):
        return 320 * scale

    def __getitem__(self, index):
        time.sleep(0.018)
        ids = torch.randint(0, 2000, (64,), generator=torch.Generator().manual_seed(index))
        ids = ids.sort().values // 8
        return {"input_ids": ids, "labels": ids}


def compute_metrics(prediction):
    guesses = prediction.predictions.argmax(-1)
    return {"accuracy": (guesses[:, :-1] == prediction.label_ids[:, 1:]).mean()}


config = GPT2Config(
    vocab_size=2000, n_positions=64, n_embd=32, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0
)
with tempfile.TemporaryDirectory() as output_dir:
    args = TrainingArguments(
        output_dir, per_device_eval_batch_size=4, use_cpu=True, report_to=[], disable_tqdm=True
    )
    trainer = Trainer(GPT2LMHeadModel(config), args, compute_metrics=compute_metrics)
    trainer.remove_callback(PrinterCallback)
    metrics = trainer.evaluate(Passages())
print(f"loss={metrics['eval_loss']:.4f} accuracy={metrics['eval_accuracy']:.5f}")
