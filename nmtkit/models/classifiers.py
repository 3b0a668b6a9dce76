"""What all classifiers share, and the one that pools each text into a vector."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nmtkit.architectures import ClassifierSettings, Sizes
from nmtkit.errors import UsageError
from nmtkit.models.parts import Dropout, Embedding, Loss, Memory, Tensors
from nmtkit.models.products import Linear
from nmtkit.models.sequence import build_encoder
from nmtkit.protocols import Specials

_WORD_DROPOUT = 0.03  # teaches the model what to do with words that it does not know


def perceptron(inputs: int, width: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        Dropout(dropout),
        Linear(inputs, width),
        nn.ReLU(),
        Dropout(dropout),
        Linear(width, outputs),
    )


def pooled(memory: Memory) -> Tensor:  # (B, 2 * D)
    return torch.cat([memory.mean(), memory.maximum()], dim=-1)


def compared(a: Tensor, b: Tensor) -> Tensor:
    return torch.cat([a, b, a - b, a * b], dim=-1)


class TextClassifier(nn.Module):
    """A subclass implements `judge`, from each text's embeddings and mask to logits (B, labels)."""

    def __init__(self, settings: ClassifierSettings, sizes: Sizes) -> None:
        super().__init__()
        if settings.hypothesis_only and not sizes.paired:
            raise UsageError("hypothesis_only needs pairs of texts")
        self.settings, self.sizes = settings, sizes
        self.embedding = Embedding(sizes.source, settings)
        self.matched = None
        if settings.exact_match and sizes.paired:
            self.matched = nn.Parameter(0.5 * torch.randn(settings.embedding_size))

    def judge(self, texts: list[Memory]) -> Tensor:
        raise NotImplementedError

    def logits(self, batch: Tensors) -> Tensor:
        texts = [batch[name] for name in ("source", "pair")[: 1 + self.sizes.paired]]
        if self.settings.hypothesis_only:
            texts[0] = torch.full_like(texts[0][:, :1], Specials.eos)
        return self.judge(
            [self._embed(text, other) for text, other in zip(texts, texts[::-1], strict=True)]
        )

    def forward(self, batch: Tensors, label_smoothing: float = 0.0) -> Loss:
        logits, labels = self.logits(batch).float(), batch["label"][:, 0]
        nll = functional.cross_entropy(logits.detach(), labels, reduction="sum")
        return Loss(
            functional.cross_entropy(
                logits, labels, reduction="sum", label_smoothing=label_smoothing
            ),
            nll,
        )

    def _embed(self, text: Tensor, other: Tensor) -> Memory:
        is_word, seen = text > Specials.eos, text
        if self.training and self.settings.dropout:
            seen = text.masked_fill(
                is_word & (torch.rand(text.shape, device=text.device) < _WORD_DROPOUT), Specials.unk
            )
        x = self.embedding(seen)
        if self.matched is not None:  # marks the words that the other text has too
            x = (
                x
                + ((text[:, :, None] == other[:, None]).any(2) & is_word)[..., None] * self.matched
            )
        return Memory(x, text != self.sizes.pad)


class SentenceClassifier(TextClassifier):
    def __init__(self, settings: ClassifierSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.encoder = build_encoder(settings)
        features = 2 * settings.width * (4 if sizes.paired else 1)
        self.head = perceptron(features, settings.width, sizes.target, settings.dropout)

    def judge(self, texts: list[Memory]) -> Tensor:
        vectors = [pooled(self.encoder(text.states, text.mask)) for text in texts]
        return self.head(compared(*vectors) if self.sizes.paired else vectors[0])
