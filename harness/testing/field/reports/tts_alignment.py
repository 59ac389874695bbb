"""Train a toy attention aligner and draw its alignment after each update.
https://github.com/mozilla/TTS/issues/460"""

import io
import sys

import matplotlib
import matplotlib.pyplot as plt
import torch

matplotlib.use("Agg")
plt.rcParams["figure.max_open_warning"] = 0
FIXED = "fixed" in sys.argv[1:]
STEPS = 450


def alignment_png(weights):
    fig = plt.figure(figsize=(4, 3), dpi=100)
    fig.figimage(weights, cmap="magma")
    out = io.BytesIO()
    fig.savefig(out, format="png")
    if FIXED:
        plt.close(fig)
    return out.getvalue()


attention = torch.nn.MultiheadAttention(64, 2, batch_first=True)
opt = torch.optim.Adam(attention.parameters(), lr=1e-3)

for step in range(STEPS):
    text = torch.randn(4, 120, 64)
    mel = text.repeat_interleave(2, dim=1)
    decoded, align = attention(mel, text, text)
    loss = (decoded - mel).abs().mean()
    opt.zero_grad()
    loss.backward()
    opt.step()
    png = alignment_png(align[0].detach().numpy())
    print(f"step {step}", flush=True)
