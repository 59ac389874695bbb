"""What attaching to a service under load costs, beside memray."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from importlib import import_module
from pathlib import Path
from statistics import median
from threading import Event

from project import MEMSLOPE
from table import Row

sys.path.append(str(Path(__file__).resolve().parents[1] / "attach"))
from processes import JOBS, has_probe, laps, started, within  # noqa: E402

SERVICE = JOBS.with_name("service.py")
SOURCE = SERVICE.read_text().splitlines()
LINE = f"service.py:{next(n for n, text in enumerate(SOURCE, 1) if 'model(ids)' in text)}"
SECONDS, CLIENTS, PAUSE = 15, 4, 0.08


@dataclass(frozen=True)
class Request:
    start: float
    end: float
    worker: int | None  # none if it failed


@dataclass(frozen=True)
class Service:
    folder: Path
    master: int
    workers: set[int]
    requests: list[Request]


def request(port: int) -> Request:
    start, connection = time.monotonic(), HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request("GET", "/embed")
        response = connection.getresponse()
        worker = json.load(response)["pid"] if response.status == 200 else None
    except (OSError, HTTPException, ValueError):
        worker = None
    finally:
        connection.close()
    return Request(start, time.monotonic(), worker)


@contextmanager
def service_under_load() -> Iterator[Service]:
    requests: list[Request] = []
    stop = Event()

    def load() -> None:
        while not stop.wait(PAUSE):
            requests.append(request(port))

    def warm_workers() -> set[int]:
        answers = Counter(each.worker for each in list(requests))
        return {worker for worker, count in answers.items() if worker and count >= 20}

    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as server:
        shutil.copy(SERVICE, folder)
        port, log = server.getsockname()[1], Path(folder, "service.log")
        command = [sys.executable, "-m", "gunicorn", "service:app", "--workers", "2"]
        command += ["--worker-class", "uvicorn.workers.UvicornWorker", "--no-control-socket"]
        command += ["--bind", f"fd://{server.fileno()}", "--timeout", "120"]
        with started(command, log, [server.fileno()]) as master, ThreadPoolExecutor() as pool:
            try:
                for _ in range(CLIENTS):
                    pool.submit(load)
                within(180, lambda: len(warm_workers()) == 2 or master.poll() is not None, 0.2)
                if len(warm_workers()) != 2:
                    raise SystemExit(f"the service did not start:\n{log.read_text()}")
                yield Service(Path(folder), master.pid, warm_workers(), requests)
            finally:
                stop.set()


def with_memslope(service: Service) -> tuple[str, str]:
    out = service.folder / "out"
    command = [MEMSLOPE, "watch", "--explain", "--pid", service.master, "--timeout", SECONDS]
    with started([*command, "--quiet", "--out", out], service.folder / "report") as watch:
        watch.wait(SECONDS + 60)
    print((service.folder / "report").read_text(), file=sys.stderr)
    if not (out / "results.json").exists():
        return "none", "none"
    (cell,) = json.loads((out / "results.json").read_text())["cells"]
    finding = (cell.get("findings") or [{}])[0]
    lines = [f"{Path(each['file']).name}:{each.get('line')}" for each in finding.get("sites", [])]
    holders = [each["path"] for each in finding.get("holders", [])]
    return (lines or ["none"])[0], (holders or ["none"])[0]


def with_memray(service: Service) -> tuple[str, str]:
    """memray enters one process at a time. Its line is the service's with the most left unfreed."""
    files = {pid: service.folder / f"{pid}.bin" for pid in service.workers}
    attach = [sys.executable, "-m", "memray", "attach", "--duration", str(SECONDS), "--output"]
    with ExitStack() as stack:
        logs = {pid: file.with_suffix(".log") for pid, file in files.items()}
        runs = [stack.enter_context(started([*attach, files[n], n], logs[n])) for n in files]
        if any([each.wait(120) for each in runs]):
            raise SystemExit(f"memray failed: {[log.read_text() for log in logs.values()]}")
    time.sleep(SECONDS + 0.5)  # It returns at once, and the workers go on recording.
    # Another process reads the files, so that the clients here are not held up.
    read = [sys.executable, __file__, *map(str, files.values())]
    return subprocess.check_output(read, text=True).strip(), "it names none"


