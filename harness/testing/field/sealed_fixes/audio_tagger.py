import sys
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1
torch.manual_seed(0)


class Recordings(Dataset):
    def __len__(self):
        return 800 * scale

    def __getitem__(self, index):
        time.sleep(0.01)
        if index % 97 == 13:
            raise OSError(f"truncated file {index}.wav")
        wave = torch.randn(1, 64_000, generator=torch.Generator().manual_seed(index))
        return wave.mul_(1 + index % 2), index % 2


class SafeDataset(Dataset):
    def __init__(self, dataset):
        self.dataset = dataset
        self.checked = {}

    def __len__(self):
        return len(self.dataset)

    def __getitem__(self, index):
        if index not in self.checked:
            try:
                self.checked[index] = self.dataset[index]
            except OSError:
                self.checked[index] = self[(index + 1) % len(self)]
        return self.checked[index]


model = nn.Sequential(
    nn.Conv1d(1, 4, 64, stride=64),
    nn.ReLU(),
    nn.AdaptiveAvgPool1d(1),
    nn.Flatten(),
    nn.Linear(4, 2),
)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-2)
for waves, tags in DataLoader(SafeDataset(Recordings()), batch_size=4, shuffle=True):
    loss = nn.functional.cross_entropy(model(waves), tags)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(f"loss={loss.item():.5f}")
