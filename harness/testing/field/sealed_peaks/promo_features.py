"""Build per-store promotion features for the demand model."""

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)


def read_sales(week, rows=60_000):
    return pd.DataFrame(
        {
            "store": rng.integers(0, 50, rows),
            "day": rng.integers(0, 7, rows) + 7 * week,
            "units": rng.poisson(3, rows),
            "price": rng.gamma(2.0, 4.0, rows),
            "margin": rng.random(rows),
            "stock": rng.integers(0, 500, rows),
            "shelf": rng.integers(0, 40, rows),
        }
    )


def read_promotions(rows=2_000):
    start = rng.integers(0, 56, rows)
    return pd.DataFrame(
        {
            "store": rng.integers(0, 50, rows),
            "start": start,
            "end": start + 2,
            "discount": rng.random(rows) * 0.4,
        }
    )


def main():
    sales = pd.concat([read_sales(week) for week in range(8)], ignore_index=True)
    for column in ["units", "price", "margin", "stock"]:
        for window in (7, 14, 28, 56):
            median = sales.groupby("store")[column].rolling(window).median()
            print(f"{column} median over {window}: {median.mean():.3f}")

    promotions = read_promotions()
    joined = sales.merge(promotions, on="store", how="left")
    active = joined[(joined["day"] >= joined["start"]) & (joined["day"] <= joined["end"])]
    features = active.groupby("store").agg(units=("units", "mean"), discount=("discount", "mean"))
    print(features.describe())


if __name__ == "__main__":
    main()
