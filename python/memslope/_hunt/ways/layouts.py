"""Ways to give a subject tensors of another layout or type."""

import torch

from .common import inputs, subject, total, way, with_grad


def as_sparse(
    layout: torch.layout, count: int, blocksize: tuple[int, int] | None = None
) -> list[torch.Tensor]:
    return [
        x.to_sparse(layout=layout, blocksize=blocksize) if place < count and x.dim() > 1 else x
        for place, x in enumerate(inputs())
    ]


@way()
def sparse_coo() -> None:
    """with its first input in the COO layout"""
    subject(*as_sparse(torch.sparse_coo, 1))


@way(needs="x2")
def all_sparse_coo() -> None:
    """with its inputs in the COO layout"""
    subject(*as_sparse(torch.sparse_coo, 9))


@way()
def sparse_csr() -> None:
    """with its first input in the CSR layout"""
    subject(*as_sparse(torch.sparse_csr, 1))


@way(needs="x2")
def all_sparse_csr() -> None:
    """with its inputs in the CSR layout"""
    subject(*as_sparse(torch.sparse_csr, 9))


@way()
def sparse_csc() -> None:
    """with its first input in the CSC layout"""
    subject(*as_sparse(torch.sparse_csc, 1))


@way(needs="x2")
def all_sparse_csc() -> None:
    """with its inputs in the CSC layout"""
    subject(*as_sparse(torch.sparse_csc, 9))


@way()
def sparse_bsr() -> None:
    """with its first input in the BSR layout"""
    subject(*as_sparse(torch.sparse_bsr, 1, (1, 1)))


@way(needs="x2")
def all_sparse_bsr() -> None:
    """with its inputs in the BSR layout"""
    subject(*as_sparse(torch.sparse_bsr, 9, (1, 1)))


@way()
def sparse_bsc() -> None:
    """with its first input in the BSC layout"""
    subject(*as_sparse(torch.sparse_bsc, 1, (1, 1)))


@way(needs="x2")
def all_sparse_bsc() -> None:
    """with its inputs in the BSC layout"""
    subject(*as_sparse(torch.sparse_bsc, 9, (1, 1)))


@way()
def sparse_backward() -> None:
    """with a sparse input and a backward pass"""
    total(subject(*with_grad(as_sparse(torch.sparse_coo, 1)))).backward()


@way()
def mkldnn() -> None:
    """with inputs in oneDNN's layout"""
    subject(*[x.to_mkldnn() if x.is_floating_point() else x for x in inputs()])


@way()
def quantized() -> None:
    """with a quantized input"""
    first, *others = inputs()
    subject(torch.quantize_per_tensor(first, 0.1, 0, torch.quint8), *others)


@way()
def nested() -> None:
    """with nested tensors"""
    subject(*[torch.nested.as_nested_tensor([x, x]) for x in inputs()])


@way(every=2)
def jagged() -> None:
    """with a jagged tensor"""
    first, *others = inputs()
    subject(torch.nested.nested_tensor([first, first[:1]], layout=torch.jagged), *others)


@way()
def masked() -> None:
    """with masked tensors and a backward pass"""
    tensors = [torch.masked.masked_tensor(x, x == x, x.is_floating_point()) for x in inputs()]
    total(subject(*tensors)).backward()


@way()
def complex_numbers() -> None:
    """with complex inputs"""
    subject(*[x.to(torch.cfloat).conj() if x.is_floating_point() else x for x in inputs()])


@way()
def meta() -> None:
    """on the meta device"""
    subject(*[x.to("meta") for x in inputs()])


@way()
def wrong_type() -> None:
    """with a list in place of its last input"""
    tensors = inputs()
    subject(*tensors[:-1], [tensors[-1], "wrong"])


@way()
def wrong_shape() -> None:
    """with a first input of another shape"""
    first, *others = with_grad(inputs())
    subject(first.new_ones(7, 1, 1, 1, 1, 3), *others)
