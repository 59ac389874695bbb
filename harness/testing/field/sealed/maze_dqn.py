"""Train a DQN agent with experience replay to reach a goal on a grid."""

import copy
import random
import sys
from collections import deque

import numpy as np
import torch
from torch import nn

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
STEPS = max(1, int(19000 * SCALE))
SIDE, MOVES = 32, np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])


def render(agent, goal):
    board = np.zeros((2, SIDE, SIDE), dtype=np.float32)
    board[0, agent[0], agent[1]] = board[1, goal[0], goal[1]] = 1
    return board.ravel()


random.seed(0)
rng = np.random.default_rng(0)
q = nn.Sequential(nn.Linear(2 * SIDE * SIDE, 64), nn.ReLU(), nn.Linear(64, 4))
target = copy.deepcopy(q).requires_grad_(False)
optimizer = torch.optim.Adam(q.parameters(), lr=5e-4)
replay = deque(maxlen=3000)
agent, goal = rng.integers(SIDE, size=(2, 2))
for step in range(STEPS):
    state = render(agent, goal)
    with torch.no_grad():
        greedy = q(torch.from_numpy(state)).argmax().item()
    action = random.randrange(4) if random.random() < max(0.1, 1 - step / 4000) else greedy
    agent = np.clip(agent + MOVES[action], 0, SIDE - 1)
    done = bool((agent == goal).all())
    reward = np.float32(1 if done else -np.abs(agent - goal).sum() / 500)
    replay.append((state, action, reward, render(agent, goal), done))
    if done or step % 100 == 99:
        agent, goal = rng.integers(SIDE, size=(2, 2))
    if step >= 64 and step % 4 == 0:
        s, a, r, s2, end = (torch.from_numpy(np.array(c)) for c in zip(*random.sample(replay, 64)))
        wanted = r + 0.95 * target(s2).max(1).values * ~end
        loss = nn.functional.smooth_l1_loss(q(s).gather(1, a[:, None])[:, 0], wanted)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    if step % 500 == 499:
        target.load_state_dict(q.state_dict())
        print(step, loss.item())
