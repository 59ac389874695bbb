"""Ways to call a subject under a mode, or with a subclass."""

import functools
from typing import Any

import torch
from torch._subclasses import FakeTensorMode
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor
from torch.overrides import TorchFunctionMode
from torch.testing._internal.distributed.fake_pg import FakeStore
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils._python_dispatch import TorchDispatchMode

from .common import counter, inputs, subject, total, way, with_grad


@way()
def autocast() -> None:
    """under autocast"""
    tensors = with_grad(inputs())
    with torch.autocast(tensors[0].device.type):
        subject(*tensors)


@way()
def inference_mode() -> None:
    """in inference mode"""
    with torch.inference_mode():
        subject(*inputs())


class PassingDispatch(TorchDispatchMode):
    def __torch_dispatch__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        return function(*args, **kwargs or {})


@way()
def dispatch_mode() -> None:
    """under a dispatch mode"""
    with PassingDispatch():  # type: ignore[no-untyped-call]
        subject(*with_grad(inputs()))


class PassingFunction(TorchFunctionMode):
    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        return function(*args, **kwargs or {})


@way()
def function_mode() -> None:
    """under a function mode"""
    with PassingFunction():
        subject(*with_grad(inputs()))


class Subclass(torch.Tensor):
    pass


@way()
def subclass() -> None:
    """with a subclass of Tensor"""
    subject(*[x.as_subclass(Subclass) for x in with_grad(inputs())])


@way()
def wrapper_subclass() -> None:
    """with a subclass that wraps tensors"""
    subject(*with_grad([TwoTensor(x, x.clone()) for x in inputs()]))


@way()
def functionalized() -> None:
    """under functionalize"""
    torch.func.functionalize(subject)(*inputs())


@way(every=2)
def fake_tensors() -> None:
    """with fake tensors"""
    tensors = inputs()
    with FakeTensorMode(allow_non_fake_inputs=True) as mode:
        subject(*map(mode.from_tensor, tensors))


@way(every=4)
def profiled() -> None:
    """under the profiler"""
    with torch.profiler.profile(record_shapes=True, profile_memory=True) as profiler:
        subject(*inputs())
    profiler.events()


@way(every=20)
def profiled_with_stacks() -> None:
    """under the profiler, with Python's stacks"""
    with torch.profiler.profile(with_stack=True):
        subject(*inputs())


@functools.cache
def mesh(device: str) -> Any:
    if not torch.distributed.is_initialized():
        torch.distributed.init_process_group("fake", store=FakeStore(), rank=0, world_size=2)
    return init_device_mesh(device, (2,))


def distributed() -> list[torch.Tensor]:
    return [DTensor.from_local(x, mesh(x.device.type)) for x in with_grad(inputs())]


@way(every=2)
def dtensor() -> None:
    """with DTensors and a backward pass"""
    total(subject(*distributed())).backward()


@way(needs="scalar=")
def dtensor_new_scalar() -> None:
    """with DTensors, and a new scalar at each call"""
    subject(*distributed(), scalar=1 / next(counter))
