"""BERT's kind of classifier, and BART's: one Transformer over both texts, and a small head."""

from dataclasses import fields

import torch
from torch import Tensor, nn
from torch.nn import functional

from nmtkit.architectures import EncoderSettings, PretrainedClassifierSettings, SequenceSettings, Sizes
from nmtkit.models import packed
from nmtkit.models.parts import Embedding, Loss, Memory, Tensors
from nmtkit.models.transformer import TransformerDecoder, TransformerEncoder


class Head(nn.Module):
    def __init__(self, settings: PretrainedClassifierSettings, labels: int) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(settings.width, settings.width), nn.Linear(settings.width, labels)
        self.activation = torch.tanh if settings.head_activation == "tanh" else torch.relu

    def forward(self, pooled: Tensor) -> Tensor:
        return self.output(self.activation(self.hidden(pooled)))


class PretrainedClassifier(nn.Module):
    def __init__(self, settings: PretrainedClassifierSettings, sizes: Sizes) -> None:
        super().__init__()
        self.settings, self.sizes = settings, sizes
        self.embedding = Embedding(sizes.source, settings)
        self.encoder = TransformerEncoder(settings)
        if settings.segments:
            self.encoder.segments = nn.Embedding(2, settings.embedding_size)
        common = {field.name: getattr(settings, field.name) for field in fields(EncoderSettings)}
        layers = settings.decoder_layers
        self.decoder = TransformerDecoder(SequenceSettings(**common, decoder_layers=layers)) if layers else None
        self.head = Head(settings, sizes.target)

    def forward(self, batch: Tensors, label_smoothing: float = 0.0) -> Loss:
        logits, labels = self.logits(batch).float(), batch["label"][:, 0]
        objective = functional.cross_entropy(logits, labels, reduction="sum", label_smoothing=label_smoothing)
        return Loss(objective, functional.cross_entropy(logits.detach(), labels, reduction="sum"))

    def logits(self, batch: Tensors) -> Tensor:
        ids, segments = self._joined(batch)  # (B, T)
        real = ids != self.sizes.pad
        states = self._encode(ids, segments, real)
        if self.decoder is not None:
            previous = functional.pad(ids[:, :-1], (1, 0), value=self.sizes.bos)
            states = self.decoder(self.embedding(previous), self.decoder.read(Memory(states, real)))
            return self.head(states[torch.arange(len(ids)), real.sum(1) - 1])
        if self.settings.pooling == "first":
            return self.head(states[:, 0])
        return self.head(Memory(states, real).mean())

    def _joined(self, batch: Tensors) -> tuple[Tensor, Tensor]:
        """The texts one after the other with the padding at the end, and which text each token is from."""
        ids = torch.cat([batch[name] for name in ("source", "pair") if name in batch], dim=1)
        is_padding = ids == self.sizes.pad
        order = is_padding.to(torch.int8).argsort(dim=1, stable=True)[:, : int((~is_padding).sum(1).max())]
        return ids.gather(1, order), (order >= batch["source"].shape[1]).long()

    def _encode(self, ids: Tensor, segments: Tensor, real: Tensor) -> Tensor:  # (B, T, D)
        def embed(ids: Tensor, segments: Tensor) -> Tensor:
            table = self.encoder.segments
            return self.embedding(ids) if table is None else self.embedding(ids) + table(segments)

        if not (
            ids.is_cpu and ids.shape[1] <= packed.LONGEST and packed.suits(self.settings) and packed.is_available()
        ):
            return self.encoder(embed(ids, segments), real).states
        packing = packed.Packing.of(real)
        x = packed.run_stack(
            self.encoder, embed(*(packing.pack(t, real) for t in (ids, segments))), packing, False, None
        )
        return x.new_zeros(*ids.shape, x.shape[1]).index_put((real,), x[: int(real.sum())])
