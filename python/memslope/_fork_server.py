"""The Python side of a screening: import once, and fork for each piece of work.

The harness counts and judges, at each step that a task marks. harness/screen/fork_server.h is the
other side.
"""

import ctypes
import gc
import json
import os
import random
import signal
from collections.abc import Callable
from typing import Any, NoReturn

Message = dict[str, Any]
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER = 1, 36


class ForkServer:
    """Standard output is a socket to the harness, so make this before anything else prints."""

    def __init__(self) -> None:
        self._socket = os.dup(1)
        os.dup2(2, 1)
        os.write(self._socket, b"\n")
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)

    def serve(
        self, run: Callable[[Message], Message], before_fork: Callable[[], None] = lambda: None
    ) -> None:
        """Each child runs tasks until the harness kills it. Returns when the harness is done."""
        self._send({"ready": True})
        while message := self._receive():
            if "fork" not in message:
                continue  # a task for a child that has died
            before_fork()
            gc.freeze()  # a collection then takes microseconds, and copies no pages
            seeded = random.getstate()
            if (child := os.fork()) == 0:
                random.setstate(seeded)  # Python seeds a child anew
                self._run_tasks(run)
            self._send({"ended": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])})

    def _run_tasks(self, run: Callable[[Message], Message]) -> NoReturn:
        child = os.getpid()
        try:
            os.setpgid(0, 0)
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
            self._send({"process": child})
            while task := self._receive():
                reply = run(task)
                if os.getpid() != child:
                    break  # the task has forked
                self._send({"reply": reply})
        finally:
            os._exit(1)

    def _send(self, message: Message) -> None:
        line = json.dumps(message, default=str).encode() + b"\n"
        while line:
            line = line[os.write(self._socket, line) :]

    def _receive(self) -> Message:
        """Nothing is read ahead, since the harness waits for the answer to each message."""
        line = b""
        while not line.endswith(b"\n"):
            if not (part := os.read(self._socket, 65536)):
                return {}
            line += part
        message: Message = json.loads(line)
        return message
