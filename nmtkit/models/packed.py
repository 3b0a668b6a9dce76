"""Training a Transformer on sequences laid end to end, with no padding, through the engine's attention.

Shapes: N tokens in all, D width, I heads × head width.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nmtkit import engine
from nmtkit.architectures import EncoderSettings, LlamaSettings
from nmtkit.models.transformer import Stack
from nmtkit.tensors.protocols import Ints

LONGEST = 512
"""Past this many tokens, a sequence's scores no longer fit the cache, and torch's attention is the faster."""
_BF16_STEP = 64  # torch compiles and keeps a bf16 kernel for every new number of tokens


def is_available() -> bool:
    if not engine.is_built():
        return False
    from nmtkit.engine import _native

    return _native.attention_is_available()


def suits(settings: EncoderSettings) -> bool:
    return settings.is_transformer and settings.positions != "relative" and not isinstance(settings, LlamaSettings)


class Packing(NamedTuple):
    offsets: Ints  # (sequences + 1,): where each starts
    positions: Tensor  # (N,)

    @classmethod
    def of(cls, real: Tensor) -> "Packing":
        """For the tokens where `real` (B, T) is true."""
        lengths = real.sum(1).numpy()
        if torch.is_autocast_enabled("cpu"):  # one more sequence, of padding, rounds the total up
            lengths = np.append(lengths, _BF16_STEP - lengths.sum() % _BF16_STEP)
        offsets = np.concatenate([[0], lengths.cumsum()])
        return cls(offsets, torch.from_numpy(np.arange(offsets[-1]) - offsets[:-1].repeat(lengths)))

    def pack(self, padded: Tensor, real: Tensor) -> Tensor:  # (B, T) -> (N,)
        values = padded[real]
        return functional.pad(values, (0, len(self.positions) - len(values)))


def _thirds(*tensors: Tensor) -> list[Any]:
    """Query, key and value, as views of (N, 3I), or of (N, I) and (source N, 2I)."""
    inner = sum(tensor.shape[1] for tensor in tensors) // 3
    arrays = [tensor.detach().numpy() for tensor in tensors]
    return [array[:, first : first + inner] for array in arrays for first in range(0, array.shape[1], inner)]


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, kernel: Any, *projections: Tensor) -> Tensor:
        ctx.kernel = kernel
        ctx.save_for_backward(*projections)
        inputs = _thirds(*projections)
        out = torch.empty(inputs[0].shape)
        kernel.forward(inputs, out.numpy())
        return out

    @staticmethod
    def backward(ctx: Any, out_grad: Tensor) -> tuple[Tensor | None, ...]:
        grads = [torch.empty_like(projection) for projection in ctx.saved_tensors]
        ctx.kernel.backward(_thirds(*ctx.saved_tensors), out_grad.contiguous().numpy(), _thirds(*grads))
        return None, *grads


def run_stack(stack: Stack, x: Tensor, own: Packing, causal: bool, memory: tuple[Tensor, Packing] | None) -> Tensor:
    """What `Stack.run` computes, for embeddings x (N, E). `memory` is the encoder's output."""
    from nmtkit.engine import _native

    kernel, heads = _native.PackedAttention, stack.settings.heads
    rotations = None if stack.rotary is None else stack.rotary.table.numpy()
    within = kernel(own.offsets, own.offsets, heads, causal, rotations)
    x = stack.enter(x, own.positions)
    for layer in stack.each_layer():
        if layer.attention is not None:
            x = layer.attention.leave(x, _Attention.apply(within, layer.attention.enter(x).float()))
        if layer.ssru is not None:
            x = layer.ssru(x, own.positions)
        if layer.cross is not None and memory is not None:
            across = kernel(own.offsets, memory[1].offsets, heads, False, None)
            query, keys_and_values = layer.cross.enter(x).float(), layer.cross.memory(memory[0]).float()
            x = layer.cross.leave(x, _Attention.apply(across, query, keys_and_values))
        x = layer.ffn(x)
    return stack.norm(x)
