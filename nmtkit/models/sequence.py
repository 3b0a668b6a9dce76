"""Any encoder, or none, under any decoder: the network of translators and language models."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nmtkit.architectures import EncoderSettings, SequenceSettings, Sizes
from nmtkit.models.convolutional import ConvolutionalDecoder, ConvolutionalEncoder
from nmtkit.models.output_loss import output_loss
from nmtkit.models.parts import DecoderNetwork, Embedding, Loss, Tensors, resize, reverse_within
from nmtkit.models.recurrent import RecurrentDecoder, RecurrentEncoder
from nmtkit.models.transformer import TransformerDecoder, TransformerEncoder


def build_encoder(settings: EncoderSettings) -> nn.Module:
    """A module from embeddings (B, S, E) and their mask (B, S) to a `Memory`."""
    kinds = {"transformer": TransformerEncoder, "conv": ConvolutionalEncoder}
    return kinds.get(settings.encoder, RecurrentEncoder)(settings)


def build_decoder(settings: SequenceSettings) -> DecoderNetwork:
    kinds = {"transformer": TransformerDecoder, "conv": ConvolutionalDecoder}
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
        mask = source != self.sizes.pad
        if self.settings.reverse_source:
            source = reverse_within(source, mask.sum(1) - 1)
        return self.decoder.read(self.encoder((self.source_embedding or self.embedding)(source), mask))

    def features(self, previous: Tensor, context: Tensors, cache: Tensors | None = None) -> Tensor:
        """What the output layer reads after each of the tokens `previous` (B, T)."""
        hidden = self.decoder(self.embedding(previous), context, cache)
        return self.to_embedding(hidden) if self.output_weight is None else hidden

    def output_matrix(self) -> Tensor:
        return self.embedding.weight if self.output_weight is None else self.output_weight

    def logits(self, features: Tensor) -> Tensor:
        return functional.linear(features, self.output_matrix(), self.output_bias)

    def shifted(self, target: Tensor) -> Tensor:
        return functional.pad(target[:, :-1], (1, 0), value=self.sizes.bos)

    def forward(self, batch: Tensors, label_smoothing: float = 0.0) -> Loss:
        target = batch["target"]  # (B, T), ending in EOS
        counts = target != self.sizes.pad
        if self.settings.right_to_left:
            target = reverse_within(target, counts.sum(1) - 1)
        if "given" in batch:  # (B, 1): the length of a prompt, which is read but not learnt
            counts &= torch.arange(target.shape[1], device=target.device) >= batch["given"]
        features = self.features(self.shifted(target), self.read(batch.get("source")))
        return output_loss(features, self.output_matrix(), self.output_bias, target, counts, label_smoothing)
