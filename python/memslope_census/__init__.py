"""Weighs a Python process's objects by the names that keep them.

It runs in a copy of the watched process, and sets off no finalizer, collection or kernel there.
"""

import gc
import json
import sys

from .roots import add_child_processes, add_libraries, add_unreached, add_users_variables
from .walk import Walk


def take(result: str, *, deep: bool) -> None:
    """Only a deep census goes beyond what the user's variables and the running functions reach."""
    with open(result, "w", encoding="ascii") as file:  # later that name may be another file's
        gc.unfreeze()  # get_objects leaves frozen ones out
        everything = gc.get_objects() if deep else []
        walk = Walk()
        add_users_variables(walk, sys._getframe(1))
        add_child_processes(walk)
        if deep:
            add_libraries(walk)
            add_unreached(walk, everything)
        walk.scales.weigh_blocks()
        file.write(json.dumps(walk.top.as_json()))
