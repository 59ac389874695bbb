import functools
import sys
import time

import numpy as np
import pandas as pd

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1


def fetch_readings(site):
    time.sleep(0.05)
    rng = np.random.default_rng(site)
    values = rng.normal(size=(20_000, 8))
    values[:, -1] += values[:, :3].sum(axis=1)
    return pd.DataFrame(values, columns=[*"abcdefg", "load"])


class SiteModel:
    def __init__(self, readings):
        self.readings = readings

    @functools.cache
    def coefficients(self, alpha):
        train = self.readings.iloc[:-1000]
        x, y = train.drop(columns="load").to_numpy(), train["load"].to_numpy()
        return np.linalg.solve(x.T @ x + alpha * np.eye(x.shape[1]), x.T @ y)

    def error(self, alpha):
        test = self.readings.iloc[-1000:]
        forecast = test.drop(columns="load") @ self.coefficients(alpha)
        return float((forecast - test["load"]).abs().mean())


errors = []
for site in range(160 * scale):
    model = SiteModel(fetch_readings(site))
    alpha = min((1.0, 100.0), key=model.error)
    errors.append(model.error(alpha))
print(f"sites={len(errors)} mae={np.mean(errors):.6f}")
