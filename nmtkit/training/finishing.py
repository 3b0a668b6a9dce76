"""What a translator gets once its weights are final: the engine's preview, and a length penalty for each direction."""

import logging
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from nmtkit import engine
from nmtkit.data.shards import ShardSet
from nmtkit.data.workfolder import WorkFolder
from nmtkit.engine.calibration import add_preview
from nmtkit.engine.spec import is_supported
from nmtkit.host.hardware import usable_cores
from nmtkit.runtime.loading import LoadedModel
from nmtkit.runtime.options import Runtime
from nmtkit.store.folder import ModelFolder
from nmtkit.tensors.protocols import Tokens
from nmtkit.text.framing import Framing
from nmtkit.training.adapting import directions_of
from nmtkit.training.checkpoint import Run
from nmtkit.training.length_penalty import fit_length_penalty
from nmtkit.training.options import TrainOptions
from nmtkit.training.validation import by_direction, raw_translations
from nmtkit.translation.translator import Translator

log = logging.getLogger(__name__)

_FEWEST_PAIRS, _MOST_PAIRS = 50, 1000
_PAIRS_PER_MINUTE = 40
_FEWEST_UPDATES = 100
_PREVIEWED_TOKENS = 8000
BUDGET_SHARE = 0.012
"""Of `--max-minutes`, which fitting takes."""


def pairs_to_fit_on(folder: ModelFolder, options: TrainOptions) -> int:
    """0 for a run that fits none. Without the engine, beam search is ten times dearer."""
    pairs = min(_MOST_PAIRS, _PAIRS_PER_MINUTE * (options.max_minutes or 10)) / (1 if _on_engine(folder) else 10)
    return int(pairs) if folder.config.task == "translation" and pairs >= _FEWEST_PAIRS else 0


def finish(work: WorkFolder, folder: ModelFolder, shards: ShardSet, options: TrainOptions, run: Run) -> None:
    count, updates = pairs_to_fit_on(folder, options), run.progress.updates
    inherited = folder.config.length_penalties
    if count and updates >= _FEWEST_UPDATES and ModelFolder.open(folder.path).config.length_penalties == inherited:
        if folder.config.framing == Framing() and _shows_all_it_writes(work, run):
            add_preview(folder, _some_sources(shards), options.threads or usable_cores())
        _fit_length_penalties(work, folder, options, count)


def _shows_all_it_writes(work: WorkFolder, run: Run) -> bool:
    """A preview that is fitted on one domain, or one direction, overlooks the words of the others."""
    ways = max(len(run.config.directions), len(run.config.prefixes))
    return not run.recipe.anchor and ways <= len(directions_of(work.corpus))


def _some_sources(shards: ShardSet) -> list[Tokens]:
    source = shards.read("train", 0)["source"]
    rows = np.random.default_rng(0).permutation(len(source.lengths))
    rows = rows[source.lengths[rows].cumsum() < _PREVIEWED_TOKENS]
    return [source.tokens[source.offsets[row] : source.offsets[row + 1]].tolist() for row in rows]


def _fit_length_penalties(work: WorkFolder, folder: ModelFolder, options: TrainOptions, count: int) -> None:
    """On validation. A small model's output is often too short."""
    runtime = Runtime(threads=options.threads) if _on_engine(folder) else Runtime("torch", options.device)
    directions = by_direction(work, islice(work.examples("valid"), 20 * _MOST_PAIRS))
    penalties = dict(folder.config.length_penalties)
    for (source, target), pairs in directions.items():
        if len(pairs) < _FEWEST_PAIRS:
            continue
        translator = Translator(LoadedModel(folder, runtime), source_lang=source, target_lang=target)
        sample = pairs[:: max(1, len(pairs) // max(_FEWEST_PAIRS, count // len(directions)))]
        penalty, score = fit_length_penalty(partial(raw_translations, translator, sample), [pair[1] for pair in sample])
        penalties[f"{source}-{target}".lower()] = penalty
        log.info(f"{source} to {target}: length penalty {penalty:.1f}, valid BLEU {score:.1f}")
    replace(folder, config=replace(folder.config, length_penalties=penalties)).save_description()


def _on_engine(folder: ModelFolder) -> bool:
    return engine.is_built() and is_supported(folder.config)
