"""Train a small BERT intent classifier with the Transformers Trainer."""

import sys
import tempfile

import torch
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
STEPS = max(1, int(380 * SCALE))


class Utterances(torch.utils.data.Dataset):
    def __len__(self):
        return 4096

    def __getitem__(self, index):
        ids = torch.randint(20, 4000, (48,), generator=torch.Generator().manual_seed(index))
        ids[1] = index % 12 + 1
        return {"input_ids": ids, "labels": index % 12}


class IntentTrainer(Trainer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.sentence_vectors = []

    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        outputs = model(**inputs, output_hidden_states=True)
        self.sentence_vectors.append(outputs.hidden_states[-1][:, 0].detach())
        return (outputs.loss, outputs) if return_outputs else outputs.loss

    def log(self, logs, *args, **kwargs):
        logs["cls_spread"] = torch.cat(self.sentence_vectors[-20:]).std(0).mean().item()
        super().log(logs, *args, **kwargs)


config = BertConfig(
    vocab_size=4000,
    hidden_size=128,
    num_hidden_layers=2,
    num_attention_heads=4,
    intermediate_size=256,
    num_labels=12,
)
with tempfile.TemporaryDirectory() as folder:
    args = TrainingArguments(
        folder,
        max_steps=STEPS,
        per_device_train_batch_size=16,
        learning_rate=3e-4,
        logging_steps=20,
        save_strategy="no",
        report_to=[],
        use_cpu=True,
        disable_tqdm=True,
    )
    model = BertForSequenceClassification(config)
    IntentTrainer(model=model, args=args, train_dataset=Utterances()).train()
