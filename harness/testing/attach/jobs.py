"""Usage: jobs.py NAME. Programs that notice any disturbance, for ci/attach/rounds.py.

Each yields after a lap of work. The laps are counted in the file `laps`, until a file `stop`
appears. The output does not depend on their number. The system calls are those of x86-64.
"""

import _ctypes
import ctypes
import errno
import hashlib
import importlib
import itertools
import math
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from ctypes import c_int, c_long, c_size_t, c_void_p
from functools import partial
from pathlib import Path
from queue import SimpleQueue

Laps = Iterator[None]
libc = ctypes.CDLL(None, use_errno=True)
for allocate in libc.malloc, libc.calloc, libc.realloc, libc.aligned_alloc:
    allocate.restype = c_void_p

# The long wait shows a call that was started again with its whole timeout.
WAITS = (0.02, 0.02, 0.05, 0.02, 0.1, 0.02, 0.05, 0.6)
LATE = 0.25
EXTENSIONS = ("_decimal", "_sqlite3", "_lzma", "unicodedata", "pyexpat")


def check(holds: object, otherwise: str) -> None:
    if not holds:
        os.write(2, f"disturbed: {otherwise}\n".encode())
        os._exit(1)


def fork(work: Callable[[], object]) -> int:
    if pid := os.fork():
        return pid
    try:
        work()
    except BaseException:
        check(False, traceback.format_exc())
    os._exit(7)


def reap(pid: int) -> None:
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    check(status == 7, f"a child ended with {status}")


def repeat(work: Callable[[], object]) -> Laps:
    """The work must give the same answer every time."""
    first = work()
    print(first)
    while True:
        yield
        check((answer := work()) == first, f"the answer changed to {answer}")


def in_threads(*works: Callable[[], object]) -> None:
    started = [threading.Thread(target=work) for work in works]
    for thread in started:
        thread.start()
    for thread in started:
        thread.join()


def churn() -> None:
    """Blocks of each kind keep their contents."""
    blocks = []
    for number, size in enumerate((24, 200, 3000, 70_000, 300_000) * 3):
        if number % 3 == 0:
            block = libc.malloc(c_size_t(size))
        elif number % 3 == 1:
            block = libc.calloc(c_size_t(size), c_size_t(1))
            check(ctypes.string_at(block, size) == bytes(size), "calloc gave no zeros")
        else:
            block = libc.aligned_alloc(c_size_t(256), c_size_t(size))
            check(block % 256 == 0, "a block is not aligned")
        ctypes.memset(block, number, size)
        blocks.append((libc.realloc(c_void_p(block), c_size_t(2 * size)), number, size))
    for block, number, size in blocks:
        check(ctypes.string_at(block, size) == bytes([number]) * size, "a block has changed")
        libc.free(c_void_p(block))


def mallocs() -> Laps:
    """The main thread is often inside malloc. `ci/benchmark speed` times these laps."""
    return repeat(lambda: sum(len([bytes(600 + n) for n in range(500)]) for _ in range(50)))


def threads() -> Laps:
    """Threads start and end all the time, and all of them allocate."""
    while True:
        in_threads(churn, churn, churn, churn)
        churn()
        yield


def idle_main() -> Laps:
    """This is run by a thread, while the main thread only waits for it."""
    while True:
        churn()
        time.sleep(0.005)
        yield


def floats() -> Laps:
    """The vector registers are in use, and the rounding mode is not the default."""
    libm, upward = ctypes.CDLL("libm.so.6"), 0x800
    numbers, data = [1 / n for n in range(1, 100_000)], bytes(range(256)) * 4096
    libm.fesetround(upward)

    def work() -> object:
        check(libm.fegetround() == upward, "the rounding mode has changed")
        sums = sum(numbers), math.fsum(numbers), sum(map(math.sin, numbers))
        return [float(each).hex() for each in sums], hashlib.sha256(bytearray(data)).hexdigest()

    return repeat(work)


