"""A data-bin folder in the place of a work folder. It is only read; what is derived from it goes elsewhere."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, pairwise, takewhile
from pathlib import Path

from nmtkit.data.fairseq.indexed import IndexedDataset
from nmtkit.data.fairseq.preparation import Preparation
from nmtkit.data.options import DictionaryOptions
from nmtkit.data.shards import Fields, Ragged
from nmtkit.data.workfolder import RECORD, Corpus, Example, WorkFolder
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.text.vocabulary import Vocabulary

_NAME = re.compile(r"(?:train|valid|test)\d*\.([^.]+)\.([^.]+)\.idx")
_CHUNK = 16_384


def is_data_bin(folder: Path) -> bool:
    return not (folder / RECORD).exists() and any(folder.glob("dict.*.txt"))


def directions_in(folder: Path) -> set[tuple[str, str]]:
    """As the files' names have them: `train.de-en.de.idx`. A language's code may hold a dash of its own."""
    names = [(found[1], found[2]) for path in folder.glob("*.idx") if (found := _NAME.fullmatch(path.name))]
    return {(own, pair.removeprefix(f"{own}-")) for pair, own in names if pair.startswith(f"{own}-")}


def find_direction(folder: Path, source: str | None, target: str | None) -> tuple[str, str]:
    """What is asked for, completed from the folder. As in fairseq, the files also serve the other way round."""
    if source and target:
        return source, target
    stored = directions_in(folder)
    for known in (stored, {(second, first) for first, second in stored}):
        fitting = [own for own in known if source in (None, own[0]) and target in (None, own[1])]
        if len(fitting) == 1:
            return fitting[0]
    languages = ", ".join(sorted(path.name[5:-4] for path in folder.glob("dict.*.txt")))
    raise UsageError(f"name the two languages with -s and -t; {folder} has dictionaries for {languages}")


@dataclass(frozen=True)
class DataBin(WorkFolder):
    folder: Path = field(kw_only=True)
    preparation: Preparation = field(kw_only=True)

    @classmethod
    def at(cls, folder: Path, options: DictionaryOptions, derived: Path) -> "DataBin":
        """`derived` is the folder for its vocabulary and shards."""
        languages = find_direction(folder, options.source_lang, options.target_lang)
        preparation = Preparation.find(folder, languages, options)
        normalizers = preparation.source.normalizer, preparation.target.normalizer
        data = cls(
            derived, Corpus("translation", languages, *languages, *normalizers), folder=folder, preparation=preparation
        )
        if not data._parts("train"):
            name = f"train.{'-'.join(languages)}.{languages[0]}"
            raise NmtkitError(f"{folder} has no {name}.bin; fairseq-preprocess writes it with --dataset-impl mmap")
        return data

    def splits(self) -> list[str]:
        return [split for split in ("train", "valid") if self._parts(split)]

    def files(self, split: str) -> list[Path]:
        tokens = [path for part in self._parts(split) for path in part]
        dictionaries = [side.dictionary.path for side in (self.preparation.source, self.preparation.target)]
        return [*tokens, *(path.with_suffix(".idx") for path in tokens), *dictionaries]

    def weights(self, split: str) -> Counter[float]:
        return Counter([1.0])

    def chunks(self, split: str) -> Iterator[Fields]:
        """The ids, as they are."""
        vocabularies = self.preparation.vocabularies
        for part in self._parts(split):
            source, target = map(IndexedDataset.open, part)
            if len(source.lengths) != len(target.lengths):
                sizes = (f"{each.path} has {len(each.lengths):,}" for each in (source, target))
                raise NmtkitError(f"the files differ in their number of sentences: {', '.join(sizes)}")
            sides = source.chunks(_CHUNK, len(vocabularies.source)), target.chunks(_CHUNK, len(vocabularies.target))
            for sources, targets in zip(*sides, strict=True):
                yield {"source": sources, "target": targets}

    def examples(self, split: str) -> Iterator[Example]:
        vocabularies = self.preparation.vocabularies
        for fields in self.chunks(split):
            sources = _texts(fields["source"], vocabularies.source)
            yield from zip(sources, _texts(fields["target"], vocabularies.target), strict=True)

    def _parts(self, split: str) -> list[list[Path]]:
        """The source's and the target's file for `train`, `train1` and so on."""
        languages = self.corpus.columns

        def part(number: int) -> list[Path]:
            for pair in ("-".join(languages), "-".join(languages[::-1])):
                paths = [self.folder / f"{split}{number or ''}.{pair}.{language}.bin" for language in languages]
                if paths[0].exists():
                    return paths
            return []

        return list(takewhile(bool, map(part, count())))


def _texts(sentences: Ragged, vocabulary: Vocabulary) -> Iterator[str]:
    return (vocabulary.decode(sentences.tokens[start : end - 1].tolist()) for start, end in pairwise(sentences.offsets))
