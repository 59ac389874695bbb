"""Reads the ways in this folder as text, so that one which this torch cannot run fails alone.

A way is a function with `@way`. Its source takes along what it uses of its file and of common.py.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Way:
    name: str
    summary: str
    imports: str
    source: str
    kinds: tuple[str, ...] = ("operator", "module", "optimizer")  # of the subjects that it calls
    every: int = 1  # a slow way takes only every so-manyth subject
    needs: str = ""  # a word that the subject's source must have
    most_calls: int | None = None  # after which its calls repeat
    device: str = ""  # the only one that it is for


def definitions_in(file: Path) -> Iterator[tuple[str, ast.stmt]]:
    for node in ast.parse(file.read_text()).body:
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
                yield name, node
            case ast.Import(aliases):
                yield aliases[0].asname or aliases[0].name, node
            case ast.ImportFrom(module, aliases, level=0):
                yield from ((each.name, ast.ImportFrom(module, [each], 0)) for each in aliases)


def plain(node: ast.stmt) -> ast.stmt:
    """Without annotations, which would only lengthen a repro.py."""
    for part in ast.walk(node):
        if isinstance(part, ast.FunctionDef):
            part.returns = None
        elif isinstance(part, ast.arg):
            part.annotation = None
    return node


def used_by(node: ast.stmt, definitions: dict[str, ast.stmt]) -> list[ast.stmt]:
    """The node and all that it needs, in the order of their files."""
    used = [node]
    for user in used:
        for part in ast.walk(user):
            needed = definitions.get(part.id) if isinstance(part, ast.Name) else None
            used += [needed] if needed is not None and needed not in used else []
    return [each for each in definitions.values() if each in used]


def ways_in(file: Path) -> Iterator[Way]:
    found = [*definitions_in(file.with_name("common.py")), *definitions_in(file)]
    definitions = {name: plain(node) for name, node in found}
    del definitions["torch"]  # every script imports it
    for name, node in definitions.items():
        match node:
            case ast.FunctionDef(decorator_list=[ast.Call(ast.Name("way"), _, keywords)]):
                settings = {str(each.arg): ast.literal_eval(each.value) for each in keywords}
                summary = ast.get_docstring(node) or ""
                node.decorator_list, node.body = [], node.body[1:]
                texts = [ast.unparse(each) for each in used_by(node, definitions)]
                imports = [text for text in texts if text.startswith(("import ", "from "))]
                rest = [text for text in texts if text not in imports]
                yield Way(name, summary, "\n".join(imports), "\n\n\n".join(rest), **settings)


def all_ways(device: str) -> list[Way]:
    files = sorted(Path(__file__).parent.glob("[!_]*.py"))
    return [way for file in files for way in ways_in(file) if way.device in ("", device)]
