"""Train a policy and publish a traced copy of its input scaler after every update.
https://github.com/pytorch/pytorch/issues/43119"""

import sys
import warnings

import torch

warnings.simplefilter("ignore")
FIXED = "fixed" in sys.argv[1:]
STEPS = 300


class Scaler(torch.nn.Module):
    def __init__(self, whitening):
        super().__init__()
        self.whitening = whitening

    def forward(self, obs):
        return (obs @ self.whitening).clamp(-5, 5)


def estimate_whitening(obs):
    return torch.diag(obs.std(0).reciprocal())


policy = torch.nn.Sequential(torch.nn.Linear(256, 64), torch.nn.Tanh(), torch.nn.Linear(64, 4))
opt = torch.optim.RMSprop(policy.parameters(), lr=1e-4)
example = torch.randn(1, 256)
shared = torch.eye(256)
published = torch.jit.trace(Scaler(shared), example)

for step in range(STEPS):
    obs = 3 * torch.randn(64, 256)
    if FIXED:
        shared.copy_(estimate_whitening(obs))
    else:
        published = torch.jit.trace(Scaler(estimate_whitening(obs)), example, check_trace=False)
    scaled = published(obs)
    for _ in range(50):
        loss = (policy(scaled) - obs[:, :4]).square().mean()
        opt.zero_grad()
        loss.backward()
        opt.step()
    print(f"step {step}", flush=True)
