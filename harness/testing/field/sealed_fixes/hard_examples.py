import sys
import time

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1


def read_shard(number, rows=40_000):
    time.sleep(0.05)
    rng = np.random.default_rng(number)
    columns = {name: rng.normal(size=rows) for name in ("age", "price", "clicks", "label")}
    return pa.table({"id": np.arange(rows) + number * rows, **columns})


def hardest(shard, count):
    prediction = pc.add(pc.multiply(shard["price"], 0.3), pc.multiply(shard["clicks"], 0.1))
    scored = shard.append_column("error", pc.abs(pc.subtract(prediction, shard["label"])))
    ranked = scored.sort_by([("error", "descending")])
    return ranked.slice(0, count)


picked = []
for number in range(150 * scale):
    picked.append(hardest(read_shard(number), 10))
review = pa.concat_tables(picked)
print(f"rows={review.num_rows} error={pc.mean(review['error']).as_py():.5f}")
