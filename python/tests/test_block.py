"""`with memslope.watch()`. Each test is a script of its own, since a library stays loaded."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

PRELUDE = """
import collections, os, signal, sys, threading, time
from pathlib import Path
import memslope
from pytest import approx, raises

def work(keep, make=lambda: bytearray(100_000), steps=200):
    for _ in memslope.steps(range(steps)):
        keep(make())
        time.sleep(0.01)

def children():
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rpartition(")")[2].split()[1]) == os.getpid():
                found.append(int(stat.parent.name))
        except OSError:
            pass
    return found

def belongings():
    folders = "/proc/self/fd", "/proc/self/task", os.environ["TMPDIR"]
    return children(), *(sorted(os.listdir(folder)) for folder in folders)
"""


@pytest.fixture
def script(tmp_path):
    """Runs a script, which must leave no temporary file. Returns its standard error."""

    def run(code, *wrapper):
        (tmp_path / "job.py").write_text(PRELUDE + dedent(code))
        (scratch := tmp_path / "scratch").mkdir()
        result = subprocess.run(
            [*wrapper, sys.executable, "job.py"],
            cwd=tmp_path,
            env={**os.environ, "TMPDIR": str(scratch)},
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        assert not list(scratch.iterdir())
        return result.stderr

    return run


def test_a_leak_gets_its_line_and_holder(script):
    errors = script("""
        import dataclasses, html, torch
        outputs = []
        with memslope.watch(explain=True) as run:
            for _ in memslope.steps(range(200)):
                outputs.append(torch.ones(64, 1024) if "<b>" else None)
                time.sleep(0.01)
        assert run.trend == "growing" and not run.passed, run
        leak = run.findings[0]
        assert (leak.layer, leak.cause, leak.unit) == ("tensors", "container", "bytes/step"), run
        assert leak.slope == approx(64 * 1024 * 4, rel=0.02), run
        line, holder = leak.lines[0], leak.holders[0]
        assert line.source == 'outputs.append(torch.ones(64, 1024) if "<b>" else None)', line
        assert os.path.samefile(line.file, __file__) and line.cell is None, line
        assert holder.path == "__main__.outputs" and holder.tensors[0].shape == (64, 1024), holder
        assert run.peak.holders[0].path == "__main__.outputs", run.peak
        assert run.record["cells"][0]["steps_marked"] == 200
        with raises(dataclasses.FrozenInstanceError):
            leak.slope = 0

        assert str(run) == repr(run) and str(run).startswith("memslope: Memory grows"), run
        frame = run._repr_html_()
        assert frame.startswith("<iframe") and frame.count("<") == 2
        assert "<b>Held by</b> outputs" in html.unescape(frame)
    """)
    assert not errors


def test_a_full_cache_that_turns_over_is_no_leak(script):
    script("""
        import torch
        recent = collections.deque((torch.ones(64, 1024) for _ in range(300)), maxlen=300)
        with memslope.watch(explain=True) as run:
            work(recent.append, lambda: torch.ones(64, 1024))
        # Some runs really do leave holes in glibc's heap, also when they are not watched.
        assert all(each.negligible or each.layer == "allocator" for each in run.findings), run
        assert run.record["cells"][0]["series"]["tensors"]["trend"] == "flat", run
    """)


def test_a_second_block_starts_afresh_and_nothing_stays_behind(script):
    script("""
        first, second, before = [], [], belongings()
        with memslope.watch(explain=True) as run:
            work(first.append)
        assert run.findings[0].holders[0].path == "__main__.first", run
        assert belongings() == before, (belongings(), before)
        work(first.append, steps=5)
        with memslope.watch(explain=True) as run:
            work(second.append, lambda: bytearray(50_000), steps=150)
        assert run.findings[0].holders[0].path == "__main__.second", run
        assert run.findings[0].slope == approx(50_000, rel=0.02), run
        assert run.record["cells"][0]["steps_marked"] == 150
        assert belongings() == before, (belongings(), before)
    """)


def test_phases_the_device_a_bound_and_a_folder(script):
    script("""
        kept = []
        with memslope.watch(out="out", max_slope="1MiB") as run:
            os.chdir("/")
            for index in memslope.steps(range(200)):
                with memslope.phase("validation"):
                    kept.append(bytearray(100_000))
                memslope.report_device(2**33 + 4096 * index, 2**34)
        assert run.trend == "growing" and run.passed, run
        (measured,) = run.record["cells"]
        assert measured["series"]["device_tensors"]["slope"]["value"] == approx(4096, rel=0.01)
        (phase,) = measured["timeline"]["named_phases"]
        assert phase["change"]["heap"] == approx(200 * 100_000, rel=0.01), phase
        assert Path(__file__).with_name("out").joinpath("report.md").exists()
    """)


def test_ctrl_c_passes_through_and_the_result_is_there(script):
    script("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.setsid()
        kept = []
        with raises(KeyboardInterrupt) as caught, memslope.watch() as run:
            work(kept.append)
            os.killpg(0, signal.SIGINT)
            time.sleep(60)
        assert caught.value.__context__ is None
        assert run.findings[0].layer == "heap", run
    """)


