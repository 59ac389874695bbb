"""Ways to compile, trace or export a subject. They are slow, so most take only some subjects."""

import functools
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx

from .common import inputs, subject, total, way, with_grad


@functools.cache
def compiled_once(function: Any) -> Any:
    torch.compiler.reset()
    return torch.compile(function, backend="aot_eager")


@way(every=5)
def compiled() -> None:
    """compiled, with a backward pass"""
    total(compiled_once(subject)(*with_grad(inputs()))).backward()


def with_graph_break(*tensors: torch.Tensor) -> Any:
    output = subject(*tensors)
    torch._dynamo.graph_break()
    return output, [x + 1 for x in tensors]


@way(every=5, needs="x2")
def failing_guards() -> None:
    """compiled with a graph break, and called so that its guards fail"""
    function, tensors = compiled_once(with_graph_break), inputs()
    function(*tensors)
    with torch.no_grad():
        function(*tensors)
    function(*[tensors[0]] * len(tensors))
    function(*tensors)


@way(every=80)
def compiled_anew() -> None:
    """compiled again at each call"""
    torch.compiler.reset()
    torch.compile(subject, backend="aot_eager")(*with_grad(inputs()))


class Wrapper(torch.nn.Module):
    def forward(self, *tensors: torch.Tensor) -> Any:
        return subject(*tensors)


@way(every=40)
def exported() -> None:
    """exported at each call"""
    torch.export.export(Wrapper(), tuple(inputs()), strict=False)


@way(every=10)
def fx_traced() -> None:
    """traced by make_fx at each call"""
    make_fx(lambda tensors: subject(*tensors))(inputs())


@way(every=10)
def jit_traced() -> None:
    """traced by torch.jit at each call"""
    torch.jit.trace(subject, inputs(), check_trace=False)


@functools.cache
def traced_once() -> Any:
    return torch.jit.trace(subject, inputs(), check_trace=False)


@way(every=2)
def torchscript() -> None:
    """traced once by torch.jit, and run with a backward pass"""
    total(traced_once()(*with_grad(inputs()))).backward()
