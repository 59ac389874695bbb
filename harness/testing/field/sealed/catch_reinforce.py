"""Learn to catch a falling ball from pixels with REINFORCE."""

import sys

import numpy as np
import torch
from torch import nn

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
EPISODES = max(1, int(1600 * SCALE))
SIZE = 20


class Catch:
    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.frames = []

    def reset(self):
        self.row, self.column, self.paddle = 0, self.rng.integers(SIZE), SIZE // 2
        return self.observe()

    def observe(self):
        screen = np.zeros((SIZE, SIZE), dtype=np.float32)
        screen[self.row, self.column] = screen[-1, self.paddle] = 1
        self.frames.append(screen)
        return torch.from_numpy(np.stack([self.frames[-2 if self.row else -1], screen])).flatten()

    def step(self, action):
        self.paddle = min(SIZE - 1, max(0, self.paddle + action - 1))
        self.row += 1
        done = self.row == SIZE - 1
        return self.observe(), float(done and abs(self.paddle - self.column) <= 1), done


torch.manual_seed(0)
env = Catch()
policy = nn.Sequential(nn.Linear(2 * SIZE * SIZE, 64), nn.Tanh(), nn.Linear(64, 3))
optimizer = torch.optim.Adam(policy.parameters(), lr=2e-3)
baseline = 0.0
for episode in range(EPISODES):
    state, done, log_probs = env.reset(), False, []
    while not done:
        choice = torch.distributions.Categorical(logits=policy(state))
        action = choice.sample()
        log_probs.append(choice.log_prob(action))
        state, reward, done = env.step(action.item())
    optimizer.zero_grad()
    (-(reward - baseline) * torch.stack(log_probs).sum()).backward()
    optimizer.step()
    baseline += 0.02 * (reward - baseline)
    if episode % 200 == 0:
        print(episode, round(baseline, 3))
