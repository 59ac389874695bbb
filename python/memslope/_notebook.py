"""What a notebook needs: the names of its cells, and a frame for the report."""

import html
import linecache
import os
import re
import sys
from collections.abc import Callable

# A line in a report. Its function follows in brackets if memslope could not read its text.
PLACE = re.compile(r"(?<![\w/.-])([\w-]+\.py):(\d+)((?: |\n +)\([^()\s]+\))?")


class Cells:
    """The cells that this process has run. They go by the names of files that do not exist."""

    def __init__(self) -> None:
        self._labels: dict[str, str] = {}
        ipython = sys.modules.get("IPython")
        compiler = getattr(ipython and ipython.get_ipython(), "compile", None)
        if name_of := getattr(compiler, "format_code_name", None):
            names = {file: name_of(file) for file in list(linecache.cache)}
            self._labels = {file: name[1] for file, name in names.items() if name}
        self._files = {os.path.basename(file): file for file in self._labels}

    def file_of(self, recorded: str) -> str:
        """The record may have masked the folder."""
        return self._files.get(os.path.basename(recorded), recorded)

    def label_of(self, file: str) -> str | None:
        return self._labels.get(file)

    def named_in(self, report: str, escape: Callable[[str], str]) -> str:
        """Turns `939783553.py:2 (train)` into `In[3]:2` and that line's text."""

        def in_words(place: re.Match[str]) -> str:
            if not (file := self._files.get(place[1])):
                return place[0]
            source = linecache.getline(file, int(place[2])).strip() if place[3] else ""
            return escape(f"{self._labels[file]}:{place[2]}  {source}".rstrip())

        return PLACE.sub(in_words, report)


def framed(page: str) -> str:
    """In a frame of its own, the page's styles cannot reach the notebook."""
    style = (
        "width: 100%; height: 36rem; resize: vertical; border: 1px solid #8886; "
        "box-sizing: border-box; color-scheme: light dark; background: Canvas"
    )
    return (
        f'<iframe title="memslope\'s report" sandbox="" style="{style}" '
        f'srcdoc="{html.escape(page)}"></iframe>'
    )
