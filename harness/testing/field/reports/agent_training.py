"""Train a policy and evaluate it now and then in a simulator that runs in a subprocess.
https://github.com/ikostrikov/pytorch-a2c-ppo-acktr-gail/issues/119"""

import multiprocessing as mp
import sys

import numpy as np
import torch
from torch import nn

FIXED = "fixed" in sys.argv[1:]
STEPS = 180
EVAL_EVERY = STEPS // 20


def simulate(pipe):
    terrain = np.random.default_rng().random((1024, 1024))
    while (action := pipe.recv()) is not None:
        pipe.send(terrain[action, :64].tolist())


class RemoteEnv:
    def __init__(self):
        context = mp.get_context("fork")
        self.pipe, theirs = context.Pipe()
        self.worker = context.Process(target=simulate, args=(theirs,), daemon=True)
        self.worker.start()

    def step(self, action):
        self.pipe.send(action)
        return torch.tensor(self.pipe.recv())

    def close(self):
        self.pipe.send(None)
        self.worker.join()


@torch.no_grad()
def evaluate(policy):
    env = RemoteEnv()
    obs, reward = env.step(0), 0.0
    for _ in range(10):
        obs = env.step(int(policy(obs).argmax()))
        reward += float(obs[0])
    if FIXED:
        env.close()
    return reward


if __name__ == "__main__":
    policy = nn.Sequential(nn.Linear(64, 256), nn.Tanh(), nn.Linear(256, 8))
    opt = torch.optim.SGD(policy.parameters(), lr=0.01)
    for step in range(STEPS):
        for _ in range(16):
            states = torch.rand(512, 64)
            loss = nn.functional.cross_entropy(policy(states), states[:, :8].argmax(1))
            opt.zero_grad()
            loss.backward()
            opt.step()
        if step % EVAL_EVERY == 0:
            evaluate(policy)
        print(f"step {step}", flush=True)