def matrices() -> Laps:
    """The main thread is in BLAS, with the widest registers that there are."""
    matrix = importlib.import_module("numpy").random.default_rng(0).random((400, 400))
    return repeat(lambda: hashlib.sha256(matrix @ matrix @ matrix).hexdigest())


def libraries() -> Laps:
    """Two threads open and close libraries all the time."""

    def load(name: str, symbol: str) -> None:
        for _ in range(20):
            library = ctypes.CDLL(name)
            check(hasattr(library, symbol), f"{name} has no {symbol}")
            _ctypes.dlclose(library._handle)

    while True:
        other = threading.Thread(target=load, args=("libresolv.so.2", "inet_net_pton"))
        other.start()
        load("libBrokenLocale.so.1", "__ctype_get_mb_cur_max")
        other.join()
        yield


def forks() -> Laps:
    """Python warns of a fork in a process with threads. As an error, the warning is swallowed."""
    for lap in itertools.count():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            reap(fork(partial(time.sleep, 0.1) if lap % 30 == 29 else churn))
        check(not caught, f"fork warned: {[str(each.message) for each in caught]}")
        yield


def threaded_forks() -> Laps:
    """A child hangs if it was forked while another thread held one of the loader's locks."""

    def allocate_for_ever() -> None:
        while True:
            churn()
            time.sleep(0.002)

    warnings.simplefilter("ignore", DeprecationWarning)
    check(not set(EXTENSIONS) & set(sys.modules), "the children have nothing left to load")
    for _ in range(2):
        threading.Thread(target=allocate_for_ever, daemon=True).start()
    for name in itertools.cycle(EXTENSIONS):
        reap(fork(partial(importlib.import_module, name)))
        yield


def starved_forks() -> Laps:
    """PyTorch has many libraries to hook, and that takes long on a core that others want."""

    def load() -> None:
        signal.alarm(10)
        ctypes.CDLL("libresolv.so.2")

    importlib.import_module("torch")
    warnings.simplefilter("ignore", DeprecationWarning)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    rival = ["sh", "-c", "while kill -0 $PPID; do :; done"]
    subprocess.Popen(rival, stderr=subprocess.DEVNULL)
    os.nice(11)
    threading.Thread(target=time.sleep, args=(10**6,), daemon=True).start()
    while True:
        time.sleep(0.02)
        reap(fork(load))
        yield


def spawns() -> Laps:
    """A new program inherits no variable, blocked signal or ignored signal that is new."""
    status = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]

    def inherited() -> bytes:
        return subprocess.check_output(["env"]) + subprocess.check_output(status)

    first = inherited()
    while True:
        yield
        check(inherited() == first, "a new program inherits something else")


def count_signals(number: int) -> Callable[[], int]:
    """Python merges calls of a handler, but writes a byte for each signal."""
    source, sink = os.pipe2(os.O_NONBLOCK)
    signal.signal(number, lambda *_: None)
    signal.set_wakeup_fd(sink)

    def taken() -> int:
        try:
            return os.read(source, 4096).count(number)
        except BlockingIOError:
            return 0

    return taken


def strangers() -> Laps:
    """wait() and SIGCHLD tell of the program's own children, and of no others."""
    taken = count_signals(signal.SIGCHLD)
    while True:
        pid = fork(partial(time.sleep, 0.02))
        check(os.wait() == (pid, 7 << 8), "wait() saw a stranger")
        time.sleep(0.02)
        check((count := taken()) == 1, f"{count} SIGCHLD for one child")
        check(libc.waitpid(-1, None, os.WNOHANG) == -1, "there is a child that is not ours")
        yield


def signals() -> Laps:
    """Real-time signals are queued, so each must arrive, and only once."""
    number, parent = signal.SIGRTMIN + 3, os.getpid()
    taken = count_signals(number)
    ours, theirs = socket.socketpair()

    def send() -> None:
        ours.close()
        while theirs.recv(1):
            for _ in range(200):
                os.kill(parent, number)
                time.sleep(0.0001)
            theirs.send(b".")

    sender = fork(send)
    try:
        while True:
            ours.send(b".")
            while not select.select([ours], [], [], 0)[0]:
                sum(range(2000))
            ours.recv(1)
            count, end = taken(), time.monotonic() + 2
            while count < 200 and time.monotonic() < end:
                count += taken()
            check(count == 200, f"{count} of 200 signals arrived")
            yield
    finally:
        ours.close()
        reap(sender)


