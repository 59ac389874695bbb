import io
import sys
import time

import matplotlib
import matplotlib.pyplot as plt
import torch
from torch import nn

matplotlib.use("Agg")
scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1
torch.manual_seed(0)


def upload_preview(tiles, rebuilt):
    fig, axes = plt.subplots(1, 2, figsize=(8, 4))
    for ax, batch in zip(axes, (tiles, rebuilt)):
        ax.imshow(batch[0, 0].numpy(), cmap="viridis")
        ax.set_axis_off()
    payload = io.BytesIO()
    fig.savefig(payload, format="jpg", dpi=100)
    time.sleep(0.1)
    return payload.tell() > 0


model = nn.Sequential(
    nn.Conv2d(1, 4, 4, stride=4), nn.GELU(), nn.ConvTranspose2d(4, 1, 4, stride=4)
)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-2)
val_tiles = torch.rand(1, 1, 256, 256)
uploaded = 0
for epoch in range(65 * scale):
    for _ in range(4):
        tiles = torch.rand(4, 1, 64, 64)
        loss = nn.functional.mse_loss(model(tiles), tiles)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    with torch.no_grad():
        uploaded += upload_preview(val_tiles, model(val_tiles))
print(f"previews={uploaded} loss={loss.item():.5f}")
