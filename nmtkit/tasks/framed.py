"""Sentence pairs as a pretrained translator expects them: with its language tokens, and its punctuation."""

from collections.abc import Sequence

from nmtkit.data.shards import Fields, Ragged
from nmtkit.data.workfolder import Corpus, Example
from nmtkit.store.config import ModelConfig
from nmtkit.tasks.translation import TranslationTask
from nmtkit.text.vocabulary import Vocabularies


class FramedTranslation(TranslationTask):
    def __init__(self, corpus: Corpus, parent: ModelConfig) -> None:
        super().__init__(corpus)
        directions = corpus.directions or [(corpus.source_lang or "", corpus.target_lang or "")]
        self._frames = {f"{one}-{other}".lower(): parent.framing.frame(one, other) for one, other in directions}
        self._parent = parent

    def encode(self, examples: Sequence[Example], vocabularies: Vocabularies, split: str) -> Fields:
        sources = vocabularies.source.encode_all([self._parent.source_normalizer(each[0]) for each in examples])
        targets = vocabularies.target.encode_all([self._parent.target_normalizer(each[1]) for each in examples])
        frames, eos = [self._frames[each[2]] for each in examples], vocabularies.source.specials.eos
        fields = {
            "source": Ragged.of([[*f.opening, *ids, eos, *f.closing] for f, ids in zip(frames, sources, strict=True)]),
            "target": Ragged.of([[*f.prompt, *ids, eos] for f, ids in zip(frames, targets, strict=True)]),
        }
        return fields | {"given": Ragged.of([[len(frame.prompt)] for frame in frames])}
