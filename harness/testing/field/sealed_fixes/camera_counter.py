import queue
import sys
import threading
import time

import numpy as np
import torch
from torch import nn

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1
torch.manual_seed(0)


class Capture:
    def __init__(self, max_queue_length=4):
        self.rng = np.random.default_rng(0)
        self.frames = queue.Queue()
        self.max_queue_length = max_queue_length
        self.running = True

    def read(self):
        time.sleep(0.008)
        return self.rng.integers(0, 256, (360, 640, 3), dtype=np.uint8)

    def run(self):
        while self.running:
            if self.frames.qsize() > self.max_queue_length:
                time.sleep(0.01)
            self.frames.put(self.read())


detector = nn.Sequential(nn.Conv2d(3, 8, 8, stride=8), nn.ReLU(), nn.Conv2d(8, 1, 1)).eval()
capture = Capture()
thread = threading.Thread(target=capture.run, daemon=True)
thread.start()
hits = 0
for _ in range(150 * scale):
    frame = torch.from_numpy(capture.frames.get()).permute(2, 0, 1)[None] / 255
    with torch.no_grad():
        scores = detector(frame)
    hits += int((scores > scores.mean() + 3 * scores.std()).sum())
    time.sleep(0.06)
capture.running = False
thread.join(timeout=1)
print(f"detections={hits}")
