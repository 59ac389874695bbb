"""Usage: catalogue FILE DEVICE [WORD...]. Writes the subjects, and the ways to call them, as JSON.

It is a process of its own, since importing PyTorch's samples changes global settings and may start
CUDA.
"""

import json
import sys
import types
import unittest
import zlib
from dataclasses import asdict
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from .subjects import Subject
from .ways import Way, all_ways

FAMILIES = ("examples", "operators", "modules", "optimizers")


def names_way(word: str, way: Way) -> bool:
    """A short word, such as exp, must be a whole part of the name."""
    return word in (way.name if len(word) > 3 else way.name.split("_"))


def has_any(name: str, words: list[str]) -> bool:
    return any(word in name.lower() for word in words)


def places_for(way: Way, subjects: list[Subject], way_words: list[str]) -> list[int]:
    is_chosen = not way_words or any(names_way(word, way) for word in way_words)
    places = [
        place
        for place, subject in enumerate(subjects)
        if subject.kind in way.kinds
        and way.needs in subject.source
        and not subject.error
        and (is_chosen or has_any(subject.name, way_words))
    ]
    # By their names, so that a way has the same subjects on each version.
    some = [each for each in places if zlib.crc32(subjects[each].name.encode()) % way.every == 0]
    return some or places[:1]


def main(file: str, device: str, *words: str) -> None:
    # PyTorch's samples import this for their test class alone, and torch does not install it.
    if find_spec("expecttest") is None:
        sys.modules["expecttest"] = types.ModuleType("expecttest")
        vars(sys.modules["expecttest"])["TestCase"] = unittest.TestCase

    ways = all_ways(device)
    way_words = [word for word in words if any(names_way(word, way) for way in ways)]
    others = [word for word in words if word not in way_words]
    subjects: list[Subject] = []
    problems = []
    for family in FAMILIES:
        try:
            module = import_module(f".subjects.{family}", __package__)
            subjects += module.subjects(device, lambda name: not others or has_any(name, others))
        except Exception as error:
            problems.append(f"PyTorch's {family} could not be loaded: {error!r}")
    catalogue = {
        "subjects": [asdict(subject) for subject in subjects],
        "ways": [asdict(way) | {"subjects": places_for(way, subjects, way_words)} for way in ways],
        "problems": problems,
        "unmatched": [w for w in others if not any(w in each.name.lower() for each in subjects)],
    }
    Path(file).write_text(json.dumps(catalogue))


if __name__ == "__main__":
    main(*sys.argv[1:])
