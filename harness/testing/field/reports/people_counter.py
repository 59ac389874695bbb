"""Follow people through a synthetic video with an appearance model.
https://github.com/ultralytics/ultralytics/pull/1890"""

import sys
from dataclasses import dataclass

import torch
from torch import nn

FIXED = "fixed" in sys.argv[1:]
STEPS = 1100


@dataclass
class Track:
    person: int
    last_seen: int
    template: torch.Tensor


class Tracker:
    patience = 5

    def __init__(self):
        self.encoder = nn.Sequential(
            nn.Conv2d(3, 32, 3, padding=1), nn.ReLU(), nn.Conv2d(32, 32, 3, stride=2, padding=1)
        ).eval()
        self.active = {}
        self.retired = []

    @torch.inference_mode()
    def update(self, frame_no, detections):
        for person, crop in detections:
            look = self.encoder(crop)
            if person in self.active:
                self.active[person].template.lerp_(look, 0.1)
                self.active[person].last_seen = frame_no
            else:
                self.active[person] = Track(person, frame_no, look)
        gone = [p for p, t in self.active.items() if frame_no - t.last_seen > self.patience]
        self.retired.extend(self.active.pop(p) for p in gone)
        if FIXED:
            del self.retired[:-10]


def detect(frame_no):
    return [(person, torch.rand(1, 3, 96, 48)) for person in range(frame_no, frame_no + 8)]


if __name__ == "__main__":
    tracker = Tracker()
    for frame_no in range(STEPS):
        tracker.update(frame_no, detect(frame_no))
        print(f"step {frame_no}", flush=True)
