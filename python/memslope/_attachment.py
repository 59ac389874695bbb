"""Loads the probe into this process, and turns it on and off."""

import ctypes
import os
from contextlib import ExitStack

from . import _probe

SONAME = "libmemslope-probe.so"


def load(path: str) -> ctypes.PyDLL:
    """An earlier block or `watch --pid` may have left it here. Calls through it keep the GIL."""
    try:
        return ctypes.PyDLL(SONAME, os.RTLD_LOCAL | os.RTLD_NOLOAD)
    except OSError:
        descriptor = os.open(path, os.O_RDONLY)
    try:
        # The loader knows a library by this name for good. With the dot, it is not a name that
        # the program might use for a library of its own.
        return ctypes.PyDLL(f"/proc/self/./fd/{descriptor}", os.RTLD_LOCAL)
    finally:
        os.close(descriptor)


def attach(paths: list[str]) -> ctypes.PyDLL:
    """Takes the paths that `watch --from-inside` prints. Raises OSError if it did not attach."""
    probe, state, unwinder, census, results = paths
    library = load(probe)
    library.memslope_enter.restype = ctypes.c_char_p
    library.memslope_detach.restype = None
    descriptors = []
    with ExitStack() as opened:
        for path in state, unwinder, census, results:
            descriptors.append(
                os.open(path, os.O_RDWR if path in (state, results) else os.O_RDONLY)
            )
            opened.callback(os.close, descriptors[-1])
        opened.pop_all()  # The probe takes them over.
    if refusal := library.memslope_enter(*descriptors, None):
        raise OSError(refusal.decode(errors="replace"))
    _probe.bind(library)
    return library


def detach(library: ctypes.PyDLL) -> None:
    _probe.bind()
    library.memslope_detach()
