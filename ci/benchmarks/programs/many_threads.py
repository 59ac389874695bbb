"""Compress records on thousands of short threads, and index them on hundreds of lasting ones."""

import json
import random
import sys
import zlib
from collections import Counter
from queue import Queue
from threading import Thread


def produce(seed: int, inbox: Queue[bytes | None]) -> None:
    rng = random.Random(seed)
    records = [{"id": n, "tag": f"tag{rng.randrange(50)}"} for n in range(300)]
    inbox.put(zlib.compress(json.dumps(records).encode()))


def consume(inbox: Queue[bytes | None], tags: Counter[str]) -> None:
    while (message := inbox.get()) is not None:
        tags.update(record["tag"] for record in json.loads(zlib.decompress(message)))


scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
inboxes: list[Queue[bytes | None]] = [Queue(2) for _ in range(round(300 * scale))]
counts: list[Counter[str]] = [Counter() for _ in inboxes]
consumers = [Thread(target=consume, args=pair) for pair in zip(inboxes, counts, strict=True)]
for thread in consumers:
    thread.start()
for first in range(0, 20 * len(inboxes), 20):
    seeds = range(first, first + 20)
    producers = [Thread(target=produce, args=(n, inboxes[n % len(inboxes)])) for n in seeds]
    for thread in producers:
        thread.start()
    for thread in producers:
        thread.join()
for inbox, thread in zip(inboxes, consumers, strict=True):
    inbox.put(None)
    thread.join()
print(sum(tags.total() for tags in counts), "records indexed")
