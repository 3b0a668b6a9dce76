"""From raw files to a work folder, streaming."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from nmtkit.data.corpora import CorpusFile
from nmtkit.data.labelled import in_usual_order
from nmtkit.data.workfolder import DROPPED, RECORD, SPLITS, Example, WorkFolder
from nmtkit.errors import NmtkitError, UsageError
from nmtkit.files import atomic, safety
from nmtkit.host import progress
from nmtkit.inputs import limits, settings
from nmtkit.preparation import splitting
from nmtkit.preparation.orientation import Orienter
from nmtkit.tasks.base import Task
from nmtkit.tasks.lookup import task_class
from nmtkit.tasks.options import PreprocessOptions
from nmtkit.tasks.translation import TranslationTask, pair_file
from nmtkit.text.chinese import rough_length

if TYPE_CHECKING:
    from nmtkit.preparation.cleaning import Cleaner, Scorer

_SAMPLES = 3
_ELSEWHERE = "choose another --destdir"

Inputs = Mapping[str, Sequence[CorpusFile]]
"""The corpora of `train`, `valid`, `test` and `synthetic`."""


@dataclass
class Summary:
    kept: dict[str, int] = field(default_factory=dict)
    dropped: dict[str, Counter[str]] = field(default_factory=dict)
    """For each input, how many examples were left out for each reason."""
    lengths: Counter[int] = field(default_factory=Counter)
    target_lengths: Counter[int] = field(default_factory=Counter)
    samples: list[Example] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)


def preprocess(inputs: Inputs, destination: Path, options: PreprocessOptions, scorer: "Scorer | None") -> Summary:
    """Nothing in `destination` changes unless all is well."""
    kind = task_class(options.task)
    if kind is TranslationTask:
        inputs = {name: [file for corpus in own for file in corpus.files_within()] for name, own in inputs.items()}
    if any(corpus.weight != 1 for split in ("valid", "test") for corpus in inputs[split]):
        raise UsageError("only training corpora have weights")
    trained = [*inputs["train"], *inputs["synthetic"]]
    corpus = kind.describe_all([settings.update(options, own.overrides) for own in trained])
    task = kind(replace(corpus, weighted=any(own.weight != 1 for own in trained)))
    atomic.finish_publishing(destination)
    earlier = WorkFolder.open(destination).own_files() if (destination / RECORD).exists() else []
    safety.require_ours(_foreseen(WorkFolder(destination, task.corpus), inputs, options), earlier, _ELSEWHERE)
    is_new = not destination.exists()
    try:
        with atomic.scratch_folder(destination) as scratch:
            draft = WorkFolder(scratch, task.corpus)
            with safety.replacing(earlier, _ELSEWHERE):
                summary = _Filler(draft, task, options).fill(inputs, scorer)
            _publish(_with_labels(draft, task), destination, earlier)
    finally:
        if is_new and destination.is_dir() and not any(destination.iterdir()):
            destination.rmdir()
    return summary


def _foreseen(work: WorkFolder, inputs: Inputs, options: PreprocessOptions) -> Iterator[Path]:
    """The files that this run may write."""
    yield from work.all_files("train")
    if inputs["valid"] or options.valid_size != 0:
        yield from work.files("valid")
    if inputs["test"]:
        yield from work.files("test")
    if options.clean:
        yield work.path / DROPPED


@dataclass
class _Filler:
    draft: WorkFolder
    task: Task
    options: PreprocessOptions
    summary: Summary = field(default_factory=Summary)
    orienter: Orienter = field(default_factory=Orienter)
    cleaner: "Cleaner | None" = None

    def fill(self, inputs: Inputs, scorer: "Scorer | None") -> Summary:
        draft, task, summary = self.draft, self.task, self.summary
        given = [split for split in SPLITS[1:] if inputs[split]]
        summary.kept, summary.dropped = {"train": 0}, {split: Counter() for split in ("train", *given)}
        for split in given:  # first, so that cleaning knows what to keep out of training
            summary.kept |= splitting.write(draft, self._rows(split, inputs[split]))
        with ExitStack() as stack:
            if self.options.clean and isinstance(task, TranslationTask):
                from nmtkit.preparation.cleaning import Cleaner

                self.cleaner = stack.enter_context(Cleaner(draft.path, chain(*map(draft.examples, given)), scorer))
            real = self._observed(islice(self._rows("train", inputs["train"]), self.options.max_examples))
            summary.kept |= splitting.write(draft, chain(real, self._rows("synthetic", inputs["synthetic"])))
        counts = summary.lengths.total(), summary.kept["train"]
        summary.kept |= splitting.hold_out(draft, task, self.options, *counts, summary.dropped["train"])
        summary.findings += self._overlaps(given)
        for split in draft.splits():
            summary.findings += [f"{split}: {finding}" for finding in task.findings(draft.examples(split))]
        return summary

    def _rows(self, name: str, corpora: Sequence[CorpusFile]) -> Iterator[splitting.Row]:
        split = "train" if name == "synthetic" else name
        for corpus in corpora:
            count, dropped = 0, Counter[str]()
            try:
                for example in progress.bar(self._read(name, corpus, dropped), desc=name, unit=" examples"):
                    count += 1
                    yield split, example, corpus.weight
            finally:  # also when --max-examples stops the reading
                self.summary.dropped[split] += dropped
            if not count:
                reasons = ", ".join(f"{reason}: {n}" for reason, n in dropped.items())
                raise NmtkitError(f"{corpus.path}: no usable examples" + (f" ({reasons})" if reasons else ""))
            if len(corpora) > 1 or name == "synthetic" or corpus.weight != 1:
                weight = f", weight {corpus.weight:g}" if corpus.weight != 1 else ""
                self.summary.findings.append(f"{name}: {count:,} from {corpus.path}{weight}")

    def _read(self, name: str, corpus: CorpusFile, dropped: Counter[str]) -> Iterator[Example]:
        task, shared = self.task, replace(self.options, swap=False) if name == "synthetic" else self.options
        options = settings.update(shared, corpus.overrides)
        if name == "test":  # filtering a test set by length would flatter the model
            options = replace(options, min_length=1, max_length=limits.SEQUENCE_TOKENS, max_ratio=None)
        if name in ("valid", "test") or not isinstance(task, TranslationTask):
            return task.read(corpus.path, options, dropped)
        file = pair_file(corpus.path, options, dropped)
        pairs = (self.orienter.synthetic if name == "synthetic" else self.orienter.real)(file, options.swap)
        if not self.cleaner:
            return task.examples(pairs, file, options, lambda *_: None)
        return task.examples(self.cleaner.sift(pairs, file), file, options, partial(self.cleaner.report, file))

    def _observed(self, rows: Iterable[splitting.Row]) -> Iterator[splitting.Row]:
        generator, summary = random.Random(self.options.seed), self.summary
        for seen, row in enumerate(rows, 1):
            summary.lengths[self.task.length(row[1])] += 1
            if self.task.family == "translation":
                summary.target_lengths[rough_length(row[1][1])] += 1
            if (slot := int(generator.random() * seen)) < _SAMPLES:  # reservoir sampling
                full = len(summary.samples) == _SAMPLES
                summary.samples[slot : slot + full] = [row[1]]
            yield row

    def _overlaps(self, splits: list[str]) -> Iterator[str]:
        task = self.task
        for split in splits:
            held_out = Counter(map(task.key, self.draft.examples(split)))
            shared = {key for key in map(task.key, self.draft.examples("train")) if key in held_out}
            if count := sum(held_out[key] for key in shared):
                yield f"{split}: {count:,} examples overlap with the training data (the same {task.key_name})"


def _with_labels(draft: WorkFolder, task: Task) -> WorkFolder:
    if task.family != "classification":
        return draft
    labels = {example[-1] for example in draft.examples("train")}
    if not 2 <= len(labels) <= limits.LABELS:
        raise NmtkitError(f"the training data has {len(labels):,} labels; a classifier needs 2 to {limits.LABELS:,}")
    labels.update(example[-1] for split in draft.splits()[1:] for example in draft.examples(split))
    return replace(draft, corpus=replace(task.corpus, labels=in_usual_order(labels)))


def _publish(draft: WorkFolder, destination: Path, earlier: list[Path]) -> None:
    draft.save()
    staged = draft.path / "staged"
    staged.mkdir()
    for path in (*draft.text_files(), draft.path / RECORD):
        path.replace(staged / path.name)
    atomic.publish(staged, destination, [path.name for path in earlier])
