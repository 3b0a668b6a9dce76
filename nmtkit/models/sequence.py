"""Any encoder, or none, under any decoder: the network of translators and language models."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nmtkit.architectures import EncoderSettings, SequenceSettings, Sizes
from nmtkit.models import packed
from nmtkit.models.convolutional import ConvolutionalDecoder, ConvolutionalEncoder
from nmtkit.models.output_loss import output_loss
from nmtkit.models.parts import DecoderNetwork, Embedding, Loss, Tensors, resize, reverse_within
from nmtkit.models.recurrent import RecurrentDecoder, RecurrentEncoder
from nmtkit.models.transformer import SsruDecoder, TransformerDecoder, TransformerEncoder


def build_encoder(settings: EncoderSettings) -> nn.Module:
    """A module from embeddings (B, S, E) and their mask (B, S) to a `Memory`."""
    kinds = {"transformer": TransformerEncoder, "conv": ConvolutionalEncoder}
    return kinds.get(settings.encoder, RecurrentEncoder)(settings)


def build_decoder(settings: SequenceSettings) -> DecoderNetwork:
    kinds = {"transformer": TransformerDecoder, "ssru": SsruDecoder, "conv": ConvolutionalDecoder}
    return kinds.get(settings.decoder, RecurrentDecoder)(settings)


class SequenceModel(nn.Module):
    def __init__(self, settings: SequenceSettings, sizes: Sizes) -> None:
        super().__init__()
        self.settings, self.sizes = settings, sizes
        reads = settings.encoder != "none"
        self.embedding = Embedding(sizes.target, settings)
        self.source_embedding = Embedding(sizes.source, settings) if reads and not sizes.joined else None
        self.encoder = build_encoder(settings) if reads else None
        self.decoder = build_decoder(settings)
        self.output_weight = None
        if settings.tie_output:
            self.to_embedding = resize(settings.width, settings.embedding_size)
        else:
            self.output_weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(sizes.target, settings.width)))
        self.output_bias = nn.Parameter(torch.zeros(sizes.target)) if settings.output_bias else None

    def read(self, source: Tensor | None) -> Tensors:
        """The decoder's context for source (B, S)."""
        if self.encoder is None or source is None:
            return self.decoder.read(None)
        source, mask = self._as_read(source)
        return self.decoder.read(self.encoder((self.source_embedding or self.embedding)(source), mask))

    def features(self, previous: Tensor, context: Tensors, cache: Tensors | None = None) -> Tensor:
        """What the output layer reads after each of the tokens `previous` (B, T)."""
        return self._to_output(self.decoder(self.embedding(previous), context, cache))

    def output_matrix(self) -> Tensor:
        return self.embedding.weight if self.output_weight is None else self.output_weight

    def logits(self, features: Tensor) -> Tensor:
        return functional.linear(features, self.output_matrix(), self.output_bias)

    def shifted(self, target: Tensor) -> Tensor:
        return functional.pad(target[:, :-1], (1, 0), value=self.sizes.bos)

    def can_pack(self) -> bool:
        """Whether `forward` may leave out padding. A subclass may have changed what a packed pass would skip."""
        return type(self) is SequenceModel and packed.suits(self.settings) and packed.is_available()

    def forward(self, batch: Tensors, label_smoothing: float = 0.0) -> Loss:
        source, target = batch.get("source"), batch["target"]  # (B, S) and (B, T), ending in EOS
        real = counts = target != self.sizes.pad
        if self.settings.right_to_left:
            target = reverse_within(target, real.sum(1) - 1)
        if "given" in batch:  # (B, 1): the length of a prompt, which is read but not learnt
            counts = real & (torch.arange(target.shape[1], device=target.device) >= batch["given"])
        if (
            target.is_cpu
            and self.can_pack()
            and max(tensor.shape[-1] for tensor in (target, source) if tensor is not None) <= packed.LONGEST
        ):
            packing = packed.Packing.of(real)
            features = self._packed_features(packing.pack(self.shifted(target), real), packing, source)
            target, counts = packing.pack(target, real), packing.pack(counts, real)
        else:
            features = self.features(self.shifted(target), self.read(source))
        if (candidates := batch.get("candidates")) is None:
            return output_loss(features, self.output_matrix(), self.output_bias, target, counts, label_smoothing)
        weight = functional.embedding(candidates, self.output_matrix(), sparse=self.embedding.sparse)
        bias = None if self.output_bias is None else self.output_bias[candidates]
        target = torch.searchsorted(candidates, target).clamp_max(len(candidates) - 1)
        return output_loss(features, weight, bias, target, counts, label_smoothing, batch["candidate_bias"])

    def _packed_features(self, previous: Tensor, packing: packed.Packing, source: Tensor | None) -> Tensor:
        assert isinstance(self.decoder, TransformerDecoder)
        memory = None
        if isinstance(self.encoder, TransformerEncoder) and source is not None:
            source, real = self._as_read(source)
            own = packed.Packing.of(real)
            embedded = (self.source_embedding or self.embedding)(own.pack(source, real))
            memory = packed.run_stack(self.encoder, embedded, own, False, None), own
        return self._to_output(packed.run_stack(self.decoder, self.embedding(previous), packing, True, memory))

    def _as_read(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """The source in the order that the encoder reads it, and where it is not padding."""
        real = source != self.sizes.pad
        return reverse_within(source, real.sum(1) - 1) if self.settings.reverse_source else source, real

    def _to_output(self, hidden: Tensor) -> Tensor:
        return self.to_embedding(hidden) if self.output_weight is None else hidden
