"""The installed `memslope` command."""

import subprocess
import sysconfig
from importlib.metadata import requires, version
from pathlib import Path

import pytest

COMMAND = Path(sysconfig.get_path("scripts"), "memslope")


def memslope(*arguments, **options):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True, **options)


def test_the_package_has_the_programs_version_and_needs_no_other():
    assert memslope("--version").stdout == f"memslope {version('memslope')}\n"
    assert all("extra ==" in each for each in requires("memslope"))


def test_the_watched_program_inherits_nothing_from_python():
    script = ["/bin/sh", "-c", "grep SigIgn /proc/$$/status; echo locale $LC_CTYPE."]
    variables = {"PATH": "/usr/bin:/bin"}
    alone = subprocess.check_output(script, env=variables, text=True)
    assert memslope("watch", "--", *script, env=variables).stdout.startswith(alone)


def test_the_cases_are_listed():
    assert "image_loader_workers" in memslope("list", "DataLoader").stdout


@pytest.mark.parametrize(
    ("case", "variables", "status", "words"),
    [
        ("nope", {}, 2, "unknown case 'nope'"),
        ("running_mean", {"CXX": "no-such-compiler"}, 3, "a C++ compiler is missing"),
    ],
)
def test_run_says_what_is_wrong(monkeypatch, tmp_path, case, variables, status, words):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    result = memslope("run", case, cwd=tmp_path)
    assert result.returncode == status
    assert words in result.stderr
