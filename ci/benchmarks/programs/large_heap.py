"""Build a catalogue of a few million Python objects, then search, sort and total it."""

import random
import sys
from collections import defaultdict
from dataclasses import dataclass


@dataclass(slots=True)
class Product:
    name: str
    shop: int
    price: float
    related: list[int]


scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
random.seed(0)
size = round(600_000 * scale)
products = [
    Product(f"product-{n}", n % 1000, random.uniform(1, 100), random.choices(range(size), k=2))
    for n in range(size)
]
by_name = {product.name: product for product in products}
for season in range(3):
    for _ in range(size // 4):
        by_name[f"product-{random.randrange(size)}"].price *= random.uniform(0.9, 1.1)
    bundles: dict[int, float] = defaultdict(float)
    for product in products:
        bundles[product.shop] += sum(products[other].price for other in product.related)
    median = sorted(products, key=lambda product: product.price)[size // 2]
    print(f"season {season} median {median.price:.2f} best shop {max(bundles.values()):.2f}")
