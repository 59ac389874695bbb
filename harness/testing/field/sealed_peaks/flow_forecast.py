"""Train a neural simulator on short windows and validate it on a whole trajectory."""

import time

import torch
from torch import nn

device = torch.device("cuda")
NODES, STATE = 4096, 8


class Simulator(nn.Module):
    def __init__(self, hidden=512):
        super().__init__()
        self.encode = nn.Linear(3 * STATE, hidden)
        self.decode = nn.Linear(hidden, STATE)

    def forward(self, state):
        stencil = torch.cat([state.roll(1, 0), state, state.roll(-1, 0)], dim=1)
        hidden = torch.tanh(self.encode(stencil))
        return state + 0.01 * self.decode(hidden)


def rollout_error(model, trajectory):
    state = trajectory[0]
    predictions = []
    for _ in range(len(trajectory) - 1):
        state = model(state)
        predictions.append(state)
        time.sleep(0.002)
    return nn.functional.mse_loss(torch.stack(predictions), trajectory[1:])


def main():
    train = torch.randn(200, NODES, STATE).to(device)
    valid = torch.randn(400, NODES, STATE).to(device)
    model = Simulator().to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    for step in range(100):
        loss = rollout_error(model, train[step : step + 9])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 25 == 0:
            print(f"step {step} loss {loss.item():.5f}")
    model.eval()
    print(f"validation error {rollout_error(model, valid).item():.5f}")


if __name__ == "__main__":
    main()
