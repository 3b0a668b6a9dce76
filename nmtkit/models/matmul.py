"""Matrix products that training can switch to 16-bit integers, on CPUs where those beat floats.

Each row and column has a scale of its own, which leaves about twelve good bits; bf16 has eight.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn

from nmtkit import engine

_in_int16 = ContextVar("in_int16", default=False)


def int16_is_available() -> bool:
    if not engine.is_built():
        return False
    from nmtkit.engine import _native

    return _native.int16_is_available()


@contextmanager
def int16_matmuls(enabled: bool = True) -> Iterator[None]:
    token = _in_int16.set(enabled)
    try:
        yield
    finally:
        _in_int16.reset(token)


def matmul(a: Tensor, b: Tensor, add_to: Tensor | None = None) -> Tensor:
    """a (M, K) @ b (K, N), added in place to `add_to` if that is given. It records no gradient."""
    if _in_int16.get():
        return _int16_matmul(a, b, add_to)
    if add_to is None:
        return a @ b
    return add_to.addmm_(a, b) if a.dtype == add_to.dtype else add_to.add_(a @ b)


def batched_matmul(a: Tensor, b: Tensor) -> Tensor:
    """The same for stacks: (B, M, K) @ (B, K, N)."""
    if not _in_int16.get():
        return a @ b
    return torch.stack([_int16_matmul(left, right) for left, right in zip(a, b, strict=True)])


def _int16_matmul(a: Tensor, b: Tensor, add_to: Tensor | None = None) -> Tensor:
    from nmtkit.engine import _native

    out = a.new_empty(a.shape[0], b.shape[1]) if add_to is None else add_to
    left, right = (x.detach() if 1 in x.stride() else x.detach().contiguous() for x in (a, b))
    _native.int16_matmul(left.numpy(), right.numpy(), out.numpy(), add_to is not None, torch.get_num_threads())
    return out


class _Int16Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _int16_matmul(x, weight.T)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        x, weight = ctx.saved_tensors
        return _int16_matmul(grad, weight), _int16_matmul(grad.T, x)


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        if not _in_int16.get():
            return super().forward(x)
        y = _Int16Linear.apply(x.flatten(0, -2), self.weight).view(*x.shape[:-1], -1)
        return y if self.bias is None else y + self.bias
