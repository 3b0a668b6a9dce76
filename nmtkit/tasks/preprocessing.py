"""From raw files to a work folder, streaming, with a validation split that does not leak."""

import hashlib
import heapq
import random
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from nmtkit import limits, progress
from nmtkit.data.labelled import in_usual_order
from nmtkit.data.workfolder import RECORD, SPLITS, Example, WorkFolder
from nmtkit.errors import NmtkitError
from nmtkit.tasks.base import Task
from nmtkit.tasks.lookup import task_class
from nmtkit.tasks.options import PreprocessOptions

_SAMPLES = 3
_DEFAULT_VALID_SIZE = 1000
_DEFAULT_VALID_SHARE = 0.05


@dataclass
class Summary:
    kept: dict[str, int] = field(default_factory=dict)
    dropped: dict[str, Counter[str]] = field(default_factory=dict)
    """For each input, how many examples were left out for each reason."""
    lengths: Counter[int] = field(default_factory=Counter)
    samples: list[Example] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)


def preprocess(inputs: Mapping[str, str], destination: Path, options: PreprocessOptions) -> Summary:
    """`inputs` has the path for each split. Nothing in `destination` changes unless all is well."""
    kind = task_class(options.task)
    task = kind(kind.describe(options))
    _refuse_overwriting(WorkFolder(destination, task.corpus), inputs.values())
    is_new = not destination.exists()
    destination.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=destination) as scratch:
            draft = WorkFolder(Path(scratch), task.corpus)
            summary = _fill(draft, task, inputs, options)
            _publish(_with_labels(draft, task), destination)
    finally:
        if is_new and not any(destination.iterdir()):
            destination.rmdir()
    return summary


def _refuse_overwriting(work: WorkFolder, inputs: Iterable[str]) -> None:
    read = {Path(name).resolve() for path in inputs for name in (path, *(f"{path}.{c}" for c in work.corpus.columns))}
    earlier = WorkFolder.open(work.path) if (work.path / RECORD).exists() else None
    for split in SPLITS:
        for path in work.files(split):
            ours = earlier is not None and path in earlier.files(split)
            if path.exists() and (path.resolve() in read or not ours):
                raise NmtkitError(f"preprocessing would overwrite {path}; choose another --destdir")


def _fill(draft: WorkFolder, task: Task, inputs: Mapping[str, str], options: PreprocessOptions) -> Summary:
    summary = Summary()
    for split, path in inputs.items():
        dropped = summary.dropped[split] = Counter()
        # Filtering a test set by length would flatter the model.
        lenient = replace(options, min_length=1, max_length=limits.SEQUENCE_TOKENS, max_ratio=None)
        examples = task.read(path, lenient if split == "test" else options, dropped)
        if split == "train":
            examples = _observed(islice(examples, options.max_examples), task, summary, options.seed)
        labelled = ((split, example) for example in progress.bar(examples, desc=split, unit=" examples"))
        summary.kept |= _write(draft, labelled)
        if split not in summary.kept:
            reasons = ", ".join(f"{reason}: {count}" for reason, count in dropped.items())
            raise NmtkitError(f"{path}: no usable examples" + (f" ({reasons})" if reasons else ""))
    if "valid" not in inputs:
        summary.kept |= _split_off_validation(draft, task, summary.kept["train"], options)
    summary.findings += _overlaps(draft, task, [split for split in inputs if split != "train"])
    for split in draft.splits():
        summary.findings += [f"{split}: {finding}" for finding in task.findings(draft.examples(split))]
    return summary


def _observed(examples: Iterable[Example], task: Task, summary: Summary, seed: int) -> Iterator[Example]:
    generator = random.Random(seed)
    for seen, example in enumerate(examples, 1):
        summary.lengths[task.length(example)] += 1
        if (slot := int(generator.random() * seen)) < _SAMPLES:  # reservoir sampling
            full = len(summary.samples) == _SAMPLES
            summary.samples[slot : slot + full] = [example]
        yield example


def _write(work: WorkFolder, examples: Iterable[tuple[str, Example]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        outputs = {}
        for split, example in examples:
            if split not in outputs:
                opened = (path.open("w", encoding="utf-8", newline="\n") for path in work.files(split))
                outputs[split] = [stack.enter_context(file) for file in opened]
            for file, text in zip(outputs[split], example, strict=True):
                file.write(text + "\n")
            counts[split] += 1
    return counts


def _split_off_validation(draft: WorkFolder, task: Task, total: int, options: PreprocessOptions) -> Counter[str]:
    """Hold out the examples whose keys hash lowest, so equal keys always fall together."""
    size = options.valid_size
    if size is None:
        size = min(_DEFAULT_VALID_SIZE, int(total * _DEFAULT_VALID_SHARE))
    if not size:
        return Counter()

    def rank(example: Example) -> bytes:
        return hashlib.blake2b(f"{options.seed} {task.key(example)}".encode(), digest_size=8).digest()

    whole = WorkFolder(draft.path / "whole", draft.corpus)
    whole.path.mkdir()
    for path in draft.files("train"):
        path.rename(whole.path / path.name)
    threshold = heapq.nsmallest(size, map(rank, whole.examples("train")))[-1]
    counts = _write(draft, (("valid" if rank(e) <= threshold else "train", e) for e in whole.examples("train")))
    if not counts["train"]:
        raise NmtkitError(f"holding out {size} of {total} examples leaves none to train on; lower --valid-size")
    return counts


def _overlaps(draft: WorkFolder, task: Task, splits: list[str]) -> Iterator[str]:
    for split in splits:
        held_out = Counter(map(task.key, draft.examples(split)))
        shared = {key for key in map(task.key, draft.examples("train")) if key in held_out}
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


def _publish(draft: WorkFolder, destination: Path) -> None:
    if (destination / RECORD).exists():
        earlier = WorkFolder.open(destination)
        for path in (path for split in SPLITS for path in earlier.files(split)):
            path.unlink(missing_ok=True)
    replace(draft, path=destination).save()
    for path in [path for split in draft.splits() for path in draft.files(split)]:
        path.replace(destination / path.name)
