"""Train a DQN agent to reach a goal in a grid world, with a bounded replay buffer."""

import copy
import random
import sys
from collections import deque

import torch
from torch import nn

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
SIZE = 16
MOVES = [(0, 1), (1, 0), (0, -1), (-1, 0)]
GOAL = (SIZE // 2, SIZE // 2)


def observe(position):
    grid = torch.zeros(2, SIZE, SIZE)
    grid[0][position] = grid[1][GOAL] = 1
    return grid.flatten()


def learn(batch):
    states, actions, rewards, next_states, ended = zip(*batch)
    with torch.no_grad():
        future = target(torch.stack(next_states)).amax(1) * ~torch.tensor(ended)
    values = policy(torch.stack(states))[torch.arange(len(batch)), torch.tensor(actions)]
    loss = nn.functional.smooth_l1_loss(values, torch.tensor(rewards) + 0.95 * future)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


random.seed(0)
torch.manual_seed(0)
policy = nn.Sequential(nn.Linear(2 * SIZE * SIZE, 128), nn.ReLU(), nn.Linear(128, 4))
target = copy.deepcopy(policy)
optimizer = torch.optim.Adam(policy.parameters(), lr=1e-3)
replay = deque(maxlen=5000)
position, age, wins = (0, 0), 0, 0

for step in range(max(1, round(28000 * SCALE))):
    state = observe(position)
    if random.random() < max(0.1, 1 - step / 5000):
        action = random.randrange(4)
    else:
        with torch.no_grad():
            action = policy(state).argmax().item()
    position = tuple(min(SIZE - 1, max(0, p + d)) for p, d in zip(position, MOVES[action]))
    won, age = position == GOAL, age + 1
    replay.append((state, action, 1.0 if won else -0.01, observe(position), won))
    if won or age == 100:
        position, age, wins = (random.randrange(SIZE), random.randrange(SIZE)), 0, wins + won
    if len(replay) >= 64 and step % 4 == 0:
        learn(random.sample(replay, 64))
    if step % 500 == 0:
        target.load_state_dict(policy.state_dict())
        print(f"step {step}: {wins} wins")
