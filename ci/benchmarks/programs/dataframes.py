"""Summarise daily orders with pandas: CSV files, string cleaning, a merge and a group-by."""

import sys

import numpy as np
import pandas as pd  # type: ignore[import-untyped]

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
rng = np.random.default_rng(0)
customers = pd.DataFrame(
    {"customer": range(5000), "region": rng.choice(["north", "south", "east", "west"], 5000)}
)
products = [f" {kind}-{n} " for kind in ("Book", "TOY", "tool", "Food") for n in range(200)]
for day in range(round(42 * scale)):
    pd.DataFrame(
        {
            "customer": rng.integers(0, 5000, 50_000),
            "product": rng.choice(products, 50_000),
            "quantity": rng.integers(1, 10, 50_000),
            "price": rng.gamma(2, 15, 50_000).round(2),
        }
    ).to_csv("orders.csv", index=False)
    orders = pd.read_csv("orders.csv").merge(customers, on="customer")
    orders["kind"] = orders["product"].str.strip().str.lower().str.split("-").str[0]
    orders["total"] = orders["quantity"] * orders["price"]
    summary = orders.groupby(["region", "kind"]).agg(
        revenue=("total", "sum"), typical=("total", "median"), buyers=("customer", "nunique")
    )
    summary.sort_values("revenue").to_csv("summary.csv")
    print(f"day {day} revenue {summary['revenue'].sum():.2f}")
