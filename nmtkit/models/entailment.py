"""Classifiers that align the words of two texts. Given one text, they align it with itself."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from nmtkit.architectures import ClassifierSettings, Sizes
from nmtkit.models.classifiers import TextClassifier, compared, perceptron, pooled
from nmtkit.models.matmul import Linear
from nmtkit.models.parts import Dropout, Memory
from nmtkit.models.sequence import build_encoder


def align(scores: Tensor, a: Memory, b: Memory) -> tuple[Tensor, Tensor]:
    """From scores (B, A, B'), what each word of a finds in b, and each word of b in a."""
    in_b = scores.masked_fill(~b.mask[:, None], -torch.inf).softmax(-1) @ b.states
    in_a = scores.mT.masked_fill(~a.mask[:, None], -torch.inf).softmax(-1) @ a.states
    return in_b, in_a


class DecomposableAttention(TextClassifier):
    """Attend, compare, aggregate (Parikh et al. 2016)."""

    def __init__(self, settings: ClassifierSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        width, dropout = settings.width, settings.dropout
        self.project = Linear(self.reading.embedding_size, width, bias=False)
        self.attend = perceptron(width, width, width, dropout)
        self.compare = perceptron(2 * width, width, width, dropout)
        self.aggregate = perceptron(2 * width, width, sizes.target, dropout)

    def judge(self, texts: list[Memory], likeness: Tensor) -> Tensor:
        a, b = (Memory(self.project(text.states), text.mask) for text in (texts[0], texts[-1]))
        scores = self.attend(a.states) @ self.attend(b.states).mT * self.settings.width**-0.25
        sums = [
            (self.compare(torch.cat([text.states, found], dim=-1)).relu() * text.mask[..., None]).sum(1)
            for text, found in zip((a, b), align(scores, a, b), strict=True)
        ]
        return self.aggregate(torch.cat(sums, dim=-1))


class Esim(TextClassifier):
    """Encode, align, compare, encode again and pool (Chen et al. 2017)."""

    def __init__(self, settings: ClassifierSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        width = settings.width
        self.encoder = build_encoder(self.reading)
        self.project = nn.Sequential(Dropout(settings.dropout), Linear(4 * width, width), nn.ReLU())
        self.composer = build_encoder(replace(settings, embedding=width))
        self.head = perceptron(4 * width, width, sizes.target, settings.dropout)
        # Like words align from the first update, which a small corpus would be slow to teach.
        self.attraction = nn.Parameter(torch.tensor([0.0, 3.0, 5.0]))

    def judge(self, texts: list[Memory], likeness: Tensor) -> Tensor:
        encoded = [self.encoder(text.states, text.mask) for text in texts]
        a, b = encoded[0], encoded[-1]
        scores = a.states @ b.states.mT + (likeness * self.attraction).sum(-1)
        vectors = [
            pooled(self.composer(self.project(compared(text.states, found)), text.mask))
            for text, found in zip((a, b), align(scores, a, b), strict=True)
        ]
        return self.head(torch.cat(vectors, dim=-1))
