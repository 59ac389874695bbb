"""The installed package's functions, with and without `watch`."""

import json
import subprocess
import sys
import weakref

import pytest

import memslope


def test_steps_yields_the_items_each_time_and_has_their_length():
    loader = memslope.steps(range(3))
    assert list(loader) == list(loader) == [0, 1, 2]
    assert len(loader) == 3


def test_steps_takes_what_has_no_length():
    assert list(memslope.steps(iter("ab"))) == ["a", "b"]
    assert memslope.steps(iter("ab"))


def test_steps_lets_go_of_a_batch_before_the_next_is_made():
    class Batch:
        pass

    alive = weakref.WeakSet()

    def make():
        assert not alive
        alive.add(batch := Batch())
        return batch

    for batch in memslope.steps(make() for _ in range(3)):
        del batch


def test_a_phase_passes_results_and_errors_on():
    assert memslope.phase("decorated")(lambda: 7)() == 7
    with pytest.raises(KeyError), memslope.phase("failing"):
        raise KeyError


def test_a_phase_without_a_name_is_refused():
    with pytest.raises(TypeError, match="needs a name"):
        memslope.phase(print)


def test_importing_loads_nothing_heavy():
    heavy = {"torch", "pytest", "subprocess", "dataclasses", "json"}
    code = f"import memslope, sys; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_watch_sees_steps_phases_and_the_device(tmp_path):
    (tmp_path / "job.py").write_text("""if True:
        import memslope
        kept = []
        for index in memslope.steps(range(200)):
            with memslope.phase("training"):
                bytearray(100_000)
            with memslope.phase("évaluation"):
                kept.append(bytearray(100_000))
            memslope.report_device(2**33 + 4096 * index, 2**34)
        memslope.step()
    """)
    command = ["-m", "memslope", "watch", "--out", tmp_path, "--", sys.executable, "job.py"]
    assert subprocess.run([sys.executable, *command], cwd=tmp_path).returncode == 1
    (cell,) = json.loads((tmp_path / "results.json").read_text())["cells"]
    assert cell["steps_marked"] == 201
    assert cell["series"]["device_tensors"]["slope"]["value"] == pytest.approx(4096, rel=0.01)
    gains = {each["name"]: each["change"]["heap"] for each in cell["timeline"]["named_phases"]}
    assert gains == pytest.approx({"training": 0, "évaluation": 200 * 100_000}, abs=100_000)
