"""`with memslope.watch()` in a real Jupyter kernel. ci/tests/notebook.sh has what this needs."""

import html
from textwrap import dedent

import pytest

manager = pytest.importorskip("jupyter_client.manager")


@pytest.fixture
def execute(tmp_path, monkeypatch):
    """Runs a cell in a plain kernel, and returns what it shows, by media type."""
    for folder in "IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR":
        monkeypatch.setenv(folder, str(tmp_path))
    kernel = manager.KernelManager(transport="ipc", ip=str(tmp_path / "kernel"))
    kernel.start_kernel(cwd=tmp_path)
    client = kernel.client()

    def run(code):
        shown = {}
        reply = client.execute_interactive(
            dedent(code).strip(),
            timeout=200,
            output_hook=lambda message: shown.update(message["content"].get("data", {})),
        )["content"]
        assert reply["status"] == "ok", "\n".join(reply["traceback"])
        return shown

    try:
        client.start_channels()
        client.wait_for_ready(timeout=60)
        yield run
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


def test_state_from_before_the_block_gets_its_holder(execute):
    execute("""
        import time

        class Trainer:
            def step(self):
                self.outputs.append(bytearray(100_000))  # <b>kept</b>
                time.sleep(0.01)

        trainer = Trainer()
        trainer.outputs = [bytearray(100_000) for _ in range(100)]
    """)
    shown = execute("""
        import memslope

        with memslope.watch(explain=True) as run:
            for _ in memslope.steps(range(200)):
                trainer.step()
        run
    """)
    made_at = "In[1]:5  self.outputs.append(bytearray(100_000))  # <b>kept</b>"
    assert "Held by   trainer.outputs" in shown["text/plain"]
    assert f"Made at   {made_at}" in shown["text/plain"]
    page = html.unescape(shown["text/html"])
    assert "<b>Held by</b> trainer.outputs" in page
    assert f"<b>Made at</b> {html.escape(made_at)}" in page
    execute("""
        line, holder = run.findings[0].lines[0], run.findings[0].holders[0]
        assert (line.cell, line.line, line.source[:19]) == ("In[1]", 5, "self.outputs.append"), line
        assert holder.path == "__main__.trainer.outputs" and holder.items > 200, holder
    """)


def test_a_block_can_span_cells(execute):
    execute("""
        import contextlib, time, memslope

        class Picture:
            def __init__(self):
                self.pixels = bytearray(2**20)
                time.sleep(0.1)

        watching = contextlib.ExitStack()
        run = watching.enter_context(memslope.watch(explain=True))
        get_ipython().events.register("post_run_cell", lambda result: memslope.step())
    """)
    for _ in range(30):
        execute("Picture()")
    report = execute("watching.close(); run")["text/plain"]
    assert "MiB a step" in report
    assert "Held by   Out" in report
