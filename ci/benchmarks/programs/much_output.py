"""Fit a line by stochastic gradient descent, and print the loss at each of two million steps."""

import random
import sys

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
random.seed(0)
weight = bias = 0.0
for step in range(round(2_000_000 * scale)):
    x = random.gauss(0, 1)
    error = weight * x + bias - random.gauss(3 * x + 1, 0.7)
    weight -= 1e-4 * error * x
    bias -= 1e-4 * error
    print(f"step {step} loss {error * error:.2f}", flush=True)
