"""Train a deep Q-network to reach a goal on a grid."""

import copy
import random
import sys

import numpy as np
import torch
from torch import nn

MOVES = np.array([[0, 1], [1, 0], [0, -1], [-1, 0]])


def render(position):
    frame = np.full((1, 64, 64), 0.1, dtype=np.float32)
    row, column = position * 8
    frame[0, row : row + 8, column : column + 8] = 1
    return torch.from_numpy(frame)


class Replay:
    def __init__(self, capacity):
        self.frames = torch.empty(capacity, 2, 1, 64, 64)
        self.rest = [None] * capacity
        self.count = 0

    def append(self, state, action, reward, following, done):
        slot = self.count % len(self.rest)
        self.frames[slot, 0], self.frames[slot, 1] = state, following
        self.rest[slot] = action, reward, done
        self.count += 1

    def sample(self, size):
        slots = random.sample(range(min(self.count, len(self.rest))), size)
        return [(self.frames[slot, 0], self.frames[slot, 1], *self.rest[slot]) for slot in slots]


def learn(net, target, optimizer, batch):
    states, following, actions, rewards, done = zip(*batch, strict=True)
    with torch.no_grad():
        future = target(torch.stack(following)).amax(1) * (1 - torch.tensor(done).float())
    values = net(torch.stack(states)).gather(1, torch.tensor(actions)[:, None])[:, 0]
    loss = nn.functional.smooth_l1_loss(values, torch.tensor(rewards) + 0.95 * future)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()


def main(scale):
    random.seed(0)
    torch.manual_seed(0)
    net = nn.Sequential(
        nn.Conv2d(1, 8, 8, 8),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(512, 64),
        nn.ReLU(),
        nn.Linear(64, 4),
    )
    target = copy.deepcopy(net)
    optimizer = torch.optim.Adam(net.parameters(), 5e-4)
    replay, losses = Replay(4000), []
    position, age = np.zeros(2, dtype=int), 0
    state = render(position)
    for step in range(13000 * scale):
        with torch.no_grad():
            action = (
                random.randrange(4) if random.random() < 0.3 else net(state[None]).argmax().item()
            )
        position, age = np.clip(position + MOVES[action], 0, 7), age + 1
        done = bool((position == 5).all())
        following = render(position)
        replay.append(state, action, 1.0 if done else -0.01, following, done)
        state = following
        if done or age == 60:
            position, age = np.array([random.randrange(8), 0]), 0
            state = render(position)
        if step > 100 and step % 6 == 0:
            losses.append(learn(net, target, optimizer, replay.sample(32)))
        if step % 500 == 0:
            target.load_state_dict(net.state_dict())
    print("loss", np.mean(losses[-100:]))


if __name__ == "__main__":
    main(int(sys.argv[-1]))