def timespec(seconds: float, parts: int = 10**9) -> "ctypes.Array[c_long]":
    return (c_long * 2)(int(seconds), round(seconds % 1 * parts))


def check_interrupted(result: int, call: object) -> None:
    error = ctypes.get_errno()
    check((result, error) == (-1, errno.EINTR), f"call {call} gave {result}, errno {error}")


def interrupted() -> Laps:
    """One signal ends a wait. It is sent only when the wait has begun; if it is lost, we hang."""
    signal.signal(signal.SIGUSR1, lambda *_: None)
    main, state = threading.get_ident(), Path(f"/proc/self/task/{os.getpid()}/syscall")
    due: SimpleQueue[str] = SimpleQueue()

    def send() -> None:
        while call := due.get():
            end = time.monotonic() + 2
            while not state.read_text().startswith((call, "219 ")) and time.monotonic() < end:
                time.sleep(0.001)
            time.sleep(0.01)
            signal.pthread_kill(main, signal.SIGUSR1)

    threading.Thread(target=send, daemon=True).start()
    empty, epoll = os.pipe()[0], select.epoll()
    buffer, hour = ctypes.create_string_buffer(64), timespec(3600)
    calls = [
        (0, empty, ctypes.addressof(buffer), 1),  # read
        (7, 0, 0, 3_600_000),  # poll
        (35, ctypes.addressof(hour), 0),  # nanosleep
        (232, epoll.fileno(), ctypes.addressof(buffer), 1, -1),  # epoll_wait
    ]
    for call in itertools.cycle(calls):
        due.put(f"{call[0]} {call[1]:#x} ")
        check_interrupted(libc.syscall(*map(c_long, call)), call[0])
        yield


def masked() -> Laps:
    """These waits unblock a signal only while they last."""
    taken = count_signals(signal.SIGALRM)
    signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGALRM])
    nothing, buffer = ctypes.create_string_buffer(128), ctypes.create_string_buffer(64)
    epoll = select.epoll()
    calls: dict[str, Callable[[], int]] = {
        "sigsuspend": lambda: libc.sigsuspend(nothing),
        "ppoll": lambda: libc.ppoll(None, c_long(0), None, nothing),
        "pselect": lambda: libc.pselect(0, None, None, None, None, nothing),
        "epoll_pwait": lambda: libc.epoll_pwait(epoll.fileno(), buffer, 1, -1, nothing),
    }
    for name, call in itertools.cycle(calls.items()):
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        check_interrupted(call(), name)
        check(taken() == 1, f"{name} ended, but not for one signal")
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [])
        check(mask == {signal.SIGALRM}, f"the mask after {name} is {mask}")
        yield


def seconds_queued() -> float:
    """The time spent waiting for a core is the machine's fault."""
    file = Path("/proc/thread-self/schedstat")
    return int(file.read_text().split()[1]) / 1e9 if file.exists() else 0


def timed(wait: Callable[[float], int], result: int = 0, error: int = 0) -> Laps:
    """The calls go through ctypes, since Python would hide an EINTR."""
    for seconds in itertools.cycle(WAITS):
        queued, start = seconds_queued(), time.monotonic()
        got = wait(seconds), ctypes.get_errno()
        took = time.monotonic() - start
        check(got[0] == result and (result >= 0 or got[1] == error), f"result and errno are {got}")
        # A socket's timeout goes by the kernel's ticks.
        early = 0.011 if error == errno.EAGAIN else 0.001
        late = LATE + seconds_queued() - queued
        check(-early < took - seconds < late, f"a wait of {seconds} s took {took:.3f} s")
        yield


