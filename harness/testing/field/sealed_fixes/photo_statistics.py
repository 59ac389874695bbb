import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import numpy as np
from PIL import Image, ImageOps

scale = int(sys.argv[-1]) if len(sys.argv) > 1 else 1


def download(photo_id):
    time.sleep(0.06)
    rng = np.random.default_rng(photo_id)
    return Image.fromarray(rng.integers(20, 220, (48, 64, 3), dtype=np.uint8))


def prepare(photo_id):
    photo = ImageOps.autocontrast(download(photo_id))
    return photo.resize((448, 448), Image.Resampling.BILINEAR)


def channel_means(photo_ids):
    histogram = np.zeros(768, dtype=np.int64)
    with ThreadPoolExecutor(max_workers=2) as pool:
        jobs = {pool.submit(prepare, photo_id): photo_id for photo_id in photo_ids}
        for job in as_completed(jobs):
            try:
                histogram += job.result().histogram()
            except OSError as exc:
                print(f"skipping {jobs[job]}: {exc}", file=sys.stderr)
    counts = histogram.reshape(3, 256)
    return counts @ np.arange(256) / counts.sum(axis=1)


means = channel_means(range(300 * scale))
print("means=" + ",".join(f"{value:.4f}" for value in means))
