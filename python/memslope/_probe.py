"""The functions of the library that `watch` preloads, or stand-ins that do nothing."""

import ctypes
from collections.abc import Callable
from typing import Any


def _function(name: str, *arguments: type, result: type | None = None) -> Callable[..., Any]:
    try:
        return ctypes.CFUNCTYPE(result, *arguments)((name, ctypes.CDLL(None)))
    except AttributeError:
        return lambda *_: None


step = _function("memslope_step")
steps_marked = _function("memslope_steps_marked", result=ctypes.c_uint64)
enter_phase = _function("memslope_enter_phase", ctypes.c_char_p)
leave_phase = _function("memslope_leave_phase", ctypes.c_char_p)
device = _function("memslope_device", ctypes.c_uint64, ctypes.c_uint64)
