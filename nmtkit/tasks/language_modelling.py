"""Language modelling: running text, cut into passages that keep their line breaks."""

import json
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from nmtkit import files
from nmtkit.data.shards import Fields
from nmtkit.data.workfolder import Corpus, Example
from nmtkit.errors import NmtkitError
from nmtkit.inputs import limits
from nmtkit.tasks.base import Task, with_eos
from nmtkit.tasks.options import PreprocessOptions
from nmtkit.text.options import VocabularyOptions
from nmtkit.text.vocabulary import Vocabularies

PASSAGE_CHARACTERS = 256


class LanguageModelling(Task):
    """An example is a passage, stored as a JSON string so that it fits on one line."""

    family = "lm"
    default_arch = "transformer-lm"
    default_vocabulary = VocabularyOptions("bpe")

    @classmethod
    def describe(cls, options: PreprocessOptions) -> Corpus:
        normalizer = options.normalizer("apostrophes")
        return Corpus("lm", ("jsonl",), source_normalizer=normalizer, target_normalizer=normalizer)

    def read(self, path: str, options: PreprocessOptions, dropped: Counter[str]) -> Iterator[Example]:
        lines = map(self.corpus.target_normalizer, files.read_lines(path, options.encoding, limits.DOCUMENT_BYTES))
        return ((json.dumps(passage, ensure_ascii=False),) for passage in _passages(lines))

    def texts(self, example: Example) -> tuple[Sequence[str], Sequence[str]]:
        try:
            return (), [str(json.loads(example[0]))]
        except json.JSONDecodeError as error:
            raise NmtkitError("a passage in the work folder is not a JSON string; run preprocess again") from error

    def encode(self, examples: Sequence[Example], vocabularies: Vocabularies, split: str) -> Fields:
        return {"target": with_eos(vocabularies.target, [self.texts(example)[1][0] for example in examples])}


def _passages(lines: Iterable[str]) -> Iterator[str]:
    passage = ""
    for line in lines:
        parts = [line + "\n"]
        if len(line) > PASSAGE_CHARACTERS:
            parts = textwrap.wrap(line + "\n", PASSAGE_CHARACTERS, drop_whitespace=False, replace_whitespace=False)
        for part in parts:
            if len(passage) + len(part) > PASSAGE_CHARACTERS and part.strip():
                if passage.strip():
                    yield passage
                passage = ""
            if part.strip() or (passage and not passage.endswith("\n\n")):  # one blank line marks a paragraph
                passage += part
    if passage.strip():
        yield passage
