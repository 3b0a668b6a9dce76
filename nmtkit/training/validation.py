"""What each validation shows of a network: sample outputs, and scores beyond the loss."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from torch import nn

from nmtkit.classification.classifier import Classifier
from nmtkit.data.pairs.base import Languages, Pair
from nmtkit.data.workfolder import Example, WorkFolder
from nmtkit.generation.writer import Writer
from nmtkit.inputs import limits
from nmtkit.metrics.translation import Metric, is_chinese
from nmtkit.poetry.poet import Poet
from nmtkit.runtime.loading import LoadedModel
from nmtkit.store.folder import ModelFolder
from nmtkit.tasks.lookup import task_for
from nmtkit.training.options import BleuSearch
from nmtkit.translation.translator import Translator

log = logging.getLogger(__name__)

_SAMPLES = 2
_SCORED_EXAMPLES = 20_000


@dataclass
class Validation:
    work: WorkFolder
    folder: ModelFolder
    wants_bleu: bool
    search: BleuSearch | None = None
    """Asks for BLEU too, by this search and not a greedy one."""

    @cached_property
    def _examples(self) -> list[Example]:
        valid = list(islice(self.work.examples("valid"), _SCORED_EXAMPLES))
        return valid or list(islice(self.work.examples("train"), _SAMPLES))

    def __call__(self, network: nn.Module) -> dict[str, float]:
        model, task = LoadedModel(self.folder, in_memory=network), self.folder.config.task
        if self.folder.config.labels:
            return self._accuracy(Classifier(model))
        if task == "translation":
            return self._translations(model)
        sample = Poet(model).sketch() if task == "poem" else Writer(model).generate(max_len=80, seed=1)[0]
        log.info(f"  sample: {sample!r}")
        return {}

    def _translations(self, model: LoadedModel) -> dict[str, float]:
        scores = []
        for (source, target), pairs in by_direction(self.work, self._examples).items():
            translator = Translator(model, source_lang=source, target_lang=target)
            shown = sorted((line for line, _ in pairs[:200]), key=len)
            shown = [shown[(index + 1) * len(shown) // (_SAMPLES + 2)] for index in range(_SAMPLES)]
            for found in translator.translate(shown, beam=1, max_len=40, raw=True):
                log.info(f"  {found.source}  →  {found.text}")
            if self.search:
                scores.append(self._searched_bleu(translator, pairs, self.search))
            elif self.wants_bleu:
                scores.append(bleu(translator, pairs, beam=1))
        return {"bleu": sum(scores) / len(scores)} if scores else {}

    def _searched_bleu(self, translator: Translator, pairs: Sequence[Pair], search: BleuSearch) -> float:
        by_limit: dict[int, list[Pair]] = defaultdict(list)
        for pair in pairs:
            limit = search.max_len_a * (len(self.folder.vocabularies.source.encode(pair[0])) + 1) + search.max_len_b
            by_limit[int(min(max(1, limit), limits.SEQUENCE_TOKENS - 1))].append(pair)
        written: list[str] = []
        for limit, own in by_limit.items():
            written += raw_translations(translator, own, beam=search.beam, lenpen=search.lenpen, max_len=limit)
        return _corpus_bleu(written, [reference for own in by_limit.values() for _, reference in own])

    def _accuracy(self, classifier: Classifier) -> dict[str, float]:
        if "valid" not in self.work.splits():
            return {}
        predictions = classifier.classify([example[:-1] for example in self._examples])
        correct = [found.label == example[-1] for found, example in zip(predictions, self._examples, strict=True)]
        return {"accuracy": sum(correct) / len(correct)}


def by_direction(work: WorkFolder, examples: Iterable[Example]) -> dict[Languages, list[Pair]]:
    corpus = work.corpus
    directions = corpus.directions or [(corpus.source_lang or "", corpus.target_lang or "")]
    named = {f"{source}-{target}".lower(): (source, target) for source, target in directions}
    pairs: dict[Languages, list[Pair]] = defaultdict(list)
    for source, target, direction in task_for(corpus).directed(examples):
        pairs[named[direction]].append((source, target))
    return dict(pairs)


def bleu(translator: Translator, pairs: Sequence[Pair], **options: Any) -> float:
    return _corpus_bleu(raw_translations(translator, pairs, **options), [reference for _, reference in pairs])


def raw_translations(translator: Translator, pairs: Sequence[Pair], **options: Any) -> list[str]:
    lines = [line for line, _ in pairs]
    return [found.text for found in translator.translate(lines, split_sentences=False, raw=True, **options)]


def _corpus_bleu(written: Sequence[str], references: Sequence[str]) -> float:
    return metric_for(references).corpus(written, [references]).score


def metric_for(references: Sequence[str]) -> Metric:
    return Metric(tokenize="zh" if is_chinese(references) else "13a")
