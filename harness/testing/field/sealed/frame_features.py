"""Extract feature maps from video frames with a MobileNet and write them out in shards."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
CLIPS = max(1, int(370 * SCALE))
FRAMES_PER_SHARD = 240

torch.manual_seed(0)
model = timm.create_model("mobilenetv3_small_100", features_only=True, out_indices=(1, 2)).eval()


def clips():
    for _ in range(CLIPS):
        scene = torch.rand(3, 224, 288)
        yield torch.stack([scene[:, :, shift : shift + 224] for shift in range(0, 64, 8)])


def publish(rows, path):
    np.savez(
        path,
        fine=np.concatenate([fine for fine, _ in rows]),
        coarse=np.concatenate([coarse for _, coarse in rows]),
    )
    print("shard of", path.stat().st_size, "bytes")
    path.unlink()


rows, frames = [], 0
with tempfile.TemporaryDirectory() as folder, torch.inference_mode():
    for clip in clips():
        rows.append([maps.numpy() for maps in model(clip)])
        frames += len(clip)
        if frames >= FRAMES_PER_SHARD:
            publish(rows, Path(folder) / "shard.npz")
            rows, frames = [], 0
    if rows:
        publish(rows, Path(folder) / "shard.npz")
