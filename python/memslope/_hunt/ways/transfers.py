"""Ways to hand a subject's result to a file, another library or another device."""

import contextlib
import copy
import io

import torch
from torch.utils.dlpack import from_dlpack

from .common import inputs, subject, tensors_in, way


@way()
def saved_and_loaded() -> None:
    """with its result saved and loaded"""
    file = io.BytesIO()
    torch.save(tensors_in(subject(*inputs())), file)
    torch.load(io.BytesIO(file.getvalue()), weights_only=True)


@way()
def deep_copied() -> None:
    """with its result copied by deepcopy"""
    copy.deepcopy([x.detach() for x in tensors_in(subject(*inputs()))])


@way()
def through_numpy() -> None:
    """with its result passed through NumPy"""
    subject(*[torch.from_numpy(x.cpu().numpy()).to(x.device) for x in inputs()]).numpy(force=True)


@way()
def through_dlpack() -> None:
    """with its inputs and its result passed through DLPack"""
    tensors_in(subject(*map(from_dlpack, inputs())))[0].detach().__dlpack__()


@way(every=20)
def handed_over_in_each_dtype() -> None:
    """with its result handed to DLPack, NumPy and a list in each dtype"""
    output = tensors_in(subject(*inputs()))[0].detach().flatten()
    for dtype in [each for each in vars(torch).values() if isinstance(each, torch.dtype)]:
        for hand_over in (from_dlpack, torch.Tensor.numpy, torch.Tensor.tolist):
            with contextlib.suppress(Exception):
                hand_over(output.repeat(4).view(dtype))


@way(every=10)
def shared_memory() -> None:
    """with its inputs in shared memory"""
    subject(*[x.share_memory_() for x in inputs()])


@way(device="cuda")
def pinned() -> None:
    """with its inputs passed through pinned memory"""
    subject(*[x.cpu().pin_memory().cuda(non_blocking=True) for x in inputs()])
