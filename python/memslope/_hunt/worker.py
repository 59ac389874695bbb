"""The fork server of a hunt. A task is a script, whose function it calls for some rounds."""

import ast
import contextlib
import gc
import itertools
import os
import sys
import tempfile
import time
import traceback
import types
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from .. import _probe
from .._fork_server import ForkServer, Message

# Each child would import these again, which takes seconds.
LAZY_MODULES = ("torch._dynamo", "torch._functorch.aot_autograd", "torch.distributed.tensor")
FORBIDDEN = (
    "socket.bind",
    "socket.connect",
    "socket.get",
    "socket.send",
    "subprocess.",
    "os.system",
)
SLOWEST_FIRST_CALL, SLOWEST_CALL = 5, 0.4  # seconds
script_numbers = itertools.count()


def stay_in_this_process(event: str, _arguments: object) -> None:
    if event.startswith(FORBIDDEN) and event != "socket.gethostname":
        raise PermissionError(f"a hunt allows no {event}")


def drop_caches() -> None:
    """Garbage, unwritten output and the cache of attribute names would each look like a leak."""
    gc.collect()
    sys.stdout.flush()
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()


def load(script: str, function: str) -> Callable[[], object]:
    """From a file and into a module, since the compilers look for both."""
    file = Path(f"script_{next(script_numbers)}.py").absolute()
    file.write_text(script)
    module = sys.modules["repro"] = types.ModuleType("repro")
    module.__file__ = str(file)
    exec(compile(script, file, "exec"), vars(module))
    call: Callable[[], object] = getattr(module, function)
    return call


def without_failing_statement(script: str, error: Exception) -> str | None:
    """An example may use what it does not define, or show an error, and then go on."""
    frames = traceback.extract_tb(error.__traceback__)
    line = next((frame.lineno or 0 for frame in frames if frame.name == "subject"), 0)
    for function in ast.parse(script).body:
        if isinstance(function, ast.FunctionDef) and function.name == "subject":
            for statement in function.body if len(function.body) > 1 else []:
                decorators = getattr(statement, "decorator_list", [])
                first, last = min(n.lineno for n in [statement, *decorators]), statement.end_lineno
                if first <= line <= (last or 0):
                    lines = script.split("\n")
                    return "\n".join(lines[: first - 1] + lines[last:])
    return None


def in_words(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".partition("\n")[0][:200]


def warm_up(script: str, function: str) -> tuple[Callable[[], object], Message]:
    """A call that raises is screened too, since an error's path can leak."""
    call, reply = load(script, function), {"script": script}
    for most_seconds in (SLOWEST_FIRST_CALL, SLOWEST_CALL):
        began = time.monotonic()
        try:
            call()
        except Exception as error:
            if shorter := without_failing_statement(script, error):
                return warm_up(shorter, function)
            reply["raises"] = in_words(error)
        if time.monotonic() - began > most_seconds:
            raise TimeoutError("a call takes too long to be repeated")
    return call, reply | {"call_seconds": time.monotonic() - began}


def run(task: Message) -> Message:
    os.chdir(tempfile.mkdtemp())
    try:
        call, reply = warm_up(task["script"], task["function"])
    except (Exception, SystemExit) as error:
        return {"error": in_words(error)}
    calls = max(1, min(task["most_calls"], int(task["seconds"] / (reply["call_seconds"] + 1e-6))))
    drop_caches()
    gc.freeze()
    _probe.step()
    for _ in range(task["rounds"]):
        began = time.monotonic()
        for _ in range(calls):
            try:
                call()
            except Exception as error:
                reply["raises"] = reply.get("raises") or in_words(error)
        reply["call_seconds"] = (time.monotonic() - began) / calls
        drop_caches()
        _probe.step()
    return reply | {"calls": calls}


def main() -> None:
    server = ForkServer()
    import_module("torch")
    for name in LAZY_MODULES:
        with contextlib.suppress(Exception):
            import_module(name)
    warnings.simplefilter("ignore")
    sys.addaudithook(stay_in_this_process)
    server.serve(run)
    os._exit(0)  # torch takes a second to shut down


if __name__ == "__main__":
    main()
