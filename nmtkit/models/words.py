"""What a classifier knows of words: their vectors, and how alike any two are."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from nmtkit.tensors.protocols import Specials

LIKENESSES = 3

_STEM_LETTERS = 4
_COMMON_WORDS = 10_000  # a vocabulary starts with them
_SPREAD = 0.7  # of a whitened feature


class WordFacts(nn.Module):
    """Facts fixed before training, from the words' spellings and their first vectors."""

    stems: Tensor
    meanings: Tensor
    centre: Tensor
    whitening: Tensor

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.register_buffer("stems", torch.arange(size, dtype=torch.float32))
        self.register_buffer("meanings", torch.zeros(size, width))
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("whitening", torch.eye(width))

    @torch.no_grad()
    def fit(self, words: Sequence[str], vectors: Tensor) -> None:
        # GloVe puts dog as near to cat as to dogs. Their spelling tells them apart.
        numbers: dict[str, int] = {}
        stems = [numbers.setdefault(word[:_STEM_LETTERS], len(numbers)) for word in words]
        self.stems.copy_(torch.tensor(stems))
        common = vectors[:_COMMON_WORDS]
        self.centre.copy_(common.mean(0))
        self.meanings.copy_(functional.normalize(vectors - self.centre, dim=1))
        variances, axes = torch.linalg.eigh(torch.cov(common.T).reshape(self.whitening.shape))
        floor = 0.05 * variances.mean() + 1e-12  # few words leave some directions empty
        self.whitening.copy_(_SPREAD * axes * variances.clamp_min(floor).rsqrt())

    def whiten(self, vectors: Tensor) -> Tensor:
        """Uncorrelated features of one size, whatever the vectors' scale."""
        return (vectors - self.centre) @ self.whitening

    def likeness(self, a: Tensor, b: Tensor) -> Tensor:
        """For ids (B, A) and (B, B'): same word, same stem, and cosine, as (B, A, B', LIKENESSES)."""
        same = [x[:, :, None] == y[:, None] for x, y in ((a, b), (self.stems[a], self.stems[b]))]
        cosines = (self.meanings[a] @ self.meanings[b].mT).float()
        are_words = (a > Specials.eos)[:, :, None] & (b > Specials.eos)[:, None]
        return torch.stack([*same, cosines], dim=-1) * are_words[..., None]
