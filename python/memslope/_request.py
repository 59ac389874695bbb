"""What the user's pytest tells a new one that is to run its marked tests."""

from __future__ import annotations

import json
import sys
from pathlib import Path

import pytest

RUNNER = "memslope_runner"  # the plugin on the other side


def name_in_file(item: pytest.Item) -> list[str]:
    """Unlike its node id, this does not depend on pytest's arguments or on xdist."""
    return [node.name for node in item.listchain() if isinstance(node, pytest.Class | pytest.Item)]


def pytest_arguments(config: pytest.Config, scratch: Path) -> list[str]:
    """This pytest's own, with what would start workers or overwrite its files turned aside."""
    by_plugin = {
        "cacheprovider": [f"--override-ini=cache_dir={scratch}/cache", "--lfnf=all"],
        "junitxml": [f"--junitxml={scratch}/junit.xml"],
        "logging": ["--log-file=/dev/null"],
        "pytest_cov": ["--no-cov"],
        "tmpdir": [f"--basetemp={scratch}/temp"],
        "xdist": ["--numprocesses=0", "--dist=no"],
    }
    added = ["--capture=fd"]
    for plugin, options in by_plugin.items():
        added += options if config.pluginmanager.has_plugin(plugin) else []
    own = list(config.invocation_params.args)
    end = own.index("--") if "--" in own else len(own)
    return own[:end] + added + own[end:]


def leave_request(config: pytest.Config, scratch: Path, **more: object) -> None:
    request = {
        "sys_path": [str(entry) for entry in sys.path],
        "arguments": pytest_arguments(config, scratch),
    }
    (scratch / "request.json").write_text(json.dumps(request | more))
