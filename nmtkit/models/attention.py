"""Single-head attention over the source, for the recurrent and convolutional decoders."""

import torch
from torch import Tensor, nn

from nmtkit.models.parts import Memory, Tensors

_ADDITIVE_WIDTH = 64  # scoring builds a (B, T, S, this) tensor, so it is kept narrow


class SourceAttention(nn.Module):
    def __init__(self, width: int, additive: bool) -> None:
        super().__init__()
        inner = min(width, _ADDITIVE_WIDTH) if additive else width
        self.key = nn.Linear(width, inner, bias=False)
        self.query = nn.Linear(width, inner) if additive else nn.Identity()
        self.score = nn.Linear(inner, 1, bias=False) if additive else None

    def read(self, memory: Memory) -> Tensors:
        return {"mask": memory.mask, "keys": self.key(memory.states), "values": memory.states}

    def forward(self, x: Tensor, context: Tensors) -> Tensor:  # (rows, T, D) -> the same
        keys = context["keys"]  # (B, S, inner)
        queries = self.query(x).reshape(len(keys), -1, keys.shape[-1])  # (B, T or beams, inner)
        if self.score is None:
            scores = queries @ keys.mT * keys.shape[-1] ** -0.5
        else:
            scores = self.score(torch.tanh(queries[:, :, None] + keys[:, None])).squeeze(-1)
        weights = scores.masked_fill(~context["mask"][:, None], -torch.inf).softmax(-1)
        if "attention" in context:
            context["attention"] = weights
        return (weights @ context["values"]).view(x.shape)
