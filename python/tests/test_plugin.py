"""The installed pytest plugin, on tests of its users."""

import os
import select
import signal
import subprocess
import sys
import xml.etree.ElementTree as xml

import pytest

pytest_plugins = ["pytester"]


@pytest.fixture
def run(pytester):
    """Returns each test's outcome, and what was said of it, by the test's name."""

    def run(source, *arguments):
        pytester.makepyfile(test_users="import os, pytest, memslope\nkept = []\n" + source)
        pytester.runpytest_subprocess("--junitxml=all.xml", "--strict-markers", *arguments)
        outcomes = {}
        for case in xml.parse(pytester.path / "all.xml").iter("testcase"):
            verdict = next((each for each in case if each.tag != "properties"), None)
            said = "" if verdict is None else f"{verdict.attrib} {verdict.text}"
            outcomes[case.get("name")] = ("passed" if verdict is None else verdict.tag, said)
        return outcomes

    return run


def expect(outcome, kind, *words):
    assert outcome[0] == kind, outcome[1]
    for each in words:
        assert each in outcome[1]


LEAK_AND_TWIN = """
import torch
def loop(keeps):
    for _ in memslope.steps(range(200)):
        batch = torch.ones(16384)
        if keeps: kept.append(batch)
def test_leaks(): loop(True)
def test_healthy(): loop(False)
"""


def test_the_option_follows_steps_and_names_the_line(run):
    outcomes = run(LEAK_AND_TWIN, "--memslope")
    expect(
        outcomes["test_leaks"],
        "failure",
        "tensors +64 KiB/step",
        "test_users.py:7",
        "test_users.kept",
    )
    expect(outcomes["test_healthy"], "passed")


@pytest.mark.parametrize("workers", ["0", "2"])
def test_the_marker_repeats_a_body_and_leaves_other_tests_alone(run, workers):
    source = """
@pytest.mark.parametrize("size", [100_000, 0], ids=["a leak::[x]", "none"])
@pytest.mark.memslope
def test_body(size): kept.extend([bytearray(size)] if size else [])
class TestBounds:
    @pytest.mark.memslope("1MiB")
    def test_within(self): kept.append(bytearray(100_000))
def test_unmarked():
    kept.append(1)
    assert kept == [1] and "MEMSLOPE_SHARED_STATE" not in os.environ
"""
    outcomes = run(source, "-n", workers)
    expect(outcomes["test_body[a leak::[x]]"], "failure", "heap +97.7 KiB/step", "100 steps")
    for name in ("test_body[none]", "test_within", "test_unmarked"):
        expect(outcomes[name], "passed")


def test_fixtures_are_set_up_once_with_the_users_options(run, pytester):
    pytester.makeconftest('def pytest_addoption(parser): parser.addoption("--word")')
    source = """
@pytest.fixture
def log(request):
    with open("log", "a") as log:
        yield log
        log.write(request.config.getoption("--word"))
def test_before(tmp_path): kept.append(tmp_path)
@pytest.mark.memslope(repeat=30)
def test_marked(log, tmp_path): print(end=".", file=log, flush=True)
def test_after(): assert kept[0].exists()
"""
    outcomes = run(source, "--word", "done", "--", "test_users.py")
    assert set(outcomes.values()) == {("passed", "")}
    assert (pytester.path / "log").read_text() == 30 * "." + "done"


def test_what_pytest_keeps_and_what_the_collector_frees_is_no_leak(run):
    source = """
import gc, logging, warnings
class Old(bytearray):
    def __init__(self): super().__init__(10_000)
    def __str__(self): return "old"
def test_talks():
    logging.warning("%d", 1, extra={"batch": bytearray(10_000)})
    warnings.warn(DeprecationWarning(Old()))
    print("done")
def test_listens(caplog, recwarn):
    test_talks()
    assert len(caplog.records) == len(recwarn) == 1
def test_cycle():
    gc.disable()
    cycle = [bytearray(100_000)]
    cycle.append(cycle)
"""
    assert list(run(source, "--memslope").values()) == 3 * [("passed", "")]


def test_patches_are_undone_between_repeats_but_a_fixtures_stay(run):
    source = """
@pytest.fixture
def patched(monkeypatch): monkeypatch.setenv("BY_FIXTURE", "1")
def test_patches(patched, monkeypatch):
    assert os.environ["BY_FIXTURE"] and not hasattr(os, "batch")
    monkeypatch.setattr(os, "batch", bytearray(100_000), raising=False)
"""
    expect(run(source, "--memslope", "-W", "error")["test_patches"], "passed")


def test_a_leak_into_what_was_set_up_is_found(run):
    source = """
import unittest
@pytest.fixture
def history(): return []
def test_fixture(history): history.append(bytearray(100_000))
class Plain(unittest.TestCase):
    def setUp(self): self.history = []
    def test_plain(self): self.history.append(bytearray(100_000))
class Async(unittest.IsolatedAsyncioTestCase):
    async def test_leaks(self): kept.append(bytearray(100_000))
    async def test_healthy(self): pass
"""
    outcomes = run(source, "--memslope")
    for name in ("test_fixture", "test_plain", "test_leaks"):
        expect(outcomes[name], "failure", "heap +97.7 KiB/step")
    expect(outcomes["test_healthy"], "passed")


