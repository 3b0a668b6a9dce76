"""The simpler simple recurrent unit (Kim et al. 2019), which takes the place of a decoder's self-attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nmtkit.architectures import EncoderSettings
from nmtkit.models.matmul import Linear
from nmtkit.models.parts import Dropout, build_norm


class Ssru(nn.Module):
    """cell = forget * cell + (1 - forget) * input. The gate reads only x, so a whole target takes two products."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.pre_norm = settings.pre_norm
        self.norm = build_norm(settings)
        self.input = Linear(settings.width, settings.width, bias=False)
        self.forget = Linear(settings.width, settings.width, settings.bias)
        self.dropout = Dropout(settings.dropout)

    def forward(self, x: Tensor, at: Tensor, past: Tensor | None = None) -> Tensor:
        """x is (B, T, D), or packed (T, D), with positions `at` (T,). `past`, when decoding, is the cell: (B, 1, D)."""
        entering = self.norm(x) if self.pre_norm else x
        forget = self.forget(entering).float().sigmoid()
        added = (1 - forget) * self.input(entering)
        if past is None:
            cells = _scan(forget * (at > 0)[:, None], added, int(at.max()) + 1)
        else:
            cells = past.copy_(torch.addcmul(added, forget, past))
        x = self.dropout(cells.relu().to(x.dtype), residual=x)
        return x if self.pre_norm else self.norm(x)


def _scan(kept: Tensor, added: Tensor, longest: int) -> Tensor:
    """cells[t] = kept[t] * cells[t - 1] + added[t], over (..., T, D). Each round doubles the past that a cell holds."""
    reach = 1
    while reach < longest:
        added = torch.addcmul(added, kept, _delayed(added, reach))
        kept = kept * _delayed(kept, reach)
        reach *= 2
    return added


def _delayed(x: Tensor, steps: int) -> Tensor:
    return functional.pad(x, (0, 0, steps, -steps))
