"""How large the inputs of each product grow, for runtimes that quantise them at a fixed scale."""

from collections import defaultdict
from functools import partial
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from nmtkit.models.sequence import SequenceModel
from nmtkit.runtime.loading import LoadedModel
from nmtkit.runtime.options import Runtime
from nmtkit.search.base import Job, Request
from nmtkit.search.beam import Greedy
from nmtkit.store.folder import ModelFolder
from nmtkit.tensors.protocols import Tokens
from nmtkit.tensors.shortlist import Shortlist

OUTPUT_LAYER = "output"
_SENTENCES, _SHORTEST, _LONGEST = 100, 4, 24
_QUANTILE = 0.9  # of the sentences' largest inputs; to clip the rarest leaves finer steps for all the rest


def activation_ranges(folder: ModelFolder, shortlist: Shortlist) -> dict[str, float]:
    """For each linear module by name, and for `OUTPUT_LAYER`, as the model translates."""
    model, vocabulary = LoadedModel(folder, Runtime(device="cpu")), folder.vocabularies.target
    requests = [Request(source, 2 * len(source)) for source in _made_up_sources(folder, shortlist)]
    translations = Greedy().search(Job(model.decoder(), requests, vocabulary))
    network, peaks = cast(SequenceModel, model.network()), defaultdict[str, list[float]](list)

    def record(name: str, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        peaks[name].append(float(inputs[0].abs().max()))

    for name, module in network.named_modules():
        if isinstance(module, nn.Linear):
            module.register_forward_pre_hook(partial(record, name))
    with torch.inference_mode():
        for request, (best,) in zip(requests, translations, strict=True):
            previous = torch.tensor([[vocabulary.specials.bos, *best.tokens]])
            record(OUTPUT_LAYER, network, (network.features(previous, network.read(torch.tensor([request.source]))),))
    return {name: float(np.quantile(own, _QUANTILE)) or 1.0 for name, own in peaks.items()}


def _made_up_sources(folder: ModelFolder, shortlist: Shortlist) -> list[Tokens]:
    """A model comes without its corpus. But the tokens that have a list are of the source's language, and a
    vocabulary's first are its commonest.
    """
    random, eos = np.random.default_rng(0), folder.vocabularies.source.specials.eos
    known = np.flatnonzero(np.diff(shortlist.offsets))
    known = known if len(known) else np.arange(folder.config.sizes.source)
    zipf = 1 / (10 + np.arange(len(known)))
    lengths = random.integers(_SHORTEST, _LONGEST, _SENTENCES)
    return [[*random.choice(known, length, p=zipf / zipf.sum()).tolist(), eos] for length in lengths]
