"""Translation: sentence pairs, in one direction or several."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from nmtkit.data.overlap import loose
from nmtkit.data.pairs.base import Languages, Pair, PairFile
from nmtkit.data.parallel import in_order
from nmtkit.data.shards import Fields
from nmtkit.data.workfolder import Corpus, Example
from nmtkit.errors import NmtkitError, UsageError, excerpt
from nmtkit.tasks.base import Task, length_fault, with_eos
from nmtkit.tasks.options import PreprocessOptions
from nmtkit.text.languages import same_language
from nmtkit.text.options import VocabularyOptions
from nmtkit.text.vocabulary import Vocabularies


class TranslationTask(Task):
    """An example is a source and a target. With several pairs of languages, their codes follow: `en fr`."""

    family = "translation"
    default_arch = "transformer"
    default_vocabulary = VocabularyOptions("bpe")
    key_name = "source"

    @classmethod
    def describe(cls, options: PreprocessOptions) -> Corpus:
        source, target = _languages(options)
        normalizers = options.normalizer("marks"), options.normalizer("apostrophes")
        return Corpus("translation", (source, target), source, target, *normalizers)

    @classmethod
    def describe_all(cls, each: Sequence[PreprocessOptions]) -> Corpus:
        pairs: list[Languages] = []
        for options in each:
            pairs += [_as_first_spelt(_languages(options), pairs)]
        corpus, pairs = cls.describe(each[0]), list(dict.fromkeys(pairs))
        directions = [way for pair in pairs for way in (pair, pair[::-1])[: 1 + each[0].both_directions]]
        return replace(
            corpus,
            columns=corpus.columns if len(pairs) == 1 else ("source", "target", "languages"),
            directions=tuple(dict.fromkeys(directions)) if len(directions) > 1 else (),
            both_directions=each[0].both_directions,
        )

    def read(self, path: str, options: PreprocessOptions, dropped: Counter[str]) -> Iterator[Example]:
        file = pair_file(path, options, dropped)
        return self.examples(in_order(file, options.swap), file, options, lambda *_: None)

    def examples(
        self, pairs: Iterable[Pair], file: PairFile, options: PreprocessOptions, report: Callable[[Pair, str], None]
    ) -> Iterator[Example]:
        """Normalised. `report` is given each pair that the length filters drop, and the reason."""
        corpus = self.corpus
        # A side that is also written keeps its typography until it is read as a source.
        normalize = corpus.target_normalizer if corpus.both_directions else corpus.source_normalizer
        label = [" ".join(_as_first_spelt(file.languages, corpus.directions))] if corpus.columns[2:] else []
        for raw in pairs:
            pair = normalize(raw[0]), corpus.target_normalizer(raw[1])
            if fault := length_fault(pair, options):
                file.skipped[fault] += 1
                report(raw, fault)
            else:
                yield *pair, *label

    def every_key(self, example: Example) -> Sequence[str]:
        return loose(example[0]), loose(example[1])

    def directed(self, examples: Iterable[Example]) -> Iterator[Example]:
        """A source, its target and their direction, such as `en-fr`."""
        corpus = self.corpus
        known = {" ".join(pair): pair for pair in corpus.directions}
        for first, second, *label in examples:
            if label and label[0] not in known:
                raise NmtkitError(f"the work folder has the new languages {excerpt(label[0])}; run preprocess again")
            source, target = known[label[0]] if label else (corpus.source_lang, corpus.target_lang)
            if corpus.both_directions:
                yield corpus.source_normalizer(first), second, f"{source}-{target}".lower()
                yield corpus.source_normalizer(second), first, f"{target}-{source}".lower()
            else:
                yield first, second, f"{source}-{target}".lower()

    def texts(self, example: Example) -> tuple[Sequence[str], Sequence[str]]:
        return example[:1], example[1:2]

    def encode(self, examples: Sequence[Example], vocabularies: Vocabularies, split: str) -> Fields:
        sources, targets, *_ = zip(*examples, strict=True)
        return {"source": with_eos(vocabularies.source, sources), "target": with_eos(vocabularies.target, targets)}


def _languages(options: PreprocessOptions) -> Languages:
    source, target = options.source_lang, options.target_lang
    if not source or not target:
        raise UsageError("translation needs both languages, as in -s en -t fr")
    if source.lower() == target.lower():
        raise UsageError("the two languages name the two files, so they must differ")
    for code in (source, target):
        if not re.fullmatch(r"[\w-]+", code):
            raise UsageError(f"a language code has only letters, digits, - and _, unlike {code!r}")
    return source, target


def _as_first_spelt(languages: Languages, earlier: Iterable[Sequence[str]]) -> Languages:
    """So that `zh` and `cmn` make one direction. Codes with regions, such as `zh-TW`, stay apart."""
    plain = [code for pair in earlier for code in pair if code.isalpha()]
    source, target = (next((c for c in plain if own.isalpha() and same_language(c, own)), own) for own in languages)
    return source, target


def pair_file(path: str, options: PreprocessOptions, dropped: Counter[str]) -> PairFile:
    columns = options.source_column, options.target_column
    return PairFile(path, _languages(options), options.encoding, dropped, columns)