def test_clean_ups_and_captured_output_are_no_leak_but_small_objects_are(run):
    source = """
import unittest
from unittest import mock
class Plain(unittest.TestCase):
    def setUp(self):
        self.files = []
        self.addCleanup(self.files.append, "cleaned up too soon")
    def tearDown(self): assert isinstance(os.getcwd, mock.Mock)
    def test_clean_up(self):
        assert not self.files and not isinstance(os.getcwd, mock.Mock)
        patcher = mock.patch("os.getcwd"); patcher.start(); self.addCleanup(patcher.stop)
class Async(unittest.IsolatedAsyncioTestCase):
    async def test_async_clean_up(self):
        async def drop(_): pass
        self.addAsyncCleanup(drop, bytearray(10_000))
def test_finalizer(request, record_property):
    request.getfixturevalue("tmp_path")
    request.addfinalizer(bytearray(10_000).clear)
    record_property("text", os.urandom(2000).hex())
def test_capsys(capsys): print("x" * 2000)
def test_capfdbinary(capfdbinary): print("x" * 2000)
def test_small_objects(): kept.append([{"a": float(i)} for i in range(45)])
def test_few_small_objects(): kept.append([{"a": float(i)} for i in range(7)])
"""
    *healthy, small, few = run(source, "--memslope").values()
    assert healthy == 5 * [("passed", "")]
    expect(small, "failure", "passed its bound", "test_users.kept")
    expect(few, "failure", "passed its bound")


COUNTS_IMPORTS = """
with open("imports", "a") as imports: imports.write(".")
@pytest.mark.parametrize("number", range(3))
def test_alone(number):
    kept[:] = set(kept + [number])
    assert kept == [number]
"""


def test_tests_share_one_import_but_nothing_else(run, pytester):
    source = """
import torch
square = torch.ones(512, 512).sin()
def test_parallel(): square.cos()
"""
    assert set(run(source + COUNTS_IMPORTS, "--memslope").values()) == {("passed", "")}
    assert (pytester.path / "imports").read_text() == ".."


def test_a_file_that_cannot_be_forked_still_works_and_slows_no_other(run, pytester):
    pytester.makepyfile(
        test_threaded="""
from concurrent.futures import ThreadPoolExecutor
pool = ThreadPoolExecutor(1)
pool.submit(int).result()
def test_pool(): assert pool.submit(int).result() == 0
"""
    )
    assert list(run(COUNTS_IMPORTS, "--memslope").values()) == 4 * [("passed", "")]
    assert (pytester.path / "imports").read_text() == "..."


def test_growth_that_no_counter_of_the_test_sees_is_found(run):
    source = """
import mmap, subprocess, sys
def test_mapped():
    kept.append(mmap.mmap(-1, 1 << 18, mmap.MAP_PRIVATE))
    kept[-1].write(bytes(1 << 18))
@pytest.fixture
def server():
    leak = "kept = []\\nwhile input(): kept.append(b'x' * 10**5 + bytes(1)); print(flush=True)"
    with subprocess.Popen([sys.executable, "-c", leak], stdin=-1, stdout=-1, bufsize=0) as server:
        yield server
def test_child(server): server.stdin.write(b"more\\n"); server.stdout.readline()
"""
    mapped, child = run(source, "--memslope").values()
    expect(mapped, "failure", "passed its bound", "mapped")
    expect(child, "failure", "passed its bound", "heap")


def test_what_the_import_made_hides_no_leak(run, pytester):
    pytester.makepyfile(
        test_with_server="""
import subprocess, sys
leak = "kept = []\\nwhile input(): kept.append(b'x' * 10**5 + bytes(1)); print(flush=True)"
server = subprocess.Popen([sys.executable, "-c", leak], stdin=-1, stdout=-1, bufsize=0)
def test_server(): server.stdin.write(b"more\\n"); server.stdout.readline()
"""
    )
    source = """
cache = [bytearray(10**7)]
@pytest.fixture
def cleared(): cache.clear()
def test_after_freeing(cleared): kept.append(bytearray(5000))
"""
    for outcome in run(source, "--memslope").values():
        expect(outcome, "failure", "passed its bound")


def test_an_interrupted_test_is_torn_down_and_its_pytest_finishes(pytester):
    os.mkfifo(fifo := pytester.path / "fifo")
    pytester.makeconftest("def pytest_unconfigure(): open('log', 'a').write('finished ')")
    source = """
import pytest, time
@pytest.fixture
def resource():
    yield
    open("log", "a").write("torn down ")
def test_long(resource):
    with open("fifo", "w"): time.sleep(100)
"""
    pytester.makepyfile(source)
    with subprocess.Popen([sys.executable, "-m", "pytest", "--memslope"]) as user, fifo.open():
        user.send_signal(signal.SIGINT)
    assert (pytester.path / "log").read_text() == "torn down finished finished "