def line_by_memray(files: list[str]) -> str:
    unfreed: Counter[str] = Counter()
    for file in files:
        for record in import_module("memray").FileReader(file).get_leaked_allocation_records():
            own = [line for _, path, line in record.stack_trace() if path.endswith("/service.py")]
            unfreed[f"service.py:{own[0]}" if own else "none"] += record.size
    return max(unfreed, key=lambda line: unfreed[line], default="none")


@dataclass(frozen=True)
class Outcome:
    seconds: float
    line: str
    holder: str
    failed: int
    milliseconds: dict[str, list[float]]  # of the requests before, during and after

    def latency(self, when: str) -> str:
        times = self.milliseconds[when]
        return f"median {median(times):.1f} ms, worst {max(times):.0f} ms"


def measure(attach: Callable[[Service], tuple[str, str]]) -> Outcome:
    with service_under_load() as service:
        warm = time.monotonic()
        time.sleep(SECONDS)
        start = time.monotonic()
        line, holder = attach(service)
        end = time.monotonic()
        time.sleep(SECONDS)
    requests = [each for each in service.requests if each.start > warm]
    # An answer from a new worker means that an old one has died.
    failed = sum(each.worker not in service.workers for each in requests)
    periods = {
        "before": [each for each in requests if each.end < start],
        "during": [each for each in requests if each.end >= start and each.start <= end],
        "after": [each for each in requests if each.start > end],
    }
    times = {when: [1000 * (r.end - r.start) for r in each] for when, each in periods.items()}
    return Outcome(end - start, line, holder, failed, times)


@contextmanager
def allocating_loop() -> Iterator[tuple[int, Path]]:
    """All such loops share one core, and so meet the same changes of its speed."""
    core = min(os.sched_getaffinity(0))
    # Attaching shifts the heap. Trimming would then cost more or less, and hide the hooks' cost.
    untrimmed = ["env", f"MALLOC_TRIM_THRESHOLD_={2**30}"]
    command = [*untrimmed, "taskset", "--cpu-list", core, sys.executable, JOBS, "mallocs"]
    with tempfile.TemporaryDirectory() as folder, started(command, Path(folder, "output")) as job:
        yield job.pid, Path(folder)


def lap_time_ratio(folder: Path, twins_folder: Path) -> float:
    own, twins = laps(folder), laps(twins_folder)
    time.sleep(3)
    return (laps(twins_folder) - twins) / (laps(folder) - own)


def loop_speed() -> Row:
    """Each trial has a fresh process, since a first attachment may leave something for good."""
    during, after, entered = [], [], 0
    for _ in range(3):
        with allocating_loop() as (pid, folder), allocating_loop() as (_, twins_folder):
            time.sleep(1)
            before = lap_time_ratio(folder, twins_folder)
            command = [MEMSLOPE, "watch", "--explain", "--pid", pid, "--timeout", 5]
            with started(command, folder / "report") as watch:
                time.sleep(1)
                during.append(lap_time_ratio(folder, twins_folder) / before)
                watch.wait(60)
            entered += has_probe(pid)
            time.sleep(1)
            after.append(lap_time_ratio(folder, twins_folder) / before)
    measured = f"{median(during):.2f}× while attached, {median(after):.2f}× afterwards"
    is_met = entered == 3 and median(after) <= 1.05
    return Row(
        "A loop that only allocates, beside its twin", measured, "", "1.05× afterwards", is_met
    )


def rows() -> Iterator[Row]:
    own, peer = measure(with_memslope), measure(with_memray)
    seconds = f"{own.seconds:.1f} s", f"memray {peer.seconds:.1f} s"
    yield Row("Time to the answer", *seconds, "20 s", own.seconds <= 20)
    answers = f"{own.line}, `{own.holder}`", f"memray {peer.line}, and no variable"
    is_right = own.line == LINE and "recent" in own.holder
    yield Row("The answer", *answers, f"{LINE}, `recent`", is_right)
    yield Row("Failed requests", str(own.failed), f"memray {peer.failed}", "none", not own.failed)
    yield Row("Latency before", own.latency("before"), f"memray: {peer.latency('before')}")
    limit = median(own.milliseconds["before"]) + 100
    for when in ("during", "after"):
        latencies = own.latency(when), f"memray: {peer.latency(when)}"
        is_met = max(own.milliseconds[when]) <= limit
        yield Row(f"Latency {when}", *latencies, f"{limit:.0f} ms", is_met)
    yield loop_speed()


if __name__ == "__main__":
    print(line_by_memray(sys.argv[1:]))
