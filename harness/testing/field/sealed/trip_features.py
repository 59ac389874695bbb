"""Turn daily taxi-trip tables into normalised feature tensors with pandas."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
DAYS = max(1, int(185 * SCALE))
TRAFFIC = [0.8, 0.9, 0.9, 1.0, 1.5, 1.8, 0.5]
rng = np.random.default_rng(0)


def load_day(day):
    rows = int(150_000 * TRAFFIC[day % 7] * rng.uniform(0.9, 1.1))
    return pd.DataFrame(
        {
            "start": pd.Timestamp("2020-01-06")
            + pd.to_timedelta(rng.integers(0, 86400, rows), "s"),
            "zone": rng.integers(0, 260, rows),
            "payment": pd.Categorical.from_codes(rng.integers(0, 3, rows), ["card", "cash", "app"]),
            "distance": rng.gamma(2, 1.5, rows),
            "fare": rng.gamma(3, 5, rows),
        }
    )


def featurize(trips):
    trips = trips[trips.distance > 0.2].sort_values("start")
    trips = trips.assign(hour=trips.start.dt.hour, rate=trips.fare / trips.distance)
    trips["zone_rate"] = trips.groupby(["zone", "hour"]).rate.transform("median")
    table = pd.get_dummies(trips.drop(columns=["start", "zone"]), columns=["payment"])
    x = torch.tensor(table.to_numpy(np.float32))
    return (x - x.mean(0)) / x.std(0)


rows_per_day = []
with tempfile.TemporaryDirectory() as folder:
    for day in range(DAYS):
        features = featurize(load_day(day))
        torch.save(features, Path(folder) / f"weekday{day % 7}.pt")
        rows_per_day.append(len(features))
print(sum(rows_per_day), "trips")
