"""Keep a cache of tens of thousands of memory-mapped blocks, and keep replacing them."""

import mmap
import random
import sys
import zlib


def new_block() -> mmap.mmap:
    block = mmap.mmap(-1, mmap.PAGESIZE * random.randint(1, 4))
    block.write(random.randbytes(256))
    return block


scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
random.seed(0)
# Linux allows a process 65,530 mappings by default, so only the replacements scale without limit.
cache = [new_block() for _ in range(min(round(30_000 * scale), 60_000))]
checksum = 0
for _ in range(round(230_000 * scale)):
    slot = random.randrange(len(cache))
    checksum = zlib.crc32(cache[slot][:256], checksum)
    cache[slot].close()
    cache[slot] = new_block()
print(f"{len(cache)} blocks, checksum {checksum:08x}")