def nanosleep() -> Laps:
    return timed(lambda seconds: libc.nanosleep(timespec(seconds), None))


def poll() -> Laps:
    return timed(lambda seconds: libc.poll(None, c_long(0), round(1000 * seconds)))


def selects() -> Laps:
    return timed(lambda seconds: libc.select(0, None, None, None, timespec(seconds, 10**6)))


def epoll_timed() -> Laps:
    epoll, events = select.epoll(), ctypes.create_string_buffer(64)
    return timed(lambda seconds: libc.epoll_wait(epoll.fileno(), events, 1, round(1000 * seconds)))


def epoll_endless() -> Laps:
    epoll, events = select.epoll(), ctypes.create_string_buffer(64)
    timer = libc.timerfd_create(time.CLOCK_MONOTONIC, 0)
    epoll.register(timer, select.EPOLLIN)

    def wait(seconds: float) -> int:
        libc.timerfd_settime(timer, 0, bytes(16) + bytes(timespec(seconds)), None)
        return int(libc.epoll_wait(epoll.fileno(), events, 1, -1))

    return timed(wait, 1)


def sigtimedwait() -> Laps:
    nothing = ctypes.create_string_buffer(128)
    return timed(lambda s: libc.sigtimedwait(nothing, None, timespec(s)), -1, errno.EAGAIN)


def socket_timeout() -> Laps:
    """The kernel never restarts a read from a socket that has a timeout."""
    pair, buffer = socket.socketpair(), ctypes.create_string_buffer(1)

    def wait(seconds: float) -> int:
        timeout = struct.pack("ll", *timespec(seconds, 10**6))
        pair[0].setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, timeout)
        return int(libc.recv(pair[0].fileno(), buffer, c_size_t(1), 0))

    return timed(wait, -1, errno.EAGAIN)


def pipe_writes() -> Laps:
    """A write that is stopped half-way returns short."""
    data = hashlib.shake_128().digest(1 << 20)
    source, sink = os.pipe()

    def read() -> None:
        os.close(sink)
        at = 0
        while part := os.read(source, min(1 << 16, len(data) - at)):
            check(data.startswith(part, at), "the pipe gave other bytes")
            at = (at + len(part)) % len(data)
            time.sleep(0.003)

    reader = fork(read)
    try:
        while True:
            written = libc.write(sink, data, c_size_t(len(data)))
            check(written == len(data), f"write gave {written}, errno {ctypes.get_errno()}")
            time.sleep(0.01)
            yield
    finally:
        os.close(sink)
        reap(reader)


def collectives() -> Laps:
    """Two ranks of gloo. The first tells the second when to stop."""
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch = importlib.import_module("torch")
    store = Path("store").resolve().as_uri()

    def join(rank: int) -> None:
        torch.distributed.init_process_group("gloo", store, rank=rank, world_size=2)

    def reduce(goes_on: int) -> bool:
        values = torch.arange(100_000.0)
        values[0] = goes_on
        torch.distributed.all_reduce(values)
        check(torch.equal(values[1:], 2 * torch.arange(1.0, 100_000)), "the sum is wrong")
        torch.distributed.barrier()
        return bool(values[0])

    def follow() -> None:
        join(1)
        while reduce(0):
            pass

    second = fork(follow)
    join(0)
    try:
        while reduce(1):
            yield
    finally:
        reduce(0)
        reap(second)
        torch.distributed.destroy_process_group()


def run(name: str) -> None:
    counter = os.open("laps", os.O_WRONLY | os.O_CREAT)
    for lap, _ in enumerate(globals()[name](), 1):
        os.pwrite(counter, b"%20d" % lap, 0)
        if os.path.exists("stop"):
            break
    print(name, "was not disturbed")


if __name__ == "__main__":
    libc.prctl(c_int(0x59616D61), c_long(-1))  # PR_SET_PTRACER: under Yama, a sibling may attach.
    if sys.argv[1] == "idle_main":
        in_threads(partial(run, "idle_main"))
    else:
        run(sys.argv[1])
