"""Classification of single texts, and of pairs by entailment."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from nmtkit.data.labelled import NO_LABEL, read_labelled
from nmtkit.data.overlap import FILE, SeenExamples, repeats
from nmtkit.data.shards import Fields, Ragged
from nmtkit.data.workfolder import Corpus, Example, WorkFolder
from nmtkit.errors import NmtkitError, excerpt
from nmtkit.tasks.base import Task, length_fault
from nmtkit.tasks.options import PreprocessOptions
from nmtkit.text.options import VocabularyOptions
from nmtkit.text.vocabulary import Vocabularies


class Classification(Task):
    """An example is its texts and then its label."""

    family = "classification"
    default_arch = "bilstm-encoder"
    extra_files = (FILE,)
    default_vocabulary = VocabularyOptions("word", min_freq=2)
    columns: ClassVar[tuple[str, ...]] = ("text", "label")

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        self._spellings: dict[str, str] = {}  # labels match in any case, and keep their first spelling

    @classmethod
    def describe(cls, options: PreprocessOptions) -> Corpus:
        lowercase = options.lowercase is not False
        normalizer = replace(
            options.normalizer("marks"), lowercase=lowercase, split_punctuation=True, split_clitics=True
        )
        return Corpus(options.task, cls.columns, source_normalizer=normalizer)

    def read(self, path: str, options: PreprocessOptions, dropped: Counter[str]) -> Iterator[Example]:
        for row in read_labelled(path, len(self.columns) == 3, options.table, options.encoding):
            texts = list(map(self.corpus.source_normalizer, row.texts))
            if fault := "no label (-)" if row.label == NO_LABEL else length_fault(texts, options):
                dropped[fault] += 1
            else:
                yield *texts, self._spellings.setdefault(row.label.casefold(), row.label)

    def texts(self, example: Example) -> tuple[Sequence[str], Sequence[str]]:
        return example[:-1], ()

    def encode(self, examples: Sequence[Example], vocabularies: Vocabularies, split: str) -> Fields:
        *texts, labels = zip(*examples, strict=True)
        ids = {label: index for index, label in enumerate(self.corpus.labels)}
        if unknown := set(labels) - ids.keys():
            raise NmtkitError(f"{split}.label has the new label {excerpt(min(unknown))}; run preprocess again")
        sides = zip(*vocabularies.source.encode_examples(list(zip(*texts, strict=True))), strict=True)
        fields = {name: Ragged.of(list(own)) for name, own in zip(("source", "pair"), sides, strict=False)}
        return {**fields, "label": Ragged.of([[ids[label]] for label in labels])}

    def findings(self, examples: Iterable[Example]) -> list[str]:
        duplicates, conflicts = repeats(examples)
        counts = {"duplicates": duplicates, "repeats with conflicting labels": conflicts}
        return [f"{count:,} {kind}" for kind, count in counts.items() if count]

    def write_extras(self, work: WorkFolder, model_folder: Path, parent: Path | None) -> None:
        SeenExamples.of(example[:-1] for example in work.examples("train")).save(model_folder)


class Entailment(Classification):
    """The validation split keeps all the hypotheses of a premise on one side."""

    default_arch = "esim"
    columns = ("premise", "hypothesis", "label")
    key_name = "premise"