def test_misuse_gets_a_clear_error(script):
    script("""
        with raises(ValueError, match="max-slope"), memslope.watch(max_slope="steep"):
            sys.exit("the block ran")
        with memslope.watch() as run:
            for use in str, lambda run: run.findings, lambda run: run.passed:
                with raises(RuntimeError, match="only after"):
                    use(run)
            assert "has not ended" in repr(run)
        with raises(RuntimeError, match="of its own"), run:
            pass
    """)


def test_the_block_runs_on_if_memslope_is_killed(script):
    errors = script("""
        kept, before = [], belongings()
        with memslope.watch(explain=True) as run:
            work(kept.append, steps=20)
            for child in children():
                os.kill(child, signal.SIGKILL)
            work(kept.append, steps=20)
        assert len(kept) == 40 and not run.passed and "killed" in str(run), run
        with raises(RuntimeError, match="no report"):
            run.findings
        assert belongings() == before, (belongings(), before)
    """)
    assert "no report" in errors


def test_the_block_runs_if_memslope_cannot_start(script):
    script("""
        import memslope._watcher
        memslope._watcher.PROGRAM = "./missing"
        with raises(KeyError), memslope.watch() as run:
            raise KeyError
        assert "missing" in str(run) and run._repr_html_() is None, run
    """)


def test_an_inner_block_leaves_the_outer_one_whole(script):
    script("""
        kept = []
        with memslope.watch(explain=True) as outer:
            with memslope.watch() as inner:
                work(kept.append, steps=50)
            work(kept.append)
        assert "footprint" in inner.record["cells"][0]["series"], inner
        assert outer.record["cells"][0]["steps_marked"] == 250
        assert outer.findings[0].holders[0].path == "__main__.kept", outer
    """)


def test_a_block_under_the_command_leaves_that_its_steps(script, tmp_path):
    command = [sys.executable, "-m", "memslope", "watch", "--pass-status", "--out", "out", "--"]
    code = """
        with memslope.watch() as run:
            work(len, steps=20)
        work(len, steps=20)
        assert "footprint" in run.record["cells"][0]["series"], run
    """
    script(code, *command)
    assert '"steps_marked":40' in (tmp_path / "out/results.json").read_text()


def test_a_forked_child_that_leaves_the_block_ends_nothing(script):
    errors = script("""
        kept = []
        with memslope.watch() as run:
            if child := os.fork():
                assert os.waitpid(child, 0)[1] == 0
                work(kept.append)
        if not child:
            assert "only the process that entered" in str(run), run
            sys.exit()
        assert run.record["cells"][0]["steps_marked"] == 200 and run.trend == "growing", run
    """)
    assert not errors


def test_a_block_that_is_never_left_ends_with_the_program(script):
    script("memslope.watch().__enter__()")
