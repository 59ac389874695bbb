import sys
import time

import torch
from torch import nn

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1
torch.manual_seed(0)


class Agent:
    def __init__(self, horizon=24):
        self.horizon = horizon
        self.cell = nn.GRUCell(4, 16)
        self.flow = nn.Linear(16, 1)
        parameters = [*self.cell.parameters(), *self.flow.parameters()]
        self.optimizer = torch.optim.Adam(parameters, lr=3e-3)
        self.smoothed = None

    def step(self, actions):
        state, flows = None, []
        for t in range(self.horizon):
            state = self.cell(actions[t], state)
            flows.append(self.flow(state))
        reward = actions.mean(0).sum(1, keepdim=True)
        terminal = (flows[-1] - reward).pow(2).mean()
        inner = torch.stack(flows).diff(dim=0).pow(2).mean()
        loss = terminal + inner
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        if self.smoothed is None:
            self.smoothed = loss
        else:
            self.smoothed = 0.95 * self.smoothed + 0.05 * loss


agent = Agent()
for _ in range(650 * scale):
    time.sleep(0.01)
    agent.step(torch.randn(agent.horizon, 8, 4))
print(f"loss={agent.smoothed.item():.5f}")
