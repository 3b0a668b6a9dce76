"""Fine-tuning a translator on languages that it has already: what it keeps, and when it is held near its start."""

import logging
from dataclasses import replace

from nmtkit.data.pairs.base import Languages
from nmtkit.data.workfolder import Corpus
from nmtkit.errors import UsageError
from nmtkit.store.config import ModelConfig

log = logging.getLogger(__name__)

_LARGEST_SHARE = 0.25  # of the parent's own corpus; a larger one can afford to replace what that taught
_PRETRAINED_EXAMPLES = 1_000_000  # assumed of a model that does not say


def is_adaptation(parent: ModelConfig, corpus: Corpus, examples: int) -> bool:
    """Whether the corpus is a domain for the model to add, and not more of its training, or a new task."""
    seen = parent.provenance.get("examples", _PRETRAINED_EXAMPLES)
    return _knows(parent, corpus) and examples <= _LARGEST_SHARE * seen


def with_other_directions(config: ModelConfig, parent: ModelConfig, corpus: Corpus, is_anchored: bool) -> ModelConfig:
    """The fine-tuned model's `config`, with whatever else its parent translates."""
    if not _knows(parent, corpus):
        return config
    taught = {parent.direction_for(*direction) for direction in directions_of(corpus)}
    others = [direction for direction in parent.directions if direction not in taught]
    names = ["-".join(direction).lower() for direction in others]
    if others and not is_anchored:
        log.warning(f"the corpus lacks {', '.join(names)}, which the model may forget; --anchor holds it back")
    is_told = not parent.directions and (parent.prefixes or parent.framing.languages)  # its tags name them all
    return replace(
        config,
        directions=(*directions_of(corpus), *others) if others else () if is_told else config.directions,
        prefixes=parent.prefixes or config.prefixes,
        length_penalties={name: penalty for name, penalty in parent.length_penalties.items() if name in names},
        source_normalizer=replace(
            config.source_normalizer, simplify=config.source_normalizer.simplify or parent.source_normalizer.simplify
        ),
    )


def directions_of(corpus: Corpus) -> list[Languages]:
    pairs = corpus.directions or [(corpus.source_lang or "", corpus.target_lang or "")]
    return [(source, target) for source, target in pairs]


def _knows(parent: ModelConfig, corpus: Corpus) -> bool:
    def knows(source: str, target: str) -> bool:
        try:
            parent.direction_for(source, target)
        except UsageError:
            return False
        return not parent.prefixes or parent.prefix_for(source, target) is not None

    return corpus.task == "translation" and all(knows(*direction) for direction in directions_of(corpus))
