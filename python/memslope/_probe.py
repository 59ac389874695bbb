"""The functions of the library that `watch` loads, or stand-ins that do nothing."""

import ctypes
from collections.abc import Callable
from typing import Any

step: Callable[[], None]
steps_marked: Callable[[], int]
enter_phase: Callable[[bytes], None]
leave_phase: Callable[[bytes], None]
device: Callable[[int, int], None]


def bind(library: ctypes.CDLL | None = None) -> None:
    """Takes the functions from that library, or else from one that was preloaded."""
    global step, steps_marked, enter_phase, leave_phase, device
    source = library or ctypes.CDLL(None)

    def function(name: str, *arguments: type, result: type | None = None) -> Callable[..., Any]:
        try:
            return ctypes.CFUNCTYPE(result, *arguments)((name, source))
        except AttributeError:
            return lambda *_: None

    step = function("memslope_step")
    steps_marked = function("memslope_steps_marked", result=ctypes.c_uint64)
    enter_phase = function("memslope_enter_phase", ctypes.c_char_p)
    leave_phase = function("memslope_leave_phase", ctypes.c_char_p)
    device = function("memslope_device", ctypes.c_uint64, ctypes.c_uint64)


bind()
