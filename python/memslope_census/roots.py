"""Where a census starts: the user's variables, the libraries', and what no name reaches."""

import atexit
import gc
import sys
import types
from collections import Counter, defaultdict
from itertools import chain
from typing import Any

from . import arrays
from .scales import module_of, name_of
from .walk import Walk, file_of, is_users


def running_frames(own: types.FrameType) -> list[types.FrameType]:
    """The user's first, then the main thread's, then callers: their names stay the same."""
    stacks = []
    for innermost in reversed(sys._current_frames().values()):
        stack = [innermost]
        while stack[-1].f_back is not None:
            stack.append(stack[-1].f_back)
        # Beneath `own` lie the census and the line that starts it.
        stacks.append(stack[stack.index(own) + 2 :][::-1] if own in stack else stack[::-1])
    stacks.sort(key=lambda stack: any(each.f_code.co_name == "_bootstrap" for each in stack[:1]))
    return sorted(chain.from_iterable(stacks), key=lambda frame: not is_users(frame.f_globals))


def is_alias_in_ipython(name: object) -> bool:
    """`_oh` is `Out`, and `_`, `___` and `_7` are results that it holds."""
    return name == "_oh" or not str(name).strip("_0123456789")


def add_namespace(walk: Walk, name: str, namespace: dict[str, object]) -> None:
    place = walk.top.child(name)
    place.file = file_of(namespace)
    if "_oh" in namespace and "Out" in namespace:
        namespace = {key: value for key, value in namespace.items() if not is_alias_in_ipython(key)}
    walk.add_variables(place, namespace.items())


def add_users_variables(walk: Walk, own: types.FrameType) -> None:
    frames = running_frames(own)
    walk.claim(frames)
    for name in sorted(walk.users_modules, key=lambda name: name != "__main__"):
        add_namespace(walk, name, walk.modules[name])
    walk.drain()
    for frame in frames:
        if walk.claim([frame.f_globals]):  # as runpy and exec make them
            add_namespace(walk, str(frame.f_globals.get("__name__", "exec")), frame.f_globals)
        if frame.f_locals is not frame.f_globals:
            code = frame.f_code
            place = walk.top.child(f"{getattr(code, 'co_qualname', code.co_name)}()")
            place.file = code.co_filename
            walk.add_variables(place, frame.f_locals.items())
        walk.drain()
    walk.follow_graphs()


def add_child_processes(walk: Walk) -> None:
    """multiprocessing keeps them until they end, and a job with many gets few deep censuses."""
    if namespace := walk.modules.get("multiprocessing.process"):
        place = walk.top.child("multiprocessing.process")
        walk.add(place, "._children", [namespace.get("_children")])
        walk.follow_graphs()


def add_library_classes(walk: Walk) -> None:
    walk.drain()
    while walk.library_classes or walk.library_code:
        classes, walk.library_classes = walk.library_classes, []
        for kind in classes:
            place = walk.top.child(module_of(kind), "library").child(f".{kind.__qualname__}")
            walk.add_library_variables(place, vars(kind))
        walk.drain()
        # A class's own table has been gone through.
        parts = walk.claim(gc.get_referents(*classes))
        walk.library_code += gc.get_referents(*(each for each in parts if type(each) is tuple))
        walk.add_library_code()
        walk.drain()
    walk.follow_graphs()


def add_libraries(walk: Walk) -> None:
    for name, namespace in walk.modules.items():
        if name not in walk.users_modules and not name.startswith(str(__package__)):
            place = walk.top.child(name, "library")
            place.file = file_of(namespace)
            walk.add_library_variables(place, namespace)
    add_library_classes(walk)


def held_from_outside(objects: list[object]) -> list[Any]:
    """Those with more references than they have to each other, as the collector would find."""
    among = Counter(map(id, gc.get_referents(*objects)))
    objects.append([])  # nothing holds this one, so its count is that of the census's own
    counts = list(map(sys.getrefcount, objects))
    objects.pop()
    ours = counts.pop()
    return [
        each for each, count in zip(objects, counts, strict=True) if count - ours > among[id(each)]
    ]


def add_exit_handlers(walk: Walk, candidates: list[object]) -> None:
    """atexit does not show what it keeps, but that loses a reference when it lets go."""
    place = walk.top.child("atexit", "library").child(".register()")
    place.length += atexit._ncallbacks()
    before = list(map(sys.getrefcount, candidates))
    atexit._clear()
    after = list(map(sys.getrefcount, candidates))
    counts = zip(candidates, before, after, strict=True)
    walk.add(place, "[*]", [each for each, was, now in counts if now < was])
    walk.drain()


def add_unreached(walk: Walk, everything: list[object]) -> None:
    """What the interpreter's stack or C++ code holds, and then what waits for the collector."""
    walk.claim(walk.bases)
    rest = [each for each in everything if id(each) not in walk.seen]
    everything.clear()
    add_exit_handlers(walk, rest)
    unnamed = walk.top.child("(unnamed)", "unnamed")
    by_place = defaultdict(list)
    for each in walk.claim(held_from_outside(rest)):
        place = unnamed.child(name_of(type(each)))
        place.count += 1
        if issubclass(type(each), arrays.Tensor) and arrays.owns_its_graph(each):
            place = place.child("(graph)", "graph")
        by_place[place].append(each)
    walk.queue += by_place.items()
    add_library_classes(walk)
    walk.add(walk.top.child("(garbage)", "garbage"), "", rest)
    walk.follow_graphs()
