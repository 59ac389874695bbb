"""Reads the folder that `watch --out` has filled. docs/record.md has the fields."""

import html
import json
import linecache
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._notebook import Cells
from .results import Finding, Holder, Line, Peak, Tensors, Trend

Fields = dict[str, Any]


@dataclass(frozen=True)
class Result:
    text: str
    html: str
    record: Fields
    passed: bool
    trend: Trend
    findings: tuple[Finding, ...]
    peak: Peak | None


def line_of(site: Fields, cells: Cells) -> Line:
    file, number = cells.file_of(os.path.expanduser(site["file"])), site.get("line")
    # The record's text is masked, and a notebook's cell has none, since it is not a file.
    source = linecache.getline(file, number).strip() if number and "library" not in site else ""
    return Line(
        file=file,
        line=number,
        function=site.get("function", ""),
        source=source or site.get("source", ""),
        cell=cells.label_of(file),
        share=site["share"],
        amount=site.get("amount"),
    )


def tensors_of(kind: Fields) -> Tensors:
    return Tensors(
        count=round(kind["count"]),
        shape=tuple(kind["shape"]),
        dtype=kind.get("dtype", ""),
        device=kind.get("device", ""),
    )


def holder_of(holder: Fields) -> Holder:
    return Holder(
        path=holder["path"],
        type=holder.get("type", ""),
        process=holder.get("process"),
        share=holder["share"],
        amount=holder.get("amount", 0),
        items=round(holder.get("items", 0)),
        tensors=tuple(map(tensors_of, holder.get("tensors", ()))),
    )


def finding_of(finding: Fields, run: Fields, cells: Cells) -> Finding:
    unit = run["series"].get(finding["layer"], {}).get("unit", "bytes")
    return Finding(
        layer=finding["layer"],
        slope=finding["slope"]["value"],
        unit=f"{unit}/{run['axis']}",
        negligible=finding["negligible"],
        cause=finding["cause"],
        process=finding.get("process"),
        lines=tuple(line_of(site, cells) for site in finding["sites"]),
        holders=tuple(map(holder_of, finding["holders"])),
    )


def peak_of(peak: Fields, cells: Cells) -> Peak:
    return Peak(
        amount=peak.get("amount", 0),
        seconds=peak["seconds"],
        gpu=peak.get("gpu"),
        lines=tuple(line_of(site, cells) for site in peak.get("sites", ())),
        holders=tuple(map(holder_of, peak.get("holders", ()))),
    )


def read_result(text: str, folder: Path) -> Result:
    record = json.loads((folder / "results.json").read_bytes())
    page = (folder / "report.html").read_text(encoding="utf-8", errors="replace")
    (run,) = record["cells"]
    cells = Cells()
    return Result(
        text=cells.named_in(text, escape=str),
        html=cells.named_in(page, escape=html.escape),
        record=record,
        passed=run["status"] == "pass",
        trend=run.get("trend", "inconclusive"),
        findings=tuple(finding_of(finding, run, cells) for finding in run.get("findings", ())),
        peak=peak_of(run["peak"], cells) if "peak" in run else None,
    )
