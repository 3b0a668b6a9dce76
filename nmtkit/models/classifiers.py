"""What all classifiers share, and the one that pools each text into a vector."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from nmtkit.architectures import ClassifierSettings, Sizes
from nmtkit.errors import UsageError
from nmtkit.models.matmul import Linear
from nmtkit.models.parts import Dropout, Embedding, Loss, Memory, Tensors
from nmtkit.models.sequence import build_encoder
from nmtkit.models.words import LIKENESSES, WordFacts
from nmtkit.tensors.protocols import Specials

_SPARE_FEATURES = 24
_MARK_SIZE = 2.0  # scaled up, or four match features would be lost among the others
_WORD_DROPOUT = 0.03  # teaches the model what to do with words that it does not know


def perceptron(inputs: int, width: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(Dropout(dropout), Linear(inputs, width), nn.ReLU(), Dropout(dropout), Linear(width, outputs))


def pooled(memory: Memory) -> Tensor:  # (B, 2 * D)
    return torch.cat([memory.mean(), memory.maximum()], dim=-1)


def compared(a: Tensor, b: Tensor) -> Tensor:
    return torch.cat([a, b, a - b, a * b], dim=-1)


class TextClassifier(nn.Module):
    """A subclass implements `judge`. It builds its encoder from `self.reading`."""

    def __init__(self, settings: ClassifierSettings, sizes: Sizes) -> None:
        super().__init__()
        if settings.hypothesis_only and not sizes.paired:
            raise UsageError("hypothesis_only needs pairs of texts")
        self.settings, self.sizes = settings, sizes
        self.embedding = Embedding(sizes.source, settings)
        self.facts = WordFacts(sizes.source, settings.embedding_size)
        # Extra trainable features, so that learning need not change a pretrained vector.
        self.spare_embedding = nn.Embedding(sizes.source, _SPARE_FEATURES)
        nn.init.normal_(self.spare_embedding.weight, std=0.1)
        self.marks_matches = settings.exact_match and sizes.paired
        added = _SPARE_FEATURES + (LIKENESSES + 1) * self.marks_matches
        self.reading = replace(settings, embedding=settings.embedding_size + added)

    def meet_words(self, words: Sequence[str]) -> None:
        """Called once before training, when the embeddings have their first values."""
        self.facts.fit(words, self.embedding.weight * self.embedding.scale)

    def judge(self, texts: list[Memory], likeness: Tensor) -> Tensor:
        """Logits (B, labels). `likeness` is between the first and last text: (B, A, B', LIKENESSES)."""
        raise NotImplementedError

    def logits(self, batch: Tensors) -> Tensor:
        return self._logits(*self._read(batch))

    def forward(self, batch: Tensors, label_smoothing: float = 0.0) -> Loss:
        texts, likeness = self._read(batch)
        summed = partial(functional.cross_entropy, target=batch["label"][:, 0], reduction="sum")
        logits = self._logits(texts, likeness).float()
        loss = summed(logits, label_smoothing=label_smoothing)
        if self.training and self.settings.adversarial:
            loss, moved = self._attack(loss, texts)
            loss = (loss + summed(self._logits(moved, likeness).float())) / 2
        return Loss(loss, summed(logits.detach()))

    def _read(self, batch: Tensors) -> tuple[list[Memory], Tensor]:
        ids = [batch[name] for name in ("source", "pair")[: 1 + self.sizes.paired]]
        if self.settings.hypothesis_only:
            ids[0] = torch.full_like(ids[0][:, :1], Specials.eos)
        return list(map(self._embed, ids)), self.facts.likeness(ids[0], ids[-1])

    def _embed(self, ids: Tensor) -> Memory:
        if self.training and self.settings.dropout:
            dropped = torch.rand(ids.shape, device=ids.device) < _WORD_DROPOUT
            ids = ids.masked_fill(dropped & (ids > Specials.eos), Specials.unk)
        parts = [self.facts.whiten(self.embedding(ids)), self.spare_embedding(ids)]
        return Memory(torch.cat(parts, dim=-1), ids != self.sizes.pad)

    def _logits(self, texts: list[Memory], likeness: Tensor) -> Tensor:
        if self.marks_matches:  # each word is told of its best match, and which text it is in
            marks = [
                _MARK_SIZE * functional.pad(likeness.amax(other), (0, 1), value=side)
                for other, side in ((2, 0.5), (1, -0.5))
            ]
            texts = [
                Memory(torch.cat([text.states, own], dim=-1), text.mask) for text, own in zip(texts, marks, strict=True)
            ]
        return self.judge(texts, likeness)

    def _attack(self, loss: Tensor, texts: list[Memory]) -> tuple[Tensor, list[Memory]]:
        """The loss, and the texts moved in the direction that hurts most (Miyato et al. 2017).

        Finding that takes a backward pass, so the loss comes back as a linear function with the
        gradients just found, which needs no second one.
        """
        weights = [weight for name, weight in self.named_parameters() if "embedding." not in name]
        inputs = [*(text.states for text in texts), *weights]
        slopes = torch.autograd.grad(loss, inputs)
        linear = sum((x * slope).sum() for x, slope in zip(inputs, slopes, strict=True))
        steepness = torch.cat(slopes[: len(texts)], dim=1).norm(dim=(1, 2), keepdim=True)
        step = self.settings.adversarial / steepness.clamp_min(1e-20)
        moved = [Memory(text.states + step * slope, text.mask) for text, slope in zip(texts, slopes, strict=False)]
        return (loss - linear).detach() + linear, moved


class SentenceClassifier(TextClassifier):
    def __init__(self, settings: ClassifierSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.encoder = build_encoder(self.reading)
        features = 2 * settings.width * (4 if sizes.paired else 1)
        self.head = perceptron(features, settings.width, sizes.target, settings.dropout)

    def judge(self, texts: list[Memory], likeness: Tensor) -> Tensor:
        vectors = [pooled(self.encoder(text.states, text.mask)) for text in texts]
        return self.head(compared(*vectors) if self.sizes.paired else vectors[0])
