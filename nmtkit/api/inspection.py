"""What each validation shows of a network: sample outputs, and scores beyond the loss."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from torch import nn

from nmtkit.api import sources, targets
from nmtkit.api.classifier import Classifier
from nmtkit.api.poet import Poet
from nmtkit.api.translator import Translator
from nmtkit.api.writer import Writer
from nmtkit.data.workfolder import Example, WorkFolder
from nmtkit.metrics.translation import Metric, is_chinese
from nmtkit.models.torch_decoder import TorchDecoder
from nmtkit.store import ModelFolder

log = logging.getLogger(__name__)

_SAMPLES = 2
_SCORED_EXAMPLES = 20_000


@dataclass
class Inspection:
    work: WorkFolder
    folder: ModelFolder
    wants_bleu: bool

    @cached_property
    def _examples(self) -> list[Example]:
        valid = list(islice(self.work.examples("valid"), _SCORED_EXAMPLES))
        return valid or list(islice(self.work.examples("train"), _SAMPLES))

    def __call__(self, network: nn.Module) -> dict[str, float]:
        if self.folder.config.labels:
            return self._accuracy(network)
        decoder = TorchDecoder(network, self.folder.vocabularies.target.specials)
        with _without_warnings():
            if self.folder.config.task == "translation":
                return self._translations(Translator.around(self.folder, decoder))
            if self.folder.config.task == "poem":
                sample = Poet.around(self.folder, decoder).sketch()
            else:
                sample = Writer.around(self.folder, decoder).generate(max_len=80, seed=1)[0]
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

    def _accuracy(self, network: nn.Module) -> dict[str, float]:
        if "valid" not in self.work.splits():
            return {}
        predictions = Classifier.around(self.folder, network).classify([example[:-1] for example in self._examples])
        correct = [found.label == example[-1] for found, example in zip(predictions, self._examples, strict=True)]
        return {"accuracy": sum(correct) / len(correct)}


@contextmanager
def _without_warnings() -> Iterator[None]:
    """A half-trained model rambles to its length limit, which is no news. Other threads are still heard."""
    trainer = threading.get_ident()

    def is_from_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != trainer

    for logger in (sources.log, targets.log):
        logger.addFilter(is_from_elsewhere)
    try:
        yield
    finally:
        for logger in (sources.log, targets.log):
            logger.removeFilter(is_from_elsewhere)
