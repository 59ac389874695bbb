"""Usage: known_holders.py NAME [fixed] SCALE. With `fixed`, each applies the remedy that a report gives."""

import atexit
import functools
import gc
import io
import itertools
import os
import queue
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

fixed = "fixed" in sys.argv
history = []


def rounds(seconds=6, pause=0.01):
    end = time.monotonic() + seconds * int(sys.argv[-1])
    for number in itertools.count():
        if time.monotonic() > end:
            return
        yield number
        time.sleep(pause)


def block():
    return b"x" * (100_000 + len(sys.argv))


def hooks():
    import torch

    layer = torch.nn.Linear(64, 64)
    for _ in rounds():
        mask = torch.rand(512, 64)
        handle = layer.register_forward_hook(lambda _, inputs, out, mask=mask: out * mask[0])
        layer(torch.randn(8, 64))
        if fixed:
            handle.remove()


def torchmetrics():
    import torch
    from torchmetrics.classification import MulticlassAveragePrecision

    precision = MulticlassAveragePrecision(200)
    for number in rounds():
        precision.update(torch.randn(128, 200), torch.randint(200, (128,)))
        if fixed and number % 20 == 19:
            precision.reset()


def pyplot():
    import matplotlib

    matplotlib.use("Agg")
    import matplotlib.pyplot as plt

    for number in rounds(12, 0.03):
        fig = plt.figure(figsize=(4, 3))
        fig.text(0.5, 0.5, str(number % 10))
        fig.savefig(io.BytesIO())
        if fixed:
            plt.close(fig)
            gc.collect()


def lightning(predicts):
    import pytorch_lightning as pl
    import torch

    class Embedder(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(32, 1024)
            self.outputs = []

        def predict_step(self, batch):
            time.sleep(0.01)
            return self.layer(batch)

        def validation_step(self, batch):
            self.outputs.append(self.predict_step(batch))

        def on_validation_epoch_end(self):
            if fixed:
                self.outputs.clear()

    quiet = dict(logger=False, enable_progress_bar=False, enable_checkpointing=False)
    trainer, model = pl.Trainer(**quiet), Embedder()
    batches = torch.utils.data.DataLoader(torch.randn(32 * (600 if predicts else 20), 32), 32)
    if predicts:
        trainer.predict(model, batches, return_predictions=not fixed)
    else:
        for _ in rounds():
            trainer.validate(model, batches, verbose=False)


def lightning_predictions():
    lightning(True)


def lightning_outputs():
    lightning(False)


def accelerate():
    import torch
    from accelerate import Accelerator

    accelerator = Accelerator(cpu=True)
    for _ in rounds(10, 0.05):
        model = accelerator.prepare(torch.nn.Linear(512, 512))
        accelerator.backward(model(torch.randn(4, 512)).sum())
        if fixed:
            accelerator.free_memory()


def tiny_gpt2():
    from transformers import GPT2Config, GPT2LMHeadModel

    sizes = dict(vocab_size=1000, n_embd=256, n_layer=2, n_head=2, n_positions=4096)
    return GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=0, eos_token_id=0)).eval()


def transformers_evaluation():
    import torch
    from transformers import Trainer, TrainingArguments

    class Texts(torch.utils.data.Dataset):
        def __len__(self):
            return 600

        def __getitem__(self, index):
            time.sleep(0.008)
            return dict.fromkeys(["input_ids", "labels"], torch.randint(1000, (32,)))

    options = dict(use_cpu=True, disable_tqdm=True, per_device_eval_batch_size=4)
    arguments = TrainingArguments("trainer", **options, batch_eval_metrics=fixed)
    trainer = Trainer(tiny_gpt2(), arguments, compute_metrics=lambda _, compute_result=True: {})
    trainer.evaluate(Texts())


def transformers_cache():
    import torch

    model, cache = tiny_gpt2(), None
    for _ in rounds(pause=0.02):
        with torch.no_grad():
            past = None if fixed else cache
            cache = model(torch.randint(1000, (16, 4)), past_key_values=past).past_key_values


def process_groups():
    import torch.distributed as dist

    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    for _ in rounds(pause=0.05):
        group = dist.new_group([0])
        if fixed:
            dist.destroy_process_group(group)


@functools.lru_cache(maxsize=16 if fixed else None)
def decode(key):
    return block()


def lru_cache():
    for number in rounds():
        decode(number)


def executor():
    pool = ThreadPoolExecutor(1)
    for _ in rounds():
        future = pool.submit(lambda data: time.sleep(0.03), block())
        if fixed:
            future.result()
    pool.shutdown(cancel_futures=True)


def futures():
    pool, jobs = ThreadPoolExecutor(1), {}
    for number in rounds():
        future = pool.submit(block)
        jobs[future] = number
        future.result()
        if fixed:
            del jobs[future]


def backlog():
    def write():
        while pending.get():
            time.sleep(0.03)

    pending = queue.Queue(8 if fixed else 0)
    threading.Thread(target=write, daemon=True).start()
    for _ in rounds():
        pending.put(block())


def exceptions():
    def parse():
        data = block()
        raise ValueError(len(data))

    for _ in rounds():
        try:
            parse()
        except ValueError as error:
            history.append(str(error) if fixed else error)


def exit_handlers():
    for _ in rounds():
        close = functools.partial(len, block())
        atexit.register(close)
        if fixed:
            atexit.unregister(close)


def cycle():
    def load():
        return (block() for _ in range(100_000))

    batches = (
        (each for _ in itertools.count() for each in load()) if fixed else itertools.cycle(load())
    )
    for _ in rounds():
        next(batches)


globals()[sys.argv[1]]()