def test_a_conftest_still_gets_a_function(run, pytester):
    pytester.makeconftest("def pytest_runtest_makereport(item): item.function, item.fixturenames")
    expect(run("def test_nothing(): pass", "--memslope")["test_nothing"], "passed")


def test_a_test_ends_with_a_pytest_that_is_killed(pytester):
    os.mkfifo(fifo := pytester.path / "fifo")
    pytester.makepyfile("import time\ndef test_long():\n  with open('fifo', 'w'): time.sleep(100)")
    with (
        subprocess.Popen([sys.executable, "-m", "pytest", "--memslope"]) as user,
        fifo.open() as test,
    ):
        user.kill()
        assert select.select([test], [], [], 50)[0], "the test still has the pipe open"


def test_a_test_ends_as_it_would_unmarked(run):
    source = """
def test_fails(): assert 1 + 1 == 3
def test_skips(): pytest.skip("no GPU")
@pytest.mark.skipif("not kept", reason="by a string")
def test_is_skipped(): pass
@pytest.mark.xfail(raises=KeyError, reason="known")
def test_known_error(): raise KeyError
@pytest.mark.xfail(strict=True, reason="known leak")
def test_known_leak(): kept.append(bytearray(100_000))
@pytest.mark.xfail(strict=True)
def test_mended_leak(): pass
def test_no_fixture(nope): pass
def test_crashes(): os.abort()
def test_once(tmp_path): (tmp_path / "folder").mkdir()
importer = os.getpid()
def test_minds_a_fork(): assert os.getpid() == importer
"""
    outcomes = run(source, "--memslope")
    expect(outcomes["test_fails"], "failure", "assert (1 + 1) == 3")
    expect(outcomes["test_skips"], "skipped", "no GPU")
    expect(outcomes["test_is_skipped"], "skipped", "by a string")
    expect(outcomes["test_known_error"], "skipped", "pytest.xfail")
    expect(outcomes["test_known_leak"], "skipped", "pytest.xfail")
    expect(outcomes["test_mended_leak"], "failure", "XPASS(strict)")
    expect(outcomes["test_no_fixture"], "failure", "fixture 'nope' not found")
    expect(outcomes["test_crashes"], "failure", "did not finish", "signal 6")
    expect(outcomes["test_once"], "failure", "cannot be repeated. In run 2: FileExistsError")
    expect(outcomes["test_minds_a_fork"], "passed")


def test_a_test_that_is_seeded_once_gets_its_first_numbers_only_if_it_needs_them(run):
    source = """
import random, unittest, numpy.random, torch
def draw(): return random.random(), numpy.random.rand(), torch.rand(1).item()
def seed(): random.seed(0), numpy.random.seed(0), torch.manual_seed(0)
seed()
first, kept, cache = draw(), [], {}
class Seeded(unittest.TestCase):
    def setUp(self): seed()
    def test_healthy(self): assert draw() == first
    def test_leaks(self):
        assert draw() == first
        kept.append(bytearray(10_000))
    def test_random_keys(self): cache[draw()] = bytearray(10_000)
"""
    outcomes = run(source, "--memslope")
    expect(outcomes["test_healthy"], "passed")
    expect(outcomes["test_leaks"], "failure", "kept")
    expect(outcomes["test_random_keys"], "failure", "cache")


def test_no_answer_and_bad_input_fail_with_the_cause(run):
    source = """
@pytest.mark.memslope
def test_few_steps(): memslope.step()
@pytest.mark.memslope(repeat=3)
def test_few_slow_steps():
    import time
    end = time.time() + 1
    while time.time() < end: pass
@pytest.mark.memslope("1 parsec")
def test_size(): pass
@pytest.mark.memslope(max_slop="1KiB")
def test_name(): pass
@pytest.mark.memslope(repeat=0)
def test_repeat(): pass
@pytest.mark.memslope
@pytest.mark.parametrize("number", [os.getpid()])
def test_unsteady_id(number): pass
"""
    few_steps, few_slow_steps, size, name, repeat, unsteady_id = run(source).values()
    expect(few_steps, "failure", "could not be judged", "too short")
    expect(few_slow_steps, "failure", "could not be judged", "Only 3 steps")
    expect(size, "failure", "1 parsec")
    expect(name, "failure", "max_slop")
    expect(repeat, "failure", "repeat=0")
    expect(unsteady_id, "failure", "must be the same")


def test_the_peak_and_the_memory_can_be_bounded(run):
    source = """
@pytest.mark.memslope(max_peak="1MiB")
def test_peak(): pass
@pytest.mark.memslope(max_memory="300MiB", repeat=2000)
def test_limit(): kept.append(b"x" * 1_000_000 + os.urandom(1))
"""
    outcomes = run(source)
    expect(outcomes["test_peak"], "failure", "a peak of at most 1 MiB")
    expect(outcomes["test_limit"], "failure", "300 MiB")
