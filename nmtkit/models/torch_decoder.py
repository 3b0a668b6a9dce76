"""The torch back end: any registered network as a `Decoder`, on any device."""

import os
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nmtkit.models.cuda_graphs import GraphedStep, GraphPool
from nmtkit.models.devices import has_native_bf16
from nmtkit.models.parts import Tensors
from nmtkit.models.transformer import TransformerDecoder
from nmtkit.tensors.protocols import Floats, Ints, Specials, Tokens
from nmtkit.tensors.shortlist import Shortlist


def pad_rows(rows: Sequence[Tokens], pad: int, device: torch.device, multiple: int = 1) -> Tensor:
    """(rows, the longest row's length rounded up to `multiple`)."""
    longest = -(-max(map(len, rows)) // multiple) * multiple
    return torch.tensor([[*row, *[pad] * (longest - len(row))] for row in rows], dtype=torch.long, device=device)


class TorchDecoder:
    """`network` has the methods of `SequenceModel`."""

    def __init__(
        self, network: Any, specials: Specials, graphs: bool = False, shortlist: Shortlist | None = None
    ) -> None:
        self.network, self._shortlist = network, shortlist
        self.specials = specials
        self.vocabulary_size: int = network.sizes.target
        self.device: torch.device = next(network.parameters()).device
        self.runs_on = self.device.type
        self.graphs = GraphPool(self.step) if graphs else None

    @classmethod
    def for_inference(cls, network: Any, specials: Specials, shortlist: Shortlist | None = None) -> "TorchDecoder":
        """On CUDA, a Transformer runs in half precision; and from graphs, if NMTKIT_CUDA_GRAPHS is 1."""
        fast = next(network.parameters()).is_cuda and isinstance(network.decoder, TransformerDecoder)
        if fast:  # T5's activations overflow fp16, so only bf16 will do
            network = network.bfloat16() if has_native_bf16(torch.device("cuda")) else network
        return cls(network, specials, fast and os.environ.get("NMTKIT_CUDA_GRAPHS") == "1", shortlist)

    @torch.inference_mode()
    def start(self, sources: Sequence[Tokens], wanted: Sequence[Tokens] = ()) -> "TorchState":
        padded = pad_rows(sources, self.specials.pad, self.device, 16 if self.graphs else 1)
        context = self.network.read(padded)
        if self._shortlist:
            unlisted = np.ones((len(sources), self.vocabulary_size), bool)
            for row, source, own in zip(unlisted, sources, wanted or [()] * len(sources), strict=True):
                row[self._shortlist.candidates(source, self.network.sizes.joined, own)] = False
            context["unlisted"] = torch.from_numpy(unlisted).to(self.device)
        state = TorchState(self, context, len(sources))
        if getattr(self.network.decoder, "reads_prompts", False) and any(sources):
            state.read_prompts(sources)
        return state

    def step(self, tokens: Tensor, context: Tensors, cache: Tensors) -> Tensor:
        """Log-probabilities (slots, vocabulary) after tokens (slots, 1)."""
        logits = self.network.logits(self.network.features(tokens, context, cache)[:, 0])
        if (unlisted := context.get("unlisted")) is not None:  # (sources, vocabulary)
            logits = logits.unflatten(0, (len(unlisted), -1)).masked_fill(unlisted[:, None], -torch.inf).flatten(0, 1)
        return logits.float().log_softmax(-1)

    @torch.inference_mode()
    def attention(self, source: Tokens, target: Tokens) -> Floats | None:
        """How each target token attends to the source: (target, source). None without attention."""
        context = self.network.read(pad_rows([source], self.specials.pad, self.device))
        context["attention"] = torch.zeros((), device=self.device)
        self.network.features(self.network.shifted(pad_rows([target], self.specials.pad, self.device)), context)
        return context["attention"][0].float().cpu().numpy() if context["attention"].ndim else None


class TorchState:
    """Rows sit in a grid of sources by beams, so that beams share their source's context.

    A source with fewer rows than the grid is wide fills its spare slots with copies.
    """

    def __init__(self, decoder: TorchDecoder, context: Tensors, sources: int) -> None:
        self._decoder = decoder
        self._context = context
        self._cache: Tensors = decoder.network.decoder.new_cache(context, sources)
        self._grid = (sources, 1)
        self._slots = np.arange(sources)  # where each row sits in the flattened grid
        self._steps = 0
        self._graph: GraphedStep | None = None
        self._held_back: Ints | None = None  # the end of each row's prompt, or -1

    def read_prompts(self, sources: Sequence[Tokens]) -> None:
        """All but their last tokens: first what they share, once, and then the rest, padded on the right."""
        network, prompts = self._decoder.network, [list(source[:-1]) for source in sources]
        shared = len(list(takewhile(lambda tokens: len(set(tokens)) == 1, zip(*prompts, strict=False))))
        self._steps, self._cache = max(map(len, prompts)), network.decoder.new_cache(self._context, 1)
        network.decoder.reserve(self._cache, self._steps)
        for rows in ([prompts[0][:shared]], [prompt[shared:] for prompt in prompts]):
            self._cache = {name: tensor.repeat_interleave(len(rows), 0) for name, tensor in self._cache.items()}
            if any(rows):
                network.features(pad_rows(rows, 0, self._decoder.device), self._context, self._cache)
        self._cache["position"] = self._tensor(np.array(list(map(len, prompts))))
        self._held_back = np.array([source[-1] if source else -1 for source in sources])

    @torch.inference_mode()
    def advance(self, tokens: Ints) -> None:
        decoder = self._decoder
        if (held := self._held_back) is not None:
            tokens, self._held_back = np.where(held < 0, tokens, held), None
        fed = np.full((self._grid[0] * self._grid[1], 1), decoder.specials.eos)
        fed[self._slots, 0] = tokens
        self._steps += 1
        decoder.network.decoder.reserve(self._cache, self._steps)
        if decoder.graphs is None:
            log_probs = decoder.step(self._tensor(fed), self._context, self._cache)
        else:
            self._graph = decoder.graphs.fit(self._graph, self._context, self._cache)
            log_probs = self._graph.run(self._tensor(fed), self._context, self._cache)
        self._log_probs = log_probs if len(fed) == len(tokens) else log_probs[self._tensor(self._slots)]

    @torch.inference_mode()
    def best(self, k: int, temperature: float, bias: Floats) -> tuple[Ints, Floats]:
        log_probs = self._log_probs if temperature == 1 else (self._log_probs / temperature).log_softmax(-1)
        values, ids = (log_probs + self._tensor(bias)).topk(k)
        return ids.cpu().numpy(), values.cpu().numpy()

    @torch.inference_mode()
    def log_probs(self, ids: Ints | None = None) -> Floats:
        chosen = self._log_probs.clone() if ids is None else self._log_probs.gather(1, self._tensor(ids))
        return chosen.cpu().numpy()

    @torch.inference_mode()
    def select(self, parents: Ints) -> None:
        sources, width = self._grid
        origins = self._slots[parents]
        if self._held_back is not None:
            self._held_back = self._held_back[parents]
        kept, first, line, counts = np.unique(origins // width, True, True, True)
        column = np.arange(len(origins)) - first[line]
        new_width = int(counts.max())
        grid = np.repeat(origins[first], new_width)
        if self._decoder.graphs:  # a graph wants its shapes unchanged, so finished sources stay
            new_width, line = max(new_width, width), kept[line]
            grid = np.repeat(np.arange(sources) * width, new_width)
        elif len(kept) < sources:
            sources, index = len(kept), self._tensor(kept)
            self._context = {name: tensor.index_select(0, index) for name, tensor in self._context.items()}
        self._slots = line * new_width + column
        grid[self._slots] = origins
        if (sources, new_width) != self._grid or (grid != np.arange(len(grid))).any():
            index = self._tensor(grid)
            self._cache = {name: tensor.index_select(0, index) for name, tensor in self._cache.items()}
        self._grid = (sources, new_width)

    def _tensor(self, array: Ints | Floats) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self._decoder.device)
