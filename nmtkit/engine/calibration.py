"""Giving a translator its preview, fitted to the states that it passes through on some sources."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nmtkit import engine, files
from nmtkit.engine import preview
from nmtkit.engine.spec import is_supported
from nmtkit.search.base import Job, Request
from nmtkit.search.beam import Beam
from nmtkit.search.constraints import NoRepeatedNgram
from nmtkit.store.folder import PREVIEW, SHORTLIST, ModelFolder
from nmtkit.tensors.protocols import Tokens
from nmtkit.text.framing import Framing

_ENGLISH = Path(__file__).with_name("english.txt")
_LONGEST = 60


def add_preview(folder: ModelFolder, sources: Sequence[Tokens], threads: int) -> bool:
    """False where none would pay, or none is faithful enough."""
    settings = folder.config.network_settings
    (folder.path / PREVIEW).unlink(missing_ok=True)
    if not (sources and can_preview(folder)):
        return False
    from nmtkit.engine.decoder import EngineDecoder

    decoder, rules = EngineDecoder(folder, threads), (NoRepeatedNgram(3),)
    requests = [Request(source, min(_LONGEST, 2 * len(source)), rules) for source in sources]
    written = Beam(1).search(Job(decoder, requests, folder.vocabularies.target))
    states = decoder.states(sources, [found[0].tokens for found in written])
    del decoder
    weights = folder.weights()
    matrix = weights["embedding.weight" if settings.tie_output else "output_weight"]
    bias = weights["output_bias"] if settings.output_bias else np.zeros(len(matrix), np.float32)
    if tensors := preview.fit_preview(matrix, bias, states):
        folder.save_weights(tensors, PREVIEW)
    return bool(tensors)


def can_preview(folder: ModelFolder) -> bool:
    config = folder.config
    is_runnable = config.task == "translation" and engine.is_built() and is_supported(config)
    is_needed = not (folder.path / SHORTLIST).exists()
    return is_runnable and is_needed and preview.may_pay(config.sizes.target, config.network_settings.width)


def stock_sources(folder: ModelFolder) -> list[Tokens]:
    """For a model that comes without its corpus. Only for one that reads English into a few languages."""
    config, vocabulary = folder.config, folder.vocabularies.source
    prefixes = sorted(set(config.prefixes.values())) or [""]
    reads_english = config.source_lang == "en" or (
        config.prefixes and all(p.startswith("en-") for p in config.prefixes)
    )
    if not reads_english or len(prefixes) > 4 or config.framing != Framing():
        return []
    texts = [prefix + line for line in files.read_lines(_ENGLISH) for prefix in prefixes]
    return [[*vocabulary.encode(text), vocabulary.specials.eos] for text in texts]
