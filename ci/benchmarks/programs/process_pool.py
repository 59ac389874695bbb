"""Bootstrap a regression in a pool of forked workers, each replaced after two tasks."""

import multiprocessing
import sys

import numpy as np

DATA = np.random.default_rng(0).normal(size=(500_000, 20))
DATA[:, 0] += 2 * DATA[:, 1]


def estimate(seed: int) -> float:
    sample = DATA[np.random.default_rng(seed).integers(len(DATA), size=4000)]
    return float(np.linalg.lstsq(sample[:, 1:], sample[:, 0])[0][0])


if __name__ == "__main__":
    scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=2) as pool:
        slopes = pool.map(estimate, range(round(800 * scale)), chunksize=1)
    print(f"slope {np.mean(slopes):.4f} +- {np.std(slopes):.4f}")
