"""Parse, group and rank batches of JSON access logs with the standard library only."""

import json
import random
import re
import sys
from collections import defaultdict
from dataclasses import dataclass

REQUEST = re.compile(r"(GET|POST) /(\w+)/(\d+)")
SECTIONS = ["books", "music", "games", "garden", "tools"]


@dataclass
class Visit:
    section: str
    item: int
    milliseconds: int


def log_line() -> str:
    method, section = random.choice(["GET", "POST"]), random.choice(SECTIONS)
    request = f"{method} /{section}/{random.randrange(10_000)}"
    user = f"user{random.randrange(500)}"
    return json.dumps({"user": user, "request": request, "ms": random.randrange(900)})


scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
random.seed(0)
for batch in range(round(110 * scale)):
    visits: dict[str, list[Visit]] = defaultdict(list)
    for record in map(json.loads, [log_line() for _ in range(10_000)]):
        if match := REQUEST.match(record["request"]):
            visits[record["user"]].append(Visit(match[2], int(match[3]), record["ms"]))
    for history in visits.values():
        history.sort(key=lambda visit: (-visit.milliseconds, visit.section, visit.item))
    slowest = sorted((history[0].milliseconds, user) for user, history in visits.items())
    print(json.dumps({"batch": batch, "slowest": slowest[-3:]}))
