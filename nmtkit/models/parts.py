"""Small parts that every network uses. Shapes: B batch, S source, T target, D width."""

from contextvars import ContextVar
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from nmtkit.architectures import EncoderSettings
from nmtkit.inputs import limits
from nmtkit.tensors import positions

Tensors = dict[str, Tensor]

_MASK_POOL = 1 << 22

dropout_generator: ContextVar[torch.Generator | None] = ContextVar("dropout_generator", default=None)
"""Threads that train side by side each set their own, as they would draw from torch's in no fixed order."""


class Loss(NamedTuple):
    """Sums over a batch's target tokens or labels."""

    objective: Tensor
    nll: Tensor


class Memory(NamedTuple):
    """What an encoder hands to a decoder."""

    states: Tensor  # (B, S, D)
    mask: Tensor  # (B, S), true at real tokens
    final: Tensor | None = None  # (B, layers, D): the last states of a recurrent encoder

    def mean(self) -> Tensor:  # (B, D)
        mask = self.mask[..., None]
        return (self.states * mask).sum(1) / mask.sum(1)

    def maximum(self) -> Tensor:  # (B, D)
        return self.states.masked_fill(~self.mask[..., None], -torch.inf).amax(1)


class DecoderNetwork(nn.Module):
    """Writes the target side. The same `forward` serves teacher forcing and single steps.

    `context` has one entry per source. `cache` has one per row, and a source's rows are adjacent,
    so (B * beams, 1, D) queries reshape to (B, beams, D) and share the source's context.
    A decoder leaves its weights over the source in `context["attention"]`, if that key is present.
    """

    def read(self, memory: Memory | None) -> Tensors:
        """The context."""
        raise NotImplementedError

    def new_cache(self, context: Tensors, rows: int) -> Tensors:
        raise NotImplementedError

    def reserve(self, cache: Tensors, length: int) -> None:
        """Make room for `length` steps, in a cache that grows."""


@cache
def _mask_pool(rate: float, dtype: torch.dtype) -> Tensor:
    draws = torch.rand(_MASK_POOL, generator=torch.Generator().manual_seed(0))
    return ((draws >= rate) / (1 - rate)).to(dtype)


class Dropout(nn.Module):
    """On a CPU, drawing a mask costs more than the layer it follows, so we slice a ready one."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        if self.training and self.rate and x.is_cpu:
            return x * self._mask(x) if residual is None else torch.addcmul(residual, x, self._mask(x))
        x = functional.dropout(x, self.rate, self.training)
        return x if residual is None else residual + x

    def _mask(self, x: Tensor) -> Tensor:
        generator = dropout_generator.get()
        if 2 * x.numel() > _MASK_POOL:
            return torch.empty_like(x).bernoulli_(1 - self.rate, generator=generator).div_(1 - self.rate)
        start = int(torch.randint(_MASK_POOL - x.numel(), (), generator=generator))
        return _mask_pool(self.rate, x.dtype)[start : start + x.numel()].view(x.shape)


class Embedding(nn.Module):
    def __init__(self, size: int, settings: EncoderSettings) -> None:
        super().__init__()
        width = settings.embedding_size
        self.scale = width**0.5 if settings.scale_embedding else 1.0
        self.weight = nn.Parameter(torch.randn(size, width) / self.scale)
        self.sparse = False
        """Whether the gradient lists only the rows that were read."""

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.embedding(tokens, self.weight, sparse=self.sparse) * self.scale


class Sinusoids(nn.Module):
    table: Tensor

    def __init__(self, width: int, tensor2tensor: bool = False, rotary: EncoderSettings | None = None) -> None:
        """With `rotary`, it has the angles of that network's heads."""
        super().__init__()
        length = 0 if torch.get_default_device().type == "meta" else limits.SEQUENCE_TOKENS
        table = positions.rotations(length, rotary) if rotary else positions.sinusoids(length, width, tensor2tensor)
        self.register_buffer("table", torch.from_numpy(table), persistent=False)

    def forward(self, at: Tensor) -> Tensor:  # (T,) -> (T, width)
        return self.table[at]


def build_norm(settings: EncoderSettings) -> nn.Module:
    kind = nn.LayerNorm if settings.norm == "layer" else nn.RMSNorm
    return kind(settings.width, eps=settings.norm_epsilon)


def resize(width: int, wanted: int) -> nn.Module:
    return nn.Identity() if width == wanted else nn.Linear(width, wanted, bias=False)


def positions_of(x: Tensor, cache: Tensors | None = None) -> Tensor:
    """The positions (T,) of x (B, T, D): from 0, or from the step that the cache has reached."""
    if cache is None:
        return torch.arange(x.shape[1], device=x.device)
    current = cache["position"][:1].clone()
    cache["position"] += 1
    return current


def reverse_within(x: Tensor, lengths: Tensor) -> Tensor:
    """Reverse the first `lengths` (B,) steps of x (B, T, ...), and leave the rest in place."""
    steps = torch.arange(x.shape[1], device=x.device)
    index = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
    starts = x.shape[1] * torch.arange(len(x), device=x.device)[:, None]
    return x.flatten(0, 1).index_select(0, (starts + index).flatten()).view_as(x)
