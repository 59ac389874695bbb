"""Attaches to busy programs, leaves and is killed, in seeded rounds. No program may notice."""

import argparse
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random

from processes import JOBS, Process, entries, family, has_probe, laps, read, started, within

NAMES = """collectives matrices mallocs threads idle_main floats libraries forks threaded_forks
starved_forks spawns strangers signals interrupted masked nanosleep poll selects
epoll_timed epoll_endless sigtimedwait socket_timeout pipe_writes""".split()  # noqa: SIM905
# These get that many rounds for one process, and the others get 3.
SLOW_TO_START = {"collectives": 25, "matrices": 6, "starved_forks": 10}
COLUMNS = ["rounds", "entered", "first entries", "patient", "patient and entered"]
COLUMNS += ["killed", "killed while tracing", "killed and left something"]
HANG, ENTRY, LEAVING = 30, 3, 3  # seconds


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Round:
    ending: str  # "timeout", "interrupt", "kill" or "kill group"
    since: str  # what the delay counts from: "start", "tracing" or "entry"
    delay: float
    explain: bool

    @property
    def is_patient(self) -> bool:
        """memslope has the time to enter."""
        return self.since == "entry" or self.ending == "timeout"


@dataclass
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)


def draw(random: Random, must_be_patient: bool) -> Round:
    kill = random.choice(("kill", "kill group"))
    choices = {
        ("timeout", "start", random.uniform(0.7, 1.2)): 10,
        ("interrupt", "entry", random.uniform(0, 0.3)): 18,
        (kill, "entry", random.expovariate(1 / 0.15)): 14,
        ("interrupt", "start", random.uniform(0, 0.15)): 8,
        (kill, "start", 0.15 * random.random() ** 2): 30,
        # A thread is held for so short a time that few moments by the clock fall within it.
        (kill, "tracing", random.choice((0, random.uniform(0, 0.003)))): 20,
    }
    weights = list(choices.values())[: 3 if must_be_patient else None]
    (chosen,) = random.choices(list(choices)[: len(weights)], weights)
    return Round(*chosen, explain=random.random() < 0.5)


def descriptors(pid: int) -> set[str]:
    """The inode tells one attachment's files from those of another."""
    found = set()
    for number in entries(pid, "fd"):
        with suppress(OSError):
            link = f"/proc/{pid}/fd/{number}"
            if "memfd:memslope" in (target := os.readlink(link)):
                found.add(f"{link} to {target}, inode {os.stat(link).st_ino}")
    return found


def tasks(leader: Process) -> set[str]:
    return {f"/proc/{pid}/task/{tid}" for pid in family(leader) for tid in entries(pid, "task")}


def is_traced(pid: int) -> bool:
    status = read(pid, "status")
    return "TracerPid:" in status and "TracerPid:\t0\n" not in status


def describe(leader: Process) -> str:
    def state(pid: int, tid: str) -> str:
        stat, call, where = (
            read(pid, f"task/{tid}/{each}") for each in ("stat", "syscall", "wchan")
        )
        return f"\n  {' '.join(stat.split()[:3])} of {pid}, in call {call.split()[:1]} at {where}"

    return "".join(state(pid, tid) for pid in family(leader) for tid in entries(pid, "task"))


@dataclass
class Job:
    process: Process
    folder: Path

    def output(self) -> str:
        return (self.folder / "output").read_text(errors="replace")

    def check_progress(self, seconds: float = HANG) -> None:
        before = laps(self.folder)
        if not within(seconds, lambda: laps(self.folder) > before or self.has_ended()):
            raise Failure(
                f"the program hangs: no lap in {seconds} s{describe(self.process)}\n{self.output()}"
            )
        if self.has_ended():
            raise Failure(f"the program ended with {self.process.returncode}:\n{self.output()}")

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def stop(self) -> tuple[int, str]:
        (self.folder / "stop").touch()
        if not within(HANG, self.has_ended):
            raise Failure(f"the program hangs at its end{describe(self.process)}")
        return self.process.returncode, self.output()

    def descriptors(self) -> set[str]:
        return {each for pid in family(self.process) for each in descriptors(pid)}


@contextmanager
def running(python: str, name: str) -> Iterator[Job]:
    with (
        tempfile.TemporaryDirectory() as folder,
        started([python, "-B", JOBS, name], Path(folder, "output")) as process,
    ):
        job = Job(process, Path(folder))
        job.check_progress(4 * HANG)
        yield job


def left_behind(job: Job, watch: Process, before: set[str]) -> set[str]:
    """A program's own new threads and children are short-lived, so those that stay are strays."""
    strays = (tasks(job.process) | tasks(watch)) - before
    left: set[str] = set()

    def is_clean() -> bool:
        nonlocal left
        strays.intersection_update(tasks(job.process) | tasks(watch))
        left = strays | (job.descriptors() - before)
        return not left

    within(LEAVING, is_clean, pause=0.03)
    return left


