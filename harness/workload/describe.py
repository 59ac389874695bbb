"""Prints what this Python says about itself and its torch, as NAME=VALUE lines.

Importing torch would take seconds, so only its version file is read.
"""

import platform
import re
import runpy
from importlib.util import find_spec
from pathlib import Path

print(f"python={platform.python_version()}")
print("gpu=none")
torch = find_spec("torch")
if torch is not None and torch.origin is not None:
    facts = runpy.run_path(str(Path(torch.origin).with_name("version.py")))
    print("libtorch=" + ".".join(re.findall(r"\d+", facts["__version__"])[:3]))
