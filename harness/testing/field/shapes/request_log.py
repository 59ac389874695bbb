"""A service's request log, of small Python objects, that is never trimmed."""

import random
import sys
import time

log = []
for _ in range(round(1100 * float(sys.argv[1]))):
    path = "/v1/" + "x" * random.randint(50, 150)
    log.append({"at": time.time(), "id": str(random.random()), "path": path, "ms": [time.time()]})
    sum(range(20000))
    time.sleep(0.005)
