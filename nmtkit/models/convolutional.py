"""Encoders and decoders of gated convolutions, after Gehring et al. (2017)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nmtkit.architectures import EncoderSettings, SequenceSettings
from nmtkit.models.attention import SourceAttention
from nmtkit.models.matmul import Linear
from nmtkit.models.parts import DecoderNetwork, Dropout, Memory, Sinusoids, Tensors, positions_of, resize


class GatedConvolution(nn.Module):
    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.kernel = settings.kernel
        self.norm = nn.LayerNorm(settings.width)
        self.window = Linear(settings.kernel * settings.width, 2 * settings.width)

    def forward(self, padded: Tensor) -> Tensor:  # (B, T + kernel - 1, D) -> (B, T, D)
        length = padded.shape[1] - self.kernel + 1
        windows = torch.cat([padded[:, start : start + length] for start in range(self.kernel)], dim=-1)
        return functional.glu(self.window(windows))


class ConvolutionStack(nn.Module):
    def __init__(self, settings: EncoderSettings, layers: int) -> None:
        super().__init__()
        self.reach = settings.kernel - 1
        self.input = resize(settings.embedding_size, settings.width)
        self.positions = Sinusoids(settings.width)
        self.dropout = Dropout(settings.dropout)
        self.layers = nn.ModuleList(GatedConvolution(settings) for _ in range(layers))
        self.norm = nn.LayerNorm(settings.width)

    def each_layer(self) -> list[GatedConvolution]:
        return [layer for layer in self.layers if isinstance(layer, GatedConvolution)]


class ConvolutionalEncoder(ConvolutionStack):
    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__(settings, settings.encoder_layers)

    def forward(self, x: Tensor, mask: Tensor) -> Memory:
        x = self.dropout(self.input(x) + self.positions(positions_of(x)))
        margins = (0, 0, self.reach // 2, self.reach // 2)
        for layer in self.each_layer():
            x = self.dropout(layer(functional.pad(layer.norm(x) * mask[..., None], margins)), residual=x)
        return Memory(self.norm(x), mask)


class ConvolutionalDecoder(ConvolutionStack, DecoderNetwork):
    """Causal convolutions, each followed by attention with a query of its own."""

    def __init__(self, settings: SequenceSettings) -> None:
        super().__init__(settings, settings.decoder_layers)
        width = settings.width
        self.attention = None
        if settings.encoder != "none":
            self.attention = SourceAttention(width, additive=settings.attention == "additive")
            self.queries = nn.ModuleList(nn.Sequential(nn.LayerNorm(width), Linear(width, width)) for _ in self.layers)
            self.outputs = nn.ModuleList(Linear(width, width) for _ in self.layers)

    def read(self, memory: Memory | None) -> Tensors:
        return {} if memory is None or self.attention is None else self.attention.read(memory)

    def new_cache(self, context: Tensors, rows: int) -> Tensors:
        like = self.norm.weight
        cache = {f"past{index}": like.new_zeros(rows, self.reach, len(like)) for index in range(len(self.layers))}
        return {"position": like.new_zeros(rows, dtype=torch.long), **cache}

    def forward(self, x: Tensor, context: Tensors, cache: Tensors | None = None) -> Tensor:
        x = self.dropout(self.input(x) + self.positions(positions_of(x, cache)))
        cache = cache or self.new_cache(context, len(x))
        for index, layer in enumerate(self.each_layer()):
            padded = torch.cat([cache[f"past{index}"], layer.norm(x)], dim=1)
            cache[f"past{index}"] = padded[:, x.shape[1] :]
            x = self.dropout(layer(padded), residual=x)
            if self.attention is not None:
                found = self.attention(self.queries[index](x), context)
                x = self.dropout(self.outputs[index](found), residual=x)
        return self.norm(x)
