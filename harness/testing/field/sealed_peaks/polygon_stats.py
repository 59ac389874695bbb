"""Class weights and box statistics from a segmentation annotation export."""

import json
import random
import tempfile
from collections import Counter

import torch


def write_export(handle, count):
    rng = random.Random(0)
    outlines = [
        json.dumps([[rng.randint(300, 2000), rng.randint(300, 2000)] for _ in range(60)])
        for _ in range(50)
    ]
    for i in range(count):
        handle.write(f'{{"id": {i}, "label": {i % 17}, "points": {rng.choice(outlines)}}}\n')
    handle.seek(0)


class Annotations:
    def __init__(self, handle):
        self.records = [json.loads(line) for line in handle]

    def class_weights(self):
        counts = Counter(record["label"] for record in self.records)
        totals = torch.tensor([counts[label] for label in sorted(counts)], dtype=torch.float32)
        return totals.sum() / (len(totals) * totals)

    def box_sizes(self, samples):
        chosen = random.sample(self.records, samples)
        points = torch.tensor([record["points"] for record in chosen], dtype=torch.float32)
        return points.amax(1) - points.amin(1)


def main():
    with tempfile.TemporaryFile("w+") as handle:
        write_export(handle, 90_000)
        annotations = Annotations(handle)
    print("class weights", annotations.class_weights())
    print("mean box", annotations.box_sizes(2000).mean(0))


if __name__ == "__main__":
    main()