def play(plan: Round, job: Job, memslope: Path, counts: Counter[str]) -> None:
    pid, log = job.process.pid, job.folder / "report"
    before, was_fresh = tasks(job.process) | job.descriptors(), not has_probe(pid)
    command = [memslope, "watch", *["--explain"] * plan.explain, "--pid", pid, "--quiet"]
    command += ["--timeout", f"{plan.delay:.2f}"] if plan.ending == "timeout" else []
    entered = False

    def look() -> bool:
        nonlocal entered
        entered = entered or (bool(descriptors(pid) - before) and has_probe(pid))
        return entered

    def has_exited() -> bool:
        look()
        return watch.poll() is not None

    with started(command, log) as watch:
        if plan.since == "entry":
            within(ENTRY, lambda: has_exited() or entered)
        if plan.since == "tracing":
            within(0.3, lambda: is_traced(pid) or watch.poll() is not None, pause=0)
        if plan.ending != "timeout":
            if plan.delay and within(plan.delay, has_exited) or watch.poll() is not None:
                raise Failure(f"memslope ended early, with {watch.returncode}:\n{log.read_text()}")
            was_traced = is_traced(pid)
            send = os.killpg if plan.ending == "kill group" else os.kill
            send(watch.pid, signal.SIGINT if plan.ending == "interrupt" else signal.SIGKILL)
            counts["killed while tracing"] += was_traced and plan.ending != "interrupt"
        if not within(HANG, has_exited):
            raise Failure(f"memslope hangs{describe(watch)}\nThe program:{describe(job.process)}")
        killed = plan.ending.startswith("kill")
        # A very early SIGINT comes before memslope has a handler.
        is_early = plan.ending == "interrupt" and not entered
        if not killed and watch.returncode not in (0, 1, 3, *[-signal.SIGINT] * is_early):
            raise Failure(f"memslope ended with {watch.returncode}:\n{log.read_text()}")
        job.check_progress()
        left = left_behind(job, watch, before)
        if left and not killed:
            raise Failure(f"{LEAVING} s after a clean leave, there are still {sorted(left)}")
    counts["rounds"] += 1
    counts["entered"] += entered
    counts["first entries"] += was_fresh and has_probe(pid)
    counts["patient"] += plan.is_patient
    counts["patient and entered"] += plan.is_patient and entered
    counts["killed"] += killed
    counts["killed and left something"] += bool(left)


def play_all(arguments: argparse.Namespace, name: str, rounds: int) -> Outcome:
    random, outcome = Random(f"{arguments.seed} {name}"), Outcome()
    plans = [draw(random, must_be_patient=number == 0) for number in range(rounds)]
    memslope = arguments.build.resolve() / "bin/memslope"
    with running(arguments.python, name) as job:
        undisturbed = job.stop()
    if undisturbed[0] != 0 or not undisturbed[1].endswith("was not disturbed\n"):
        raise Failure(f"{name} fails by itself: {undisturbed}")
    each_life = SLOW_TO_START.get(name, 3)
    for first in range(0, rounds, each_life):
        played = []
        try:
            with running(arguments.python, name) as job:
                for plan in plans[first : first + each_life]:
                    time.sleep(Random(plan.delay).uniform(0, 0.05))
                    played.append(plan)
                    play(plan, job, memslope, outcome.counts)
                if (ended := job.stop()) != undisturbed:
                    raise Failure(f"its status and output are {ended}, and not {undisturbed}")
        except Failure as failure:
            history = "".join(f"\n  after {plan}" for plan in played[-3:])
            outcome.failures.append(f"{name}, round {first + len(played)}: {failure}{history}")
            print(f"failed: {outcome.failures[-1]}", file=sys.stderr, flush=True)
            if len(outcome.failures) == 3:
                break
    return outcome


def shortfalls(outcomes: dict[str, Outcome]) -> Iterator[str]:
    """Rounds that never enter prove nothing."""
    due = {name: each.counts for name, each in outcomes.items()}
    for name, counts in due.items():
        if 2 * counts["patient and entered"] < counts["patient"] or not counts["entered"]:
            yield f"{name} was entered in under half of its patient rounds"
    total = sum(due.values(), Counter[str]())
    if total["patient and entered"] < 0.9 * total["patient"]:
        yield f"only {total['patient and entered']} of {total['patient']} patient rounds entered"


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("names", nargs="*", help=f"all by default: {', '.join(NAMES)}")
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=3)
    parser.add_argument("--python", default=sys.executable, help="that runs the programs")
    arguments = parser.parse_intermixed_args()
    names = arguments.names or NAMES
    if set(names) - set(NAMES) or arguments.rounds < len(names):
        parser.error("each name must be that of a program, and needs at least one round")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    # A shell starts a background command with SIGINT ignored, and memslope would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    shares = [len(range(number, arguments.rounds, len(names))) for number in range(len(names))]
    start = time.monotonic()
    with ProcessPoolExecutor(arguments.jobs) as pool:
        played = pool.map(partial(play_all, arguments), names, shares)
        outcomes = dict(zip(names, played, strict=True))
    rows = {name: each.counts for name, each in outcomes.items()}
    rows["all"] = sum(rows.values(), Counter[str]())
    print(f"| program | {' | '.join(COLUMNS)} |\n|---|{'---|' * len(COLUMNS)}")
    for name, counts in rows.items():
        print(f"| {name} | {' | '.join(str(counts[column]) for column in COLUMNS)} |")
    failures = [failure.splitlines()[0] for each in outcomes.values() for failure in each.failures]
    failures += shortfalls(outcomes)
    print(f"\nSeed {arguments.seed}: {len(failures)} failures in {time.monotonic() - start:.0f} s.")
    for failure in failures:
        print(f"- {failure}")
    return not failures


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
