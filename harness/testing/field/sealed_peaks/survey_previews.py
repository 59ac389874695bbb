"""Make previews and channel statistics for the photos of a drone survey."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image


def sample_photo(width, height):
    band = Image.linear_gradient("L").resize((width, height))
    buffer = io.BytesIO()
    band.convert("RGB").save(buffer, "JPEG", quality=80)
    return buffer.getvalue()


def make_preview(blob):
    photo = Image.open(io.BytesIO(blob))
    photo.load()
    height = 256 * photo.height // photo.width
    preview = photo.resize((256, height), Image.Resampling.LANCZOS)
    pixels = np.asarray(preview, dtype=np.float32) / 255
    return pixels.mean((0, 1)), pixels.std((0, 1))


def main():
    flights = {
        "orchard": [sample_photo(1280, 960)] * 150,
        "river": [sample_photo(1600, 1200)] * 100,
        "quarry": [sample_photo(7000, 5000)] * 12,
    }
    with ThreadPoolExecutor(max_workers=12) as pool:
        for name, blobs in flights.items():
            means, stds = zip(*pool.map(make_preview, blobs))
            print(name, "mean", np.mean(means, 0), "std", np.mean(stds, 0))


if __name__ == "__main__":
    main()
