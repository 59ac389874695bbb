"""Ways to differentiate a subject."""

from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils.checkpoint import checkpoint

from .common import inputs, subject, tensors_in, total, way, with_grad


@way(kinds=("operator", "module", "optimizer", "sample", "error", "example"))
def plain() -> None:
    """as it is"""
    subject(*inputs())


@way(kinds=("operator", "module", "sample"))
def backward() -> None:
    """with a backward pass"""
    total(subject(*with_grad(inputs()))).backward()


@way()
def no_backward() -> None:
    """recording a graph that is never used"""
    subject(*with_grad(inputs()))


@way()
def twice_differentiated() -> None:
    """differentiated twice"""
    tensors = with_grad(inputs())
    total(torch.autograd.grad(total(subject(*tensors)), tensors[0], create_graph=True)).backward()


@way()
def forward_mode() -> None:
    """in forward-mode differentiation"""
    with forward_ad.dual_level():
        first, *others = with_grad(inputs())
        subject(forward_ad.make_dual(first, torch.ones_like(first)), *others)


@way()
def saved_tensor_hooks() -> None:
    """with hooks on its saved tensors, and no backward pass"""
    with torch.autograd.graph.saved_tensors_hooks(torch.Tensor.detach, lambda saved: saved):
        subject(*with_grad(inputs()))


@way()
def save_on_cpu() -> None:
    """under save_on_cpu, with no backward pass"""
    with torch.autograd.graph.save_on_cpu():
        subject(*with_grad(inputs()))


@way()
def gradient_hooks() -> None:
    """with hooks on its output and its node"""
    output = tensors_in(subject(*with_grad(inputs())))[0]
    output.retain_grad()
    output.register_hook(torch.clone)
    node: Any = output.grad_fn
    node.register_prehook(lambda gradients: gradients)
    node.register_hook(lambda gradients, _: gradients)
    total(output).backward()


@way()
def failing_backward() -> None:
    """with a backward pass that raises"""
    tensors = with_grad(inputs())
    tensors[0].register_hook(lambda gradient: gradient.view(-2))
    total(subject(*tensors)).backward()


@way(every=4)
def anomaly_detection() -> None:
    """under anomaly detection"""
    with torch.autograd.set_detect_anomaly(True):
        total(subject(*with_grad(inputs()))).backward()


@way()
def checkpointed() -> None:
    """in a checkpoint"""
    total(checkpoint(subject, *with_grad(inputs()), use_reentrant=False)).backward()


@way()
def reentrant_checkpoint() -> None:
    """in a reentrant checkpoint"""
    total(checkpoint(subject, *with_grad(inputs()), use_reentrant=True)).backward()


class Custom(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        outputs = tensors_in(subject(*tensors))
        context.count = len(tensors)
        context.save_for_backward(*tensors, *outputs)
        return tuple(outputs)

    @staticmethod
    def backward(context: Any, *_: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(map(torch.ones_like, context.saved_tensors[: context.count]))


@way()
def custom_function() -> None:
    """inside a custom Function"""
    total(Custom.apply(*with_grad(inputs()))).backward()


@way()
def checkpointed_function() -> None:
    """inside a custom Function, in a checkpoint"""
    total(checkpoint(Custom.apply, *with_grad(inputs()), use_reentrant=False)).backward()


def in_a_list(value: Any) -> Any:
    return [value]


class WithSetUp(torch.autograd.Function):
    @staticmethod
    def forward(*tensors: torch.Tensor) -> Any:
        return subject(*tensors)

    @staticmethod
    def setup_context(_context: Any, _inputs: Any, output: Any) -> Any:
        return in_a_list(output)


@way(every=4)
def ignored_results() -> None:
    """with callbacks whose results PyTorch ignores"""
    tensors = with_grad(inputs())
    with torch.autograd.graph.register_multi_grad_hook(tensors[:1], in_a_list):
        total(subject(*tensors)).backward()
    WithSetUp.apply(*tensors)


@way()
def vmap() -> None:
    """under vmap"""
    torch.func.vmap(subject, randomness="same")(*[torch.stack([x, x]) for x in inputs()])


@way()
def vjp() -> None:
    """under torch.func.vjp"""
    first, *others = inputs()
    output, pull_back, *_ = torch.func.vjp(lambda x: subject(x, *others), first)
    pull_back(output)


@way()
def jvp() -> None:
    """under torch.func.jvp"""
    first, *others = inputs()
    torch.func.jvp(lambda x: subject(x, *others), (first,), (first,))
