"""Translation: sentence pairs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from nmtkit.data.parallel import read_pairs
from nmtkit.data.workfolder import Corpus, Example
from nmtkit.errors import UsageError
from nmtkit.protocols import Tokens
from nmtkit.tasks.base import Task, length_fault, with_eos
from nmtkit.tasks.options import PreprocessOptions
from nmtkit.text.options import VocabularyOptions
from nmtkit.text.vocabulary import Vocabularies


class TranslationTask(Task):
    family = "translation"
    default_arch = "transformer"
    default_vocabulary = VocabularyOptions("bpe")
    key_name = "source"

    @classmethod
    def describe(cls, options: PreprocessOptions) -> Corpus:
        source, target = options.source_lang, options.target_lang
        if not source or not target:
            raise UsageError("translation needs both languages, as in -s en -t fr")
        if source.lower() == target.lower():
            raise UsageError("the two languages name the two files, so they must differ")
        for code in (source, target):
            if not re.fullmatch(r"[\w-]+", code):
                raise UsageError(f"a language code has only letters, digits, - and _, unlike {code!r}")
        normalizers = options.normalizer("marks"), options.normalizer("apostrophes")
        return Corpus("translation", (source, target), source, target, *normalizers)

    def read(self, path: str, options: PreprocessOptions, dropped: Counter[str]) -> Iterator[Example]:
        corpus = self.corpus
        for source, target in read_pairs(path, (corpus.columns[0], corpus.columns[1]), options.encoding, dropped):
            pair = corpus.source_normalizer(source), corpus.target_normalizer(target)
            if fault := length_fault(pair, options):
                dropped[fault] += 1
            else:
                yield pair

    def texts(self, example: Example) -> tuple[Sequence[str], Sequence[str]]:
        return example[:1], example[1:]

    def encode(
        self, examples: Sequence[Example], vocabularies: Vocabularies, split: str
    ) -> dict[str, Sequence[Tokens]]:
        sources, targets = zip(*examples, strict=True)
        return {"source": with_eos(vocabularies.source, sources), "target": with_eos(vocabularies.target, targets)}
