"""Recurrent encoders and decoders, over RNN, GRU, LSTM or convolutional LSTM cells."""

import torch
from torch import Tensor, nn

from nmtkit.architectures import EncoderSettings, SequenceSettings
from nmtkit.models.attention import SourceAttention
from nmtkit.models.devices import has_native_bf16
from nmtkit.models.matmul import Linear
from nmtkit.models.parts import DecoderNetwork, Dropout, Memory, Tensors, reverse_within


class TorchCell(nn.Module):
    """One of torch's fused layers, with its state as one tensor: (B, hidden and cell, D)."""

    def __init__(self, kind: str, inputs: int, width: int) -> None:
        super().__init__()
        self.states = 2 if kind == "lstm" else 1
        layer = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}[kind]
        self.rnn = layer(inputs, width, batch_first=True)
        for name, parameter in self.rnn.named_parameters():
            if name.startswith("weight"):
                nn.init.xavier_uniform_(parameter)
            elif kind == "lstm" and name.startswith("bias_ih"):
                nn.init.ones_(parameter[width : 2 * width])  # an open forget gate, for deep stacks

    def forward(self, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        start = None if state is None else [part[None].contiguous() for part in state.float().unbind(1)]
        # Under autocast, cuDNN would run in fp16 and underflow, and some CPUs have no bf16 LSTM.
        halved = x.is_cpu and torch.is_autocast_enabled("cpu") and has_native_bf16(x.device)
        with torch.autocast(x.device.type, enabled=halved):
            if self.states == 2:
                outputs, last = self.rnn(x.float(), start and tuple(start))
                return outputs.float(), torch.stack(last, dim=2)[0].float()
            outputs, hidden = self.rnn(x.float(), start and start[0])
            return outputs.float(), hidden.transpose(0, 1).float()


class ConvLstmCell(nn.Module):
    """An LSTM whose state is a strip of channels, and whose gates are convolutions along it."""

    states = 2

    def __init__(self, inputs: int, width: int, kernel: int) -> None:
        super().__init__()
        self.length = next(length for length in (4, 3, 2, 1) if width % length == 0)
        channels = width // self.length
        self.strip = Linear(inputs, width, bias=False)
        self.from_input = nn.Conv1d(channels, 4 * channels, kernel, padding="same")
        self.from_state = nn.Conv1d(channels, 4 * channels, kernel, padding="same", bias=False)

    def forward(self, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        strips = self.strip(x).unflatten(-1, (-1, self.length))  # (B, T, channels, length)
        driven = self.from_input(strips.flatten(0, 1)).unflatten(0, x.shape[:2])
        hidden = cell = torch.zeros_like(strips[:, 0])
        if state is not None:
            hidden, cell = state.unflatten(-1, (-1, self.length)).unbind(1)
        outputs = []
        for step in driven.unbind(1):
            write, forget, show, new = (step + self.from_state(hidden)).chunk(4, dim=1)
            cell = torch.sigmoid(forget + 1) * cell + torch.sigmoid(write) * torch.tanh(new)
            hidden = torch.sigmoid(show) * torch.tanh(cell)
            outputs.append(hidden)
        return torch.stack(outputs, 1).flatten(2), torch.stack([hidden, cell], 1).flatten(2)


def _cell(kind: str, inputs: int, width: int, kernel: int) -> nn.Module:
    return ConvLstmCell(inputs, width, kernel) if kind == "convlstm" else TorchCell(kind, inputs, width)


class RecurrentEncoder(nn.Module):
    """Padding only ever follows the text, in both directions, so it reaches no real state."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        directions = 1 + settings.bidirectional
        widths = [settings.embedding_size] + [settings.width] * (settings.encoder_layers - 1)
        self.layers = nn.ModuleList(
            nn.ModuleList(
                _cell(settings.encoder, width, settings.width // directions, settings.kernel) for _ in range(directions)
            )
            for width in widths
        )
        self.dropout = Dropout(settings.dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Memory:
        lengths, rows = mask.sum(1), torch.arange(len(x), device=x.device)
        finals = []
        for layer in self.layers:
            x, outputs, last = self.dropout(x), [], []
            for backwards, cell in enumerate(layer.children()):
                states, _ = cell(reverse_within(x, lengths) if backwards else x)
                last.append(states[rows, lengths - 1])
                outputs.append(reverse_within(states, lengths) if backwards else states)
            x = torch.cat(outputs, dim=-1)
            finals.append(torch.cat(last, dim=-1))
        return Memory(x, mask, torch.stack(finals, dim=1))


class RecurrentDecoder(DecoderNetwork):
    """Starts from the encoder's last states, and attends from its top layer."""

    def __init__(self, settings: SequenceSettings) -> None:
        super().__init__()
        width, reads = settings.width, settings.encoder != "none"
        self.settings = settings
        self.feeds_summary = settings.feed_summary and reads
        inputs = [settings.embedding_size + width * self.feeds_summary] + [width] * (settings.decoder_layers - 1)
        self.cells = nn.ModuleList(_cell(settings.decoder, size, width, settings.kernel) for size in inputs)
        self.dropout = Dropout(settings.dropout)
        self.attention = None
        if reads and settings.attention != "none":
            self.attention = SourceAttention(width, additive=settings.attention == "additive")
            self.combine = Linear(2 * width, width)
        # A tied output layer expects unit-sized features, and a cell's are much smaller.
        self.norm = nn.LayerNorm(width) if settings.tie_output else nn.Identity()

    def read(self, memory: Memory | None) -> Tensors:
        if memory is None:
            return {}
        final = memory.mean()[:, None] if memory.final is None else memory.final
        if final.shape[1] != len(self.cells):
            final = final[:, -1:].expand(-1, len(self.cells), -1)
        return {"final": final, **({} if self.attention is None else self.attention.read(memory))}

    def new_cache(self, context: Tensors, rows: int) -> Tensors:
        zeros = next(self.parameters()).new_zeros(rows, len(self.cells), self.settings.width)
        start = context.get("final", zeros)[:, :, None]
        if self.settings.decoder in ("lstm", "convlstm"):
            start = start.expand(-1, -1, 2, -1)  # the summary fills the cell too
        return {"state": start}  # (rows, layers, hidden and cell, D)

    def forward(self, x: Tensor, context: Tensors, cache: Tensors | None = None) -> Tensor:
        cache = cache or self.new_cache(context, len(x))
        if self.feeds_summary:
            summary = context["final"][:, -1].repeat_interleave(len(x) // len(context["final"]), dim=0)
            x = torch.cat([x, summary[:, None].expand(-1, x.shape[1], -1)], dim=-1)
        states = []
        for cell, state in zip(self.cells, cache["state"].unbind(1), strict=True):
            x, state = cell(self.dropout(x), state)
            states.append(state)
        cache["state"] = torch.stack(states, dim=1)
        if self.attention is not None:
            x = self.norm(x)
            x = self.combine(torch.cat([x, self.attention(x, context)], dim=-1))
        return self.dropout(self.norm(x))
