"""Train a DQN agent to catch a falling ball from pixels."""

import copy
import random
import sys
from collections import deque

import numpy as np
import torch
from torch import nn

SIZE = 48


class Catch:
    def reset(self):
        self.row, self.column, self.paddle = 0, random.randrange(SIZE), SIZE // 2
        self.frames = np.zeros((2, SIZE, SIZE), np.float32)
        return self.render()

    def render(self):
        frame = np.zeros((1, SIZE, SIZE), np.float32)
        frame[0, self.row, self.column] = 1
        frame[0, -1, max(0, self.paddle - 3) : self.paddle + 4] = 1
        self.frames = np.concatenate([self.frames[1:], frame])
        return self.frames

    def step(self, action):
        self.paddle = min(SIZE - 1, max(0, self.paddle + action - 1))
        self.row += 1
        done = self.row == SIZE - 1
        reward = (1.0 if abs(self.paddle - self.column) <= 3 else -1.0) if done else 0.0
        return self.render(), reward, done


def learn(policy, target, optimizer, batch):
    states, actions, rewards, following, done = (
        torch.from_numpy(np.array(column)) for column in zip(*batch, strict=True)
    )
    with torch.no_grad():
        expected = rewards.float() + 0.99 * target(following).amax(1) * ~done
    values = policy(states).gather(1, actions[:, None]).squeeze(1)
    loss = nn.functional.smooth_l1_loss(values, expected)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def main(scale):
    random.seed(0)
    torch.manual_seed(0)
    policy = nn.Sequential(
        nn.Conv2d(2, 16, 6, 3),
        nn.ReLU(),
        nn.Conv2d(16, 16, 3, 2),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(16 * 49, 128),
        nn.ReLU(),
        nn.Linear(128, 3),
    )
    target = copy.deepcopy(policy)
    optimizer = torch.optim.Adam(policy.parameters(), lr=3e-4)
    replay = deque(maxlen=5000)
    returns = []
    env = Catch()
    state = env.reset()
    for step in range(1, 14000 * scale + 1):
        if random.random() < max(0.05, 1 - step / 4000):
            action = random.randrange(3)
        else:
            with torch.no_grad():
                action = int(policy(torch.from_numpy(state)[None]).argmax())
        following, reward, done = env.step(action)
        replay.append((state, action, reward, following, done))
        state = following
        if done:
            returns.append(reward)
            state = env.reset()
        if step > 200 and step % 8 == 0:
            learn(policy, target, optimizer, random.sample(replay, 32))
        if step % 1000 == 0:
            target.load_state_dict(policy.state_dict())
            print(f"step {step} return {np.mean(returns[-20:]):.2f}")


if __name__ == "__main__":
    main(int(sys.argv[-1]))
