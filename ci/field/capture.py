"""Captures the field set. It skips what has a capture, and shows no verdict."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from programs import MACHINES, Program, programs

STAND_IN = Path(__file__).resolve().parents[1] / "environments/stand-in-for-python"


def capture(program: Program, machine: str, memslope: Path) -> None:
    # Beside the environment, a program's path is masked like those of its libraries.
    with tempfile.TemporaryDirectory(prefix="field-", dir=Path(sys.prefix).parent) as scratch:
        shutil.copytree(program.folder, scratch, dirs_exist_ok=True)
        options = ["--quiet", "--max-memory", program.max_memory or "8GiB", "--out", "out"]
        options += ["--explain"] if program.explain else []
        variables = dict(os.environ)
        if program.device_mib:
            prefix = subprocess.check_output([STAND_IN, scratch], text=True).strip()
            variables["PATH"] = f"{prefix}/bin:{variables['PATH']}"
            options += ["--env", "LD_PRELOAD=./libmemslope-stand-in.so"]
            options += ["--env", f"MEMSLOPE_STAND_IN_MIB={program.device_mib}"]
        scale = program.long_scale if machine == "long" else 1
        command = [str(memslope), "watch", *options, "--", *program.command.split(), str(scale)]
        ran = subprocess.run(
            command, cwd=scratch, env=variables, capture_output=True, text=True, errors="replace"
        )
        (cell,) = json.loads(Path(scratch, "out/results.json").read_text())["cells"]
        if cell.get("exit_status") != 0 and not program.runs_out:
            print(f"{program.name} failed:\n{ran.stderr[-2000:]}", flush=True)
            return
        # Packed harder than a live run has time for.
        text = subprocess.check_output(["zstd", "-dc", f"{scratch}/out/capture.json.zst"])
        file = program.capture(machine)
        file.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["zstd", "-q", "-19", "-o", str(file)], input=text, check=True)
        print(
            f"{file.name}: {cell['seconds']:.0f} s, {file.stat().st_size // 1024} KiB", flush=True
        )


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("machine", choices=MACHINES, help="busy and long run several at once")
    parser.add_argument("names", nargs="*", help="of programs or groups; all by default")
    arguments = parser.parse_args()
    machine = arguments.machine
    os.environ.update(OMP_NUM_THREADS="1", PATH=f"{sys.prefix}/bin:{os.environ['PATH']}")
    due = [
        each
        for each in programs()
        if not each.capture(machine).exists()
        and (machine != "long" or each.long_scale)
        and (not arguments.names or {each.name, each.group} & set(arguments.names))
    ]
    memslope = arguments.build.resolve() / "bin/memslope"
    at_once = {"quiet": 1, "busy": 2 * len(os.sched_getaffinity(0)), "long": len(due) or 1}
    with ThreadPoolExecutor(at_once[machine]) as pool:
        list(pool.map(lambda each: capture(each, machine, memslope), due))
    return all(each.capture(machine).exists() for each in due)


sys.exit(0 if main() else 1)
