"""The examples in torch's docstrings."""

import ast
import builtins
import contextlib
import inspect
import re
import sys
import textwrap
import types
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import torch

from . import IsWanted, Subject

# These reach a network, start processes, or are not PyTorch's API.
LEFT_OUT_MODULES = re.compile(
    r"torch\.(distributed|hub|multiprocessing|testing|onnx|_inductor|_vendor"
    r"|utils\.(tensorboard|benchmark|cpp_extension|model_zoo))\b|.*__main__"
)
# So do these, or they name a file outside the scratch folder.
LEFT_OUT_CODE = re.compile(r"://|\bhub\b|\bdist(ributed)?\.|\brpc\b|multiprocessing|'(/|~|\.\./)")
# These put a new operator or class into one of PyTorch's tables.
REGISTERS = re.compile(
    r"\blibrary\.|\b(Library|custom_op|triton_op)\(|\bregister_\w*(class|node|constant)\b"
)
PROMPTED = re.compile(r"^ *>>>.*(?:\n *(?:>>>|\.\.\.(?= |$)).*)*", re.MULTILINE)
INDENTED = re.compile(r"^( *)\S.*::(?: python)?\n((?:\n|\1 +.*\n?)+)", re.MULTILINE)

# What examples use without saying so.
MODEL = "torch.nn.Linear(4, 4)"
USUAL_NAMES = {
    "F": "import torch.nn.functional as F",
    "np": "import numpy as np",
    "optimizer": f"optimizer = torch.optim.SGD({MODEL}.parameters(), lr=0.1)",
    **{name: f"{name} = {MODEL}" for name in ("model", "module", "net")},
    **{name: f"{name} = torch.rand(4, 4)" for name in ("x", "input")},
}
# Inductor would start a C++ compiler, and take many seconds for each example.
QUICK_COMPILE = (
    "import functools\ntorch.compile = functools.partial(torch.compile, backend='aot_eager')"
)


def documented_modules() -> list[types.ModuleType]:
    folder = Path(torch.__file__).parent
    for file in sorted(folder.rglob("*.py")):
        name = ".".join(file.relative_to(folder.parent).with_suffix("").parts)
        if not LEFT_OUT_MODULES.match(name) and re.search(rb">>>|Examples?:", file.read_bytes()):
            with contextlib.suppress(Exception):
                import_module(name.removesuffix(".__init__"))
    names = [name for name in sys.modules if name.partition(".")[0] == "torch"]
    # An object goes by its most public name.
    names.sort(key=lambda name: ("._" in name, name.count("."), name))
    return [sys.modules[name] for name in names if not LEFT_OUT_MODULES.match(name)]


def documented_objects() -> Iterator[tuple[str, object, types.ModuleType]]:
    for module in documented_modules():
        yield module.__name__, module, module
        for name, value in sorted(vars(module).items()):
            # The old tensor types, such as FloatTensor, repeat Tensor's methods.
            is_class = issubclass(type(value), type) and type(value).__name__ != "tensortype"
            if not is_class and type(value) not in (types.FunctionType, types.BuiltinFunctionType):
                continue
            home = str(value.__module__)
            if not home.startswith("torch") or LEFT_OUT_MODULES.match(home):
                continue
            yield f"{module.__name__}.{name}", value, sys.modules.get(home, module)
            for owner in value.__mro__ if value is torch.Tensor else [value] * is_class:
                for member, method in vars(owner).items():
                    if inspect.isroutine(method) or inspect.isdatadescriptor(method):
                        yield (
                            f"{module.__name__}.{name}.{member}",
                            method,
                            sys.modules.get(home, module),
                        )


def statements_in(docstring: str) -> list[ast.stmt]:
    blocks = [re.sub(r"(?m)^ *(>>>|\.\.\.) ?", "", lines) for lines in PROMPTED.findall(docstring)]
    blocks = blocks or [block for _, block in INDENTED.findall(docstring)]
    statements = []
    for block in blocks:
        with contextlib.suppress(SyntaxError, ValueError):
            statements += ast.parse(textwrap.dedent(block)).body
    return statements


def definition_of(name: str, home: types.ModuleType) -> str:
    if name in USUAL_NAMES:
        return USUAL_NAMES[name]
    for module in [] if hasattr(builtins, name) else [home, torch, torch.nn]:
        if inspect.ismodule(value := vars(module).get(name)):
            return f"import {value.__name__}" + f" as {name}" * (value.__name__ != name)
        if name in vars(module):
            return f"from {module.__name__} import {name}"
    return ""


def source_of(statements: list[ast.stmt], home: types.ModuleType) -> str:
    function = ast.parse("def subject(): pass").body[0]
    vars(function)["body"] = statements
    text = ast.unparse(function)
    code = compile(text, "example", "exec").co_consts[0]
    used = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
    missing = sorted(used - {"torch", *parameters, *code.co_varnames, *code.co_cellvars})
    set_up = [definition_of(name, home) for name in missing]
    set_up += [QUICK_COMPILE] if re.search(r"torch\.compile\b", text) else []
    return "\n".join([*filter(None, set_up), "\n\ndef inputs():\n    return []\n\n", text]).strip()


def subjects(_device: str, is_wanted: IsWanted) -> Iterator[Subject]:
    """An example runs as it is written, on whichever device it names."""
    seen = set()
    for name, value, home in documented_objects():
        docstring = value.__doc__
        if not isinstance(docstring, str) or docstring in seen:
            continue
        seen.add(docstring)
        name = f"docs:{name.removeprefix('torch.')}"
        statements = statements_in(docstring) if is_wanted(name) else []
        code = ast.unparse(ast.Module(statements, []))
        if "(" not in code or LEFT_OUT_CODE.search(code):
            continue
        try:
            registers = bool(REGISTERS.search(code))
            yield Subject(name, "example", source_of(statements, home), registers=registers)
        except SyntaxError as error:
            yield Subject(name, "example", error=repr(error))
