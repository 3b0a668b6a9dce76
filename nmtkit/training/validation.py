"""What each validation shows of a network: sample outputs, and scores beyond the loss."""

import logging
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from torch import nn

from nmtkit.classification.classifier import Classifier
from nmtkit.data.workfolder import Example, WorkFolder
from nmtkit.metrics.translation import Metric, is_chinese
from nmtkit.poetry.poet import Poet
from nmtkit.runtime.loading import LoadedModel
from nmtkit.store import ModelFolder
from nmtkit.translation.translator import Translator
from nmtkit.writer import Writer

log = logging.getLogger(__name__)

_SAMPLES = 2
_SCORED_EXAMPLES = 20_000


@dataclass
class Validation:
    work: WorkFolder
    folder: ModelFolder
    wants_bleu: bool

    @cached_property
    def _examples(self) -> list[Example]:
        valid = list(islice(self.work.examples("valid"), _SCORED_EXAMPLES))
        return valid or list(islice(self.work.examples("train"), _SAMPLES))

    def __call__(self, network: nn.Module) -> dict[str, float]:
        model, task = LoadedModel(self.folder, in_memory=network), self.folder.config.task
        if self.folder.config.labels:
            return self._accuracy(Classifier(model))
        if task == "translation":
            config = self.folder.config
            prefix = config.prefix_for(config.source_lang, config.target_lang) or ""
            return self._translations(Translator(model, source_prefix=prefix))
        sample = Poet(model).sketch() if task == "poem" else Writer(model).generate(max_len=80, seed=1)[0]
        log.info(f"  sample: {sample!r}")
        return {}

    def _translations(self, translator: Translator) -> dict[str, float]:
        shown = sorted(self._examples[:200], key=lambda example: len(example[0]))
        shown = [shown[(index + 1) * len(shown) // (_SAMPLES + 2)] for index in range(_SAMPLES)]
        for (source, _), found in zip(
            shown, translator.translate([e[0] for e in shown], beam=1, max_len=40), strict=True
        ):
            log.info(f"  {source}  →  {found.text}")
        if not self.wants_bleu:
            return {}
        lines, references = zip(*self._examples, strict=True)
        written = [found.text for found in translator.translate(lines, beam=1, split_sentences=False)]
        return {"bleu": Metric(tokenize="zh" if is_chinese(references) else "13a").corpus(written, [references]).score}

    def _accuracy(self, classifier: Classifier) -> dict[str, float]:
        if "valid" not in self.work.splits():
            return {}
        predictions = classifier.classify([example[:-1] for example in self._examples])
        correct = [found.label == example[-1] for found, example in zip(predictions, self._examples, strict=True)]
        return {"accuracy": sum(correct) / len(correct)}
