"""Calls into C that never free. The first argument names one."""

import ctypes
import sys
import time


def small_requests():
    program = ctypes.CDLL(None)
    for _ in range(round(9000 * float(sys.argv[2]))):
        program.malloc(200)
        time.sleep(0.0005)
        getattr(program, "memslope_step", int)()


def own_libc():
    libc = ctypes.CDLL("libc.so.6")
    libc.malloc.restype = ctypes.c_void_p
    for _ in range(round(1000 * float(sys.argv[2]))):
        ctypes.memset(libc.malloc(65536), 1, 65536)
        [bytes(1000) for _ in range(500)]
        time.sleep(0.005)


globals()[sys.argv[1]]()
